"""Whether the model suits its response: yes or no, a count, a share, or piled up at a limit."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from islr_py.arrays import Floats, Mask
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.assumed_variance import is_poisson_risk
from islr_py.assess.checks.diagnosis import Symptoms
from islr_py.assess.checks.family_checks import allowing_for_overdispersion, dispersion_grade
from islr_py.assess.checks.finding import (
    CAUTION_P,
    PROBLEM_P,
    Finding,
    RemedyKind,
    Sizes,
    hc3_errors,
)
from islr_py.assess.checks.label_columns import unit_factors
from islr_py.assess.checks.transformations import Transformation, skewness
from islr_py.assess.checks.within_levels import clustered
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.data.vectors import number_literal
from islr_py.formula.terms import updated_formula
from islr_py.inference.capabilities import has_family, has_least_squares, has_random_effects
from islr_py.inference.long_factor_hazards import FEW_CASES
from islr_py.inference.long_factors import LongFactor
from islr_py.numerics.families import NegativeBinomial, Poisson, are_whole, family_named
from islr_py.results.document import Grade, Prose, paragraph
from islr_py.results.wording import say

_SMALL_COUNT, _SHARE_SMALL, _MANY_SMALL = 5, 0.05, 30
_MOST_GRADES = 5
_FEWEST_PILED, _NEIGHBOURS, _PILE_OVER_NEIGHBOUR = 5, 8, 4
PILES = Sizes(0.02, 0.1)
_IMPOSSIBLE = Sizes(0.02, 0.05)
_EXCESS_ZEROS = Sizes(0.03, 0.1)
_SKEWED = 0.7


def wrong_model(fit: Fit, model: Regression) -> Finding | None:
    """The finding if least squares was used on a response that has a model of its own."""
    is_mixed, is_linear = fit.can("mixed"), model.family == GAUSSIAN and not model.is_exact
    if not is_linear or not (has_least_squares(fit) or has_random_effects(fit)):
        return None
    y, said = model.y, {"response": fit.design.response, "n": len(model)}
    values = np.unique(y[model.searched])
    values = np.unique(y) if len(values) <= _MOST_GRADES else values
    if len(values) == 2 and (factor := _too_small_for_logistic(fit, model)):
        text = say("checks.response.binary_levels", response=fit.design.response, term=factor.label)
        remedy, errors = clustered(fit, factor.source or "")
        return Finding("caution", text, remedy, kind=RemedyKind.ERRORS, errors=errors)
    if len(values) == 2 and len(y) > 4:
        event = None if list(values) == [0, 1] else _compared(fit, "==", values[1])
        n_outside = int(((model.mean < values[0]) | (model.mean > values[1])).sum())
        text = say("checks.response.binary", n_outside=n_outside, **said)
        return _another_model(fit, "problem", text, _glm(fit, "binomial", event))
    n_negative = int((model.mean < 0).sum())
    is_impossible = n_negative >= _IMPOSSIBLE.caution * len(y)
    if y.min() >= 0 and y.max() <= 1 and not is_mixed:
        n_outside = n_negative + int((model.mean > 1).sum())
        if n_outside >= max(_IMPOSSIBLE.caution * len(y), 2) and y.max() > 0.9:
            text = say("checks.response.proportion", n_outside=n_outside, **said)
            verdict = _IMPOSSIBLE.grade(0.0, n_outside / len(y))
            return _another_model(fit, verdict, text, _glm(fit, "quasibinomial"))
    if y.min() < 0 or not are_whole(values) or not are_whole(y):
        return None
    is_graded = len(values) <= _MOST_GRADES and (np.diff(values) == 1).all()
    if _has_small_counts(y) and (y.min() == 0 or is_impossible):
        p = _rising_spread_p(model)
        if p < CAUTION_P or is_impossible or is_skewed(model):
            facts = {"n_negative": n_negative, "spreads": p < CAUTION_P}
            verdict = "problem" if p < PROBLEM_P or is_impossible else "caution"
            text = say("checks.response.count", **facts, **said)
            return _another_model(fit, verdict, text, _count_model(fit, model))
    if is_graded and len(y) >= 10 * len(values) and not (fit.has_curves or is_mixed):
        text = say("checks.response.graded", response=fit.design.response, n_values=len(values))
        formula = updated_formula(fit.design.terms, f"ordered({fit.design.response}) ~ .")
        has_thresholds = fit.design.terms.intercept and model.levels is None
        remedy = _with_a_link(fit, "polr", formula) if has_thresholds else ""
        return _another_model(fit, "caution", text, remedy)
    return None


def _another_model(fit: Fit, verdict: Grade, text: Prose, remedy: str) -> Finding:
    chart = partial(charts.response, fit)
    return Finding(verdict, text, remedy, chart, kind=RemedyKind.MODEL, errors=hc3_errors(fit))


def _compared(fit: Fit, operator: str, value: float) -> str:
    """The formula whose response is a comparison."""
    left = f"I({fit.design.response} {operator} {number_literal(value)})"
    return updated_formula(fit.design.terms, f"{left} ~ .")


def _too_small_for_logistic(fit: Fit, model: Regression) -> LongFactor | None:
    """The factor whose levels have so few rows that their effects would bias a logistic slope."""
    for factor in unit_factors(fit)[:1]:
        if len(np.unique(factor.codes(fit.frame)[model.rows])) * FEW_CASES > len(model):
            return factor
    return None


def _glm(fit: Fit, family: str, formula: str | None = None) -> str:
    function = fit.call.function.__name__ if fit.design.specials else "glm"
    if family == "binomial" and _keeps_weights(fit) and not are_whole(fit.frame.weights_or_ones):
        family = "quasibinomial"
    if has_random_effects(fit):
        return "" if "quasi" in family else _with_a_link(fit, "glmer", formula, family=family)
    return _with_a_link(fit, function, formula, family=family)


def _with_a_link(fit: Fit, function: str, formula: str | None = None, **options: str) -> str:
    """Another model of the same cases. An offset in the response's units has no place in one."""
    if fit.design.offsets and getattr(fit, "link_name", None) == "identity":
        return ""
    kept = ["contrasts", "offset", *["weights"] * _keeps_weights(fit)]
    return remedies.as_model(fit, function, kept, formula, **options)


def _keeps_weights(fit: Fit) -> bool:
    """Counts and a column's weights are data. Others model the variance, as a family will."""
    given = fit.inputs.weights
    is_column = isinstance(given, str) and given in fit.inputs.data.columns
    return given is not None and (is_column or are_whole(fit.frame.weights_or_ones))


def _has_small_counts(y: Floats) -> bool:
    """Measurements are often whole numbers too, but seldom crowd at zero and just above it."""
    n_zeros, n_small = (y == 0).sum(), ((y > 0) & (y <= _SMALL_COUNT)).sum()
    is_crowded = n_zeros + n_small >= _SHARE_SMALL * len(y) and 20 * n_small > n_zeros
    return bool(is_crowded and (n_zeros or n_small >= _MANY_SMALL))


def _rising_spread_p(model: Regression) -> float:
    """A test of the correlation between |e|^(2/3) and the fitted value's rank; 1 if slight."""
    fitted, sizes = model.mean[model.searched].round(9), np.abs(model.pearson[model.searched])
    r = np.corrcoef(np.searchsorted(np.sort(fitted), fitted), sizes ** (2 / 3))[0, 1]
    return float(2 * ndtr(-r * np.sqrt(len(fitted)))) if r > 0.15 else 1.0


def is_skewed(model: Regression) -> bool:
    """Whether least squares leaves a long upper tail, with √(6 / n) as the standard error."""
    least = max(_SKEWED, 2.33 * np.sqrt(6 / len(model)))
    return model.family == GAUSSIAN and skewness(model.pearson) >= least


def _count_model(fit: Fit, model: Regression) -> str:
    """Poisson regression, or what its overdispersion would lead to."""
    sample = model.as_searched
    ones = np.ones(len(sample))
    counts = replace(sample, weights=ones, precisions=ones, offset=0 * ones, start=None)
    counts = replace(counts, family=family_named("poisson"))
    if has_random_effects(fit) or dispersion_grade(counts) != "problem":
        return _glm(fit, "poisson")
    if (
        fit.design.specials
        or model.levels is not None
        or allowing_for_overdispersion(counts) is counts
    ):
        return _glm(fit, "quasipoisson")
    return _with_a_link(fit, "glm_nb")


def piled_rows(model: Regression) -> Mask:
    """The rows at the largest or smallest response, if far more lie there than just beside it."""
    y = model.y
    for sign in (1, -1) if not model.family.is_discrete else ():
        is_piled: Mask = y == (y.max() if sign > 0 else y.min())
        if is_piled.sum() >= max(_FEWEST_PILED, PILES.caution * len(y)):
            values, counts = np.unique(-sign * y, return_counts=True)
            if values[0] != 0 and values[1] - values[0] > np.ptp(values[1:]):
                continue  # So far from the rest, it is more likely a code for a missing value.
            beside = counts[1 : _NEIGHBOURS + 1].max(initial=0)
            is_fine = len(counts) > (2 * _NEIGHBOURS if are_whole(y) else _MOST_GRADES)
            if is_fine and counts[0] >= _PILE_OVER_NEIGHBOUR * beside:
                return is_piled
    return np.zeros(len(y), bool)


def response(fit: Fit, own: Symptoms, scale: Transformation | None) -> Finding:
    """For a response of the right kind: limits, skew, impossible fitted values and zeros."""
    model, chart, name = own.model, partial(charts.response, fit), fit.design.response
    if isinstance(model.family, Poisson | NegativeBinomial) and (found := _zeros(fit, model)):
        return found
    is_rescaled = scale is not None and scale.power != 1
    n_negative = int((model.mean < 0).sum()) if model.y.min() >= 0 else 0
    impossible = _IMPOSSIBLE.grade(0.0, n_negative / len(model)) if n_negative > 1 else "ok"
    texts, is_piled = [], piled_rows(model)
    if is_piled.any():
        limit = float(model.y[is_piled][0])
        facts = {"limit": limit, "is_top": limit == model.y.max(), "n_piled": int(is_piled.sum())}
        texts.append(say("checks.response.piled", response=name, n=len(model), **facts))
    if impossible != "ok" and (is_rescaled or is_piled.any()):
        facts = {"n": len(model), "n_negative": n_negative}
        texts.append(say("checks.response.negative", response=name, **facts))
    if is_piled.mean() >= PILES.problem:
        found = _another_model(fit, "problem", paragraph(texts), _two_parts(fit, model, limit))
        # Neither part allows for groups, so their remedy comes first.
        return replace(found, kind=RemedyKind.TRANSFORMATION)
    if scale and is_rescaled:
        skew = skewness(model.pearson) if is_skewed(model) else None
        texts.append(say("checks.response.rescaled", skew=skew, left=scale.left, response=name))
        verdict: Grade = "problem" if impossible == "problem" else "caution"
        text, kind = paragraph(texts), RemedyKind.TRANSFORMATION
        return Finding(verdict, text, scale.remedy, chart, kind=kind)
    if texts:
        return Finding("caution", paragraph(texts), _two_parts(fit, model, limit), chart)
    family = fit.family.name if has_family(fit) and fit.family != GAUSSIAN else None
    is_long = own.rows.verdict == "ok" and is_skewed(model)
    text = say("checks.response.ok", response=name, family=family, is_skewed=is_long)
    if is_poisson_risk(fit, model):
        text = say("checks.response.risk", response=name)
    return Finding("ok", text, "", chart)


def _two_parts(fit: Fit, model: Regression, limit: float) -> str:
    """Whether a row is at the limit, and its value if it is not."""
    operator = "<" if limit == model.y.max() else ">"
    condition = f"{fit.design.response} {operator} {number_literal(limit)}"
    rows = remedies.literal(condition)
    if fit.inputs.subset is not None:
        off = fit.frame.positions[model.rows[model.y != limit]]
        is_text = isinstance(fit.inputs.subset, str)
        rows = (
            remedies.literal(f"({fit.inputs.subset}) & {condition}")
            if is_text
            else f"{off.tolist()}"
        )
    formula = _compared(fit, operator, limit)
    is_linear = _too_small_for_logistic(fit, model) and not fit.design.specials
    whether = _with_a_link(fit, "lm", formula) if is_linear else _glm(fit, "binomial", formula)
    if not whether:
        return ""
    return f'modelsummary({{"Off the limit": {whether}, "If so": update(fit, subset={rows})}})'


def _zeros(fit: Fit, model: Regression) -> Finding | None:
    """More zeros than the fitted distribution gives, and whether overdispersion explains them."""
    if model.family.is_quasi or (model.precisions != 1).any() or not are_whole(model.y):
        return None
    ones, is_zero = np.ones(len(model)), model.y == 0
    chances = model.family.cdf(0 * ones, model.mean, ones, 1.0)
    if (verdict := _excess(is_zero, chances)) == "ok":
        return None
    text = say("checks.response.zeros", n_zeros=int(is_zero.sum()), expected=chances.sum())
    chart = partial(charts.response, fit)
    if dispersion_grade(model) != "ok":
        # The negative binomials whose variances are φμ and μ + μ²/θ.
        wider, phi = allowing_for_overdispersion(model), model.dispersion
        others = phi ** (-model.mean / (phi - 1)), wider.family.cdf(0 * ones, wider.mean, ones, 1.0)
        if any(_excess(is_zero, each) == "ok" for each in others):
            return Finding("caution", text, "", chart, cause="overdispersion")
    return Finding(verdict, text, _two_parts(fit, model, 0.0), chart)


def _excess(is_zero: Mask, chances: Floats) -> Grade:
    """The zeros against Σ P(y = 0), whose variance is Σ P (1 - P)."""
    excess = float(is_zero.sum() - chances.sum())
    p = float(ndtr(-(excess - 1) / np.sqrt(chances @ (1 - chances) + 0.5)))
    return _EXCESS_ZEROS.grade(p, excess / len(chances))

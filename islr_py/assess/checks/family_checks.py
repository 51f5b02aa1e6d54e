"""The checks on counts and proportions: overdispersion, and outcomes that are separated."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from islr_py.arrays import Ints, Mask
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import (
    CorrectedErrors,
    Finding,
    RemedyKind,
    Sizes,
    named,
    not_assessed,
)
from islr_py.assess.checks.label_columns import unit_factors
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.inference.capabilities import has_family
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.long_factor_hazards import separated_levels_alone
from islr_py.inference.separation import separating_terms
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.families import Binomial, NegativeBinomial, Poisson, are_whole
from islr_py.results.document import Grade
from islr_py.results.wording import say

_RATIOS = Sizes(1.2, 1.5)
_FEWEST_SEPARATED = 12
_BEYOND_CHANCE = 0.001


def dispersion_grade(model: Regression) -> Grade:
    """Whether counts or proportions vary more than their family allows."""
    is_fixed = not (model.family.is_quasi or isinstance(model.family, NegativeBinomial))
    if model.is_binary or model.is_exact or not is_fixed:
        return "ok"
    ratio, p = _excess(model)
    return _RATIOS.grade(p, ratio)


def overdispersion(fit: Fit, shown: Regression, trimmed: Regression, verdict: Grade) -> Finding:
    """The fit's Pearson X² over its degrees of freedom. The verdict is of the ``trimmed`` rows."""
    if not has_family(fit) or not fit.family.is_discrete:
        return not_assessed(say("checks.skipped.no_family"))
    if shown.is_binary:
        return not_assessed(say("checks.overdispersion.binary"))
    family, chart = fit.family, partial(charts.dispersion, shown)
    if isinstance(family, NegativeBinomial):
        text = say("checks.overdispersion.negative_binomial", theta=family.theta)
        return Finding("ok", text, "", chart)
    if family.is_quasi:
        text = say("checks.overdispersion.quasi", dispersion=fit.dispersion)
        return Finding("ok", text, "", chart)
    ratio, cause = float(shown.pearson @ shown.pearson / shown.df), None
    if verdict == "ok" and len(trimmed) < len(shown) and dispersion_grade(shown) != "ok":
        verdict, cause = "caution", "outliers"
    is_repeated = shown.is_table or bool((shown.weights != shown.precisions).any())
    sizes = {
        "is_repeated": is_repeated,
        "is_ok": verdict == "ok",
        "is_large": ratio >= _RATIOS.problem,
    }
    text = say("checks.overdispersion.finding", ratio=ratio, family=family.name, **sizes)
    link = {} if family.link.name == family.links[0] else {"link": family.link.name}
    quasi = f"quasi{family.name}"
    remedy = remedies.updated(None, family=quasi, **link)
    # With an effect for each of many levels, θ is overestimated and the errors stay too small.
    is_open = not fit.has_curves and are_whole(shown.y) and not unit_factors(fit)
    if is_open and isinstance(allowing_for_overdispersion(trimmed).family, NegativeBinomial):
        remedy = remedies.as_model(fit, "glm_nb", ("weights", "offset", "contrasts"), **link)
    errors, kind = CorrectedErrors(family=quasi), RemedyKind.MODEL
    return Finding(verdict, text, remedy, chart, kind=kind, errors=errors, cause=cause)


def _excess(model: Regression) -> tuple[float, float]:
    """X² / df, and the larger of two p-values.

    One refers X² to a chi-squared with its exact variance, which sparse counts inflate. The other
    is from Dean's (1992) score statistic, which a stray event where few are expected cannot sway;
    it is only a safeguard, and so counts a tenth.
    """
    is_binomial, sizes = isinstance(model.family, Binomial), model.precisions
    ratio = float(model.pearson @ model.pearson / model.df)
    variances = sizes * model.family.variance(model.mean)
    kurtosis = np.minimum(1 / variances, len(model)) - 6 * is_binomial / sizes
    df = 2 * model.df / max(2 + float(kurtosis.mean()), 2)
    gaps = sizes * (model.y - model.mean)
    skew = 1 - 2 * model.mean * is_binomial
    excess = np.sum(gaps**2 - variances * (1 - model.leverage) - skew * gaps)
    chance = np.sqrt(2 * np.sum(variances**2 * np.maximum(1 - is_binomial / sizes, 0)))
    guard = float(special.ndtr(-excess / chance)) if chance > 0 else 1.0
    p = float(chi_squared_upper(ratio * df, df))
    # With very uneven means a few large counts make up the score, which then has little power.
    is_sparse = np.quantile(variances, 0.1) < 1
    return ratio, max(p, guard / 10) if is_sparse else p


def allowing_for_overdispersion(model: Regression) -> Regression:
    """The negative binomial model, if counts are overdispersed and more so at higher means."""
    if not isinstance(model.family, Poisson) or (model.precisions != 1).any():
        return model
    ratio, p = _excess(model)
    if _RATIOS.grade(p, ratio) == "ok":
        return model
    y, mean = model.y, model.mean

    def likelihood(theta: np.ndarray) -> float:
        ways = -special.betaln(theta, y + 1) - np.log(theta + y)
        return float(np.sum(ways - theta * np.log1p(mean / theta) - y * np.log1p(theta / mean)))

    # Variances of μ (1 + excess × μ / average) against μ (1 + excess), each at its best excess.
    excesses = (ratio - 1) * 2.0 ** np.arange(-2, 2.1, 0.25)
    theta = max(mean.mean() / excesses, key=likelihood)
    if max(likelihood(mean / excess) for excess in excesses) > likelihood(theta):
        return model
    family = NegativeBinomial.of(float(theta), model.family.link)
    return replace(model, family=family, start=model.eta)


def separation(fit: Fit) -> Finding:
    """A rare level whose few rows happen to agree is a caution; anything more is a problem."""
    if not has_family(fit):
        return not_assessed(say("checks.skipped.no_family"))
    found, remedy, chart = fit.separation, _without_separation(fit), partial(charts.separation, fit)
    if found is None:
        text = say("checks.separation.none")
        return Finding("ok", text, "", chart if fit.response.kind == "binary" else None)
    if levels := separated_levels_alone(fit.frame, fit.solution.kept, found, unit_factors(fit)):
        parts = [
            say("checks.separation.some_levels", n=n, total=total, term=factor.label)
            for factor, n, total in levels
        ]
        facts = {"is_binomial": isinstance(fit.family, Binomial), "n": int(found.rows.sum())}
        text = say("checks.separation.levels", parts=parts, **facts)
        return Finding("caution", text, consequence=say("checks.separation.of_levels"))
    cases = np.ones(len(fit.frame), np.intp) if fit.frequencies is None else fit.frequencies
    n_rows, sides = int(cases[found.rows].sum()), fit.family.sides(fit.outcome.y)
    terms = separating_terms(fit.frame, fit.solution.kept, found, sides)
    is_extensive = n_rows >= _FEWEST_SEPARATED and _chance(fit, found.rows, cases) < _BEYOND_CHANCE
    is_problem = is_extensive or 2 * n_rows > fit.sample_size
    counts = {"n": fit.sample_size, "n_terms": len(terms), "n_separated": n_rows}
    counts["are_cases"] = fit.frequencies is not None
    counts["n_undetermined"] = int(found.undetermined.sum())
    text = say("checks.separation.finding", terms=named(terms), is_problem=is_problem, **counts)
    verdict: Grade = "problem" if is_problem else "caution"
    return Finding(
        verdict, text, remedy, chart, kind=RemedyKind.MODEL if is_problem else RemedyKind.OTHER
    )


def _chance(fit: GeneralisedModel, rows: Mask, cases: Ints) -> float:
    """The probability of these rows' responses at the overall rate."""
    y, weights, rate = fit.outcome.y[rows], fit.outcome.weights[rows], fit.problem.average
    if isinstance(fit.family, Binomial):
        sizes = cases[rows] if fit.response.kind == "binary" else weights
        return float(np.exp(sizes @ np.log(np.where(y > 0, rate, 1 - rate))))
    return float(np.exp(-rate * cases[rows].sum()))


def _without_separation(fit: GeneralisedModel) -> str:
    """A light ridge penalty where one can be fitted; otherwise likelihood ratio tests."""
    family = fit.family
    is_logistic = fit.response.kind == "binary" and family.link.name == "logit"
    is_poisson = (family.name, family.link.name) == ("poisson", "log")
    has_slopes = fit.design.terms.intercept and fit.solution.rank > 1
    is_narrow = not (fit.has_curves or fit.design.long_terms)
    if not (is_narrow and has_slopes and (is_logistic or is_poisson)):
        return "anova(fit)"
    penalty = float(f"{1 / fit.sample_size:.1g}")
    name = "binomial" if is_logistic else "poisson"
    return remedies.as_model(fit, "ridge", ("weights", "offset"), family=name, lambda_=penalty)

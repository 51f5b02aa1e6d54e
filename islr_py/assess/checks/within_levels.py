"""The checks that a model needs only if its slopes compare rows within a factor's levels."""

from dataclasses import replace

import numpy as np

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import CorrectedErrors, Finding, RemedyKind, Sizes
from islr_py.assess.checks.label_columns import unit_factors, unit_sources
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.formula.syntax import quote_name
from islr_py.formula.terms import updated_formula
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.long_factor_hazards import LevelSize, level_size
from islr_py.inference.long_factors import columns_of, constant_within
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import Grade
from islr_py.results.wording import say

_ERROR_RATIOS = Sizes(1.15, 1.3)
_MOST_SLOPES = 12
# Below this, a logistic slope is about 15% too large, or worse.
_VERY_FEW_CASES = 8
# Below this, a negative binomial's errors can be a sixth too small, or worse.
_VERY_FEW_COUNTS = 4


def clustered(fit: Fit, name: str) -> tuple[str, CorrectedErrors]:
    """The remedy of errors clustered by a column, and those errors; none for a model without."""
    if not has_least_squares(fit) or fit.has_curves or name not in fit.inputs.data.columns:
        return "", CorrectedErrors()
    clusters = f"~ {quote_name(name)}"
    errors = CorrectedErrors((), clusters, remedies.literal(clusters))
    return remedies.called("summary", "fit", vcov=clusters), errors


def dependence_within(fit: Fit, model: Regression) -> Finding | None:
    """The finding, if errors that still agree within a level make some slope's error too small.

    A level's rows pull on a slope by u₁, u₂, .... If they are independent, (Σ u)² has the mean of
    Σ u² / (1 - h). The test is of the mean difference over the levels, and the size is the square
    root of the ratio of the two totals.
    """
    design, units = fit.design, unit_factors(fit)
    if not units or not has_least_squares(fit) or fit.has_curves:
        return None
    kept = model.solution.kept
    slopes = kept[~(columns_of(design, units) | (design.assign < 0))[kept]]
    # A level's dummy is judged in its own rows alone, so measured predictors come first.
    slopes = slopes[np.argsort(np.bincount(design.assign[slopes])[design.assign[slopes]])]
    slopes, tests = slopes[:_MOST_SLOPES], []
    factors = [f for f in units if f.source in fit.inputs.data.columns]
    for column in slopes:
        pulls = model.span.pulls_on(column[None])[:, 0] * model.scores
        for factor in factors:
            codes = factor.codes(fit.frame)[model.rows]
            is_used = np.bincount(codes) > 1
            together = np.bincount(codes, pulls)[is_used] ** 2
            apart = np.bincount(codes, pulls**2 / model.remainder)[is_used]
            gaps = together - apart
            t = max(gaps.mean() / gaps.std() * np.sqrt(len(gaps)), 0)
            ratio = float(np.sqrt(together.sum() / apart.sum()))
            p = float(t_two_sided(t, len(gaps) - 1)) / 2 * len(slopes) * len(factors)
            if (verdict := _ERROR_RATIOS.grade(p, ratio)) != "ok":
                tests.append((verdict == "problem", ratio, int(column), str(factor.source)))
    if not tests:
        return None
    is_problem, _, column, name = max(tests)
    remedy, errors = clustered(fit, name)
    before, after = (fit.estimates_under(v).standard_errors[column] for v in (None, errors.vcov))
    figures = {"before": before, "after": after, "slope": design.columns[column]}
    text = say("checks.grouped_rows.within", name=name, **figures)
    verdict = "problem" if is_problem else "caution"
    harm = say("checks.grouped_rows.within_consequence")
    return Finding(verdict, text, remedy, kind=RemedyKind.ERRORS, errors=errors, consequence=harm)


def small_levels(fit: Fit) -> Finding | None:
    """The incidental parameter problem of a binomial or negative binomial; None for any other."""
    if not has_family(fit):
        return None
    units = unit_factors(fit)
    if (size := level_size(fit.frame, fit.outcome, fit.family, fit.separation, units)) is None:
        return None
    if len(units) + len(constant_within(fit.frame)) == len(fit.design.terms.terms):
        return None  # The levels leave no slope to spoil.
    if size.are_counts:
        return _overstated_theta(fit, size)
    is_few = size.is_small
    verdict: Grade = "problem" if size.cases < _VERY_FEW_CASES else "caution" if is_few else "ok"
    facts = {"term": size.factor.label, "cases": size.cases, "is_few": is_few}
    found = Finding(verdict, say("checks.small_levels.finding", **facts), _linear_probability(fit))
    if not is_few:
        return found
    others = [name for name in fit.design.predictors if name not in unit_sources(fit)]
    kind = RemedyKind.MODEL if verdict == "problem" else RemedyKind.OTHER
    return replace(found, kind=kind, doubts=dict.fromkeys(others, "levels"))


def _overstated_theta(fit: Fit, size: LevelSize) -> Finding | None:
    """The levels' effects take up some of the extra variation. The slopes themselves are sound."""
    if not size.is_small:
        return None
    remedy, errors = clustered(fit, size.factor.source or "")
    return Finding(
        "problem" if size.cases < _VERY_FEW_COUNTS else "caution",
        say("checks.small_levels.counts", term=size.factor.label, cases=size.cases),
        remedy,
        kind=RemedyKind.ERRORS,
        errors=errors,
        consequence=say("checks.small_levels.narrow"),
    )


def _linear_probability(fit: Fit) -> str:
    """Least squares has no such bias. Its slopes are changes in probability."""
    sources, design = unit_sources(fit), fit.design
    if fit.response.kind != "binary" or not sources or fit.frame.offset is not None:
        return ""
    formula = None
    if fit.classes and isinstance(event := fit.classes[1], str):
        left = f"I({design.response} == {remedies.literal(event)})"
        formula = updated_formula(design.terms, f"{left} ~ .")
    return (
        "" if design.specials else remedies.as_model(fit, "lm", ("weights", "contrasts"), formula)
    )

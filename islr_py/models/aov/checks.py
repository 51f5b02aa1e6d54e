"""The checks of an analysis with strata. A regression's take the rows to be independent."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np

from islr_py.arrays import Floats, ratio
from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import (
    CorrectedErrors,
    Finding,
    RemedyKind,
    Sizes,
    not_assessed,
    row_labels,
)
from islr_py.assess.checks.working_regression import FEWEST_DF
from islr_py.data.vectors import Factor, Numeric
from islr_py.errors import IslrError, quietly
from islr_py.formula.syntax import Symbol
from islr_py.inference.diagnostic_plots import quantile_chart
from islr_py.inference.influence import Plotted
from islr_py.models.aov.error_term import ErrorTerm
from islr_py.models.aov.multistratum import UNSTRUCTURED, MultistratumFit
from islr_py.models.aov.sphericity import sphericities
from islr_py.numerics.distributions import chi_squared_upper, f_upper, t_two_sided
from islr_py.results.charts import Axis, Chart, Guide, Points
from islr_py.results.wording import say

# One minus ε; the ratio of two SDs; and a studentised residual.
_DEPARTURES, _SPREADS, _RESIDUALS = Sizes(0.1, 0.25), Sizes(1.5, 2), Sizes(3, 4)
# The factor by which a further stratum would raise a standard error.
_WIDENINGS = Sizes(1.1, 1.2)
# The share of the error that a number's straight line leaves and its levels do not.
_MISFITS = Sizes(0.05, 0.1)
_MOST_LEVELS = 20
# Several checks share the false alarms, and a missing stratum matters most.
_STRICTER = 2.5


def balance(fit: MultistratumFit) -> Finding:
    """Whether each term has one exact test."""
    if fit.imbalance is None:
        return Finding("ok", say("aov.balance.finding"))
    if fit.imbalance == "slopes":
        return not_assessed(fit.cause_of_imbalance)
    return Finding("problem", fit.cause_of_imbalance, _mixed_model(fit), kind=RemedyKind.MODEL)


def sphericity(fit: MultistratumFit) -> Finding:
    """Mauchly's test, in the stratum where it is clearest."""
    if fit.imbalance:
        return not_assessed(say("aov.sphericity.unbalanced"))
    if not (tests := list(sphericities(ErrorTerm(fit.frame), fit.strata))):
        return not_assessed(say("aov.sphericity.no_grid"))
    worst = min(tests, key=lambda test: (np.nan_to_num(test.p, nan=2), test.epsilon))
    if np.isnan(worst.p):
        return not_assessed(say("aov.sphericity.few_subjects"))
    verdict = _DEPARTURES.grade(_STRICTER * worst.p * len(tests), 1 - worst.epsilon)
    corrected = worst.corrected(worst.stratum.table(fit.design, type=2), worst.epsilon).dropna()
    figures = {"p": worst.p, "epsilon": worst.epsilon, "corrected": list(corrected.items())}
    text = say("aov.sphericity.finding", stratum=worst.stratum.name, verdict=verdict, **figures)
    remedy = "fit.sphericity()" if len(corrected) else "boot(fit, seed=1)"
    errors = CorrectedErrors((), UNSTRUCTURED, remedies.literal(UNSTRUCTURED))
    return Finding(verdict, text, remedy, kind=RemedyKind.ERRORS, errors=errors)


def grouped_rows(fit: MultistratumFit) -> Finding | None:
    """A missing stratum: the rows of one group that share a level of a factor are alike too."""
    terms, error, tests = fit.design.terms, ErrorTerm(fit.frame), []
    if fit.imbalance or _obstacle(fit) or not fit.is_quick:
        return None
    factors = [k for k in fit.design.codings if isinstance(fit.frame.variables[k], Factor)]
    for group, factor in product(error.by.labels, factors):
        strata = " + ".join([*error.by.labels, f"{group}:{factor}"])
        formula = terms.text.replace(terms.groupings[0].node.text, f"Error({strata})")
        with quietly(), suppress(IslrError):
            larger = fit.fitted_again(formula)
            *upper, last = larger.strata
            for new in (each for each in upper if each.name not in error.names):
                if min(new.df, last.df) >= FEWEST_DF and not larger.imbalance:
                    p = float(f_upper(ratio(new.variance, last.variance), new.df, last.df))
                    tests.append((p, new.variance, group, factor, formula))
    if not tests:
        return None
    p, variance, group, factor, formula = min(tests)
    verdict = _WIDENINGS.grade(p * len(tests), np.sqrt(variance / fit.strata[-1].variance))
    text = say("aov.missing_stratum", group=group, factor=factor, is_ok=verdict == "ok")
    remedy = remedies.updated(formula)
    return Finding(verdict, text, remedy, kind=RemedyKind.MODEL, errors=CorrectedErrors())


def nonlinearity(fit: MultistratumFit) -> Finding:
    """Lack of fit: whether a number with few values, such as the visit's day, should be a factor.

    Its F has 1 and df / q degrees of freedom, the bound that holds without sphericity.
    """
    found = []
    for name, formula in _with_factors(fit):
        with quietly(), suppress(IslrError):
            larger = fit.fitted_again(formula)
            has_errors = all(stratum.df and stratum.variance > 0 for stratum in larger.strata)
            if has_errors and not larger.imbalance and (q := larger.rank - fit.rank) > 0:
                x = larger.frame.matrix[:, larger.solution.kept]
                basis = np.linalg.qr(fit.frame.matrix[:, fit.solution.kept]).Q
                beyond = np.linalg.svd(x - basis @ (basis.T @ x), full_matrices=False).Vh[:q]
                statistic, df = (
                    larger.estimates.wald_statistic(beyond),
                    larger.estimates.joint_df(beyond),
                )
                if np.isfinite(p := float(f_upper(statistic / q, 1, df / q))):
                    found.append((p, statistic / (statistic + df), name, formula))
    if not found:
        return not_assessed(say("aov.lack_of_fit.no_numbers"))
    p, share, name, formula = min(found)
    verdict = _MISFITS.grade(_STRICTER * p * len(found), share)
    text = say("aov.lack_of_fit.finding", name=name, share=share, is_ok=verdict == "ok")
    remedy = remedies.updated(formula)
    return Finding(verdict, text, remedy, kind=RemedyKind.TERMS, doubts={name: "curve"})


def _with_factors(fit: MultistratumFit) -> Iterator[tuple[str, str]]:
    """Each plain number of few values, and the formula that has it as a factor throughout."""
    terms, error = fit.design.terms, fit.design.terms.groupings[0].by
    for name, node in terms.variables.items():
        x, sources = fit.frame.variables.get(name), fit.design.sources_of(node)
        if not (fit.is_quick and isinstance(node, Symbol) and isinstance(x, Numeric)):
            continue
        if x.values.ndim == 1 and 2 < len(np.unique(x.values)) <= _MOST_LEVELS:
            # A factor takes the place of the number's powers too.
            own = {k for k, v in terms.variables.items() if fit.design.sources_of(v) == sources}
            fixed, strata = (
                [
                    ":".join(f"factor({name})" if k in own else k for k in term)
                    for term in each.terms
                ]
                for each in (terms, error)
            )
            parts = [*dict.fromkeys(fixed), *(node.text for node in fit.design.offsets)]
            right = " + ".join([*parts, f"Error({' + '.join(strata)})"])
            yield sources[0], f"{fit.design.response} ~ {right}"


def nonconstant_variance(fit: MultistratumFit) -> Finding:
    """Koenker's test of the last stratum's squared residuals against the fitted values."""
    if (unfit := _obstacle(fit)) is not None:
        return unfit
    fitted, residuals = _within(fit)
    low, high = np.quantile(fitted, [1 / 3, 2 / 3])
    lower, upper = (np.sqrt(np.mean(residuals[at] ** 2)) for at in (fitted <= low, fitted >= high))
    # The residuals are tied together, so they count only as many as their df.
    p = chi_squared_upper(fit.df_residual * np.corrcoef(fitted, residuals**2)[0, 1] ** 2, 1)
    verdict = _SPREADS.grade(_STRICTER * p, float(ratio(max(lower, upper), min(lower, upper))))
    text = say("aov.spread", lower=lower, upper=upper, is_clear=verdict != "ok")
    is_plain = isinstance(fit.design.terms.formula.response, Symbol) and fit.frame.offset is None
    can_log = is_plain and upper > lower and fit.observed(fit.frame).min() > 0
    remedy = remedies.updated("log(.) ~ .") if can_log else "boot(fit, seed=1)"
    kind = RemedyKind.TRANSFORMATION if can_log else RemedyKind.ERRORS
    return Finding(verdict, text, remedy, partial(residual_charts, fit), kind=kind)


def outliers(fit: MultistratumFit) -> Finding:
    """Bonferroni's test of the last stratum's largest residual, taking the leverages as equal."""
    if (unfit := _obstacle(fit)) is not None:
        return unfit
    sizes, df = np.abs(_standardised(fit)), fit.df_residual
    rows = np.flatnonzero(np.isclose(sizes, largest := sizes.max()))
    t = float(largest * np.sqrt(ratio(df - 1, max(df - largest**2, 0))))
    verdict = _RESIDUALS.grade(_STRICTER * t_two_sided(t, df - 1) * len(sizes) / len(rows), t)
    labels = row_labels(fit.frame.index[rows])
    text = say("aov.outliers", rows=labels, residual=t, is_far=verdict != "ok")
    remedy, chart = remedies.look_at(rows), partial(quantile_charts, fit)
    return Finding(verdict, text, remedy, chart, kind=RemedyKind.ROWS, names_rows=True)


def residual_charts(fit: MultistratumFit) -> list[Chart]:
    """The last stratum's residuals, against fitted values that include each group's own effect."""
    layers = [Guide(), Points(*_within(fit))]
    axes = Axis("Fitted value"), Axis(f"Residual in {fit.strata[-1].name}")
    alt = "The residuals of the last stratum against the fitted values."
    return [Chart("Residuals vs fitted", *axes, layers, alt=alt)]


def quantile_charts(fit: MultistratumFit) -> list[Chart]:
    """The same residuals against normal quantiles."""
    return [quantile_chart(fit.frame.index, Plotted("Standardised residual", _standardised(fit)))]


def _within(fit: MultistratumFit) -> tuple[Floats, Floats]:
    """The response less the residuals of the last stratum, and those residuals."""
    frame, (kept, solution) = fit.frame, fit.strata[-1].whole
    y, strata = fit.observed(frame), ErrorTerm(frame).strata
    left = y - frame.offset_or_zeros - frame.matrix[:, kept] @ solution.coefficients[solution.kept]
    residuals = list(strata.parts(left))[np.flatnonzero(strata.dimensions)[-1]]
    return y - residuals, residuals


def _standardised(fit: MultistratumFit) -> Floats:
    residuals = _within(fit)[1]
    return ratio(residuals, np.sqrt(np.mean(residuals**2)))


def _obstacle(fit: MultistratumFit) -> Finding | None:
    if fit.df_residual < FEWEST_DF:
        return not_assessed(say("checks.skipped.few_df", n=FEWEST_DF))
    return None if fit.strata[-1].variance > 0 else not_assessed(say("checks.skipped.exact"))


def _mixed_model(fit: MultistratumFit) -> str:
    formula = ErrorTerm(fit.frame).as_mixed_model
    return remedies.as_model(fit, "lmer", ["offset", "contrasts"], formula)


CHECKS = {
    "nonlinearity": nonlinearity,
    "balance": balance,
    "sphericity": sphericity,
    "nonconstant_variance": nonconstant_variance,
    "outliers": outliers,
    "grouped_rows": grouped_rows,
}

"""Rows that come in groups, such as patients or schools, within which the residuals agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import scipy

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import (
    CAUTION_P,
    PROBLEM_P,
    CorrectedErrors,
    Finding,
    RemedyKind,
    Sizes,
    at_most_caution,
    not_assessed,
    severity,
)
from islr_py.assess.checks.label_columns import (
    FEWEST_CLUSTERS,
    LabelColumn,
    groupings,
    unit_factors,
)
from islr_py.assess.checks.mixed_advice import mixed_model, nesting, reverses_within, split_plot
from islr_py.assess.checks.within_levels import dependence_within
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.errors import IslrError
from islr_py.formula.design import INTERCEPT
from islr_py.formula.syntax import quote_name
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.long_factors import columns_of, folded_columns
from islr_py.numerics.distributions import f_upper
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

_CORRELATIONS, _DESIGN_EFFECTS = Sizes(0.05, 0.1), Sizes(1.25, 1.5)
_MUCH_LARGER, _SLIGHT = np.log(1.4), np.log(1.1)
# In mean absolute residuals, so that two outliers in one group cannot pass for agreement.
_WIDEST_RESIDUAL = 3.5
_FEWEST_RANDOM = 5


@dataclass(frozen=True, eq=False)
class Agreement:
    """The intraclass correlation ρ of the residuals, and the F test that it is 0.

    The groups ``are_crossed`` with the terms if their own effects could all be estimated.
    """

    grouping: LabelColumn
    correlation: float
    design_effect: float
    p: float
    are_crossed: bool

    def verdict(self, n_tested: int, is_binary: bool) -> Grade:
        """A yes or no hides half of ρ, and a number that may be a measurement must show twice."""
        doubt = 1 if self.grouping.numbers is None else 2
        size, p = self.correlation * (1 + is_binary) / doubt, 2 * self.p * n_tested * doubt**2
        grades = _CORRELATIONS.grade(p, size), _DESIGN_EFFECTS.grade(p, self.design_effect)
        return min(*grades, "problem" if self.grouping.is_label else "caution", key=severity)


def grouped_rows(
    fit: Fit, model: Regression, own: Regression | None = None, series: str | None = None
) -> Finding:
    """The column within whose levels the residuals agree most clearly, or else whole plots.

    ``own`` is the model without any terms that were found missing, which may be those plots. Where
    the errors persist within each level of ``series``, any spell of its rows agrees: it is no plot.
    """
    if model.is_table:
        return not_assessed(say("checks.skipped.table"))
    columns = list(groupings(fit, model))
    found = _by_column(fit, model, own, columns)
    if found.verdict != "problem" and (within := dependence_within(fit, own or model)):
        found = max(found, within, key=lambda each: severity(each.verdict))
    if own is None or not mixed_model(fit, []):
        return found
    if series:  # Another column may be the same units, such as their codes beside their names.
        units = pd.factorize(fit.inputs.data[series].take(fit.frame.positions[model.rows]))[0]
        columns = [c for c in columns if not np.array_equal(pd.factorize(c.codes)[0], units)]
    plots = split_plot(fit, own, columns)
    if plots is None or (verdict := _CORRELATIONS.grade(plots.p, plots.correlation)) == "ok":
        return found
    block, inner = plots.block.name, plots.inner
    is_fixed = block in fit.design.predictors
    term = (":" if is_fixed else "/").join(map(quote_name, (block, inner)))
    remedy = mixed_model(fit, [term])
    text = say("checks.grouped_rows.plots", block=block, inner=inner, n=plots.codes.max() + 1)
    if (
        found.is_flagged
        and f"(1 | {quote_name(block)})" in found.remedy
        and found.verdict == "problem"
    ):
        return replace(found, text=Prose(found.text, " ", text), remedy=remedy)
    if severity(found.verdict) > severity(verdict) or found.verdict == "problem":
        return found
    labels = [str(k + 1) for k in range(plots.codes.max() + 1)]
    chart = partial(
        charts.grouped, f"{block}:{inner}", labels, plots.codes, _own_residuals(fit, own)
    )
    return Finding(verdict, text, remedy, chart, kind=RemedyKind.MODEL, errors=CorrectedErrors())


def _by_column(
    fit: Fit, model: Regression, own: Regression | None, columns: Sequence[LabelColumn]
) -> Finding:
    tests = [test for found in columns if (test := _agreement(model, found))]
    if not tests and fit.inputs.is_trimmed:
        return not_assessed(say("checks.grouped_rows.trimmed"))
    if not tests:
        return Finding("ok", say("checks.grouped_rows.no_column"))
    verdicts = {test: test.verdict(len(tests), model.is_binary) for test in tests}
    worst = min(tests, key=lambda test: (-severity(verdicts[test]), test.p, -test.correlation))
    verdict, grouping = verdicts[worst], worst.grouping
    name, n_groups = grouping.name, len(grouping.labels)
    if verdict == "ok":
        is_unclear = worst.correlation >= 2 * _CORRELATIONS.problem
        return Finding("ok", say("checks.grouped_rows.ok", name=name, is_unclear=is_unclear))
    text = say("checks.grouped_rows.finding", n=len(model), n_groups=n_groups, name=name)
    chart = partial(
        charts.grouped, name, grouping.labels, grouping.codes, _own_residuals(fit, model)
    )
    clusters, errors = f"~ {quote_name(name)}", CorrectedErrors()
    clustered = clustered_errors(fit, clusters)
    remedy = "" if clustered is None else remedies.called("summary", "fit", vcov=clusters)
    # As the years of a panel are given effects of their own, beside the firms'.
    is_second_way = bool(unit_factors(fit)) and worst.are_crossed
    remedy = remedies.with_factor(fit, name) if is_second_way else remedy
    n_unknown = int(fit.inputs.data[name].take(fit.frame.positions).isna().sum())
    # A few groups may be a treatment, and their variance would be a guess.
    is_fixed = worst.are_crossed and n_groups < (
        _FEWEST_RANDOM if grouping.is_label else FEWEST_CLUSTERS
    )
    mixed = ""
    if not (n_unknown or is_fixed or is_second_way) and mixed_model(fit, []):
        if reverses_within(own or model, grouping.codes):
            text = Prose(text, " ", say("checks.grouped_rows.reversed", name=name))
        else:
            mixed = mixed_model(fit, [nesting(model, grouping, columns)])
    if n_groups < FEWEST_CLUSTERS:
        few = say("checks.grouped_rows.few", are_crossed=worst.are_crossed)
        text = text if mixed else Prose(text, " ", few)
        if worst.are_crossed and has_coefficients(fit):
            remedy = remedies.with_factor(fit, name)
    elif n_unknown:
        text = Prose(text, " ", say("checks.grouped_rows.unknown", n=n_unknown, name=name))
    elif clustered is not None and not clustered.empty:
        every = np.log(clustered.after / clustered.before)
        slopes = every.drop(INTERCEPT, errors="ignore") if len(every) > 1 else every
        # The slope that widens most; failing that, whatever changes most.
        shown = clustered.loc[(slopes if slopes.max() > _SLIGHT else abs(every)).idxmax()]
        change = say(
            "checks.grouped_rows.errors", name=shown.name, before=shown.before, after=shown.after
        )
        text = Prose(text, " ", change)
        errors = CorrectedErrors((), clusters, remedies.literal(clusters))
        # In large groups a slight agreement can matter much.
        if slopes.max() >= _MUCH_LARGER and worst.p < PROBLEM_P**2 and grouping.numbers is None:
            verdict = "problem"
        elif abs(every).max() < _SLIGHT:
            verdict = at_most_caution(verdict)
    verdict = verdict if has_coefficients(fit) else at_most_caution(verdict)
    is_sure = grouping.is_label and grouping.numbers is None
    # Weights that were chosen without the groups would not suit the mixed model.
    is_sure |= bool(mixed) and verdict == "problem" and not model.family.is_discrete
    kind = RemedyKind.MODEL if is_sure else RemedyKind.ERRORS
    return Finding(verdict, text, mixed or remedy, chart, kind=kind, errors=errors)


def class_residuals(fit: Fit) -> Regression:
    """For a model of several classes: the class's position less its mean, over its SD."""
    frame = fit.frame
    chances = fit.predict_probabilities(frame)
    positions = np.arange(chances.shape[1])
    mean = chances @ positions
    y = (fit.observed(frame) - mean) / np.sqrt(np.maximum(chances @ positions**2 - mean**2, 1e-3))
    ones, is_table = np.ones(len(y)), frame.weights is not None
    arrays = frame.matrix, y, ones, ones, 0 * ones, np.arange(len(y))
    return Regression(*arrays, GAUSSIAN, frame.design.terms.intercept, is_table=is_table)


def _own_residuals(fit: Fit, model: Regression) -> Floats:
    """The groups were judged with any missing terms added, but the plot is of the fit itself."""
    if len(fit.response.class_labels) > 2:
        return model.y
    expected = fit.response.expected(fit, fit.frame)[:, 0]
    return np.asarray((fit.observed(fit.frame) - expected)[model.rows])


def _agreement(model: Regression, grouping: LabelColumn) -> Agreement | None:
    """Counting the degrees of freedom used is dear in a vast table, so it waits for a suspicion."""
    if model.is_vast and model.levels is None:
        rough = _one_way(model, grouping, float(model.intercept))
        if rough is None or rough.p >= CAUTION_P:
            return rough
    codes, n = grouping.codes, len(grouping.codes)
    means = scipy.sparse.csr_array((np.bincount(codes)[codes] ** -0.5, (codes, np.arange(n))))
    return _one_way(model, grouping, model.span.squares(means))


def _one_way(model: Regression, grouping: LabelColumn, used: float) -> Agreement | None:
    """A one-way analysis of the residuals, less the degrees of freedom that the terms have used."""
    codes = grouping.codes
    sizes = np.bincount(codes)
    n, n_groups = len(codes), len(sizes)
    limit = _WIDEST_RESIDUAL * np.abs(model.scores).mean()
    residuals = np.clip(model.scores, -limit, limit)
    residuals -= residuals.mean()
    between_df, within_df = n_groups - used, n - n_groups - (model.rank - used)
    if grouping.numbers is not None:
        # Residuals follow a measurement smoothly, and a label not at all.
        x = (grouping.numbers - grouping.numbers.mean()) / grouping.numbers.std()
        trend = np.linalg.qr(np.vander(x, min(4, n_groups // 2)))[0]
        residuals -= trend @ (trend.T @ residuals)
        between_df -= trend.shape[1] - 1
    between = float(np.sum(np.bincount(codes, residuals) ** 2 / sizes))
    if min(between_df, within_df) < 2:
        return None
    ratio = between / between_df / max(float(residuals @ residuals - between) / within_df, 1e-300)
    typical = float(sizes @ sizes) / n
    correlation = 1 / (1 + (n - typical) / (n_groups - 1) / (ratio - 1)) if ratio > 1 else 0.0
    p = float(f_upper(ratio, between_df, within_df))
    return Agreement(grouping, correlation, 1 + (typical - 1) * correlation, p, used < 1.9)


def clustered_errors(fit: Fit, clusters: str) -> pd.DataFrame | None:
    """The standard errors before and after; None if the model cannot be clustered."""
    if not has_coefficients(fit):
        return None
    try:
        after = fit.estimates_under(clusters)
    except IslrError:
        return None
    errors = {"before": fit.estimates.standard_errors, "after": after.standard_errors}
    folded = after.of_columns(
        np.flatnonzero(folded_columns(fit.design) | columns_of(fit.design, unit_factors(fit)))
    )
    table = pd.DataFrame(errors, list(after.names))
    # With a long factor the intercept is the baseline level's effect, and no more.
    return table.drop([*table.index[folded], *[INTERCEPT][: len(folded)]], errors="ignore").dropna()

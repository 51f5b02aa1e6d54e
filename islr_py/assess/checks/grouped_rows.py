"""Rows that come in groups, such as patients or schools, within which the residuals agree.

Any column of the data may name the groups. But residuals also agree within the levels of a
predictor that was left out, which breaks no assumption. So a column counts only if it looks like a
label: it has many levels, or an identifier's name, or the equal groups of a planned experiment.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import (
    PROBLEM_P,
    CorrectedErrors,
    Finding,
    RemedyKind,
    Sizes,
    at_most_caution,
    not_assessed,
    severity,
)
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.data.columns import is_matrix
from islr_py.errors import IslrError
from islr_py.formula.design import INTERCEPT
from islr_py.formula.syntax import quote_name
from islr_py.inference.capabilities import has_coefficients
from islr_py.numerics.distributions import f_upper
from islr_py.results.document import Grade, Prose
from islr_py.results.printing import label_text
from islr_py.results.wording import say

_UNITS = frozenset(
    """
    id subject subj patient person participant individual child pupil student worker rater animal
    school classroom firm company site plot block batch family household cluster litter herd
    hospital clinic centre center store shop village county district country state team plant tree
    """.split()  # noqa: SIM905
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FEWEST_GROUPS = 4
# With fewer groups, clustered errors are far too small.
_FEWEST_CLUSTERS = 10
_LARGEST_UNNAMED = 100
_LONGEST_RATING = 11
_CORRELATIONS, _DESIGN_EFFECTS = Sizes(0.05, 0.1), Sizes(1.25, 1.5)
_MUCH_LARGER = 1.4
_GLANCE = 2_000
# In mean absolute residuals, so that two outliers in one group cannot pass for agreement.
_WIDEST_RESIDUAL = 3.5


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column's group ``codes`` in the model's rows.

    Unless it ``is_label``, it may be a treatment. ``numbers`` are its values, if they may be
    measurements.
    """

    name: str
    codes: Ints
    labels: Sequence[str]
    is_label: bool
    numbers: Floats | None


@dataclass(frozen=True, eq=False)
class Agreement:
    """The intraclass correlation ρ of the residuals, and the F test that it is 0.

    The groups ``are_crossed`` with the terms if their own effects could all be estimated.
    """

    grouping: Grouping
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


def grouped_rows(fit: Fit, model: Regression) -> Finding:
    """The column within whose levels the residuals agree most clearly."""
    if model.is_table:
        return not_assessed(say("checks.skipped.table"))
    tests = [test for found in _groupings(fit, model) if (test := _agreement(model, found))]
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
    clustered = _clustered(fit, clusters)
    remedy = "" if clustered is None else remedies.called("summary", "fit", vcov=clusters)
    if n_groups < _FEWEST_CLUSTERS:
        text = Prose(text, " ", say("checks.grouped_rows.few", are_crossed=worst.are_crossed))
        if worst.are_crossed and has_coefficients(fit):
            is_number = pd.api.types.is_numeric_dtype(fit.inputs.data[name])
            term = f"factor({quote_name(name)})" if is_number else quote_name(name)
            remedy = remedies.with_terms(fit, [], [(term,)])
    elif n_unknown := int(fit.inputs.data[name].take(fit.frame.positions).isna().sum()):
        text = Prose(text, " ", say("checks.grouped_rows.unknown", n=n_unknown, name=name))
    elif clustered is not None and not clustered.empty:
        ratios = clustered.after / clustered.before
        shown = clustered.iloc[ratios.argmax() if ratios.max() > 1 else ratios.argmin()]
        change = say(
            "checks.grouped_rows.errors", name=shown.name, before=shown.before, after=shown.after
        )
        text = Prose(text, " ", change)
        errors = CorrectedErrors((), clusters, remedies.literal(clusters))
        # In large groups a slight agreement can matter much.
        if ratios.max() >= _MUCH_LARGER and worst.p < PROBLEM_P**2 and grouping.numbers is None:
            verdict = "problem"
    verdict = verdict if has_coefficients(fit) else at_most_caution(verdict)
    is_sure = grouping.is_label and grouping.numbers is None
    kind = RemedyKind.MODEL if is_sure else RemedyKind.ERRORS
    return Finding(verdict, text, remedy, chart, kind=kind, errors=errors)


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


def _groupings(fit: Fit, model: Regression) -> Iterator[Grouping]:
    design, weights = fit.design, fit.inputs.weights
    positions = fit.frame.positions[model.rows]
    outcome = {*design.sources, *[weights] * isinstance(weights, str)} - {*design.predictors}
    for name, column in fit.inputs.data.items():
        if not isinstance(name, str) or name in outcome or is_matrix(column):
            continue
        is_unit = not _UNITS.isdisjoint(w.lower().removesuffix("s") for w in _WORDS.findall(name))
        is_measured = column.dtype.kind in "iuf" and (
            (name in design.predictors and not is_unit) or (column.iloc[:_GLANCE] % 1).any()
        )
        found = None if is_measured else _grouping(name, column.take(positions), is_unit)
        if found and (is_unit or not _cuts_the_response(model.y, found.codes)):
            yield found


def _grouping(name: str, column: pd.Series, is_unit: bool) -> Grouping | None:
    """None unless the column looks like a label. A row that has none is a group by itself."""
    try:
        codes, labels = pd.factorize(column)
    except TypeError:  # Cells that hold lists name no groups.
        return None
    n_unknown, *counts = np.bincount(codes + 1)
    sizes = np.array(counts)
    if len(sizes) < _FEWEST_GROUPS or 2 * (n_unknown + (sizes == 1).sum()) > len(codes):
        return None
    is_planned = np.ptp(sizes) == 0
    is_label = is_unit or len(sizes) >= np.clip(len(codes) / _LARGEST_UNNAMED, _FEWEST_CLUSTERS, 30)
    numbers = None
    if column.dtype.kind in "iuf" and not is_unit:
        numbers = np.asarray(labels, float)[codes]
        if n_unknown or not (is_planned or _are_codes(numbers)):
            return None
    codes[codes < 0] = len(sizes) + np.arange(n_unknown)
    texts = [*map(label_text, labels), *["NA"] * n_unknown]
    return Grouping(name, codes, texts, bool(is_label), numbers) if is_label or is_planned else None


def _are_codes(numbers: Floats) -> bool:
    """Codes come in runs or fill a range. A measurement also has neighbours of like frequency."""
    values, sizes = np.unique(numbers, return_counts=True)
    if np.count_nonzero(np.diff(numbers)) < len(values):
        return True
    is_smooth = np.corrcoef(sizes[1:], sizes[:-1])[0, 1] > 0.5
    is_filled = np.ptp(values) < 1.1 * len(values) and np.mean(sizes == 1) < 0.2
    return bool(is_filled and not is_smooth and len(values) > _LONGEST_RATING)


def _cuts_the_response(y: Floats, codes: Ints) -> bool:
    """Whether the groups are ranges of the response, which would make any residuals agree."""
    ranges = pd.Series(y).groupby(codes).agg(["min", "max"]).sort_values("min").to_numpy()
    return bool((ranges[1:, 0] > ranges[:-1, 1]).all())


def _agreement(model: Regression, grouping: Grouping) -> Agreement | None:
    """A one-way analysis of the residuals, less the degrees of freedom that the terms have used."""
    codes = grouping.codes
    sizes = np.bincount(codes)
    n, n_groups = len(codes), len(sizes)
    limit = _WIDEST_RESIDUAL * np.abs(model.scores).mean()
    residuals = np.clip(model.scores, -limit, limit)
    residuals -= residuals.mean()
    used = float(model.intercept)
    if len(model.searched) == n:
        used = sum(float(np.sum(np.bincount(codes, axis) ** 2 / sizes)) for axis in model.basis.T)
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


def _clustered(fit: Fit, clusters: str) -> pd.DataFrame | None:
    """The slopes' standard errors before and after; None if the model cannot be clustered."""
    if not has_coefficients(fit):
        return None
    try:
        after = fit.estimates_under(clusters)
    except IslrError:
        return None
    errors = {"before": fit.estimates.standard_errors, "after": after.standard_errors}
    table = pd.DataFrame(errors, list(after.names))
    return (table.drop(INTERCEPT, errors="ignore") if len(table) > 1 else table).dropna()

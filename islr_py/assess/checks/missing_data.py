"""The rows that a fit lost to missing values: how many, through what, and whether they differ."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arrays import Ints, Mask
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.collinearity import UNCLEAR_P, variable_p
from islr_py.assess.checks.finding import CAUTION_P, PROBLEM_P, Finding, RemedyKind, named
from islr_py.core.fit import Fit
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.rows import subset_rows
from islr_py.formula.syntax import quote_name
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.document import Grade
from islr_py.results.wording import say

_FEW, _MANY, _VERY_MANY = 0.05, 0.15, 0.25
# In standard deviations, or for a factor the same for the shares of its levels.
_DIFFERENT = 0.25
_FEWEST_COMPARED = 5
_MOST_LEVELS = 20
_MOST_COUNTED = 4


def missing_data(fit: Fit) -> Finding:
    """Losing rows at random costs only precision. Losing many unlike the rest may bias."""
    frame, inputs = fit.frame, fit.inputs
    if frame.n_missing == 0:
        return Finding("ok", say("checks.missing_data.none"))
    chosen = subset_rows(inputs, Evaluator(len(inputs.data), inputs.row_wise_env(), inputs.data))[0]
    chosen = np.arange(len(inputs.data)) if chosen is None else chosen
    names = [name for name in frame.sources if name in inputs.data.columns]
    table, is_lost = inputs.data[names].take(chosen), ~np.isin(chosen, frame.positions)
    gaps = table[is_lost].isna()
    counts = gaps.sum().sort_values(ascending=False, kind="stable").loc[lambda n: n > 0]
    total = frame.n_missing + len(frame)
    share = frame.n_missing / total
    comparisons = dict(_comparisons(table, is_lost)) if share >= _FEW else {}
    clear = {
        name: p * len(comparisons) for name, (p, size) in comparisons.items() if size >= _DIFFERENT
    }
    differing = sorted((name for name in clear if clear[name] < CAUTION_P), key=clear.__getitem__)
    verdict: Grade = "caution" if differing or share >= _MANY else "ok"
    has_response = gaps.drop(columns=list(fit.design.predictors), errors="ignore").sum(axis=1) == 0
    if differing and clear[differing[0]] < PROBLEM_P and has_response.sum() >= _VERY_MANY * total:
        verdict = "problem"
    text = say(
        "checks.missing_data.finding",
        n_lost=frame.n_missing,
        n=total,
        share=share,
        first=None if counts.empty else counts.index[0],
        n_first=None if counts.empty else int(counts.iloc[0]),
        others=list(counts.iloc[1:_MOST_COUNTED].items()),
        n_more=max(len(counts) - _MOST_COUNTED, 0),
        differing=named(differing, 3) if differing else None,
        were_compared=bool(comparisons),
    )
    if verdict == "ok" or counts.empty:
        return Finding(verdict, text)
    chart = partial(
        charts.bars, dict(zip(counts.index, counts, strict=True)), "Rows in which it is missing"
    )
    worst = counts.index[0]
    regained = int((gaps[worst] & (gaps.sum(axis=1) == 1)).sum())
    labels = [
        label
        for label, node in fit.design.terms.variables.items()
        if worst in fit.design.sources_of(node)
    ]
    is_spare = 0 < len(labels) < len(fit.design.terms.variables)
    if is_spare and 2 * regained > frame.n_missing and variable_p(fit, labels) > UNCLEAR_P:
        remedy = remedies.without_variables(fit, labels)
        # It changes the rows on which everything else is judged, so it goes first.
        return Finding(verdict, text, remedy, chart, kind=RemedyKind.MODEL)
    remedy = f"summary(fit.inputs.data[{remedies.literal(list(counts.index))}])"
    if comparisons:
        by = f"complete.cases({', '.join(map(quote_name, counts.index))})"
        compared = f"by={remedies.literal(by)}, variables={remedies.literal(list(comparisons))}"
        remedy = f"table_one(fit.inputs.data, {compared}, smd=True)"
    return Finding(verdict, text, remedy, chart)


def _comparisons(table: pd.DataFrame, is_lost: Mask) -> Iterator[tuple[str, tuple[float, float]]]:
    """For each column, a p-value and a size for the gap between the rows lost and those kept."""
    for name, column in table.items():
        is_known = column.notna().to_numpy()
        column, lost = column[is_known], is_lost[is_known]
        if min(lost.sum(), (~lost).sum()) < _FEWEST_COMPARED:
            continue
        if column.dtype.kind in "iufMm":
            # Ranks make this the Wilcoxon test.
            statistic, df = np.corrcoef(column.rank(), lost)[0, 1] ** 2 * (len(lost) - 1), 1
        else:
            statistic, df = _chi_squared(pd.factorize(column)[0], lost)
        if 0 < df < _MOST_LEVELS and np.isfinite(statistic):
            size = np.sqrt(max(statistic - df, 0) / (len(lost) * lost.var()))
            yield str(name), (float(chi_squared_upper(statistic, df)), float(size))


def _chi_squared(codes: Ints, lost: Mask) -> tuple[float, int]:
    """Pearson's test that each level loses the same share."""
    sizes = np.bincount(codes)
    gaps = np.bincount(codes, lost) - sizes * lost.mean()
    return float(np.sum(gaps**2 / sizes) / lost.var()), len(sizes) - 1

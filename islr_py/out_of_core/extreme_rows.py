"""The verdicts on outliers and influence, from the whole table's most extreme rows.

The thresholds are those of a fit in memory. Rows are judged one at a time, since each refit without
a group of them would take passes over the table.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from islr_py.arrays import Mask
from islr_py.assess.checks import charts
from islr_py.assess.checks.finding import (
    MOST_NAMED,
    Finding,
    RemedyKind,
    at_most_caution,
    row_labels,
)
from islr_py.assess.checks.masked_outliers import INFLUENTIAL_P, OUTLYING_P, high_leverage
from islr_py.assess.checks.row_verdicts import EXTREME_LEVERAGE, influence_grade, outlier_grade
from islr_py.assess.checks.stand_ins import as_it_stands, own_regression
from islr_py.assess.checks.working_regression import Regression
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import t_two_sided
from islr_py.out_of_core.sample import RowSample
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

# No fault that the sample shows explains a residual so many times the sample's largest.
_UNSEEN = 10
_LARGEST_RESIDUALS = (
    'augment(fit).assign(size=lambda rows: rows[".std.resid"].abs()).nlargest(20, "size").compute()'
)


def with_extreme_rows(
    found: dict[str, Finding], on_sample: LinearModel, fit: LinearModel, sample: RowSample
) -> dict[str, Finding]:
    """The sample's findings, with these two replaced. The ``fit`` holds the extreme rows too."""
    found = dict(found)
    seen, largest = (
        np.nanmax(np.abs(k.influence.studentised), initial=0) for k in (on_sample, fit)
    )
    is_unseen = bool(largest > _UNSEEN * seen)
    if _was_assessed(found, "outliers"):
        found["outliers"] = _combined(found, "outliers", _outliers(fit, sample), is_unseen)
    if _was_assessed(found, "influence") and isinstance(model := own_regression(fit), Regression):
        has_outliers = "outliers" in found and found["outliers"].is_flagged
        whole = _influence(fit, model, sample, has_outliers)
        chart = partial(charts.leverage, fit, as_it_stands(fit, model))
        found["influence"] = replace(_combined(found, "influence", whole, is_unseen), charts=chart)
    return found


def _was_assessed(found: dict[str, Finding], name: str) -> bool:
    return name in found and found[name].verdict != "not assessed"


def _combined(found: dict[str, Finding], name: str, whole: Finding, is_unseen: bool) -> Finding:
    """The whole table's verdict, unless the sample shows that another fault is the cause."""
    own, spread = found[name], found.get("overdispersion")
    whole, cause = replace(whole, charts=own.charts), own.cause
    # The residuals are studentised as if the family's variance were right.
    if spread and spread.is_flagged and spread.cause != name and own.verdict != "problem":
        cause = cause or spread.cause or "overdispersion"
    elif whole.verdict == "problem" and name == "influence":
        cause = None
    if not (cause and whole.is_flagged) or (is_unseen and whole.verdict == "problem"):
        return whole
    text = Prose(whole.text, " ", say("checks.caused_by", cause=cause))
    return replace(whole, verdict=at_most_caution(whole.verdict), text=text, cause=cause)


def _outliers(fit: LinearModel, sample: RowSample) -> Finding:
    influence, n, totals = fit.influence, fit.nobs(), sample.totals
    sizes = np.nan_to_num(np.abs(influence.studentised))
    worst, n_outliers = int(sizes.argmax()), totals["outliers"]
    p = n * float(t_two_sided(sizes[worst], influence.studentised_df))
    cut = 1 - np.sqrt(max(1 - totals["outliers' deviance"] / fit.deviance(), 0))
    verdict: Grade = outlier_grade(p, sizes[worst], cut) if p < OUTLYING_P else "ok"
    figures = {
        "row": row_labels(influence.index[[worst]]),
        "residual": influence.studentised[worst],
    }
    text = say("large_data.outliers", n=n, n_outliers=n_outliers, is_ok=verdict == "ok", **figures)
    expected = n * float(t_two_sided(3.0, influence.studentised_df))
    marks = str(say("checks.outliers.marks", n=totals["beyond 3"], expected=expected))
    return _finding(verdict, text, _LARGEST_RESIDUALS, marks)


def _influence(
    fit: LinearModel, model: Regression, sample: RowSample, has_outliers: bool
) -> Finding:
    """A row pulls the fit if it is far from the others and they contradict it."""
    influence, n, totals = fit.influence, fit.nobs(), sample.totals

    def marked(chosen: Mask) -> Mask:
        """The ``model`` leaves out separated rows, and the leverage due to a long factor."""
        return np.isin(np.arange(len(fit.frame)), model.rows[chosen])[influence.rows]

    distances = np.nan_to_num(influence.cooks_distance)
    p = t_two_sided(np.nan_to_num(influence.studentised), influence.studentised_df)
    is_pulling = marked(model.reach > high_leverage(model))
    is_pulling &= (p * max(totals["able to move"], 1) < INFLUENTIAL_P) | (p * n < OUTLYING_P)
    worst = np.flatnonzero(is_pulling)[np.argsort(-distances[is_pulling])][:MOST_NAMED]
    grades = [influence_grade(distances[row], fit.rank) for row in worst]
    counts = {"n": totals["high leverage"], "average": fit.rank / n, "expected": None}
    marks, remedy = str(say("checks.influence.marks", **counts)), 'augment(fit).nlargest(20, "{}")'
    remedy += ".compute()"
    if len(rows := worst[: len(grades) - grades.count("ok")]):
        facts = {"rows": row_labels(influence.index[rows]), "distance": distances[rows[0]]}
        text = say("checks.influence.finding", n=len(rows), **facts)
        return _finding(grades[0], text, remedy.format(".cooksd"), marks)
    is_decisive = marked(model.judged_leverage > EXTREME_LEVERAGE)
    if len(rows := np.flatnonzero(is_decisive & (influence.leverage > EXTREME_LEVERAGE))):
        highest = influence.leverage[rows].max()
        facts = {"rows": row_labels(influence.index[rows]), "distance": distances[rows].max()}
        alone = {"n": len(rows), "leverage": highest, "is_alone": bool(highest == 1)}
        text = say("checks.influence.decisive", **facts, **alone)
        return _finding("caution", text, remedy.format(".hat"), marks)
    if model.levels is not None:
        has_slopes = model.n_judged > 0
        text = say("checks.influence.slopes", has_slopes=has_slopes, has_outliers=has_outliers)
        return Finding("ok", text, marks=marks)
    is_small = influence_grade(distances.max(), 1) == "ok"
    largest = int(distances.argmax())
    facts = {"rows": row_labels(influence.index[[largest]]), "distance": distances[largest]}
    kinds = {"is_small": is_small, "has_outliers": has_outliers, "is_table": False}
    return Finding("ok", say("checks.influence.largest", **facts, **kinds), marks=marks)


def _finding(verdict: Grade, text: Prose, remedy: str, marks: str) -> Finding:
    kind = RemedyKind.ROWS if verdict == "problem" else RemedyKind.OTHER
    return Finding(verdict, text, remedy * (verdict != "ok"), marks=marks, kind=kind)

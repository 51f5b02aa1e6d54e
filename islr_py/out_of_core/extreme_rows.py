"""The verdicts on outliers and influence, from the whole table's most extreme rows.

The thresholds are those of a fit in memory. A refit without some rows would take passes over the
table, so rows are judged one at a time, and as groups only among the rows in hand.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from islr_py.arrays import Ints, Mask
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
from islr_py.out_of_core.row_groups import deletion, many_outliers, pulling_group, swayed
from islr_py.out_of_core.sample import RowSample
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

# No fault that the sample shows explains a residual or leverage so many times the sample's largest.
_UNSEEN = 10
_LARGEST_RESIDUALS = (
    'augment(fit).assign(size=lambda rows: rows[".std.resid"].abs()).nlargest(20, "size").compute()'
)
_LARGEST = 'augment(fit).nlargest(20, "{}").compute()'
_EXPLAINING = ("nonlinearity", "nonconstant_variance")


def with_extreme_rows(
    found: dict[str, Finding], on_sample: LinearModel, fit: LinearModel, sample: RowSample
) -> dict[str, Finding]:
    """The sample's findings, with these two replaced. The ``fit`` holds the extreme rows too."""
    found = dict(found)
    is_unseen, shifts = _is_unseen(on_sample, fit, "studentised"), None
    if _was_assessed(found, "outliers"):
        own, whole = found["outliers"], _outliers(fit, sample)
        # Many bad rows widen the residual SD so far that none of them stands out.
        shifts = many_outliers(on_sample) if own.verdict == "problem" != whole.verdict else None
        if shifts is None:
            found["outliers"] = _combined(found, "outliers", whole, is_unseen)
        else:
            own = replace(own, marks=whole.marks, doubts=swayed(fit, shifts))
            found["outliers"] = _of_sample(own)
    if _was_assessed(found, "influence") and isinstance(model := own_regression(fit), Regression):
        has_outliers = "outliers" in found and found["outliers"].is_flagged
        whole = _influence(fit, model, sample, has_outliers)
        is_far = _is_unseen(on_sample, fit, "leverage")
        # Among many outliers, the most extreme have far predictors by chance.
        is_chance = shifts is not None and not (is_far or found["influence"].is_flagged)
        if not is_chance and (group := _as_group(fit, model)):
            whole = replace(group, marks=whole.marks)
            # The sample may have none of the far rows that its curve or its spread would explain.
            faults = (k for k in _EXPLAINING if k in found and found[k].verdict == "problem")
            if not (own := found["influence"]).is_flagged and (fault := next(faults, None)):
                found["influence"] = replace(own, cause=found[fault].cause or fault)
        is_unseen = is_unseen or is_far
        chart = partial(charts.leverage, fit, as_it_stands(fit, model))
        found["influence"] = replace(_combined(found, "influence", whole, is_unseen), charts=chart)
    return found


def _is_unseen(on_sample: LinearModel, fit: LinearModel, measure: str) -> bool:
    """A row with a coefficient to itself has no studentised residual, and does not count."""
    seen, largest = (
        np.abs(getattr(k, measure)).max(initial=0, where=~np.isnan(k.studentised))
        for k in (on_sample.influence, fit.influence)
    )
    return bool(largest > _UNSEEN * seen)


def _of_sample(own: Finding) -> Finding:
    text = Prose(own.text, " ", say("large_data.masked_outliers"))
    if own.kind == RemedyKind.TERMS:
        return replace(own, text=text)
    return replace(own, text=text, remedy=_LARGEST_RESIDUALS, names_rows=False)


def _as_group(fit: LinearModel, model: Regression) -> Finding | None:
    if (pull := pulling_group(fit, model)) is None:
        return None
    facts = {"rows": row_labels(fit.frame.index[pull.rows]), "n": len(pull.rows), "distance": None}
    text = Prose(say("checks.influence.finding", **facts), " ", say("large_data.more_rows"))
    if pull.without is not None:
        kept = fit.solution.kept
        most = int(np.where(fit.design.assign[kept] < 0, -1, pull.shifts).argmax())
        figures = {"before": fit.solution.coefficients[kept[most]], "after": pull.without[most]}
        shift = say("large_data.without_rows", name=fit.design.columns[kept[most]], **figures)
        text = Prose(text, " ", shift)
    remedy, doubts = _LARGEST.format(".hat"), swayed(fit, pull.shifts)
    return Finding("problem", text, remedy, kind=RemedyKind.ROWS, doubts=doubts)


def _was_assessed(found: dict[str, Finding], name: str) -> bool:
    return name in found and found[name].verdict != "not assessed"


def _combined(found: dict[str, Finding], name: str, whole: Finding, is_unseen: bool) -> Finding:
    """The whole table's verdict, unless the sample shows that another fault is the cause."""
    own, spread = found[name], found.get("overdispersion")
    whole, cause = replace(whole, charts=own.charts), own.cause
    # The residuals are studentised as if the family's variance were right.
    if spread and spread.is_flagged and spread.cause != name and own.verdict != "problem":
        cause = cause or spread.cause or "overdispersion"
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
    found = _finding(verdict, text, _LARGEST_RESIDUALS, marks)
    is_outlying = n * t_two_sided(sizes, influence.studentised_df) < OUTLYING_P
    return _with_doubts(found, fit, np.flatnonzero(is_outlying))


def _with_doubts(found: Finding, fit: LinearModel, rows: Ints) -> Finding:
    """``rows`` are among those that have weight."""
    if found.verdict != "problem":
        return found
    shifts = deletion(fit, np.arange(len(fit.frame))[fit.influence.rows][rows])[0]
    return replace(found, doubts=swayed(fit, shifts))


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
    marks = str(say("checks.influence.marks", **counts))
    if len(rows := worst[: len(grades) - grades.count("ok")]):
        facts = {"rows": row_labels(influence.index[rows]), "distance": distances[rows[0]]}
        text = say("checks.influence.finding", n=len(rows), **facts)
        return _with_doubts(_finding(grades[0], text, _LARGEST.format(".cooksd"), marks), fit, rows)
    is_decisive = marked(model.judged_leverage > EXTREME_LEVERAGE)
    if len(rows := np.flatnonzero(is_decisive & (influence.leverage > EXTREME_LEVERAGE))):
        highest = influence.leverage[rows].max()
        facts = {"rows": row_labels(influence.index[rows]), "distance": distances[rows].max()}
        alone = {"n": len(rows), "leverage": highest, "is_alone": bool(highest == 1)}
        text = say("checks.influence.decisive", **facts, **alone)
        return _finding("caution", text, _LARGEST.format(".hat"), marks)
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

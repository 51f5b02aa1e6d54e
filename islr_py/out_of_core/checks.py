"""What a sample's checks cannot know: the table's most extreme rows, and its own counts."""

from dataclasses import replace
from functools import partial

import numpy as np

from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import (
    MOST_NAMED,
    PROBLEM_P,
    Finding,
    RemedyKind,
    not_assessed,
    row_labels,
    severity,
)
from islr_py.assess.checks.masked_outliers import GROSS_T, OUTLYING_P
from islr_py.assess.checks.stand_ins import as_it_stands, own_regression
from islr_py.assess.checks.working_regression import Regression
from islr_py.formula.inputs import PerRow
from islr_py.formula.rows import per_row
from islr_py.inference.capabilities import has_family
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import t_two_sided
from islr_py.out_of_core.sample import RowSample
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

# As for a fit in memory: see ``row_verdicts``.
_WILD_T, _LARGE_CUT, _NOTABLE_CUT = 8.0, 0.15, 0.02
_LARGE_DISTANCE, _LARGE_SHIFT, _EXTREME_LEVERAGE = 0.5, 2.0, 0.8


def of_whole_table(
    found: dict[str, Finding],
    fit: LinearModel,
    extreme: LinearModel,
    sample: RowSample,
    order: PerRow,
) -> dict[str, Finding]:
    """The sample's findings, amended. ``extreme`` is the fit on the sample and the extreme rows."""
    found = dict(found)
    for name, judge in (("outliers", _outliers), ("influence", _influence)):
        if name in found and found[name].verdict != "not assessed":
            found[name] = _combined(found[name], judge(extreme, sample), name, extreme)
    for name in ("response", "grouped_rows", "class_imbalance"):
        if name in found and (found[name].is_flagged or name == "class_imbalance"):
            found[name] = _of_sample(found[name])
    if (groups := found.get("grouped_rows")) and groups.verdict == "ok":
        text = Prose(groups.text, " ", say("large_data.small_groups"))
        found["grouped_rows"] = replace(groups, text=text)
    found = _with_remedies_in_partitions(found, fit)
    if fit.n_missing:
        counts = {"n_lost": fit.n_missing, "n": fit.n_missing + fit.nobs()}
        own = found["missing_data"]
        told = Prose(" ", _of_sample(own).text) if own.is_flagged else ""
        found["missing_data"] = replace(own, text=Prose(say("large_data.missing", **counts), told))
    if order is not None and "correlated_errors" in found and not _is_sorted(fit, order):
        found["correlated_errors"] = not_assessed(say("large_data.unsorted"))
    return found


def _with_remedies_in_partitions(found: dict[str, Finding], fit: LinearModel) -> dict[str, Finding]:
    """Weights, mixed models and ``glm_nb`` need the whole table. Other standard errors do not."""
    changed = {}
    for name, each in found.items():
        if not (each.errors and each.remedy and each.kind in (RemedyKind.MODEL, RemedyKind.ERRORS)):
            continue
        if each.errors.family and has_family(fit):
            link = {"link": fit.link_name} if fit.link_name != fit.family.links[0] else {}
            changed[name] = remedies.called("update", "fit", family=each.errors.family, **link)
        elif isinstance(each.errors.vcov, str):
            changed[name] = remedies.called("summary", "fit", vcov=each.errors.vcov)
    own = {k: remedy for k, remedy in changed.items() if found[k].cause is None}
    return {
        name: replace(each, remedy=own[key]) if (key := each.cause or name) in own else each
        for name, each in found.items()
    }


def _of_sample(finding: Finding) -> Finding:
    return replace(finding, text=Prose(finding.text, " ", say("large_data.of_sample")))


def _is_sorted(fit: LinearModel, order: PerRow) -> bool:
    vector = per_row(order, "order=", fit.inputs)[0].take(fit.frame.positions)
    steps = np.diff(getattr(vector, "codes", getattr(vector, "values", [])))
    return bool((steps >= 0).all() or (steps <= 0).all())


def _combined(own: Finding, whole: Finding, name: str, extreme: LinearModel) -> Finding:
    """The whole table's verdict, unless the sample's shows that another fault is the cause."""
    chart = own.charts
    if name == "influence" and isinstance(model := own_regression(extreme), Regression):
        chart = partial(charts.leverage, extreme, as_it_stands(extreme, model))
    if own.cause is not None:
        text = Prose(whole.text, " ", say("checks.caused_by", cause=own.cause))
        if name == "outliers" or severity(whole.verdict) == 1:
            return replace(own, text=text, marks=whole.marks, charts=chart)
    return replace(whole, charts=chart)


def _outliers(fit: LinearModel, sample: RowSample) -> Finding:
    influence, n, totals = fit.influence, fit.nobs(), sample.totals
    sizes = np.nan_to_num(np.abs(influence.studentised))
    worst, n_outliers = int(sizes.argmax()), totals["outliers"]
    p = n * float(t_two_sided(sizes[worst], influence.studentised_df))
    cut = 1 - np.sqrt(max(1 - totals["outliers' deviance"] / fit.deviance(), 0))
    verdict: Grade = "ok"
    if p < OUTLYING_P and (cut >= _NOTABLE_CUT or sizes[worst] >= _WILD_T):
        is_gross = p < PROBLEM_P and sizes[worst] >= GROSS_T and cut >= _LARGE_CUT
        verdict = "problem" if is_gross else "caution"
    figures = {
        "row": row_labels(influence.index[[worst]]),
        "residual": influence.studentised[worst],
    }
    text = say("large_data.outliers", n=n, n_outliers=n_outliers, is_ok=verdict == "ok", **figures)
    expected = n * float(t_two_sided(3.0, influence.studentised_df))
    marks = str(say("checks.outliers.marks", n=totals["beyond 3"], expected=expected))
    kind = RemedyKind.ROWS if verdict == "problem" else RemedyKind.OTHER
    remedy = 'augment(fit).assign(size=lambda rows: rows[".std.resid"].abs())'
    remedy += '.nlargest(20, "size").compute()'
    return Finding(verdict, text, remedy * (verdict != "ok"), marks=marks, kind=kind)


def _influence(fit: LinearModel, sample: RowSample) -> Finding:
    influence, n = fit.influence, fit.nobs()
    distances = np.nan_to_num(influence.cooks_distance)
    sizes = np.maximum(distances / _LARGE_DISTANCE, distances * fit.rank / _LARGE_SHIFT**2)
    rows = np.argsort(-sizes)[: np.clip((sizes >= 0.5).sum(), 1, MOST_NAMED)]
    verdict: Grade = "problem" if sizes.max() >= 1 else "caution" if sizes.max() >= 0.5 else "ok"
    facts = {"rows": row_labels(influence.index[rows]), "distance": distances.max()}
    by = ".cooksd"
    if verdict != "ok":
        text = say("large_data.influence", n=n, **facts)
    elif len(rows := np.flatnonzero(influence.leverage > _EXTREME_LEVERAGE)):
        highest, verdict, by = influence.leverage.max(), "caution", ".hat"
        facts = {"rows": row_labels(influence.index[rows]), "distance": distances[rows].max()}
        alone = {"n": len(rows), "leverage": highest, "is_alone": bool(highest == 1)}
        text = say("checks.influence.decisive", **facts, **alone)
    else:
        text = say("large_data.no_influence", n=n, **facts)
    counts = {"n": sample.totals["high leverage"], "average": fit.rank / n, "expected": None}
    marks = str(say("checks.influence.marks", **counts))
    remedy = f'augment(fit).nlargest(20, "{by}").compute()' * (verdict != "ok")
    kind = RemedyKind.ROWS if verdict == "problem" else RemedyKind.OTHER
    return Finding(verdict, text, remedy, marks=marks, kind=kind)

"""The figure that opens a survival model's report: observed curves, and a forest plot."""

from dataclasses import replace

import numpy as np

from islr_py.assess.findings.account import Account
from islr_py.assess.findings.estimates import Estimate
from islr_py.results.charts import Axis, Chart, Guide, Intervals, Layer, Points
from islr_py.results.document import Panels
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_MOST_ROWS, _ROWS_IN_OPENING = 40, 14
_REFERENCE = (1.0, np.nan, np.nan)


def survival_opening(account: Account) -> Panels:
    """The curves are by the first predictor, and the ratios are those that the findings use."""
    first = account.ranked[0] if account.ranked else None
    options = {"by": first and first.name, "level": account.level, "labels": account.names}
    curves = replace(account.fit.charts("curves", **options)[0], title="", size=(6.4, 2.5))
    forest = [replace(chart, title="") for chart in forest_charts(account, _ROWS_IN_OPENING)]
    caption = say(
        "findings.captions.survival",
        has_start=getattr(account.fit.response, "has_start", False),
        has_forest=bool(forest),
        level=percent(account.level),
        method=account.basis.method,
        averaged=[p.label for p in account.ranked if "time" in account.doubts.get(p.name, ())],
    )
    return Panels([curves, *forest], caption)


def forest_charts(account: Account, most: int = _MOST_ROWS) -> list[Chart]:
    """Each level or value against the first, or one step of a number; nothing if there are none."""
    rows, left_out = list[tuple[str, tuple[float, ...]]](), 0
    for predictor in account.ranked if not account.fit.stopped_short else ():
        groups = account.against_first(predictor) if len(rows) < most else []
        own = [row for group in groups for row in _rows(group)]
        left_out += not own or len(rows) + len(own) > most
        rows += own if len(rows) + len(own) <= most else []
    if not rows:
        return []
    ratio, low, high = np.array([figures for _, figures in rows]).T
    at, is_reference = np.arange(len(rows)), np.array([f is _REFERENCE for _, f in rows])
    shown = (values[~is_reference] for values in (at, ratio, low, high))
    layers: list[Layer] = [Guide(x=1), Intervals(*shown, horizontal=True)]  # type: ignore[misc]
    layers.append(Points(ratio[is_reference], at[is_reference], "ring", colour="muted"))
    x = Axis("Hazard ratio (log scale)", log=True)
    y = Axis.of_levels("", [label for label, _ in rows], reverse=True)
    note = f"{left_out} of the {len(account.ranked)} predictors not shown" * bool(left_out)
    alt, size = "Each hazard ratio with its confidence interval.", (6.4, 0.8 + 0.17 * len(rows))
    return [Chart("Hazard ratios", x, y, layers, alt=alt, size=size, note=note)]


def _rows(group: list[Estimate]) -> list[tuple[str, tuple[float, ...]]]:
    comparison = group[0].comparison
    name, values, size = comparison.predictor.label, comparison.values, comparison.size
    at = "".join(f", at {p.label} = {value.text}" for p, value in comparison.setting.at.items())
    if comparison.kind in ("step", "multiple"):
        rise = "doubling" if size == 2 else f"{percent(size - 1)} rise"
        change = "unit" if size == 1 else readable(size) if comparison.kind == "step" else rise
        return [(f"{name}, per {change}{at}", group[0].figures[:3])]
    rows = [(f"{name} = {values[found.high].text}{at}", found.figures[:3]) for found in group]
    return [(f"{name} = {values[group[0].low].text}{at} (reference)", _REFERENCE), *rows]

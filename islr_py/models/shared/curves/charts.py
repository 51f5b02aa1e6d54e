"""The chart of survival curves: steps, bands, censoring marks and the numbers at risk."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from islr_py.arguments import flag, one_of
from islr_py.arrays import Floats
from islr_py.models.shared.curves.result import SurvivalCurves, time_name
from islr_py.numerics.histograms import pretty_breaks
from islr_py.numerics.kaplan_meier import Curve
from islr_py.results.charts import Axis, AxisRow, Band, Chart, Layer, Line, Points
from islr_py.results.readable import percent, readable

_MOST_BANDS, _MOST_ROWS, _MOST_MARKS = 4, 12, 1_000
_TICKS = 5
_ZERO_TO_ONE = (-0.02, 1.02)


class _Scale(NamedTuple):
    label: str
    of_survival: Callable[[Floats], Floats]
    limits: tuple[float, float] | None = None


_SCALES = {
    "surv": _Scale("Survival probability", np.asarray, _ZERO_TO_ONE),
    "event": _Scale("Probability of the event", lambda s: 1 - s, _ZERO_TO_ONE),
    "cumhaz": _Scale("Cumulative hazard", lambda s: -np.log(s)),
    "cloglog": _Scale("log(−log(survival))", lambda s: np.log(-np.log(s))),
}


def curve_charts(
    result: SurvivalCurves,
    fun: str = "surv",
    conf_int: bool | None = None,
    mark_time: bool | None = None,
    risk_table: bool | None = None,
) -> list[Chart]:
    """The curves as survival, as the chance of the "event", as "cumhaz", or as "cloglog".

    Bands (``conf_int``), censoring marks (``mark_time``) and the ``risk_table`` are drawn unless
    they would crowd the plot. A model's curves have no marks or table unless asked.
    """
    curves, is_observed = result._curves, result.info is not None
    n_marks = int(np.count_nonzero(result.n_censor))
    defaults = {
        "conf_int": (conf_int, len(curves) <= _MOST_BANDS and fun != "cloglog"),
        "mark_time": (mark_time, is_observed and n_marks <= _MOST_MARKS),
        "risk_table": (risk_table, is_observed and len(curves) <= _MOST_ROWS),
    }
    bands, marks, table = (d if v is None else flag(k, v) for k, (v, d) in defaults.items())
    chart = survival_chart(
        curves,
        result.title,
        time_name(result.design),
        result.event,
        fun=fun,
        interval=(result.conf_type, result.conf_int) if bands else ("none", result.conf_int),
        has_marks=marks,
        has_table=table,
    )
    return [chart]


def survival_chart(
    curves: Mapping[str, Curve],
    title: str,
    time: str,
    event: str,
    *,
    fun: str = "surv",
    interval: tuple[str, float] = ("log", 0.95),
    has_marks: bool = True,
    has_table: bool = True,
) -> Chart:
    """Labelled curves against ``time``. The ``interval`` is a ``conf_type`` and a level."""
    scale, is_log = _SCALES[one_of("fun", fun, _SCALES)], fun == "cloglog"
    bands: list[Layer] = []
    lines: list[Layer] = []
    for k, (label, curve) in enumerate(curves.items()):
        x = np.append(0, np.repeat(curve.time, 2))
        y, low, high = (np.repeat(v, 2)[:-1] for v in _heights(curve, fun, interval))
        if is_log:
            x = np.where(x > 0, x, np.nan)
        bands += [Band(x, low, high, colour=k)] * (interval[0] != "none")
        lines.append(Line(x, y, label=label or None, colour=k))
        if has_marks and (is_marked := curve.n_censor > 0).any():
            lines.append(Points(x[2::2][is_marked], y[2::2][is_marked], "tick", 1.4, colour=k))
    ticks, rows = None, list[Layer]()
    if has_table and not is_log:
        last = max(curve.time[-1] for curve in curves.values())
        at = pretty_breaks(0, last or 1, _TICKS)
        at = at[at <= 1.03 * last]
        ticks = {float(t): readable(float(f"{t:.6g}"), 6) for t in at}
        for k, (label, curve) in enumerate(curves.items()):
            counts = [readable(round(n, 6)) for n in curve.at_risk(at)]
            rows.append(AxisRow(at, counts, "Number at risk", label=label or "All", colour=k))
    note = f"Event: {event}."
    note += f" Bands are pointwise {percent(interval[1])} intervals." * bool(bands)
    note += " Ticks mark censoring." * (len(lines) > len(curves))
    axes = Axis(time, ticks, log=is_log), Axis(scale.label, limits=scale.limits)
    alt = f"{scale.label} against {time}, as a step curve{' for each group' * (len(curves) > 1)}."
    return Chart(title, *axes, [*bands, *lines, *rows], alt=alt, note=note)


def _heights(curve: Curve, fun: str, interval: tuple[str, float]) -> Floats:
    """The curve and its two limits at time 0 and at each time; NaN where they are infinite."""
    if fun == "cumhaz":
        # As in R, this is Nelson and Aalen's estimate. Its limits are those of exp(−H).
        surv = np.exp(-curve.cumhaz)
        curve = replace(curve, surv=surv, std_err=curve.std_chaz, is_robust=False)
    heights = np.pad([curve.surv, *curve.limits(*interval)], [(0, 0), (1, 0)], constant_values=1)
    with np.errstate(divide="ignore"):
        scaled = _SCALES[fun].of_survival(heights)
    return np.where(np.isfinite(scaled), scaled, np.nan)

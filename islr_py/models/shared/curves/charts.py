"""The chart of survival curves: steps, bands, censoring marks and the numbers at risk."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from islr_py.arguments import flag, one_of
from islr_py.arrays import ArrayLike, Floats
from islr_py.errors import DataError
from islr_py.models.shared.curves.result import SurvivalCurves, time_name
from islr_py.numerics.histograms import pretty_breaks
from islr_py.numerics.kaplan_meier import Curve
from islr_py.plots.parameters import Look, axis_limits, dashes
from islr_py.results.charts import Axis, AxisRow, Band, Chart, Colour, Dash, Layer, Line, Points
from islr_py.results.display_names import DisplayNames, bare_name
from islr_py.results.readable import p_phrase, percent, readable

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
    pval: bool = False,
    labels: Mapping[Any, str] | None = None,
    xlim: ArrayLike | None = None,
    col: Any = None,
    lty: Any = 1,
) -> list[Chart]:
    """The curves as survival, as the chance of the "event", as "cumhaz", or as "cloglog".

    Bands (``conf_int``), censoring marks (``mark_time``) and the ``risk_table`` are drawn unless
    they would crowd the plot. A model's curves have no marks or table unless asked. ``pval`` adds
    the log-rank test, and ``labels`` names the variables and their levels. ``col`` and ``lty``
    are R's colours and line types (1 to 3), for each curve in turn.
    """
    names, is_observed = DisplayNames(labels), result.info is not None
    curves = dict(zip(_curve_names(result, names), result._curves.values(), strict=True))
    if len(curves) < len(result._curves):
        raise DataError("labels= gives two curves the same name.")
    n_marks = int(np.count_nonzero(result.n_censor))
    defaults = {
        "conf_int": (conf_int, len(curves) <= _MOST_BANDS and fun != "cloglog"),
        "mark_time": (mark_time, is_observed and n_marks <= _MOST_MARKS),
        "risk_table": (risk_table, is_observed and len(curves) <= _MOST_ROWS),
    }
    bands, marks, table = (d if v is None else flag(k, v) for k, (v, d) in defaults.items())
    colours = range(len(curves)) if col is None else Look(0, col).colours(len(curves))
    chart = survival_chart(
        curves,
        result.title,
        names.name(time_name(result.design)),
        names.condition(result.event),
        fun=fun,
        interval=(result.conf_type, result.conf_int) if bands else ("none", result.conf_int),
        has_marks=marks,
        has_table=table,
        span=None if xlim is None else axis_limits("xlim", xlim, fun == "cloglog"),
        styles=list(zip(colours, dashes(lty, len(curves)), strict=True)),
    )
    if flag("pval", pval):
        chart = replace(chart, note=f"Log-rank {p_phrase(result._log_rank_p())}. {chart.note}")
    return [chart]


def _curve_names(result: SurvivalCurves, names: DisplayNames) -> list[str]:
    """A lone variable's level that has a label stands without the variable's name."""
    nodes = result.design.terms.variables
    starts = re.compile(f"(?:^|, )({'|'.join(map(re.escape, nodes)) or '$^'})=")
    found = []
    for label in result._curves:
        before, *parts = starts.split(label)
        given = list(zip(parts[::2], parts[1::2], strict=True))
        pairs = [(names.variable(nodes[k]), names.level(bare_name(nodes[k]), v)) for k, v in given]
        if before or not names or not pairs:
            found.append(names.name(label))
        elif len(pairs) == 1 and pairs[0][1] != given[0][1]:
            found.append(pairs[0][1])
        else:
            found.append(", ".join(map(" = ".join, pairs)))
    return found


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
    span: tuple[float, float] | None = None,
    styles: Sequence[tuple[Colour, Dash]] = (),
) -> Chart:
    """Labelled curves against ``time``, within any ``span`` of it.

    The ``interval`` is a ``conf_type`` and a level.
    """
    scale, is_log = _SCALES[one_of("fun", fun, _SCALES)], fun == "cloglog"
    bands: list[Layer] = []
    lines: list[Layer] = []
    styles = styles or [(k, "solid") for k in range(len(curves))]
    styled = list(zip(curves.items(), styles, strict=True))
    for (label, curve), (k, dash) in styled:
        x = np.append(0, np.repeat(curve.time, 2))
        y, low, high = (np.repeat(v, 2)[:-1] for v in _heights(curve, fun, interval))
        if is_log:
            x = np.where(x > 0, x, np.nan)
        bands += [Band(x, low, high, colour=k)] * (interval[0] != "none")
        lines.append(Line(x, y, dash, label=label or None, colour=k))
        if has_marks and (is_marked := curve.n_censor > 0).any():
            lines.append(Points(x[2::2][is_marked], y[2::2][is_marked], "tick", 1.4, colour=k))
    ticks, rows = None, list[Layer]()
    if has_table and not is_log:
        first, last = sorted(span or (0, max(curve.time[-1] for curve in curves.values())))
        at = pretty_breaks(first, last or 1, _TICKS)
        at = at[(at >= first) & (at <= (1 if span else 1.03) * last)]
        ticks = {float(t): readable(float(f"{t:.6g}"), 6) for t in at}
        for (label, curve), (k, dash) in styled:
            counts = [readable(round(n, 6)) for n in curve.at_risk(at)]
            rows.append(AxisRow(at, counts, "Number at risk", dash, label=label or "All", colour=k))
    if span and not is_log:
        # As in R. The margin also keeps the first number at risk clear of its label.
        margin = 0.04 * (span[1] - span[0])
        span = span[0] - margin, span[1] + margin
    note = f"Event: {event}."
    note += f" Bands are pointwise {percent(interval[1])} intervals." * bool(bands)
    note += " Ticks mark censoring." * (len(lines) > len(curves))
    axes = Axis(time, ticks, span, log=is_log), Axis(scale.label, limits=scale.limits)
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

"""R's graphical parameters, such as ``col=`` and ``log=``, for plots of data."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from islr_py.arguments import as_list, one_of, positive, refuse_unknown
from islr_py.arrays import Floats, Mask
from islr_py.data.columns import read_column
from islr_py.data.frames import is_vector, paired
from islr_py.data.numeric_input import numbers_or_times
from islr_py.errors import DataError, count, did_you_mean, warn
from islr_py.formula.values import as_factor
from islr_py.results.charts import Axis, Chart, Colour, Dash, Layer, Line, Points, Segments

TITLES = ("main", "xlab", "ylab", "xlim", "ylim")
LABELS = ("main", "xlab", "ylab", "log", "xlim", "ylim", "col")
MARKS = ("col", "type", "pch", "cex", "lty", "lwd")

_MOST_COLOURS = 12
# The colours that R numbers 1 to 8.
_NUMBERED = ("#000000", "#df536b", "#61d04f", "#2297e6", "#28e2e5", "#cd0bbc", "#f5c710", "#9e9e9e")
_MARKERS: dict[Any, Any] = {
    pch: marker
    for marker, symbols in {
        "dot": (16, 19, 20, "."),
        "ring": (1, 21, "o"),
        "cross": (3, 4, 8, "+", "x"),
        "square": (0, 15, 22),
        "triangle": (2, 6, 17, 24, 25),
        "diamond": (5, 18, 23),
    }.items()
    for pch in symbols
}
_DASHES: dict[Any, Any] = {
    key: dash for k, dash in enumerate(("solid", "dashed", "dotted"), 1) for key in (k, dash)
}

# Rows that are drawn alike: their name in the legend, if any, their colour, and which they are.
Group = tuple[str | None, Colour, Mask]


@dataclass(frozen=True, eq=False)
class Look:
    """The parameters of one call. ``default`` is the colour when ``col`` is not given."""

    default: Colour
    col: Any = None
    type: str = "p"
    main: object = None
    xlab: object = None
    ylab: object = None
    log: str = ""
    xlim: Any = None
    ylim: Any = None
    pch: Any = 16
    cex: float = 1
    lty: Any = 1
    lwd: float = 1

    @classmethod
    def of(
        cls, owner: str, given: dict[str, Any], allowed: Collection[str], default: Colour = 0
    ) -> Self:
        """The parameters, checked."""
        refuse_unknown(owner, given, [field.name for field in fields(cls) if field.name in allowed])
        look = cls(default, **given)
        one_of("type", look.type, ("p", "l", "b", "o", "h", "s", "n"))
        one_of("log", look.log, ("", "x", "y", "xy", "yx"))
        one_of("pch", look.pch, _MARKERS)
        one_of("lty", look.lty, _DASHES)
        return replace(look, cex=positive("cex", look.cex), lwd=positive("lwd", look.lwd))

    def colours(self, n: int) -> list[Colour]:
        """A colour for each of n bars, boxes or lines. A short list is used over again."""
        given = list(self.col) if is_vector(self.col) and len(self.col) else [self.col]
        chosen = [self.default if value is None else _colour(value) for value in given]
        return [chosen[k % len(chosen)] for k in range(n)]

    def groups(self, rows: Any, data: pd.DataFrame | None = None) -> tuple[list[Group], str | None]:
        """The rows by colour, and a title for the legend. ``rows`` is a vector that is drawn."""
        col, n = self.col, len(rows)
        if isinstance(col, str) and data is not None:
            col = data.get(col, col)
            if isinstance(col, str) and _code(col) is None:
                hint = did_you_mean(col, data.columns) or _colour_hint(col)
                raise DataError(f"col={col!r} is neither a column nor a colour.{hint}")
        if not is_vector(col):
            return [(None, self.colours(1)[0], np.ones(n, dtype=bool))], None
        given = paired({"col=": col})[0]
        are_colours = given.dtype != "category" and all(map(_code, given.unique()))
        if 0 < len(given) < n and _code(given.iloc[0]):
            col, are_colours = np.resize(given.to_numpy(), n), True
        column = paired({"x": rows, "col=": col})[1]
        name = None if column.name is None else str(column.name)
        factor = as_factor(read_column(column, "col=", as_labels=True)).without_unused_levels()
        levels = [(label, factor.codes == code) for code, label in enumerate(factor.labels)]
        if are_colours:
            return [(None, _colour(label), is_in) for label, is_in in levels], None
        if len(levels) > _MOST_COLOURS:
            raise DataError(
                f"Colours can tell {_MOST_COLOURS} groups apart, but {name or 'col='!r} has "
                f"{count(len(levels), 'value')}. Group them first, with pandas.cut for example."
            )
        found: list[Group] = [(label, code, is_in) for code, (label, is_in) in enumerate(levels)]
        if factor.missing().any():
            found.append(("missing", "muted", factor.missing()))
        return found, name

    def marks(self, x: Floats, y: Floats, groups: Sequence[Group]) -> list[Layer]:
        """Points, lines or both for each group, as ``type`` says. A gap breaks a line."""
        layers: list[Layer] = []
        for label, colour, rows in groups:
            a, b, style = x[rows], y[rows], {"label": label, "colour": colour}
            if self.type == "s":
                a, b = np.repeat(a, 2)[1:], np.repeat(b, 2)[:-1]
            if self.type in "lbos":
                layers.append(self.line(a, b, **style))
            if self.type == "h":
                base = np.nanmin(y, where=y > 0, initial=np.inf) / 2 if "y" in self.log else 0
                layers.append(Segments(a, base, a, b, label=label, colour=colour))
            if self.type in "pbon":
                size = self.cex * (self.type != "n")
                layers.append(Points(a, b, _MARKERS[self.pch], size, label=label, colour=colour))
        return layers

    def line(self, x: Floats, y: Floats, **style: Any) -> Line:
        """A line with ``lty`` and ``lwd``."""
        return Line(x, y, _DASHES[self.lty], weight=self.lwd**0.6, **style)

    def shown(self, side: str, values: Floats) -> Floats:
        """The values, with NaN for those that a log axis on this side cannot show."""
        if side not in self.log or not (lost := int(np.sum(values <= 0))):
            return values
        if not (values > 0).any():
            raise DataError(f"log={self.log!r} needs values of {side} above 0, and there are none.")
        warn(f"A log axis cannot show {count(lost, f'{side} value')} of 0 or less.")
        return np.where(values > 0, values, np.nan)

    def chart(
        self, x: Axis, y: Axis, layers: Sequence[Layer], title: str = "", key: str | None = None
    ) -> Chart:
        """The chart, with any title, labels, limits and log scales that were asked for."""
        x, y = self._axis(x, "x", self.xlab, self.xlim), self._axis(y, "y", self.ylab, self.ylim)
        title = title if self.main is None else str(self.main)
        return Chart(title, x, y, layers, alt=f"{y.label} against {x.label}.", legend_title=key)

    def _axis(self, axis: Axis, side: str, label: object, limits: Any) -> Axis:
        is_log = side in self.log
        if is_log and (axis.ticks is not None or axis.dates):
            raise DataError(f"log= needs numbers, but the {side} axis has levels or dates.")
        if limits is not None:
            axis = replace(axis, limits=axis_limits(f"{side}lim", limits, is_log))
        return replace(axis, label=axis.label if label is None else str(label), log=is_log)


def dashes(lty: Any, n: int) -> list[Dash]:
    """R's line type for each of n lines. A short list is used over again."""
    given = [_DASHES[one_of("lty", value, _DASHES)] for value in as_list(lty) or [1]]
    return [given[k % len(given)] for k in range(n)]


def axis_limits(argument: str, limits: Any, is_log: bool) -> tuple[float, float]:
    """The two ends that ``xlim`` or ``ylim`` gives."""
    ends = numbers_or_times(f"{argument}=", limits).values
    if ends.shape != (2,) or not np.isfinite(ends).all() or (is_log and ends.min() <= 0):
        raise DataError(f"{argument}= must be two numbers, both above 0 on a log axis.")
    return ends[0], ends[1]


def retitled(charts: Sequence[Chart], given: dict[str, Any]) -> list[Chart]:
    """A result's one chart, under any of R's ``TITLES`` that are given."""
    if not given:
        return list(charts)
    if len(charts) != 1:
        raise DataError(
            f"{next(iter(given))}= is for one panel, and this plot has {len(charts)}. "
            "Choose one with which=, or change the axes of the Figure."
        )
    axes = {"x": charts[0].x, "y": charts[0].y}
    for side, axis in axes.items():
        if (limits := given.get(name := f"{side}lim")) is not None:
            axis = replace(axis, limits=axis_limits(name, limits, axis.log))
        axes[side] = replace(axis, label=str(given.get(f"{side}lab", axis.label)))
    return [
        replace(charts[0], title=str(given.get("main", charts[0].title)), x=axes["x"], y=axes["y"])
    ]


def renamed(argument: str, labels: list[str], given: Any) -> list[str]:
    """The names that an argument gives in place of these labels, if it gives any."""
    if given is not None and not (is_vector(given) and len(given) == len(labels)):
        raise DataError(f"{argument}= must be a list of {count(len(labels), 'name')}.")
    return labels if given is None else [str(name) for name in given]


def _colour(value: object) -> Colour:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0:
        return _NUMBERED[(int(value) - 1) % len(_NUMBERED)]
    if (code := _code(value)) is None:
        raise DataError(
            f'col= takes a colour such as "red" or "#1b9e77", or R\'s number from 1 to 8, not '
            f"{value!r}.{_colour_hint(str(value))}"
        )
    return code


def _code(value: object) -> str | None:
    """The hex code of a colour's name. As in R, "grey80" is 80% of the way from black to white."""
    from matplotlib.colors import CSS4_COLORS, to_hex

    name = value.lower().replace(" ", "") if isinstance(value, str) else ""
    if grey := re.fullmatch(r"gr[ae]y(\d\d?|100)", name):
        return to_hex(str(int(grey[1]) / 100))
    is_known = name in CSS4_COLORS or re.fullmatch(r"#[0-9a-f]{6}([0-9a-f]{2})?", name)
    return to_hex(name) if is_known else None


def _colour_hint(name: str) -> str:
    from matplotlib.colors import CSS4_COLORS

    return did_you_mean(name, CSS4_COLORS)

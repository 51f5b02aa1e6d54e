"""Charts as plain values. Models say what to draw; ``islr_py.plots`` alone decides how.

A colour is a number, the position in a colour-blind-safe palette; the role "ink", "muted" or
"accent"; or the hex code of a colour that a user chose.
A layer with a ``label`` appears in the legend. All text is drawn literally.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import tzinfo
from typing import Literal, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Colour = int | str
Dash = Literal["solid", "dashed", "dotted"]


@dataclass_transform(eq_default=False, frozen_default=True)
@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    """Something drawn on a chart, above the layers before it. Each kind is a frozen dataclass."""

    label: str | None = None
    colour: Colour = 0

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)


class _AtXY(Layer):
    x: ArrayLike
    y: ArrayLike


class Points(_AtXY):
    """A scatter. Very many points are drawn as their density, plus the outlying ones."""

    marker: Literal["dot", "ring", "cross", "square", "triangle", "diamond", "tick"] = "dot"
    size: float = 1.0


class Line(_AtXY):
    """Points joined in the order given."""

    dash: Dash = "solid"
    markers: bool = False
    thin: bool = False
    weight: float = 1.0


class Trend(_AtXY):
    """A lowess curve through a scatter, to guide the eye."""

    robust: bool = True


class Band(Layer):
    """A shaded range around a curve."""

    x: ArrayLike
    lower: ArrayLike
    upper: ArrayLike


class Intervals(Layer):
    """A dot with a range at each position."""

    position: ArrayLike
    estimate: ArrayLike
    lower: ArrayLike
    upper: ArrayLike
    horizontal: bool = False


class Bars(Layer):
    """A bar from ``base`` to ``height`` at each position."""

    position: ArrayLike
    height: ArrayLike
    horizontal: bool = False
    width: ArrayLike = 0.7
    base: ArrayLike = 0.0


class Boxes(Layer):
    """A box plot of each sample, at positions 0, 1, ..."""

    samples: Sequence[ArrayLike]
    horizontal: bool = False


class Histogram(Layer):
    """The distribution of values, as counts or as a density."""

    values: ArrayLike
    density: bool = False


class Segments(Layer):
    """Separate straight lines, or arrows, from (x0, y0) to (x1, y1)."""

    x0: ArrayLike
    y0: ArrayLike
    x1: ArrayLike
    y1: ArrayLike
    arrows: bool = False


class Labels(_AtXY):
    """Text at points. ``beside`` moves each label clear of its point and of the other labels."""

    texts: Sequence[str]
    place: Literal["beside", "centre", "above", "below", "left", "right"] = "beside"
    boxed: bool = False
    size: float = 1.0


class RowNames(Labels):
    """The labels of rows, which a report can be told to leave out."""


class AxisRow(Layer):
    """A row of a table under the x axis, with a text at each ``x``. It stands in for the legend."""

    x: ArrayLike
    texts: Sequence[str]
    heading: str
    dash: Dash = "solid"


class Guide(Layer):
    """A line across the chart: vertical at ``x``, or through (0, ``y``) with a ``slope``."""

    x: float | None = None
    y: float = 0.0
    slope: float = 0.0
    dash: Dash = "dotted"
    _: KW_ONLY
    colour: Colour = "muted"


class Rug(Layer):
    """Ticks along the bottom edge, where the data lie."""

    x: ArrayLike


class Regions(_AtXY):
    """A grid tinted by palette position: ``codes[i, j]`` is at (x[j], y[i]); -1 is left blank."""

    codes: ArrayLike


class Surface(_AtXY):
    """A heat map of ``z[i, j]`` at (x[j], y[i]). The label names its colour bar."""

    z: ArrayLike


class Contour(_AtXY):
    """The curves on which ``z[i, j]``, at (x[j], y[i]), equals each level."""

    z: ArrayLike
    levels: Sequence[float]
    dash: Dash = "solid"


@dataclass(frozen=True, eq=False)
class Axis:
    """One axis. ``ticks`` puts text at positions; ``dates`` reads values as days since 1970."""

    label: str = ""
    ticks: Mapping[float, str] | None = None
    limits: tuple[float, float] | None = None
    log: bool = False
    reverse: bool = False
    integers: bool = False
    dates: bool = False
    hidden: bool = False
    zone: tzinfo | None = None  # On whose clocks the dates are read.
    names_rows: bool = False  # Whether the ticks identify rows, or the people that rows are from.

    @classmethod
    def of_levels(cls, label: str, levels: Sequence[object], *, reverse: bool = False) -> "Axis":
        """An axis with one named slot for each level, at positions 0, 1, ..."""
        ticks = {float(position): str(level) for position, level in enumerate(levels)}
        return cls(label, ticks, (-0.5, len(ticks) - 0.5), reverse=reverse)

    @classmethod
    def of_rows(cls, label: str, names: Sequence[object], *, reverse: bool = False) -> "Axis":
        """The same, for names that identify rows."""
        return replace(cls.of_levels(label, names, reverse=reverse), names_rows=True)


@dataclass(frozen=True, eq=False)
class Chart:
    """One panel. ``alt`` describes it for a reader who cannot see it.

    ``size`` is (width, height) in inches, for a chart that needs its own; such a chart takes a
    row to itself. ``top`` is a second set of ticks on the x scale. A ``note`` goes under the title.
    """

    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    _: KW_ONLY
    alt: str
    size: tuple[float, float] | None = None
    top: Axis | None = None
    equal_scales: bool = False
    legend_title: str | None = None
    note: str = ""

    @classmethod
    def of_bars(cls, title: str, label: str, values: pd.Series, alt: str, *more: Layer) -> "Chart":
        """A horizontal bar for each value, from the top down, beside its name."""
        bars = Bars(np.arange(len(values)), values.to_numpy(), horizontal=True)
        names = Axis.of_levels("", list(values.index), reverse=True)
        return cls(title, Axis(label), names, [bars, *more], alt=alt)

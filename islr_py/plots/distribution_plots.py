"""R's ``hist``, ``boxplot``, ``barplot`` and ``qqnorm``."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, matched, whole_number, within_memory
from islr_py.arrays import ArrayLike, Floats, Ints
from islr_py.data.frames import Data, as_frame, is_vector
from islr_py.data.numeric_input import floats, is_table
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, warn
from islr_py.formula.values import as_factor
from islr_py.numerics.distributions import normal_scores
from islr_py.numerics.histograms import bin_counts, pretty_breaks, suggested_bins
from islr_py.numerics.quantiles import box_statistics
from islr_py.plots.figures import draw
from islr_py.plots.pairs import as_numbers
from islr_py.plots.parameters import LABELS, MARKS, Look, renamed
from islr_py.plots.variables import (
    Variables,
    axis_of_levels,
    coloured_bars,
    coloured_boxes,
    is_formula,
)
from islr_py.results.charts import Axis, Bars, Layer
from islr_py.results.printing import axis_labels, axis_name
from islr_py.results.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BINS, _MOST_BAR_LABELS = 10_000, 60
_BOX_ROWS = ["lower whisker", "lower hinge", "median", "upper hinge", "upper whisker"]


@dataclass(frozen=True, eq=False)
class Bins:
    """A histogram's numbers. ``density`` is counts / (n × width)."""

    breaks: Floats
    counts: Ints
    density: Floats
    mids: Floats


@dataclass(frozen=True, eq=False)
class BoxStatistics:
    """A box plot's numbers: a column of ``stats`` for each box, and the values drawn as dots."""

    stats: pd.DataFrame
    n: pd.Series
    out: pd.Series


@within_memory
def hist(
    x: ArrayLike,
    breaks: ArrayLike = "Sturges",
    freq: bool | None = None,
    *,
    right: bool = True,
    plot: bool = True,
    ax: "Axes | None" = None,
    **parameters: Any,
) -> Any:
    """Draw a histogram with R's breaks and counts. Missing and infinite values are left out.

    Parameters
    ----------
    x : vector
    breaks : {"Sturges", "Scott", "FD"}, int or vector
        A rule or a suggestion for the number of bins, which then get round edges; or the edges.
    freq : bool, optional
        False draws densities, whose area is 1. That is the default only for unequal bins.
    right : bool
        Whether a value on an edge belongs to the bin that ends there.
    plot : bool
        False returns the ``breaks``, ``counts``, ``density`` and ``mids`` instead of a Figure.
    **parameters
        ``col``, ``main``, ``xlab``, ``ylab``, ``xlim``, ``ylim`` and ``log``, as for :func:`plot`.

    Examples
    --------
    >>> figure = hist([1, 2, 2, 3, 9], col="grey", xlab="Days")
    >>> hist([1, 2, 2, 3, 9], plot=False).counts.tolist()
    [3, 1, 0, 0, 1]
    """
    look, name = Look.of("hist()", parameters, LABELS), _name(x, "x")
    values = sample_of("x", x)
    values = values[np.isfinite(values)]
    edges = _breaks(values, breaks)
    counts, widths = bin_counts(values, edges, flag("right", right)), np.diff(edges)
    if lost := len(values) - counts.sum():
        raise DataError(
            f"breaks= leaves out {count(lost, 'value')}. It must reach from {values.min():g} to "
            f"{values.max():g}; to see a part, use xlim=."
        )
    bins = Bins(edges, counts, counts / (len(values) * widths), edges[:-1] + widths / 2)
    if not flag("plot", plot):
        return bins
    is_even = bool(np.ptp(widths) < 1e-7 * np.ptp(edges))
    if (is_count := is_even if freq is None else flag("freq", freq)) and not is_even:
        warn("The bins are unequal, so the bars' areas mislead. Use freq=False.")
    if "x" in look.log and edges[0] <= 0:
        raise DataError('log="x" needs breaks= above 0. Or draw the histogram of the logs.')
    heights = counts if is_count else bins.density
    bars = coloured_bars(bins.mids, heights, look, widths * (1 if "x" in look.log else 0.96))
    up = Axis("Frequency" if is_count else "Density", integers=is_count)
    return draw([look.chart(Axis(name), up, bars, f"Histogram of {name}")], ax)


@within_memory
def boxplot(
    x: Any,
    *more: Any,
    data: Data | None = None,
    names: list[str] | None = None,
    horizontal: bool = False,
    plot: bool = True,
    ax: "Axes | None" = None,
    **parameters: Any,
) -> Any:
    """Draw box plots with R's hinges: of vectors, of a table's columns, or of ``"y ~ group"``.

    ``names`` labels the boxes. ``plot=False`` returns their ``stats``, ``n`` and ``out`` instead of
    a Figure. The other parameters are as for :func:`hist`.

    Examples
    --------
    >>> from islr_py import load_data
    >>> figure = boxplot("mpg ~ cylinders", load_data("Auto"), col="red")
    >>> boxplot([1, 2, 3, 4, 5, 20], plot=False).stats.iloc[:, 0].tolist()
    [1.0, 2.0, 3.5, 5.0, 5.0]
    """
    look, is_flat = Look.of("boxplot()", parameters, LABELS), flag("horizontal", horizontal)
    by, of, labels, samples = _samples(x, more, data)
    labels = renamed("names", labels, names)
    samples = [look.shown("x" if is_flat else "y", sample) for sample in samples]
    samples = [sample[np.isfinite(sample)] for sample in samples]
    if not any(map(len, samples)):
        raise DataError("There are no finite values to plot.")
    if flag("plot", plot):
        axes = (axis_of_levels(by, labels), Axis(of))[:: -1 if is_flat else 1]
        return draw([look.chart(axes[0], axes[1], coloured_boxes(samples, look, is_flat))], ax)
    stats, out = zip(
        *(box_statistics(s) if len(s) else (np.full(5, np.nan), s) for s in samples), strict=True
    )
    return BoxStatistics(
        Table(np.transpose(stats), _BOX_ROWS, labels),
        pd.Series(list(map(len, samples)), labels),
        pd.Series(np.concatenate(out), np.repeat(labels, list(map(len, out)))),
    )


@within_memory
def barplot(
    height: Any,
    *,
    names_arg: list[str] | None = None,
    beside: bool = False,
    horiz: bool = False,
    ax: "Axes | None" = None,
    **parameters: Any,
) -> "Figure":
    """Draw a bar for each number, such as the counts from :func:`table`.

    A two-way table has a bar for each column, in which its rows are stacked or stand ``beside``
    each other. ``names_arg`` labels the bars. The other parameters are as for :func:`hist`.

    Examples
    --------
    >>> from islr_py import load_data, table
    >>> seats = load_data("Carseats")
    >>> figure = barplot(table(seats.US, seats.ShelveLoc), beside=True, ylab="Shops")
    """
    look, is_flat = Look.of("barplot()", parameters, LABELS), flag("horiz", horiz)
    if isinstance(height, dict):
        height = pd.Series(height)
    values = look.shown("x" if is_flat else "y", floats("height", height))
    if values.ndim not in (1, 2) or not np.isfinite(values).any():
        raise DataError("barplot() needs a vector or a two-way table of finite numbers.")
    source = as_frame(height) if is_table(height) and not hasattr(height, "axes") else height
    axes = getattr(source, "axes", [pd.RangeIndex(n) for n in values.shape])
    labels = renamed("names_arg", axis_labels(axes[-1]), names_arg)
    at, key = np.arange(len(labels)), None
    if values.ndim == 1:
        layers = coloured_bars(at, values, look, horizontal=is_flat)
    else:
        key = axis_name(axes[0])
        layers = _bars_by_row(values, axis_labels(axes[0]), look, flag("beside", beside), is_flat)
    step = math.ceil(len(labels) / _MOST_BAR_LABELS)
    ticks = {float(k): labels[k] for k in range(0, len(labels), step)}
    along = Axis(axis_name(axes[-1]), ticks, (-0.5, len(labels) - 0.5))
    x, y = (along, Axis(integers=np.array_equal(values, values.round())))[:: -1 if is_flat else 1]
    return draw([look.chart(x, y, layers, key=key)], ax)


@within_memory
def qqnorm(
    y: ArrayLike, *, plot_it: bool = True, ax: "Axes | None" = None, **parameters: Any
) -> Any:
    """Plot values against the normal quantiles of their ranks. :func:`qqline` adds the line.

    ``plot_it=False`` returns the columns ``x`` and ``y`` instead of a Figure. The other parameters
    are as for :func:`plot`.

    Examples
    --------
    >>> figure = qqnorm([4.1, 5.0, 5.2, 5.9, 9.3], main="Waiting times")
    """
    look, values = Look.of("qqnorm()", parameters, (*LABELS, *MARKS)), sample_of("y", y)
    order = np.argsort(values, kind="stable")[: np.sum(~np.isnan(values))]
    scores = np.full(len(values), np.nan)
    scores[order] = normal_scores(len(order))
    if not flag("plot_it", plot_it):
        return pd.DataFrame(
            {"x": scores, "y": values}, y.index if isinstance(y, pd.Series) else None
        )
    groups, key = look.groups(y)
    in_order = [(label, colour, rows[order]) for label, colour, rows in groups]
    layers = look.marks(look.shown("x", scores[order]), look.shown("y", values[order]), in_order)
    axes = Axis("Theoretical Quantiles"), Axis("Sample Quantiles")
    return draw([look.chart(*axes, layers, "Normal Q-Q Plot", key)], ax)


def sample_of(name: str, x: Any) -> Floats:
    """One vector of numbers, of which some are finite."""
    if is_table(x) or isinstance(x, str):
        raise DataError(f"{name} must be one column of numbers, such as data['x'].")
    values = floats(name, x).ravel()
    if not np.isfinite(values).any():
        raise DataError(f"{name} has no finite values to plot.")
    return values


def _name(x: Any, otherwise: str) -> str:
    return otherwise if getattr(x, "name", None) is None else str(x.name)


def _breaks(values: Floats, breaks: Any) -> Floats:
    if is_vector(breaks):
        edges = np.sort(floats("breaks=", breaks))
        if len(edges) < 2 or not np.isfinite(edges).all() or not np.diff(edges).all():
            raise DataError("breaks= must have two edges or more, all finite and different.")
        return edges
    if isinstance(breaks, str):
        rule = breaks.lower().replace("freedman-diaconis", "fd")
        breaks = suggested_bins(values, matched("breaks", rule, ("sturges", "scott", "fd")))
        if breaks > _MOST_BINS:
            raise DataError(
                f"Far-out values make this rule ask for {breaks:,} bins. Give a number."
            )
    return pretty_breaks(values.min(), values.max(), whole_number("breaks", breaks, 1, _MOST_BINS))


def _samples(x: Any, more: tuple[Any, ...], data: Any) -> tuple[str, str, list[str], list[Floats]]:
    """What the groups and the values are called, and each box's label and values."""
    if is_formula(x) or data is not None:
        return _by_groups(x, next(iter(more), data))
    if is_table(x) and not more:
        columns = list((x if isinstance(x, dict) else as_frame(x)).items())
    else:
        is_nested = not more and isinstance(x, list | tuple) and all(map(is_vector, x))
        is_matrix = not more and getattr(x, "ndim", 1) == 2
        vectors = x if is_nested else x.T if is_matrix else [x, *more]
        columns = [(_name(v, str(k)), v) for k, v in enumerate(vectors, 1)]
    return "", "", [str(k) for k, _ in columns], [floats(repr(k), v).ravel() for k, v in columns]


def _by_groups(formula: str, data: Any) -> tuple[str, str, list[str], list[Floats]]:
    found = Variables.of(formula, None, data, lambda _: None).each
    if len(found) < 2 or formula.lstrip()[0] == "~" or isinstance(y := found[-1][1], Factor):
        raise DataError('The formula needs numbers and then groups: boxplot("y ~ g", data).')
    name, by = found[-1][0], " : ".join(label for label, _ in found[:-1])
    factors, values = [as_factor(v) for _, v in found[:-1]], as_numbers(name, y).values
    axis_of_levels(by, range(math.prod(len(factor.levels) for factor in factors)))
    # As in R, the first factor changes fastest.
    cells = [cell[::-1] for cell in np.ndindex(*(len(f.levels) for f in factors[::-1]))]
    codes = np.column_stack([factor.codes for factor in factors])
    labels = [".".join(f.labels[k] for f, k in zip(factors, cell, strict=True)) for cell in cells]
    return by, name, labels, [values[(codes == cell).all(axis=1)] for cell in cells]


def _bars_by_row(
    values: Floats, rows: list[str], look: Look, beside: bool, horizontal: bool
) -> list[Layer]:
    colours = range(len(rows)) if look.col is None else look.colours(len(rows))
    at, width = np.arange(values.shape[1]), 0.8 / len(rows) if beside else 0.7
    layers: list[Layer] = []
    for k, (label, colour) in enumerate(zip(rows, colours, strict=True)):
        # Negative parts stack downwards, so that none hides another.
        same_side = np.sign(values[:k]) == np.sign(values[k])
        base = 0 if beside else np.sum(values[:k], axis=0, where=same_side)
        place = at + beside * (k - (len(rows) - 1) / 2) * width
        layers.append(
            Bars(place, base + values[k], horizontal, width, base, label=label, colour=colour)
        )
    return layers

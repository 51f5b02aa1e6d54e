"""R's ``plot`` of data, not of a fit: one variable, two, or a table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.columns import read_column
from islr_py.data.frames import as_frame, is_vector, paired
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError
from islr_py.formula.parser import parse_formula
from islr_py.plots.figures import draw
from islr_py.plots.pairs import as_numbers, formula_variables, scatterplot_matrix
from islr_py.plots.parameters import LABELS, MARKS, Look
from islr_py.results.charts import Axis, Bars, Boxes, Chart, Layer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LEVELS = 60

Variable = tuple[str, Vector]


def plot_variables(
    x: Any, y: Any = None, *more: Any, data: Any = None, ax: "Axes | None" = None, **parameters: Any
) -> "Figure":
    """Draw ``x`` and ``y``, a formula's two variables, one vector, or each pair in a table."""
    if more or callable(x):
        raise DataError(
            "plot() takes x and y, then arguments by name. For a function, give its values, as in "
            'plot(x, dnorm(x), type="l").'
        )
    if y is None and data is None and not (is_vector(x) or is_formula(x)):
        if ax is not None:
            raise DataError("ax= holds one panel, but the plot of a table has many.")
        return scatterplot_matrix(x, **parameters)
    look = Look.of("A plot of data", parameters, (*LABELS, *MARKS))
    return draw([_chart(Variables.of(x, y, data), look)], ax)


def is_formula(x: object) -> bool:
    """Whether the value is a formula, and not a vector or the path of a file."""
    return isinstance(x, str) and "~" in x


def _at_most_two(variables: int) -> None:
    if variables == 0:
        raise DataError("The formula has no variable to plot.")
    if variables > 2:
        raise DataError("This plot draws two variables. For more, use pairs(formula, data).")


@dataclass(frozen=True, eq=False)
class Variables:
    """What a plot was given, with a formula's response last. ``rows`` is for pairing colours."""

    each: list[Variable]
    rows: Any
    data: pd.DataFrame | None = None

    @classmethod
    def of(
        cls, x: Any, y: Any, data: Any, check_number: Callable[[int], None] = _at_most_two
    ) -> "Variables":
        """From one vector or two, or from a formula and its data."""
        if is_formula(x) and (y is not None or data is not None):
            frame, formula = as_frame(y if data is None else data), parse_formula(x)
            found = formula_variables(formula, frame, list(frame.columns), check_number)
            found = [*found[1:], found[0]] if formula.response else found
            return cls(found, pd.Series(0, frame.index), frame)
        if data is not None or is_formula(x):
            raise DataError('A formula and its data go together, as in plot("y ~ x", data).')
        given = {"x": x} if y is None else {"x": x, "y": y}
        columns = dict(zip(given, paired(given), strict=True))
        labels = {name: name if v.name is None else str(v.name) for name, v in columns.items()}
        found = [(labels[name], read_column(v, labels[name])) for name, v in columns.items()]
        return cls(found, y if isinstance(y, pd.Series) and not isinstance(x, pd.Series) else x)

    def pair(self) -> list[Variable]:
        """The two variables. One alone goes against its positions, or an index that is a scale."""
        index: Any = self.rows.index if isinstance(self.rows, pd.Series) else pd.Index([])
        if index.name and index.dtype.kind in "iufM" and index.is_monotonic_increasing:
            along = str(index.name), read_column(index.to_series(), str(index.name))
        else:
            along = "Position", Numeric(np.arange(len(self.rows), dtype=np.float64))
        return [along, *self.each][-2:]

    def coordinates(self, look: Look) -> list[Floats]:
        """Where the rows are drawn. A factor's levels stand at 0, 1, ..."""
        across, up = (
            as_numbers(label, v).values - 1
            if isinstance(v, Factor)
            else look.shown(side, as_numbers(label, v).values)
            for side, (label, v) in zip("xy", self.pair(), strict=True)
        )
        if not (np.isfinite(across) & np.isfinite(up)).any():
            labels = " and ".join(label for label, _ in self.pair())
            raise DataError(f"No row has a finite value for both {labels}.")
        return [across, up]


def _chart(variables: Variables, look: Look) -> Chart:
    """A scatter; boxes by the levels of a factor; or, for a factor alone, its counts."""
    if len(variables.each) == 1 and isinstance(alone := variables.each[0][1], Factor):
        bars = coloured_bars(np.arange(len(alone.levels)), alone.counts(), look)
        return look.chart(axis_of(variables.each[0]), Axis("Rows", integers=True), bars)
    (_, x), (_, y) = pair = variables.pair()
    axes, (across, up) = (axis_of(pair[0]), axis_of(pair[1])), variables.coordinates(look)
    if isinstance(x, Factor) and isinstance(y, Numeric):
        samples = [up[across == code] for code in range(len(x.levels))]
        return look.chart(*axes, coloured_boxes(samples, look))
    groups, key = look.groups(variables.rows, variables.data)
    return look.chart(*axes, look.marks(across, up, groups), key=key)


def axis_of(variable: Variable) -> Axis:
    """An axis of numbers, dates or levels."""
    label, values = variable
    if isinstance(values, Numeric):
        return Axis(label, dates=values.kind == "date", zone=values.zone)
    return axis_of_levels(label, values.labels)


def axis_of_levels(label: str, levels: Any) -> Axis:
    """An axis with a slot for each level, if there is room."""
    if len(levels) > _MOST_LEVELS:
        owner = repr(label) if label else "The plot"
        raise DataError(f"{owner} has {len(levels):,} levels, and an axis holds {_MOST_LEVELS}.")
    return Axis.of_levels(label, levels)


def coloured_boxes(samples: list[Floats], look: Look, horizontal: bool = False) -> list[Layer]:
    """A box for each sample, in the colours asked for."""
    colours = look.colours(len(samples))
    return [
        Boxes(
            [s[: len(s) * (c == own)] for s, c in zip(samples, colours, strict=True)],
            horizontal,
            colour=own,
        )
        for own in dict.fromkeys(colours)
    ]


def coloured_bars(
    at: Any, heights: Any, look: Look, width: Any = 0.7, horizontal: bool = False
) -> list[Layer]:
    """A bar at each place, in the colours asked for."""
    colours = look.colours(len(heights))
    return [
        Bars(
            at,
            np.where([c == own for c in colours], heights, np.nan),
            horizontal,
            width,
            colour=own,
        )
        for own in dict.fromkeys(colours)
    ]

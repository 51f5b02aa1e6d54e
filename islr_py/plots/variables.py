"""R's ``plot`` of data, not of a fit: one variable, two, or a table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from islr_py.data.columns import read_column
from islr_py.data.frames import as_frame, is_vector, paired
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError
from islr_py.formula.parser import parse_formula
from islr_py.plots.figures import draw
from islr_py.plots.pairs import as_numbers, formula_variables, scatterplot_matrix
from islr_py.results.charts import Axis, Bars, Boxes, Chart, Layer, Points

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LEVELS = 60

Variable = tuple[str, Vector]


def plot_variables(
    x: Any, y: Any = None, *, data: Any = None, ax: "Axes | None" = None
) -> "Figure":
    """Draw ``x`` and ``y``, a formula's two variables, one vector, or each pair in a table."""
    if isinstance(x, str) and "~" in x and (y is not None or data is not None):
        frame, formula = as_frame(y if data is None else data), parse_formula(x)
        variables = formula_variables(formula, frame, list(frame.columns), _check_number)
        return draw([_chart(*(variables[::-1] if formula.response else variables))], ax)
    if data is not None or (isinstance(x, str) and "~" in x):
        raise DataError('A formula and its data go together: plot("y ~ x", data).')
    if y is None and not is_vector(x):
        if ax is not None:
            raise DataError("ax= holds one panel, but the plot of a table has many.")
        return scatterplot_matrix(x)
    given = {"x": x} if y is None else {"x": x, "y": y}
    columns = dict(zip(given, paired(given), strict=True))
    labels = {name: name if v.name is None else str(v.name) for name, v in columns.items()}
    variables = [(labels[name], read_column(v, labels[name])) for name, v in columns.items()]
    return draw([_chart(*variables)], ax)


def _check_number(variables: int) -> None:
    if variables == 0:
        raise DataError("The formula has no variable to plot.")
    if variables > 2:
        raise DataError("plot() draws two variables. For more, use pairs(formula, data).")


def _chart(first: Variable, second: Variable | None = None) -> Chart:
    """A scatter; boxes by the levels of a factor; or, for a factor alone, its counts."""
    label, x = first
    if second is None and isinstance(x, Factor):
        bars = Bars(np.arange(len(x.levels)), x.counts())
        return Chart("", _axis(first), Axis("Rows", integers=True), [bars], alt=f"Rows by {label}.")
    if second is None:
        return _chart(("Position", Numeric(np.arange(len(x), dtype=np.float64))), first)
    across, up = as_numbers(*first).values, as_numbers(*second).values
    is_drawn = np.isfinite(across) & np.isfinite(up)
    if not is_drawn.any():
        raise DataError(f"No row has a finite value for both {label} and {second[0]}.")
    axes, across, up = (_axis(first), _axis(second)), across[is_drawn], up[is_drawn]
    layer: Layer = Points(across - isinstance(x, Factor), up - isinstance(second[1], Factor))
    if isinstance(x, Factor) and isinstance(second[1], Numeric):
        layer = Boxes([up[across == code + 1] for code in range(len(x.levels))])
    return Chart("", *axes, [layer], alt=f"{second[0]} against {label}.")


def _axis(variable: Variable) -> Axis:
    label, values = variable
    if isinstance(values, Numeric):
        return Axis(label, dates=values.kind == "date", zone=values.zone)
    if len(values.levels) > _MOST_LEVELS:
        raise DataError(
            f"{label!r} has {len(values.levels):,} levels, and an axis holds {_MOST_LEVELS}."
        )
    return Axis.of_levels(label, values.labels)

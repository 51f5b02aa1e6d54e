"""R's ``abline``, ``lines``, ``points`` and ``qqline``, which add to the last plot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from islr_py.arguments import flag, number
from islr_py.arrays import ArrayLike, Floats
from islr_py.core.fit import Fit
from islr_py.data.frames import Data
from islr_py.data.numeric_input import floats, numbers_or_times
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError, listing, warn
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.predictor_grids import grid_of, plottable_predictors, typical_frame
from islr_py.numerics.quantiles import quantiles
from islr_py.plots.distribution_plots import sample_of
from islr_py.plots.figures import axes_to_add_to, draw_over
from islr_py.plots.parameters import MARKS, Look
from islr_py.plots.variables import Variables

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CURVE_POINTS = 400


def abline(
    a: Any = None,
    b: float | None = None,
    h: ArrayLike = (),
    v: ArrayLike = (),
    *,
    untf: bool = False,
    ax: "Axes | None" = None,
    **parameters: Any,
) -> "Figure":
    """Add the line y = a + bx, a fit's line, or lines at heights ``h`` and places ``v``.

    It takes ``col``, ``lty`` and ``lwd``. As in R, on a log axis a and b apply to log₁₀ of the
    values, unless ``untf`` is true. For a fit that is not a straight line, see :func:`lines`.

    Examples
    --------
    >>> from islr_py import lm, load_data, plot
    >>> auto = load_data("Auto")
    >>> figure = plot("mpg ~ horsepower", auto)
    >>> figure = abline(lm("mpg ~ horsepower", auto), col="red")
    """
    look = Look.of("abline()", parameters, ("col", "lty", "lwd"), "accent")
    ax = axes_to_add_to(ax)
    across, up = np.array(ax.get_xlim()), np.array(ax.get_ylim())
    ends = [(across, np.full(2, y)) for y in numbers_or_times("h=", h).values]
    ends += [(np.full(2, x), up) for x in numbers_or_times("v=", v).values]
    if a is not None or b is not None:
        intercept, slope = _line_of(a) if b is None else (number("a", a), number("b", b))
        log_x, log_y = ax.get_xscale() == "log", ax.get_yscale() == "log"
        x: Any = (np.geomspace if log_x else np.linspace)(across[0], across[1], _CURVE_POINTS)
        in_logs = not flag("untf", untf)
        y = intercept + slope * (np.log10(x) if log_x and in_logs else x)
        ends.insert(0, (x, 10 ** np.clip(y, -99, 99) if log_y and in_logs else y))
        if isinstance(a, Fit):
            _warn_if_unseen(a, *ends[0], ax)
    if not ends:
        raise DataError("abline() needs a fit, a= and b=, h= or v=.")
    colours = look.colours(len(ends))
    return draw_over([look.line(*xy, colour=c) for xy, c in zip(ends, colours, strict=True)], ax)


def lines(
    x: Any, y: Any = None, *, data: Data | None = None, ax: "Axes | None" = None, **parameters: Any
) -> "Figure":
    """Add a line through points in the order given, or the curve of any fit with one predictor.

    A fit's curve is its predicted response, or the probability of the second of two classes,
    against the predictor's own column. It takes ``col``, ``type``, ``lty`` and ``lwd``.

    Examples
    --------
    >>> from islr_py import lm, load_data, plot
    >>> auto = load_data("Auto")
    >>> figure = plot("mpg ~ horsepower", auto)
    >>> figure = lines(lm("mpg ~ poly(horsepower, 2)", auto), lwd=2)
    """
    look = Look.of("lines()", {"type": "l", **parameters}, MARKS, "accent")
    if isinstance(fit := x, Fit):
        x, y = _curve_of(fit)
        _warn_if_unseen(fit, x, y, axes_to_add_to(ax))
    return _add(Variables.of(x, y, data), look, ax)


def points(
    x: Any, y: Any = None, *, data: Data | None = None, ax: "Axes | None" = None, **parameters: Any
) -> "Figure":
    """Add points, given as for :func:`plot`. It takes ``col``, ``type``, ``pch`` and ``cex``.

    Examples
    --------
    >>> from islr_py import plot
    >>> figure = plot([9, 4, 2, 3], type="l")
    >>> figure = points(2, 2, col="red", cex=2)
    """
    x, y = ([value] if isinstance(value, int | float | np.number) else value for value in (x, y))
    return _add(Variables.of(x, y, data), Look.of("points()", parameters, MARKS, "accent"), ax)


def qqline(y: ArrayLike, *, ax: "Axes | None" = None, **parameters: Any) -> "Figure":
    """Add to ``qqnorm(y)`` the line through the first and third quartiles.

    Examples
    --------
    >>> from islr_py import qqnorm
    >>> figure = qqnorm([4.1, 5.0, 5.2, 5.9, 9.3])
    >>> figure = qqline([4.1, 5.0, 5.2, 5.9, 9.3])
    """
    values = sample_of("y", y)
    low, high = quantiles(values[~np.isnan(values)], [0.25, 0.75])
    slope = (high - low) / (2 * special.ndtri(0.75))
    return abline((low + high) / 2, slope, untf=True, ax=ax, **parameters)


def _add(variables: Variables, look: Look, ax: "Axes | None") -> "Figure":
    from matplotlib.ticker import FixedLocator

    ax = axes_to_add_to(ax)
    groups, _ = look.groups(variables.rows, variables.data)
    has_slots = isinstance(ax.xaxis.get_major_locator(), FixedLocator)
    if has_slots:  # Over boxes or bars, one vector goes by position whatever its index holds.
        variables = replace(variables, rows=range(len(variables.rows)))
    across, up = variables.coordinates(look)
    if has_slots and np.nanmax(across) > (end := max(ax.get_xlim())):
        warn(f"The levels stand at 0 to {end - 0.5:g}, not from 1 as in R, so x runs off the plot.")
    return draw_over(look.marks(across, up, groups), ax)


def _warn_if_unseen(fit: Fit, x: Floats, y: Floats, ax: "Axes") -> None:
    (left, right), (low, high) = sorted(ax.get_xlim()), sorted(ax.get_ylim())
    within = y[(left <= x) & (x <= right)]
    if not ((within >= low).any() and (within <= high).any()):
        warn(
            f"The line of {fit.formula} lies outside this plot. Is the plot of the same variables, "
            "on the same scales? For a plot that fits the model, use plot(fit, 'effects')."
        )


def _line_of(source: Any) -> Sequence[float]:
    """The intercept and the slope, from a fit or from a pair of numbers."""
    if not isinstance(source, Fit):
        pair = floats("a", source)
        if pair.shape != (2,):
            raise DataError("abline() needs a slope too, as in abline(0, 1). A level line is h=.")
        return list(pair)
    intercept = source.design.terms.intercept
    if has_coefficients(source) and not source.classes and source.design.width <= 1 + intercept:
        frame, estimates = source.frame, source.coef().to_numpy()
        # A link, an offset or a smooth term would bend the fit away from its coefficients' line.
        fitted = source.predict_mean(frame)
        if np.allclose(frame.matrix @ estimates, fitted, atol=1e-9 * np.abs(fitted).max()):
            return [*[0.0] * (not intercept), *estimates, 0.0][:2]
    raise DataError(
        "abline() draws a straight line in one predictor, and this fit is not one. For its curve "
        "use lines(fit), or with several predictors plot(fit, 'effects')."
    )


def _curve_of(fit: Fit) -> tuple[Floats, Floats]:
    names = plottable_predictors(fit.frame)
    grid = grid_of(fit.frame, names[0], _CURVE_POINTS) if len(names) == 1 else None
    if not isinstance(grid, Numeric) or fit.several_classes:
        raise DataError(
            "lines() draws a number or a probability against one numeric predictor, and this fit "
            f"has {listing(names) or 'none'}. Use plot(fit, 'effects')."
        )
    frame = typical_frame(fit.frame, {names[0]: grid})
    curve = fit.predict_probabilities(frame)[:, 1] if fit.classes else fit.predict_mean(frame)
    return grid.values, curve

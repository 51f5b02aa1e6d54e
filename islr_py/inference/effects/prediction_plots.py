"""Predictions along one predictor, with a curve for each value of a second and panels for more."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy
from scipy.special import expit, logit

from islr_py.arguments import flag, known_keywords, proportion
from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric, Vector
from islr_py.errors import DataError, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import as_factor
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.effect_plots import curve_layers, on_one_scale, sidestep
from islr_py.inference.effects.averaged_rows import parameters_of, require_model, usable_rows
from islr_py.inference.effects.changes import asked_variables, has_levels, values_of
from islr_py.inference.effects.engine import averaged_predictions
from islr_py.inference.estimates import Covariance, Estimates
from islr_py.inference.predictor_grids import crossed, grid_of, is_discrete, value_labels
from islr_py.numerics.distributions import t_multiplier
from islr_py.plots.figures import draw
from islr_py.results.charts import Axis, Chart, Layer, Points, Rug
from islr_py.results.readable import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_VARIABLES = 4
_MOST_POINTS, _MOST_CURVES, _MOST_PANELS = 1000, 12, 36
# A number with no more values than this gets a curve or a panel for each.
_FEW_VALUES = 5


@known_keywords
def plot_predictions(
    fit: Fit,
    condition: str | Sequence[str] | Mapping[str, Any],
    *,
    vcov: Covariance = None,
    level: float = 0.95,
    points: bool = True,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw the predicted mean or probability, with its confidence band and the data.

    Predictors that are not named stand at their median or commonest level. A band is
    g⁻¹(η ± t × SE), where g is the link, or the logit of each of several classes' probability.

    Parameters
    ----------
    fit : Fit
        Any model fitted from a formula. One with coefficients gets bands.
    condition : str, list or dict
        Up to four predictors: for the x axis, the colours, and then the panels. After the first,
        a number with many values stands at its quartiles. A dict gives values, or None for the
        default: ``{"age": None, "year": [2003, 2009]}``.
    vcov, level : optional
        As in ``avg_predictions``.
    points : bool
        Whether to draw the data.
    ax : Axes, optional
        Where to draw a plot of one panel.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("Sales ~ Price * ShelveLoc + US", load_data("Carseats"))
    >>> figure = plot_predictions(fit, ["Price", "ShelveLoc", "US"])
    """
    require_model(fit, "plot_predictions")
    fit = fit.sampled()
    charts = prediction_charts(
        fit, condition, vcov, proportion("level", level), flag("points", points)
    )
    if ax is not None and len(charts) > 1:
        raise DataError(
            f"ax= holds one panel, but this plot has {len(charts)}. Name fewer variables."
        )
    return draw(charts, ax)


def prediction_charts(
    fit: Fit, condition: Any, vcov: Covariance = None, level: float = 0.95, points: bool = True
) -> list[Chart]:
    """The panels of ``plot_predictions``. Three or more classes take the colours, or panels."""
    frame, response = fit.frame, fit.response
    asked = asked_variables(frame, condition, "condition")
    if len(asked) > _MOST_VARIABLES:
        raise DataError(f"condition= takes up to {_MOST_VARIABLES} variables, not {len(asked)}.")
    along, *others = asked
    grids = {name: _grid(frame, name, given, name == along) for name, given in asked.items()}
    classes = fit.several_classes
    hue, facets = others[:1], others[1:]
    n_panels = math.prod(len(grids[name]) for name in facets)
    for names, size, what, most in (
        ([along], len(grids[along]), "points", _MOST_POINTS),
        (hue, math.prod(len(grids[name]) for name in hue), "curves", _MOST_CURVES),
        (others, n_panels * max(len(classes) * len(hue), 1), "panels", _MOST_PANELS),
    ):
        if size > most:
            raise DataError(
                f"The plot of {listing(names)} would need {size:,} {what}; the limit is {most}. "
                f"Choose some values with a dict: condition={{..., {names[-1]!r}: [...]}}."
            )
    parameters, grid = parameters_of(fit, vcov), grids[along]
    places = {name: _places(frame, name, grids[name]) for name in others}
    panels = crossed({name: grids[name] for name in facets})
    picks = np.indices([len(grids[name]) for name in facets]).reshape(len(facets), n_panels)
    charts, has_gaps = [], False
    for j in range(n_panels):
        held = {name: values.take(np.array([j])) for name, values in panels.items()}
        cells = crossed({**held, **{name: grids[name] for name in (*hue, along)}})
        # By class, curve, (centre, lower, upper) and point.
        curves = _predicted(fit, cells, parameters, level)
        curves = curves.reshape(3, -1, len(grid), curves.shape[-1]).transpose(3, 1, 0, 2)
        has_gaps |= bool(np.isnan(curves[:, :, 0]).any())
        where = [f"{name} = {value_labels(value)[0]}" for name, value in held.items()]
        is_shown = np.full(len(frame), points) & (frame.weights_or_ones > 0)
        for name, at in zip(facets, picks[:, j], strict=True):
            is_shown &= places[name] == at
        labels: Sequence[str | None] = value_labels(grids[hue[0]]) if hue else classes or [None]
        legend = hue[0] if hue else response.label if classes else None
        outcomes = [f"P({response.label} = {k})" for k in classes if hue] or [response.outcome]
        for outcome, drawn in zip(outcomes, curves if hue else [curves[:, 0]], strict=True):
            axis, layers = curve_layers(frame, along, grid, labels, drawn)
            series = places[hue[0]] if hue else np.zeros(len(frame), np.intp)
            data = _data(fit, asked, grid, axis, np.where(is_shown, series, -1), len(labels))
            layers = [*data, *(layer for layer in layers if not isinstance(layer, Rug))]
            alt = f"Predicted {outcome} against {along}."
            title = ", ".join([*where, *([outcome] if classes and hue else [])])
            title = title or _held_text(frame, asked)
            charts.append(Chart(title, axis, Axis(outcome), layers, alt=alt, legend_title=legend))
    if has_gaps:
        warn("The plot leaves out values that have no prediction, such as an empty cell.")
    # A panel's title has no room for what the rest are held at.
    is_held = len(charts) > 1 and bool(_others(frame, asked))
    facts = [_held_text(frame, asked) * is_held, parameters.note if parameters else ""]
    note = ". ".join(filter(None, [*facts, f"{percent(level)} intervals" * (level != 0.95)]))
    return on_one_scale([replace(chart, note=note) for chart in charts])


def _grid(frame: ModelFrame, name: str, given: Any, is_axis: bool) -> Vector:
    source = frame.sources[name]
    if given is None and isinstance(source, Numeric) and not has_levels(frame, name):
        if is_axis:
            return grid_of(frame, name)
        distinct = np.unique(source.values[~source.missing()])
        if len(distinct) <= _FEW_VALUES:
            return source.with_values(distinct)
        given = "quartile"
    values = values_of(frame, name, given)
    if is_axis and isinstance(values, Numeric) and not is_discrete(frame, name):
        return values.with_values(np.sort(values.values))
    return values


def _predicted(
    fit: Fit, cells: Mapping[str, Vector], parameters: Estimates | None, level: float
) -> Floats:
    """The centres, lower and upper limits: each with a row for a cell and a column for a class."""
    n, k = len(next(iter(cells.values()))), len(fit.classes or ())
    sources = {
        name: cells.get(name) or source.take(np.full(n, fit.frame.typical_rows[name]))
        for name, source in fit.frame.sources.items()
    }
    rows, kept = usable_rows(fit, sources, n)
    curves = np.full((3, n, k if k > 2 else 1), np.nan)
    if not len(kept):
        return curves
    each, labels = scipy.sparse.identity(len(kept), format="csr"), pd.DataFrame(index=kept)
    scale: Any = "link" if has_least_squares(fit) else "response"
    found = averaged_predictions(fit, rows, each, labels, scale=scale, vcov=parameters)
    reach = np.outer([0, -1, 1], t_multiplier(level, found.df) * found.standard_errors)
    reach[0], values = 0, found.values
    with np.errstate(all="ignore"):
        if has_least_squares(fit):
            ends = np.array([fit.mean_at(values + part) for part in reach])
            ends[1:] = np.sort(ends[1:], axis=0)
            # Past a pole of the link, as of 1 / η at 0, the limits no longer hold the mean.
            ends[1:, ~((ends[1] <= ends[0]) & (ends[0] <= ends[2]))] = np.nan
        elif k:
            ends = np.vstack([values, expit(logit(values) + reach[1:] / (values * (1 - values)))])
        else:
            ends = values + reach
    curves[:, kept] = ends.reshape(3, len(kept), -1)
    return curves


def _places(frame: ModelFrame, name: str, grid: Vector) -> Ints:
    """For each row, the position in the grid of its level or of the nearest number; or -1."""
    source = frame.sources[name]
    if isinstance(source, Numeric) and isinstance(grid, Numeric):
        order = np.argsort(grid.values)
        ordered = grid.values[order]
        at = order[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, source.values)]
        is_exact = has_levels(frame, name) or len(pd.unique(source.values)) <= _FEW_VALUES
        return np.where(grid.values[at] == source.values if is_exact else ~source.missing(), at, -1)
    levels = as_factor(grid)
    return as_factor(source).with_levels([levels.levels[code] for code in levels.codes]).codes


def _data(
    fit: Fit, named: Mapping[str, Any], grid: Vector, axis: Axis, series: Ints, n_series: int
) -> list[Layer]:
    """The rows of each series as points, or as a rug where their response is on another scale."""
    frame, design = fit.frame, fit.design
    source = frame.sources[along := next(iter(named))]
    if axis.ticks is None and isinstance(source, Numeric) and isinstance(grid, Numeric):
        x = source.values
        series = np.where((x >= grid.values[0]) & (x <= grid.values[-1]), series, -1)
    else:
        at = _places(frame, along, grid)
        series = np.where(at < 0, -1, series)
        # A fixed scatter, so that equal values do not hide each other or the interval.
        spread = (np.arange(len(at)) * 0.618034 % 1 - 0.5) * 0.3 / n_series
        x = at + spread + np.array([sidestep(k, n_series) for k in range(n_series)])[series]
    has_exposure = {*design.sources_of(*design.offsets)} - {*named}
    is_level = axis.ticks is not None
    if has_exposure or fit.several_classes or (fit.classes and is_level):
        return [] if is_level else [Rug(x[series >= 0], colour="muted")]
    y = fit.observed(frame)
    shown = ((k, series == k) for k in range(n_series))
    return [
        Points(x[rows], y[rows], size=0.7, marker="ring", colour=k)
        for k, rows in shown
        if rows.any()
    ]


def _others(frame: ModelFrame, named: Mapping[str, Any]) -> list[str]:
    used = [*frame.design.predictors, *frame.design.sources_of(*frame.design.offsets)]
    return [name for name in dict.fromkeys(used) if name not in named]


def _held_text(frame: ModelFrame, named: Mapping[str, Any]) -> str:
    rest = _others(frame, named)
    if len(rest) > 2 or {*rest} - {*asked_variables(frame, None)}:
        return "Other predictors at their median or commonest level"
    typical = {n: frame.sources[n].take(np.array([frame.typical_rows[n]])) for n in rest}
    held = ", ".join(f"{name} = {value_labels(value)[0]}" for name, value in typical.items())
    return f"At {held}" if held else " and ".join(named)

"""Effect plots for any fit: the prediction as one predictor varies and the rest stay typical."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats, Ints
from islr_py.core.response_checks import class_labels
from islr_py.data.vectors import Factor, Numeric, Vector, level_label
from islr_py.formula.design import FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.replay import frame_of_columns
from islr_py.formula.values import UnseenLevelError, as_factor
from islr_py.numerics.ranking import largest
from islr_py.results.charts import Axis, Band, Chart, Intervals, Layer, Line, Rug
from islr_py.results.document import Panels, Prose
from islr_py.results.readable import readable

if TYPE_CHECKING:
    from islr_py.core.fit import Fit

MOST_PANELS = 12
_GRID_POINTS = 100
_MOST_LEVELS = 30
_MOST_CURVES = 5


def plottable_predictors(frame: ModelFrame) -> list[str]:
    """The data columns behind the terms, less any matrix from ``env``."""
    sources = {name: frame.sources[name] for name in frame.design.predictors}
    return [n for n, v in sources.items() if isinstance(v, Factor) or v.values.ndim == 1]


def chosen_predictors(frame: ModelFrame, variables: str | Sequence[str]) -> list[str]:
    """The one name or several that a user gave as ``variables=``, checked."""
    names = variables if pd.api.types.is_list_like(variables) else [str(variables)]
    known = plottable_predictors(frame)
    return [one_of("variables", name, known) for name in names]


def predictors_behind(frame: ModelFrame, terms: Iterable[str]) -> list[str]:
    """The plottable predictors that these terms use, in the terms' order."""
    design, known = frame.design, plottable_predictors(frame)
    parts = dict(zip(design.terms.labels, design.terms.terms, strict=True))
    nodes = (design.terms.variables[part] for term in terms for part in parts[term])
    return [name for name in design.sources_of(*nodes) if name in known]


def is_discrete(frame: ModelFrame, name: str) -> bool:
    """Whether only a column's observed values make sense: a factor, or numbers used as one."""
    source, design = frame.sources[name], frame.design
    if isinstance(source, Factor) or source.kind == "logical":
        return True
    variables = design.terms.variables.items()
    codings = [design.codings[label] for label, node in variables if name in node.names()]
    most_levels = max((len(c.levels) for c in codings if isinstance(c, FactorCoding)), default=0)
    # The first rows usually settle it, without a pass over them all.
    parts = (source.values[:1000], source.values)
    return all(len(pd.unique(part[~np.isnan(part)])) <= max(2, most_levels) for part in parts)


def grid_of(frame: ModelFrame, name: str, points: int = _GRID_POINTS) -> Vector:
    """Values to try for a column: its levels (the commonest 30), or steps across its range."""
    source = frame.sources[name]
    if isinstance(source, Numeric) and not is_discrete(frame, name):
        finite = source.values[np.isfinite(source.values)]
        return source.with_values(np.linspace(finite.min(), finite.max(), points))
    codes = as_factor(source).codes
    present, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    commonest = np.sort(largest(counts, _MOST_LEVELS))
    return source.take(first_rows[commonest[present[commonest] >= 0]])


def axis_of(frame: ModelFrame, name: str, grid: Vector) -> tuple[Axis, Floats]:
    """An axis for a column, and where each value of its grid lies along it."""
    if isinstance(grid, Numeric) and not is_discrete(frame, name):
        return Axis(name, dates=grid.kind == "date", zone=grid.zone), grid.values
    return Axis.of_levels(name, value_labels(grid)), np.arange(float(len(grid)))


def value_labels(vector: Vector) -> list[str]:
    """Each value of a short vector, as a reader would write it."""
    factor = as_factor(vector)
    return [
        readable(level) if isinstance(level, float) else level_label(level)
        for level in (factor.levels[code] for code in factor.codes)
    ]


def typical_frame(frame: ModelFrame, varied: Mapping[str, Vector]) -> ModelFrame:
    """Rows in which these columns vary and each other is at its median, or commonest level."""
    n = len(next(iter(varied.values())))
    return varied_frame(frame, varied, lambda name: np.full(n, frame.typical_rows[name]))


def varied_frame(
    frame: ModelFrame, varied: Mapping[str, Vector], rows_for: Callable[[str], Ints]
) -> ModelFrame:
    """Rows with these columns' values, and each other column's from the training rows picked."""
    design = frame.design
    needed = design.sources_of(*design.terms.variables.values(), *design.offsets)
    sources = {
        name: varied.get(name) or frame.sources[name].take(rows_for(name)) for name in needed
    }
    return frame_of_columns(design, sources, pd.RangeIndex(len(next(iter(varied.values())))))


def plotted_predictions(fit: "Fit", rows: ModelFrame) -> Floats:
    """A column for the mean, for the second of two classes, or for each of more."""
    if fit.classes is None:
        return fit.predict_mean(rows)[:, None]
    probabilities = fit.predict_probabilities(rows)
    return probabilities[:, 1:] if len(fit.classes) == 2 else probabilities


def effect_charts(fit: "Fit", variables: str | Sequence[str] | None = None) -> list[Chart]:
    """A chart for each named predictor; by default, for the first twelve."""
    if variables is None:
        return _first_charts(fit, plottable_predictors(fit.frame))
    names = chosen_predictors(fit.frame, variables)
    return on_one_scale([_effect_chart(fit, name) for name in names])


def _first_charts(fit: "Fit", names: Sequence[str]) -> list[Chart]:
    charts = []
    for name in _without_mirrors(fit, names)[:MOST_PANELS]:
        try:
            charts.append(_effect_chart(fit, name))
        except UnseenLevelError:
            continue  # Typical values can form a cell of interaction(a, b) that no row has.
    return on_one_scale(charts)


def effect_panels(fit: "Fit", clearest: Iterable[str] = ()) -> list[Panels]:
    """The effect charts as a report's figure; nothing if the model has no predictors.

    Where there are too many, those behind the ``clearest`` terms come first.
    """
    names = plottable_predictors(fit.frame)
    if len(names) > MOST_PANELS:
        names = list(dict.fromkeys([*predictors_behind(fit.frame, clearest), *names]))
    charts, predictors = _first_charts(fit, names), fit.design.predictors
    total = len(predictors)
    has_bands = any(
        isinstance(layer, Band) or (isinstance(layer, Intervals) and layer.lower is not layer.upper)
        for chart in charts
        for layer in chart.layers
    )
    n_shown = len({name for c in charts for name in (c.title, c.legend_title)} & {*predictors})
    caption = Prose(
        "The model's prediction as each predictor varies",
        ", with the others at their median or commonest level" if total > 1 else "",
        ". Bands and bars are 95% confidence intervals." if has_bands else ".",
        f" {n_shown} of the {total:,} predictors are shown." if n_shown < total else "",
    )
    return [Panels(charts, caption)] if charts else []


def chosen_effect_panels(fit: "Fit", names: Sequence[str], caption: Prose) -> list[Panels]:
    """The named predictors' effect charts as a report's figure, if they can be drawn."""
    try:
        return [Panels(effect_charts(fit, names), caption)] if names else []
    except UnseenLevelError:
        return []  # Typical values can form a cell of interaction(a, b) that no row has.


def outcome_label(fit: "Fit") -> str:
    """What the model's prediction measures, for an axis."""
    if fit.classes is None:
        response = fit.frame.response
        has_trials = isinstance(response, Numeric) and response.values.ndim == 2
        return f"Proportion, {fit.design.response}" if has_trials else fit.design.response
    if len(fit.classes) == 2:
        return f"P({fit.design.response} = {level_label(fit.classes[1])})"
    return f"Probability of each {fit.design.response}"


def on_one_scale(charts: list[Chart]) -> list[Chart]:
    """With a range each, a trivial effect would look as large as the greatest."""
    layers = [layer for chart in charts for layer in chart.layers]
    centres = [layer.y for layer in layers if isinstance(layer, Line)]
    ranges = [layer for layer in layers if isinstance(layer, Band | Intervals)]
    limits = [end for layer in ranges for end in (layer.lower, layer.upper)]
    values = np.concatenate([[], *(np.ravel(part) for part in (*centres, *limits))])
    values = values[np.isfinite(values)]
    if len(charts) < 2 or len(values) == 0 or np.ptp(values) == 0:
        return charts
    margin = 0.05 * np.ptp(values)
    shared = (float(values.min() - margin), float(values.max() + margin))
    return [replace(chart, y=replace(chart.y, limits=shared)) for chart in charts]


def sidestep(k: int, n_series: int) -> float:
    """How far series k stands from a level's tick, so that the series do not overlap."""
    return 0.5 * ((k + 0.5) / n_series - 0.5)


def curve_layers(
    frame: ModelFrame,
    name: str,
    grid: Vector,
    labels: Sequence[str | None],
    curves: Iterable[Floats],
) -> tuple[Axis, list[Layer]]:
    """A predictor's axis, and a line or a point at each level for each curve along its grid.

    A curve is a row of centres, perhaps followed by rows of lower and upper limits.
    """
    axis, x = axis_of(frame, name, grid)
    layers: list[Layer] = []
    for k, (label, (centre, *limits)) in enumerate(zip(labels, curves, strict=True)):
        has_limits = bool(limits) and np.isfinite(limits[0]).any()
        lower, upper = limits if has_limits else (centre, centre)
        if axis.ticks is not None:
            beside = x + sidestep(k, len(labels))
            layers.append(Intervals(beside, centre, lower, upper, label=label, colour=k))
        else:
            layers += [Band(x, lower, upper, colour=k)] if has_limits else []
            layers.append(Line(x, centre, label=label, colour=k))
    source = frame.sources[name]
    if axis.ticks is None and isinstance(source, Numeric):
        layers.append(Rug(source.values[~source.missing()], colour="muted"))
    return axis, layers


def _partner(frame: ModelFrame, name: str) -> tuple[str, Vector] | None:
    """A predictor that interacts with this one, and a few of its values."""
    design, usable = frame.design, plottable_predictors(frame)
    for term in design.terms.terms:
        names = design.sources_of(*(design.terms.variables[label] for label in term))
        for other in (n for n in names if name in names and n != name and n in usable):
            source = frame.sources[other]
            if isinstance(source, Numeric) and not is_discrete(frame, other):
                quartiles = np.nanquantile(source.values, [0.25, 0.5, 0.75], method="lower")
                return other, source.with_values(np.unique(quartiles))
            if len(grid := grid_of(frame, other)) <= _MOST_CURVES:
                return other, grid
    return None


def _without_mirrors(fit: "Fit", names: Sequence[str]) -> list[str]:
    """Two interacting factors would each draw the same cell means. Only the first is kept."""
    frame = fit.frame
    if len(fit.classes or ()) > 2:
        return list(names)
    discrete = [name for name in names[: 2 * MOST_PANELS] if is_discrete(frame, name)]
    partners = {name: found[0] for name in discrete if (found := _partner(frame, name))}
    mirrors = {
        name
        for name, other in partners.items()
        if partners.get(other) == name and names.index(other) < names.index(name)
    }
    return [name for name in names if name not in mirrors]


def _curves(fit: "Fit", varied: Mapping[str, Vector]) -> list[Floats]:
    """The prediction and its limits along a grid: one 3-row array, or one for each class."""
    rows = typical_frame(fit.frame, varied)
    centres = plotted_predictions(fit, rows).T
    band = fit.predict_band(rows) if len(centres) == 1 else None
    limits = band or (np.full(len(rows), np.nan),) * 2
    return [rows.table(np.column_stack([centre, *limits])).to_numpy().T for centre in centres]


def _effect_chart(fit: "Fit", name: str) -> Chart:
    grid = grid_of(fit.frame, name)
    labels: Sequence[str | None]
    if fit.classes is not None and len(fit.classes) > 2:
        legend, labels = fit.design.response, class_labels(fit)
        curves = _curves(fit, {name: grid})
    elif partner := _partner(fit.frame, name):
        legend, labels = partner[0], value_labels(partner[1])
        held = (partner[1].take(np.full(len(grid), k)) for k in range(len(labels)))
        curves = [_curves(fit, {name: grid, legend: value})[0] for value in held]
    else:
        legend, labels, curves = None, [None], _curves(fit, {name: grid})

    outcome = outcome_label(fit)
    axis, layers = curve_layers(fit.frame, name, grid, labels, curves)
    alt = f"Predicted {outcome} against {name}."
    return Chart(name, axis, Axis(outcome), layers, alt=alt, legend_title=legend)

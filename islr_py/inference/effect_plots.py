"""Effect plots for any fit: the prediction as one predictor varies and the rest stay typical."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric, Vector
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.confidence import Confidence
from islr_py.inference.estimates import Covariance
from islr_py.inference.predictor_grids import (
    chosen_predictors,
    grid_of,
    is_discrete,
    plottable_predictors,
    predictors_behind,
    typical_frame,
    value_labels,
)
from islr_py.results.charts import Axis, Band, Chart, Intervals, Layer, Line, Points, Rug
from islr_py.results.document import Panels, Prose

MOST_PANELS = 12
_MOST_CURVES = 5


def axis_of(frame: ModelFrame, name: str, grid: Vector) -> tuple[Axis, Floats]:
    """An axis for a column, and where each value of its grid lies along it."""
    if isinstance(grid, Numeric) and not is_discrete(frame, name):
        return Axis(name, dates=grid.kind == "date", zone=grid.zone), grid.values
    return Axis.of_levels(name, value_labels(grid)), np.arange(float(len(grid)))


def effect_charts(
    fit: Fit,
    variables: str | Sequence[str] | None = None,
    *,
    level: float | None = None,
    vcov: Covariance = None,
) -> list[Chart]:
    """A chart for each named predictor; by default, for the first twelve."""
    confidence = Confidence.of(fit, level, vcov)
    if variables is None:
        return confidence.noted(_first_charts(fit, plottable_predictors(fit.frame), confidence))
    names = chosen_predictors(fit.frame, variables)
    return confidence.noted(on_one_scale([_effect_chart(fit, name, confidence) for name in names]))


def _first_charts(fit: Fit, names: Sequence[str], confidence: Confidence) -> list[Chart]:
    charts = []
    for name in _without_mirrors(fit, names)[:MOST_PANELS]:
        try:
            charts.append(_effect_chart(fit, name, confidence))
        except UnseenLevelError:
            continue  # Typical values can form a cell of interaction(a, b) that no row has.
    return on_one_scale(charts)


def effect_panels(fit: Fit, clearest: Iterable[str] = ()) -> list[Panels]:
    """The effect charts as a report's figure; nothing if the model has no predictors.

    Where there are too many, those behind the ``clearest`` terms come first.
    """
    names = plottable_predictors(fit.frame)
    if len(names) > MOST_PANELS:
        names = list(dict.fromkeys([*predictors_behind(fit.frame, clearest), *names]))
    charts, predictors = _first_charts(fit, names, Confidence()), fit.design.predictors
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


def chosen_effect_panels(fit: Fit, names: Sequence[str], caption: Prose) -> list[Panels]:
    """The named predictors' effect charts as a report's figure, if they can be drawn."""
    try:
        return [Panels(effect_charts(fit, names), caption)] if names else []
    except UnseenLevelError:
        return []  # Typical values can form a cell of interaction(a, b) that no row has.


def on_one_scale(charts: list[Chart]) -> list[Chart]:
    """With a range each, a trivial effect would look as large as the greatest."""
    layers = [layer for chart in charts for layer in chart.layers]
    centres = [layer.y for layer in layers if isinstance(layer, Line | Points)]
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


def _without_mirrors(fit: Fit, names: Sequence[str]) -> list[str]:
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


def _curves(fit: Fit, varied: Mapping[str, Vector], confidence: Confidence) -> list[Floats]:
    """The prediction and its limits along a grid: one 3-row array, or one for each class."""
    rows = typical_frame(fit.frame, varied)
    centres = fit.response.expected(fit, rows)
    limits = confidence.limits(fit, rows) or (np.full(centres.shape, np.nan),) * 2
    return [
        rows.table(curve).to_numpy().T for curve in np.dstack([centres, *limits]).swapaxes(0, 1)
    ]


def _effect_chart(fit: Fit, name: str, confidence: Confidence) -> Chart:
    grid = grid_of(fit.frame, name)
    labels: Sequence[str | None]
    if fit.classes is not None and len(fit.classes) > 2:
        legend, labels = fit.design.response, fit.response.class_labels
        curves = _curves(fit, {name: grid}, confidence)
    elif partner := _partner(fit.frame, name):
        legend, labels = partner[0], value_labels(partner[1])
        held = (partner[1].take(np.full(len(grid), k)) for k in range(len(labels)))
        curves = [_curves(fit, {name: grid, legend: value}, confidence)[0] for value in held]
    else:
        legend, labels, curves = None, [None], _curves(fit, {name: grid}, confidence)

    outcome = fit.response.outcome
    axis, layers = curve_layers(fit.frame, name, grid, labels, curves)
    alt = f"Predicted {outcome} against {name}."
    return Chart(name, axis, Axis(outcome), layers, alt=alt, legend_title=legend)

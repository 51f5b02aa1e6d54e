"""Effect plots for any fit: the prediction as one predictor varies and the rest stay typical.

They show no prediction where there are no data, such as for a senior rank at a junior age.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from islr_py.arrays import Floats, Mask
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric, Vector
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import UnseenLevelError
from islr_py.inference import predictor_grids as grids
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.confidence import Confidence
from islr_py.inference.data_ranges import DataRanges, as_numbers
from islr_py.inference.estimates import Covariance
from islr_py.inference.long_factors import (
    LongFactor,
    constant_sources,
    constant_within,
    long_factors,
    long_sources,
    main_factors,
)
from islr_py.results.charts import Axis, Band, Chart, Intervals, Layer, Line, Points, Rug
from islr_py.results.document import Panels, Prose
from islr_py.results.wording import say

MOST_PANELS = 12
_MOST_CURVES = 5


def axis_of(frame: ModelFrame, name: str, grid: Vector) -> tuple[Axis, Floats]:
    """An axis for a column, and where each value of its grid lies along it."""
    if isinstance(grid, Numeric) and not grids.is_discrete(frame, name):
        log = grids.is_logged(frame, name) and bool(grid.values.min() > 0)
        return Axis(name, log=log, dates=grid.kind == "date", zone=grid.zone), grid.values
    return Axis.of_levels(name, grids.value_labels(grid)), np.arange(float(len(grid)))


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
        return confidence.noted(_first_charts(fit, usual_names(fit), confidence))
    names, ranges = grids.chosen_predictors(fit.frame, variables), _ranges(fit)
    return confidence.noted(
        on_one_scale([_effect_chart(fit, n, confidence, ranges) for n in names])
    )


def usual_names(fit: Fit) -> list[str]:
    """The predictors that are drawn unasked: no long factor, nor what is fixed by its level."""
    names, factors = grids.plottable_predictors(fit.frame), _held_factors(fit)
    held = [*(factor.source for factor in factors), *constant_sources(fit.frame, factors)]
    return [name for name in names if name not in held] or names


def _held_factors(fit: Fit) -> list[LongFactor]:
    """The long factors; or else a shorter one whose levels absorb another term."""
    if fit.design.long_terms or not (has_least_squares(fit) and len(fit.solution.aliased)):
        return long_factors(fit.design)
    return [each for each in main_factors(fit.frame) if constant_within(fit.frame, [each])][:1]


def _fixed_by_levels(fit: Fit) -> list[str]:
    return constant_sources(fit.frame, _held_factors(fit))


def levels_note(frame: ModelFrame, name: str, grid: Vector) -> str:
    """Says so if a grid has only some of a long factor's levels."""
    sizes = {factor.source: factor.n_levels for factor in long_factors(frame.design)}
    return f"The {len(grid)} commonest of {sizes[name]:,} levels" if name in sizes else ""


def _middle_rows(fit: Fit, among: Mask | None = None) -> dict[str, int]:
    """For each long factor, a row of a level that is large, and whose effect is in the middle.

    Its commonest level is one of many, and may be extreme, or have no finite estimate.
    """
    frame, found = fit.frame, dict[str, int]()
    if not has_least_squares(fit):
        return found
    weights = frame.weights_or_ones > 0
    if has_family(fit) and fit.separation and not fit.separation.is_complete:
        weights = fit.separation.overlap
    if among is not None:
        weights = weights & among if (weights & among).any() else among
    for factor in (factor for factor in _held_factors(fit) if factor.source):
        codes = factor.codes(frame)
        sizes = np.bincount(codes, weights)
        large = np.flatnonzero(sizes >= np.quantile(sizes[sizes > 0], 0.75))
        effects = np.bincount(codes, fit.term_effect(frame, factor.label) * weights)[large]
        middle = large[np.argsort(effects / sizes[large])[len(large) // 2]]
        found[str(factor.source)] = int(((codes == middle) & weights).argmax())
    return found


def _ranges(fit: Fit, among: Mask | None = None) -> DataRanges:
    """Of the fit's rows, among which the typical ones have each long factor's middle level.

    What that level fixes, such as a person's schooling, has its value: no other has a prediction.
    """
    if not (middle := _middle_rows(fit, among)):
        return DataRanges(fit.frame)
    frame, nodes = replace(fit.frame), fit.design.terms.variables
    frame.typical_rows.update(middle)
    for label, factor in constant_within(fit.frame, _held_factors(fit)).items():
        if label in nodes and factor.source in middle:
            names = fit.design.sources_of(nodes[label])
            frame.typical_rows.update(dict.fromkeys(names, middle[factor.source]))
    return DataRanges(frame)


def _first_charts(fit: Fit, names: Sequence[str], confidence: Confidence) -> list[Chart]:
    charts, ranges = [], _ranges(fit)
    for name in _without_mirrors(fit, names)[:MOST_PANELS]:
        try:
            charts.append(_effect_chart(fit, name, confidence, ranges))
        except UnseenLevelError:
            continue  # Typical values can form a cell of interaction(a, b) that no row has.
    # A factor with levels left blank is better seen as the curves of another panel.
    legends = {chart.legend_title for chart in charts}
    return on_one_scale(
        [c for c in charts if not (c.title in legends and _has_blanks(c))] or charts
    )


def _has_blanks(chart: Chart) -> bool:
    return any(isinstance(k, Intervals) and np.isnan(k.estimate).any() for k in chart.layers)


def effect_panels(
    fit: Fit, first: Sequence[str] = (), confidence: Confidence | None = None, *, bands: bool = True
) -> list[Panels]:
    """The effect charts as a report's figure, with some predictors ``first``; or nothing."""
    usual = usual_names(fit)
    names = [name for name in dict.fromkeys([*first, *usual]) if name in usual]
    confidence, design = confidence or Confidence(), fit.design
    charts = _first_charts(fit, names, confidence)
    has_bands = bands and any(
        isinstance(layer, Band) or (isinstance(layer, Intervals) and layer.lower is not layer.upper)
        for chart in charts
        for layer in chart.layers
    )
    caption = say(
        "findings.captions.effects",
        level=has_bands and confidence.percent,
        has_offset=bool(design.offsets),
        shown=len({name for c in charts for name in (c.title, c.legend_title)} & {*names}),
        total=len(design.predictors),
    )
    groups = [name for name in _fixed_by_levels(fit) if any(c.legend_title == name for c in charts)]
    for name, row in _middle_rows(fit).items():
        if name not in names:
            level = grids.value_labels(fit.frame.sources[name].take(np.array([row])))[0]
            held = say("findings.captions.middle", name=name, level=level, groups=groups)
            caption = Prose(caption, " ", held)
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
    design, usable = frame.design, grids.plottable_predictors(frame)
    for term in design.terms.terms:
        names = design.sources_of(*(design.terms.variables[label] for label in term))
        for other in (n for n in names if name in names and n != name and n in usable):
            source = frame.sources[other]
            if isinstance(source, Numeric) and not grids.is_discrete(frame, other):
                quartiles = np.nanquantile(source.values, [0.25, 0.5, 0.75], method="lower")
                return other, source.with_values(np.unique(quartiles))
            if len(grid := grids.grid_of(frame, other)) <= _MOST_CURVES:
                return other, grid
    return None


def _without_mirrors(fit: Fit, names: Sequence[str]) -> list[str]:
    """Two interacting factors would each draw the same cell means. Only the first is kept."""
    frame = fit.frame
    if fit.several_classes:
        return list(names)
    discrete = [name for name in names[: 2 * MOST_PANELS] if grids.is_discrete(frame, name)]
    partners = {name: found[0] for name in discrete if (found := _partner(frame, name))}
    mirrors = {
        name
        for name, other in partners.items()
        if partners.get(other) == name and names.index(other) < names.index(name)
    }
    return [name for name in names if name not in mirrors]


def _divider(ranges: DataRanges, name: str) -> tuple[str, Vector] | None:
    """A factor whose levels have different ranges of this number, and so a curve each."""
    candidates = (
        (other, grids.grid_of(ranges.frame, other)) for other in ranges.confining.get(name, ())
    )
    return next((pair for pair in candidates if len(pair[1]) <= _MOST_CURVES), None)


def _within_data(
    ranges: DataRanges, name: str, grid: Vector, partner: Mapping[str, Vector]
) -> tuple[dict[str, Vector], Mask]:
    """The columns for one curve, and which of its points have data behind them.

    A number that is held fixed moves from its median as far as it must to be among the rows.
    """
    frame, n, x = ranges.frame, len(grid), as_numbers(grid)
    given = {other: float(as_numbers(value)[0]) for other, value in partner.items()}
    columns = {other: value.take(np.zeros(n, np.intp)) for other, value in partner.items()}
    has_data = np.ones(n, bool)
    for number, factors in ranges.confining.items():
        source = frame.sources[number]
        assert isinstance(source, Numeric)
        if not (factors or number in (name, *partner)):
            continue
        held = {
            k: ranges.column(k)[frame.typical_rows[k]] for k in factors if k not in (name, *given)
        }
        beside = {k: v for k, v in given.items() if k in factors or number == name}
        low, high = ranges.span(number, beside | held)
        if number == name:
            margin = np.abs(np.gradient(x)) / 2
            has_data &= (x >= low - margin) & (x <= high + margin)
            continue
        value = given.get(number, np.clip(source.values[frame.typical_rows[number]], low, high))
        if name in factors or (number in given and name not in ranges.numbers):
            lows, highs = np.array([ranges.span(number, {name: level}) for level in x]).T
            if number not in given and lows.max() <= highs.min():
                value = np.clip(value, lows.max(), highs.min())
            has_data &= (lows <= value) & (value <= highs)
        columns[number] = source.with_values(np.full(n, value))
    return columns | {name: grid}, has_data


def _curves(
    fit: Fit,
    frame: ModelFrame,
    varied: Mapping[str, Vector],
    has_data: Mask,
    confidence: Confidence,
) -> list[Floats]:
    """The prediction and its limits along a grid: one 3-row array, or one for each class."""
    rows = grids.typical_frame(frame, varied)
    centres = fit.response.expected(fit, rows)
    # One level's few rows cannot give its own effect a robust error, and one cluster cannot at all.
    has_limits = not (confidence.other and long_sources(fit.design))
    limits = (has_limits and confidence.limits(fit, rows)) or (np.full(centres.shape, np.nan),) * 2
    curves = np.dstack([centres, *limits]).swapaxes(0, 1)
    return [np.where(has_data, rows.table(curve).to_numpy().T, np.nan) for curve in curves]


def _effect_chart(fit: Fit, name: str, confidence: Confidence, ranges: DataRanges) -> Chart:
    grid = grids.grid_of(fit.frame, name)

    def curves_at(partner: Mapping[str, Vector]) -> list[Floats]:
        own = ranges
        for other in (k for k in partner if k in _fixed_by_levels(fit)):
            # A subject is in one arm, so each arm's curve needs a subject of its own.
            among = as_numbers(fit.frame.sources[other]) == as_numbers(partner[other])[0]
            own = _ranges(fit, among)
        return _curves(fit, own.frame, *_within_data(own, name, grid, partner), confidence)

    labels: Sequence[str | None]
    if fit.classes is not None and len(fit.classes) > 2:
        legend, labels, curves = fit.design.response, fit.response.class_labels, curves_at({})
    elif partner := _partner(fit.frame, name) or _divider(ranges, name):
        legend, labels = partner[0], grids.value_labels(partner[1])
        curves = [
            curves_at({legend: partner[1].take(np.array([k]))})[0] for k in range(len(labels))
        ]
    else:
        legend, labels, curves = None, [None], curves_at({})

    outcome = fit.response.outcome
    axis, layers = curve_layers(fit.frame, name, grid, labels, curves)
    alt = f"Predicted {outcome} against {name}."
    note = levels_note(fit.frame, name, grid)
    chart = Chart(name, axis, Axis(outcome), layers, alt=alt, legend_title=legend, note=note)
    return (
        replace(chart, note="Blank where no rows are comparable") if _has_blanks(chart) else chart
    )

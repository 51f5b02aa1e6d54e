"""The charts, report and lesson of a smoothing spline or loess fit. A gam draws surfaces too."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.core.result import NamedCharts
from islr_py.data.vectors import Numeric
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import numbers
from islr_py.inference import effect_plots as effects
from islr_py.inference import predictor_grids
from islr_py.inference.boundary_plots import continuous_predictors
from islr_py.inference.diagnostic_plots import row_labels
from islr_py.models.shared.smoother.fit import SmootherFit
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.results.charts import Axis, Band, Chart, Guide, Layer, Line, Points, Surface, Trend
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section
from islr_py.results.readable import readable
from islr_py.results.wording import say

CURVE_POINTS = 200
_SURFACE_POINTS = 50
_MOST_DOTS = 1_000
# A surface is left blank this far from the nearest row, as a share of each axis.
_TOO_FAR = 0.12


def smoother_description(
    fit: SmootherFit, method: Prose, settings: Mapping[str, str], *particulars: Section
) -> Description:
    """The report, given a sentence on how the smoothness was set."""
    unit = "typical error" if fit.frame.weights is None else "at weight 1"
    linear_df = len(fit.design.terms.variables) + 1
    headlines = [
        Headline("Degrees of freedom", readable(fit.df), f"a linear fit has {linear_df}"),
        r_squared_headline(fit.r_squared),
        Headline("Residual SE", readable(fit.sigma()), unit),
    ]
    drawn, n_predictors = fitted_smooth(fit), len(fit.design.predictors)
    is_surface = n_predictors != 1 and len(drawn) <= 1
    caption = say("smoothers.captions.fit", n_predictors=n_predictors, is_surface=is_surface)
    figure = Panels([*drawn, *effects.effect_charts(fit)] if is_surface else drawn, caption)
    sections = [Section("estimates", "Estimates", [figure], Part.ESTIMATES), *particulars]
    return fit.description(headlines, [*_findings(fit), method], sections, settings)


def _findings(fit: SmootherFit) -> list[Prose]:
    frame, names, response = fit.frame, fit.design.predictors, fit.design.response
    if not np.isfinite(r_squared := fit.r_squared):
        return []
    is_weighted = frame.weights is not None
    overall = say(
        "smoothers.overall", r_squared=r_squared, response=response, is_weighted=is_weighted
    )
    if len(names) != 1 or not are_continuous(frame, names) or r_squared <= 0:
        return [overall]
    fitted = fit.predict_mean(frame)
    rows = np.array([fitted.argmin(), fitted.argmax()])
    lowest, highest = predictor_grids.value_labels(frame.sources[names[0]].take(rows))
    figures = {"low": fitted.min(), "high": fitted.max(), "lowest": lowest, "highest": highest}
    return [overall, say("smoothers.extremes", response=response, column=names[0], **figures)]


def trace_lesson(fit: SmootherFit) -> Lessons:
    n = fit.nobs()
    lines = [line("df", Number(n) * (fit.df / n), fit.df)]
    return lesson(
        "flexibility", "smoother_flexibility", "df = Σ h = n × average h", lines, df=fit.df
    )


def are_continuous(frame: ModelFrame, names: Sequence[str]) -> bool:
    """Whether all these columns are numbers that can be varied smoothly."""
    return set(names) <= set(continuous_predictors(frame))


def fitted_smooth(fit: SmootherFit) -> list[Chart]:
    """The curve over the data, or the surface; with more predictors, a slice along each."""
    frame, names, response = fit.frame, fit.design.predictors, fit.design.response
    if len(names) > 2 or not are_continuous(frame, names):
        return effects.effect_charts(fit)
    if len(names) == 2:
        return [surface_chart(frame, names, fit.predict_mean, "Fitted surface", response)]
    grid = predictor_grids.grid_of(frame, names[0], CURVE_POINTS)
    axis, x = effects.axis_of(frame, names[0], grid)
    rows = predictor_grids.typical_frame(frame, {names[0]: grid})
    layers = [
        Points(numbers(frame.sources[names[0]]), fit.observed(frame), colour="muted"),
        Band(x[rows.positions], *fit.predict_band(rows), label="95% confidence band"),
        Line(x[rows.positions], fit.predict_mean(rows), label=f"Fit, {readable(fit.df)} df"),
    ]
    alt = f"{response} against {names[0]}, with the fitted curve and its band."
    return [Chart(fit.title, axis, Axis(response), layers, alt=alt)]


def surface_chart(
    frame: ModelFrame,
    names: Sequence[str],
    height: Callable[[ModelFrame], Floats],
    title: str,
    label: str,
) -> Chart:
    """A heat map of ``height`` over two columns, blank where there are no rows nearby."""
    from scipy.spatial import KDTree

    grids = [predictor_grids.grid_of(frame, name, _SURFACE_POINTS) for name in names]
    (x_axis, x), (y_axis, y) = map(effects.axis_of, [frame] * 2, names, grids)
    nodes = np.column_stack([values.ravel() for values in np.meshgrid(x, y)])
    data = np.column_stack([numbers(frame.sources[name]) for name in names])
    data, ranges = data[np.isfinite(data).all(axis=1)], np.ptp(nodes, axis=0)
    near = np.flatnonzero(KDTree(data / ranges).query(nodes / ranges)[0] < _TOO_FAR)
    at = near % len(x), near // len(x)
    varied = {name: grid.take(k) for name, grid, k in zip(names, grids, at, strict=True)}
    rows, z = predictor_grids.typical_frame(frame, varied), np.full(len(nodes), np.nan)
    z[near[rows.positions]] = height(rows)
    dots = data[:: len(data) // _MOST_DOTS + 1]
    layers: list[Layer] = [
        Surface(x, y, z.reshape(len(y), len(x)), label=label),
        Points(dots[:, 0], dots[:, 1], size=0.6, colour="ink"),
    ]
    return Chart(title, x_axis, y_axis, layers, alt=f"{label} over {names[0]} and {names[1]}.")


def residual_charts(fit: SmootherFit) -> list[Chart]:
    """The residuals against the fitted values, and against each predictor."""
    frame = fit.frame
    y = fit.residuals().to_numpy() * np.sqrt(frame.weights_or_ones)
    across = [(Axis("Fitted value"), fit.predict_mean(frame))]
    for name in predictor_grids.plottable_predictors(frame):
        if isinstance(source := frame.sources[name], Numeric):
            axis = Axis(name, dates=source.kind == "date", zone=source.zone)
            across.append((axis, source.values))
    return [
        Chart(
            axis.label,
            axis,
            Axis("Residual" if frame.weights is None else "Weighted residual"),
            [
                Guide(),
                Points(x, y),
                row_labels(frame.index, x, y, np.abs(y)),
                Trend(x, y, robust=False, colour="accent"),
            ],
            alt=f"Residuals against {axis.label}, with a smooth trend.",
        )
        for axis, x in across
    ]


SMOOTHER_CHARTS: NamedCharts = {
    "fit": fitted_smooth,
    "effects": effects.effect_charts,
    "residuals": residual_charts,
}

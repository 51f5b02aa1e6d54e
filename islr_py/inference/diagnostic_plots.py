"""Diagnostic charts for a linear model: R's six, and those that show one predictor at a time."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special

from islr_py.arguments import one_of
from islr_py.arrays import Floats
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError
from islr_py.formula.design import INTERCEPT
from islr_py.formula.values import as_factor
from islr_py.inference import effect_plots as effects
from islr_py.inference import predictor_grids as grids
from islr_py.inference.capabilities import has_family
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.confidence import Confidence
from islr_py.inference.estimates import Covariance
from islr_py.inference.influence import Plotted
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.long_factors import folded_columns
from islr_py.numerics.distributions import normal_scores, t_multiplier
from islr_py.numerics.ranking import largest
from islr_py.results import charts as marks
from islr_py.results.charts import Axis, Chart, Guide, Layer, Line, Points
from islr_py.results.printing import label_text

Names = str | Sequence[str] | None

_LABELLED_ROWS = 3
_BAND_POINTS = 100
_MOST_STEMS = 2_000
_MOST_COEFFICIENTS = 30


def residuals_against_fitted(fit: LinearModel) -> list[Chart]:
    """R's first plot."""
    x, (label, y) = _predictor(fit), fit.influence.level_residuals
    layers = [Guide(), *_scatter(fit, x, y, np.abs(y)), _trend(fit, x, y)]
    axes = Axis(fit.influence.predictor_label), Axis(label)
    alt = "Residuals against fitted values, with a smooth trend."
    return [Chart("Residuals vs fitted", *axes, layers, alt=alt)]


def normal_quantiles(fit: LinearModel) -> list[Chart]:
    """R's second plot, with a band unless the family says nothing of the residuals' shape."""
    is_standard = has_family(fit) and fit.family_residuals.has_quantile
    index, residuals = fit.influence.index, fit.influence.normal_residuals
    return [quantile_chart(index, residuals, is_standard, is_standard or not has_family(fit))]


def quantile_chart(
    index: pd.Index, residuals: Plotted, is_standard: bool = False, has_band: bool = True
) -> Chart:
    """Residuals against normal scores, with R's line through the quartiles and a 95% band.

    The i-th of n uniform draws is Beta(i, n + 1 - i), which gives the band point by point.
    """
    label, y = residuals
    known = np.flatnonzero(np.isfinite(y))
    x, n = np.full(len(y), np.nan), len(known)
    x[known[np.argsort(y[known])]] = scores = normal_scores(n)
    layers: list[Layer] = [Points(x, y), row_labels(index, x, y, np.abs(y))]
    if n:
        low, high = np.quantile(y[known], [0.25, 0.75])
        centre, slope = (low + high) / 2, (high - low) / (2 * t_multiplier(0.5, np.inf))
        # A line fitted to them would hide that quantile residuals are too widely spread.
        centre, slope = (0.0, 1.0) if is_standard else (centre, slope)
        at = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], _BAND_POINTS)))
        edges = special.ndtri(special.betaincinv(at + 1, n - at, np.array([[0.025], [0.975]])))
        band = marks.Band(scores[at], *(centre + slope * edges), colour="muted")
        layers = [*[band] * has_band, Guide(y=centre, slope=slope), *layers]
    alt = f"{label}s against the quantiles of a normal distribution."
    return Chart("Normal Q-Q", Axis("Normal quantile"), Axis(label), layers, alt=alt)


def scale_location(fit: LinearModel) -> list[Chart]:
    """R's third plot."""
    label, residuals = fit.influence.normal_residuals
    x, y = _predictor(fit), np.sqrt(np.abs(residuals))
    layers = [*_scatter(fit, x, y, y), _trend(fit, x, y)]
    axes = Axis(fit.influence.predictor_label), Axis(f"√|{label.lower()}|")
    alt = "The size of the residuals against fitted values, with a smooth trend."
    return [Chart("Scale-location", *axes, layers, alt=alt)]


def cooks_distances(fit: LinearModel) -> list[Chart]:
    """R's fourth plot. Of very many rows only the largest are drawn; the rest would be hidden."""
    y = fit.influence.cooks_distance
    x = np.arange(float(len(y)))
    drawn = np.argsort(-y)[:_MOST_STEMS]
    stems = marks.Segments(x[drawn], np.zeros(len(drawn)), x[drawn], y[drawn])
    layers = [stems, row_labels(fit.influence.index, x, y, y)]
    axis, alt = Axis("Row position", integers=True), "Cook's distance for each row."
    return [Chart("Cook's distance", axis, Axis("Cook's distance"), layers, alt=alt)]


def residuals_against_leverage(fit: LinearModel) -> list[Chart]:
    """R's fifth plot, with the contours on which Cook's distance is 0.5 and 1."""
    influence = fit.influence
    x, (residual, y) = 1 - influence.remainder, influence.cooks_residuals
    layers = [Guide(), *_scatter(fit, x, y, influence.cooks_distance), _trend(fit, x, y)]
    widest = 1.08 * float(np.max(x, initial=1e-9, where=np.isfinite(x)))
    tallest = 1.15 * float(np.max(np.abs(y), initial=1.0, where=np.isfinite(y)))
    h = np.linspace(widest / 200, min(widest, 0.999), 200)
    dashes: dict[float, marks.Dash] = {0.5: "dashed", 1.0: "solid"}
    for distance, dash in dashes.items():
        contour = np.sqrt(distance * fit.rank * (1 - h) / h)
        if contour.min() < tallest:
            both = np.concatenate([h, [np.nan], h]), np.concatenate([contour, [np.nan], -contour])
            label = f"Cook's D {distance:g}"
            layers.append(Line(*both, dash=dash, thin=True, colour="muted", label=label))
    axes = Axis("Leverage", limits=(0, widest)), Axis(residual, limits=(-tallest, tallest))
    alt = "Standardised residuals against leverage."
    return [Chart("Residuals vs leverage", *axes, layers, alt=alt)]


def cooks_against_leverage(fit: LinearModel) -> list[Chart]:
    """R's sixth plot. Along each line the standardised residual is 1, 2 or 3 in size."""
    influence = fit.influence
    x, y = influence.leverage / influence.remainder, influence.cooks_distance
    dashes: dict[int, marks.Dash] = {1: "dotted", 2: "dashed", 3: "solid"}
    guides = [
        Guide(slope=t**2 / max(fit.rank, 1), dash=dash, label=f"|residual| = {t}")
        for t, dash in dashes.items()
    ]
    layers = [*guides, *_scatter(fit, x, y, y)]
    axes = Axis("Leverage, h / (1 − h)"), Axis("Cook's distance")
    return [Chart("Cook's distance vs leverage", *axes, layers, alt="Cook's distance by leverage.")]


def added_variables(fit: LinearModel, variables: Names = None) -> list[Chart]:
    """The response against each column, both less what the other columns explain."""
    solution, influence = fit.solution, fit.influence
    kept = {fit.design.columns[column]: column for column in solution.kept}
    is_folded, span = folded_columns(fit.design), influence.span
    known = [name for name in kept if name != INTERCEPT]
    charts = []
    for name in _chosen(variables, known, [name for name in known if not is_folded[kept[name]]]):
        pulls = span.pulls_on(np.array([kept[name]]))[:, 0]
        # The sum of the squared pulls in all the rows, of which a sample has only some.
        squares = solution.unscaled_errors[np.searchsorted(solution.kept, kept[name])] ** 2
        x, slope = pulls / squares, solution.coefficients[kept[name]]
        y = influence.pearson_residuals + slope * x
        extremes = np.abs(influence.pearson_residuals * x)
        layers = [*_scatter(fit, x, y, extremes), Guide(slope=slope, dash="solid", colour="accent")]
        axes = Axis(f"{name} | others"), Axis(f"{fit.design.response} | others")
        charts.append(Chart(name, *axes, layers, alt=f"Added-variable plot for {name}."))
    return charts


def residuals_against_predictors(fit: LinearModel, variables: Names = None) -> list[Chart]:
    """The residuals against each column of the data that the model uses."""
    frame, (label, y) = fit.frame, fit.influence.level_residuals
    rows = np.arange(len(frame))[fit.influence.rows]
    charts = []
    for name in _chosen(variables, grids.plottable_predictors(frame), effects.usual_names(fit)):
        source, grid = frame.sources[name].take(rows), grids.grid_of(frame, name)
        axis, _ = effects.axis_of(frame, name, grid)
        layers: list[Layer] = [Guide()]
        if axis.ticks is None and isinstance(source, Numeric):
            layers += [Points(source.values, y), _trend(fit, source.values, y)]
        else:
            shown = as_factor(grid).without_unused_levels().levels
            codes = as_factor(source).with_levels(shown).codes
            layers.append(marks.Boxes([y[codes == code] for code in range(len(shown))]))
        alt, note = f"Residuals against {name}.", effects.levels_note(frame, name, grid)
        charts.append(Chart(name, axis, Axis(label), layers, alt=alt, note=note))
    return charts


def fitted_curve(
    fit: LinearModel, *, level: float | None = None, vcov: Covariance = None
) -> list[Chart]:
    """The data, the fitted curve and its band, for a model of one numeric predictor."""
    return _curve(fit, None, Confidence.of(fit, level, vcov))


def predicted_curve(
    fit: LinearModel, *, level: float | None = None, vcov: Covariance = None
) -> list[Chart]:
    """As ``fitted_curve``, with a prediction band if all rows are taken to have one variance."""
    confidence = Confidence.of(fit, level, vcov)
    is_even = fit.frame.weights is None and confidence.other is None
    return _curve(fit, fit.sigma() if is_even else None, confidence)


def _curve(fit: LinearModel, sigma: float | None, confidence: Confidence) -> list[Chart]:
    frame = fit.frame
    if not has_one_curve(fit):
        raise DataError('which="fit" needs a single numeric predictor. Use which="effects".')
    name = fit.design.predictors[0]
    grid, source = grids.grid_of(frame, name), frame.sources[name]
    assert isinstance(source, Numeric)
    axis, x = effects.axis_of(frame, name, grid)
    rows = grids.typical_frame(frame, {name: grid})
    x, centre, outcome = x[rows.positions], fit.predict_mean(rows), fit.response.outcome
    level, percent = confidence.level, confidence.percent
    lower, upper = fit.predict_band(rows, level, confidence.other)
    layers: list[Layer] = [Points(source.values, fit.observed(frame), colour="muted")]
    if sigma is not None:
        margin = np.hypot(upper - centre, t_multiplier(level, fit.df_residual) * sigma)
        layers.append(
            Line(x, centre - margin, "dashed", thin=True, label=f"{percent} prediction band")
        )
        layers.append(Line(x, centre + margin, "dashed", thin=True))
    layers += [
        marks.Band(x, lower, upper, label=f"{percent} confidence band"),
        Line(x, centre, label="Fit"),
    ]
    alt = f"{outcome} against {name}, with the fitted curve and its bands."
    return confidence.noted([Chart("Fitted curve", axis, Axis(outcome), layers, alt=alt)])


def has_one_curve(fit: LinearModel) -> bool:
    """Whether the model is a function of a single numeric column."""
    names = grids.plottable_predictors(fit.frame)
    is_single = len(names) == len(fit.design.predictors) == 1 and fit.frame.offset is None
    return is_single and not grids.is_discrete(fit.frame, names[0])


def coefficient_intervals(
    fit: CoefficientModel, *, level: float | None = None, vcov: Covariance = None
) -> list[Chart]:
    """Each slope times its column's SD, so that slopes in different units can be compared."""
    confidence, design = Confidence.of(fit, level, vcov), fit.design
    estimates, columns = confidence.other or fit.estimates, np.flatnonzero(design.assign >= 0)
    if not (is_folded := folded_columns(design)[columns]).all():
        columns = columns[~is_folded]
    table = estimates.tests().to_numpy()[estimates.of_columns(columns)]
    slopes = np.flatnonzero(~np.isnan(table[:, 0]))
    shown = slopes[np.sort(largest(np.nan_to_num(np.abs(table[slopes, 2])), _MOST_COEFFICIENTS))]
    spreads = np.array([fit.frame.regressors[:, column].std(ddof=1) for column in columns[shown]])
    centres = table[shown, 0] * spreads
    reaches = t_multiplier(confidence.level, estimates.df_of()) * estimates.standard_errors
    margins = reaches[estimates.of_columns(columns)[shown]] * spreads
    ranges = marks.Intervals(
        np.arange(len(shown)), centres, centres - margins, centres + margins, True
    )
    chart = Chart(
        "Coefficients" if len(shown) == len(slopes) else f"The {len(shown)} clearest coefficients",
        Axis("Coefficient × SD of its column"),
        Axis.of_levels("", [design.columns[column] for column in columns[shown]], reverse=True),
        [Guide(x=0.0), ranges],
        alt=f"Each scaled coefficient with its {confidence.percent} confidence interval.",
        size=(6.4, 1.0 + 0.17 * len(shown)),
    )
    return confidence.noted([chart])


def row_labels(index: pd.Index, x: Floats, y: Floats, extremeness: Floats) -> marks.RowNames:
    """The index labels of the three most extreme points."""
    rows = largest(extremeness, _LABELLED_ROWS)
    return marks.RowNames(
        x[rows], y[rows], [label_text(label) for label in index[rows]], colour="ink"
    )


def _together(
    *makers: Callable[[LinearModel], list[Chart]],
) -> Callable[[LinearModel], list[Chart]]:
    """A maker of all these charts."""
    return lambda fit: [chart for maker in makers for chart in maker(fit)]


def _predictor(fit: LinearModel) -> Floats:
    return fit.linear_predictor(fit.frame)[fit.influence.rows]


def _trend(fit: LinearModel, x: Floats, y: Floats) -> marks.Trend:
    return marks.Trend(x, y, fit.influence.has_symmetric_errors, colour="accent")


def _scatter(fit: LinearModel, x: Floats, y: Floats, extremeness: Floats) -> list[Layer]:
    return [Points(x, y), row_labels(fit.influence.index, x, y, extremeness)]


def _chosen(variables: Names, known: list[str], usual: list[str]) -> list[str]:
    if variables is None:
        return (usual or known)[: effects.MOST_PANELS]
    names = [variables] if isinstance(variables, str) else variables
    return [one_of("variables", name, known) for name in names]


_R_PLOTS = {
    "residuals": residuals_against_fitted,
    "qq": normal_quantiles,
    "scale_location": scale_location,
    "cooks": cooks_distances,
    "leverage": residuals_against_leverage,
    "cooks_leverage": cooks_against_leverage,
}
MAKERS: dict[str | int, Callable[..., list[Chart]]] = {
    "diagnostics": _together(
        residuals_against_fitted, normal_quantiles, scale_location, residuals_against_leverage
    ),
    "all": _together(*_R_PLOTS.values()),
    "fit": predicted_curve,
    "effects": effects.effect_charts,
    "coefficients": coefficient_intervals,
    "added_variable": added_variables,
    "predictors": residuals_against_predictors,
}
MAKERS.update(_R_PLOTS.items())
MAKERS.update(enumerate(_R_PLOTS.values(), start=1))

"""One small chart for each check. Linear models supply their own; the rest are drawn here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.simulated_responses import response_chart
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor, Numeric
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.diagnostic_plots import quantile_chart, row_labels
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.influence import Plotted
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.plots.thinning import evenly
from islr_py.results.charts import (
    Axis,
    Band,
    Bars,
    Boxes,
    Chart,
    Guide,
    Layer,
    Points,
    Segments,
    Trend,
)

_MOST_BARS = 12
_MOST_LAGS = 20
_MOST_BINS = 30
_MOST_GROUPS = 40


def response(fit: Fit) -> list[Chart]:
    """Simulated against observed responses; the observed alone if the model cannot simulate."""
    return [response_chart(fit)]


def curvature(fit: Fit, model: Regression, subject: Sequence[str]) -> list[Chart]:
    """Residuals against the predictor that bends most, or else against the fitted values."""
    is_plottable = len(subject) == 1 and subject[0] in plottable_predictors(fit.frame)
    name = subject[0] if is_plottable else None
    if model.is_binary and name is None and has_family(fit):
        return fit.charts("binned")
    axis, x = _driver(fit, model, name)
    if model.is_binary:
        return [_binned(model, axis, x)]
    if has_least_squares(fit):
        return fit.charts("residuals") if name is None else fit.charts("predictors", variables=name)
    layers = [Guide(), Points(x, model.pearson), Trend(x, model.pearson, colour="accent")]
    return [Chart("", axis, Axis("Residual"), layers, alt=f"Residuals against {axis.label}.")]


def _binned(model: Regression, axis: Axis, x: Floats) -> Chart:
    n_bins = int(np.clip(np.sqrt(model.information), 4, _MOST_BINS))
    edges = np.quantile(x, np.arange(1, n_bins) / n_bins)
    bins = np.unique(np.searchsorted(edges, x), return_inverse=True)[1]
    errors = np.sqrt(np.bincount(bins, model.family.variance(model.mean)))
    scores = np.bincount(bins, model.y - model.mean) / errors
    centres = np.bincount(bins, x) / np.bincount(bins)
    band = Band([x.min(), x.max()], [-2, -2], [2, 2], colour="muted")
    alt = f"The average residual in groups of similar {axis.label}, with a band at ±2."
    layers = [band, Guide(), Points(centres, scores)]
    return Chart("", axis, Axis("Mean residual / SE"), layers, alt=alt)


def spread(fit: Fit, model: Regression, name: str | None) -> list[Chart]:
    """A scale-location plot against whatever the spread follows most."""
    if name is None and has_least_squares(fit):
        return fit.charts("scale_location")
    y = np.sqrt(np.abs(model.standardised))
    source = None if name is None else fit.frame.sources[name]
    layers: list[Layer]
    if isinstance(source, Factor):
        codes = source.codes[model.rows]
        counts = source.take(model.rows).counts()
        shown = np.sort(np.argsort(-counts)[: min(_MOST_BARS, np.count_nonzero(counts))])
        axis = Axis.of_levels(str(name), [source.labels[code] for code in shown])
        layers = [Boxes([y[codes == code] for code in shown])]
    else:
        axis, x = _driver(fit, model, name)
        layers = [Points(x, y), Trend(x, y, colour="accent")]
    alt = f"The size of the residuals against {axis.label}."
    return [Chart("", axis, Axis("√|standardised residual|"), layers, alt=alt)]


def _driver(fit: Fit, model: Regression, name: str | None) -> tuple[Axis, Floats]:
    source = None if name is None else fit.frame.sources[name]
    if isinstance(source, Numeric):
        axis = Axis(str(name), dates=source.kind == "date", zone=source.zone)
        return axis, source.values[model.rows]
    return Axis("Fitted value"), model.mean


def autocorrelations(residuals: Floats) -> list[Chart]:
    """The residuals' correlation at each lag, with the band that chance stays within."""
    centred, n = residuals - residuals.mean(), len(residuals)
    lags = np.arange(1, min(_MOST_LAGS, n // 3) + 1)
    heights = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)
    margin, tallest = 2 / np.sqrt(n), max(1.1 * np.abs(heights).max(), 2.5 / np.sqrt(n), 0.3)
    band = Band([0.4, lags[-1] + 0.6], [-margin] * 2, [margin] * 2, colour="muted")
    axes = Axis("Rows apart", integers=True), Axis("Correlation", limits=(-tallest, tallest))
    alt = "The correlation between residuals that are 1, 2 and more rows apart."
    return [Chart("", *axes, [band, Guide(), Bars(lags, heights, width=0.5)], alt=alt)]


def quantiles(fit: Fit, model: Regression) -> list[Chart]:
    """A normal Q-Q plot of the residuals."""
    if has_least_squares(fit):
        return fit.charts("qq")
    residuals = Plotted("Standardised residual", model.standardised)
    return [quantile_chart(fit.frame.index[model.rows], residuals)]


def leverage(fit: Fit, model: Regression) -> list[Chart]:
    """Residuals against leverage."""
    if has_least_squares(fit):
        return fit.charts("leverage")
    x, y = model.leverage, model.standardised
    labels = row_labels(fit.frame.index[model.rows], x, y, model.cooks_distance)
    axes, alt = (Axis("Leverage"), Axis("Standardised residual")), "Residuals against leverage."
    return [Chart("", *axes, [Guide(), Points(x, y), labels], alt=alt)]


def grouped(name: str, labels: Sequence[str], codes: Ints, residuals: Floats) -> list[Chart]:
    """The residuals in each group, from the lowest mean to the highest. Many groups are thinned."""
    sizes = np.bincount(codes)
    means = np.bincount(codes, residuals) / np.maximum(sizes, 1)
    ranked = np.flatnonzero(sizes)[np.argsort(means[sizes > 0], kind="stable")]
    shown = ranked[evenly(len(ranked), _MOST_GROUPS)]
    places, at = np.full(len(sizes), -1), np.arange(len(shown))
    places[shown] = at
    drawn = places[codes] >= 0
    layers = [
        Guide(),
        Points(places[codes[drawn]], residuals[drawn]),
        Segments(at - 0.4, means[shown], at + 0.4, means[shown], colour="accent", label="Mean"),
    ]
    axis = Axis.of_rows(name, [labels[code] for code in shown])
    axis = axis if len(shown) <= _MOST_GROUPS / 2 else replace(axis, ticks={})
    note = f"{len(shown)} of {len(ranked):,} groups" if len(shown) < len(ranked) else ""
    alt = f"The residuals in each group of {name}, with their means."
    return [Chart("", axis, Axis("Residual"), layers, alt=alt, note=note)]


def dispersion(model: Regression) -> list[Chart]:
    """Pearson residuals, with the band that should hold about 95% of them."""
    x = model.mean
    layers = [Band([x.min(), x.max()], [-2, -2], [2, 2], colour="muted"), Points(x, model.pearson)]
    alt = "Pearson residuals against fitted values, with a band at ±2."
    return [Chart("", Axis("Fitted value"), Axis("Pearson residual"), layers, alt=alt)]


def inflation(factors: Mapping[str, float]) -> list[Chart]:
    """The largest variance inflation factors, with lines at 5 and 10."""
    ceiling = 10 * max([10.0, *(factor for factor in factors.values() if np.isfinite(factor))])
    capped = {name: min(factor, ceiling) for name, factor in factors.items()}
    return ranked_dots(capped, "VIF, for each degree of freedom", (5, 10))


def ranked_dots(
    values: Mapping[str, float], label: str, marks: Sequence[float] = ()
) -> list[Chart]:
    """The largest and the smallest of some positive values, on a log scale."""
    names = sorted(values, key=lambda name: -values[name])
    names = names if len(names) <= _MOST_BARS else [*names[: _MOST_BARS - 2], *names[-2:]]
    x = [values[name] for name in names]
    layers = [*(Guide(x=mark) for mark in marks), Points(x, np.arange(len(names)), size=2)]
    limits = min([*x, *marks]) / 1.5, max([*x, *marks]) * 1.5
    axes = Axis(label, log=True, limits=limits), Axis.of_levels("", names, reverse=True)
    return [Chart("", *axes, layers, alt=f"{label}, by variable.")]


def bars(values: Mapping[str, float], label: str) -> list[Chart]:
    """A few named amounts."""
    names = list(values)[:_MOST_BARS]
    heights = [values[name] for name in names]
    layer = Bars(np.arange(len(names)), heights, horizontal=True, width=0.5)
    axis = Axis.of_levels("", names, reverse=True)
    return [Chart("", Axis(label), axis, [layer], alt=f"{label}: {', '.join(names)}.")]


def separation(fit: GeneralisedModel) -> list[Chart]:
    """The response against the linear predictor."""
    rows = fit.influence.rows
    layers = [Points(fit.iterated.predictor[rows], fit.outcome.y[rows])]
    axes = Axis("Linear predictor"), Axis(fit.event or fit.design.response)
    return [Chart("", *axes, layers, alt="The response against the linear predictor.")]

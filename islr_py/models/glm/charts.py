"""Charts for a generalised linear model: those of ``lm``, and binned residuals."""

from functools import partial

import numpy as np

from islr_py.core.result import ChartMakers
from islr_py.inference import diagnostic_plots as charts
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.results.charts import Axis, Band, Chart, Guide, Points

_MOST_BINS = 50


def binned_residuals(fit: GeneralisedModel) -> list[Chart]:
    """Average residuals in groups of like fitted value (Gelman and Hill, 2007, section 5.6).

    Each is divided by its standard error, so that rare and common outcomes share one band.
    """
    rows = fit.influence.rows
    y, weights = fit.outcome.y[rows], fit.outcome.weights[rows]
    eta, mu = fit.iterated.predictor[rows], fit.iterated.mean[rows]
    information = weights * fit.family.variance(mu)
    # Bins of equal variance keep each total near normal, even where events are rare.
    order = np.argsort(eta, kind="stable")
    shares = np.cumsum(information[order] if fit.classes else np.ones(len(y)))
    n_bins = int(np.clip(np.sqrt(4 * shares[-1] if fit.classes else len(y)), 4, _MOST_BINS))
    edges = eta[order][np.searchsorted(shares, shares[-1] * np.arange(1, n_bins) / n_bins)]
    _, bins = np.unique(np.searchsorted(edges, eta), return_inverse=True)
    centres = np.bincount(bins, weights * mu) / np.bincount(bins, weights)
    errors = np.sqrt(fit.dispersion * np.bincount(bins, information))
    scores = np.bincount(bins, weights * (y - mu)) / np.where(errors > 0, errors, np.nan)
    span = [mu.min(), mu.max()]
    layers = [Band(span, [-2, -2], [2, 2], colour="muted"), Guide(), Points(centres, scores)]
    axes = Axis(f"Fitted {fit.response.outcome}"), Axis("Mean residual / SE")
    alt = "The average residual in groups of similar fitted value, with a band at ±2."
    return [Chart("Binned residuals", *axes, layers, alt=alt)]


def class_diagnostics(fit: GeneralisedModel) -> list[Chart]:
    """For two classes, binned residuals take the place of the scale-location plot."""
    return binned_residuals(fit) + [
        chart for maker in ("residuals", "qq", "leverage") for chart in charts.MAKERS[maker](fit)
    ]


def makers_for(fit: GeneralisedModel) -> ChartMakers:
    """What ``which=`` may name."""
    makers = {**charts.MAKERS, "fit": charts.fitted_curve, "binned": binned_residuals}
    makers |= {} if fit.classes is None else {"diagnostics": class_diagnostics}
    return {which: partial(maker, fit) for which, maker in makers.items()}

"""The charts of ``pcr`` and ``plsr``."""

from functools import partial

import numpy as np

from islr_py.arguments import one_of
from islr_py.core.result import ChartMakers
from islr_py.models.pcr.fit import ComponentFit
from islr_py.models.shared.coefficient_paths import path_chart
from islr_py.results.charts import Axis, Chart, Guide, Line

_MOST_MARKERS = 30
_SIZES = Axis("Number of components", integers=True)
ESTIMATES = {"CV": "Cross-validated", "adjCV": "Bias-corrected", "train": "Training"}


def validation_charts(fit: ComponentFit, val_type: str = "RMSEP") -> list[Chart]:
    """R's ``validationplot``: "RMSEP", "MSEP" or "R2" against the number of components."""
    one_of("val_type", val_type, ["RMSEP", "MSEP", "R2"])
    errors = fit.rmsep if val_type == "RMSEP" else fit.msep
    if val_type == "R2":
        errors = 1 - errors.iloc[:1] / fit.observed(fit.frame).var()
    sizes, has_markers = np.arange(fit.ncomp + 1), fit.ncomp <= _MOST_MARKERS
    lines = [
        Line(
            sizes,
            errors.loc[name],
            dash="dashed" if k else "solid",
            markers=has_markers and not k,
            label=ESTIMATES[name],
            colour=k,
        )
        for k, name in enumerate(errors.index)
    ]
    alt = f"{val_type} against the number of components."
    layers = [*lines, Guide(fit.ncomp_used)]
    return [Chart(fit.design.response, _SIZES, Axis(val_type), layers, alt=alt)]


def variance_charts(fit: ComponentFit) -> list[Chart]:
    """The cumulative share of the predictors' variance, and of the response's."""
    sizes, shares = np.arange(1, fit.ncomp + 1), fit.explained_variance.to_numpy()
    lines = [
        Line(sizes, shares[k], markers=fit.ncomp <= _MOST_MARKERS, label=label, colour=k)
        for k, label in enumerate(["Predictors", fit.design.response])
    ]
    alt = "Variance explained in the training rows against the number of components."
    axis = Axis("% of variance, training rows")
    return [Chart("Variance explained", _SIZES, axis, [*lines, Guide(fit.ncomp_used)], alt=alt)]


def coefficient_charts(fit: ComponentFit) -> list[Chart]:
    """Each standardised coefficient as components are added."""
    slopes = fit.coef(range(fit.ncomp + 1)).to_numpy()[1:]
    sizes = np.arange(fit.ncomp + 1.0)
    return [path_chart(fit.frame, slopes, sizes, _SIZES, [Guide(fit.ncomp_used)])]


def chart_makers(fit: ComponentFit) -> ChartMakers:
    """What ``which=`` may name."""
    return {
        "validation": partial(validation_charts, fit),
        "variance": partial(variance_charts, fit),
        "coefficients": partial(coefficient_charts, fit),
    }

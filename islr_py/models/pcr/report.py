"""The charts and report of ``pcr`` and ``plsr``."""

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.core.result import NamedCharts
from islr_py.models.pcr.fit import ComponentFit
from islr_py.models.shared.candidates_report import estimates_section, largest_findings, path_chart
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.results.charts import Axis, Chart, Guide, Line
from islr_py.results.document import Block, Description, Headline, Panels, Section, Tabular
from islr_py.results.readable import percent
from islr_py.results.wording import say

_MOST_ROWS = 30
_UNEQUAL_SPREADS = 10
_MOST_MARKERS = 30
_SIZES = Axis("Number of components", integers=True)
ESTIMATES = {"CV": "Cross-validated", "adjCV": "Bias-corrected", "train": "Training"}


def describe(fit: ComponentFit) -> Description:
    """The whole report."""
    k, names, response = fit.ncomp_used, fit.frame.predictor_columns, fit.design.response
    of_x, of_y = fit.explained_variance.iloc[:, k - 1] / 100
    is_chosen = fit.foldid is not None and fit.call.options["ncomp"] is None
    how = f"of {fit.ncomp:,}, chosen by cross-validation" if is_chosen else "as fitted"
    headlines = [
        Headline("Components", f"{k:,}", how),
        Headline("Predictors' variance", percent(of_x), "kept by those components"),
        r_squared_headline(of_y),
    ]
    is_scaled, spreads = fit.call.options["scale"], fit.frame.predictor_matrix.std(axis=0)
    figures = {"n_components": k, "n_columns": len(names), "of_x": of_x, "of_y": of_y}
    findings = [
        say("candidates.components.kept", response=response, is_scaled=is_scaled, **figures)
    ]
    if k == len(names):
        findings.append(say("candidates.components.all_used"))
    elif not is_scaled and spreads.max() > _UNEQUAL_SPREADS * spreads.min():
        findings.append(say("candidates.components.unscaled", widest=names[spreads.argmax()]))
    estimates, caveat = fit._estimates(k), say("candidates.components.caveat")
    findings += largest_findings(fit, estimates)
    sections = [
        estimates_section(fit, estimates, f"predicted {response}", caveat),
        _components(fit),
    ]
    settings = {"Columns": "standardised" if is_scaled else "centred, not scaled"}
    return fit.description(headlines, findings, sections, settings)


def _components(fit: ComponentFit) -> Section:
    """Error, variance and coefficients for each number of components."""
    errors = fit.rmsep.iloc[:, 1:].rename(index=lambda name: f"{ESTIMATES[name]} RMSEP")
    shares = fit.explained_variance.set_axis(["% of predictors", "% of response"])
    table = pd.concat([shares, errors]).T
    table.index = pd.RangeIndex(1, fit.ncomp + 1, name="Components")
    caption = say("candidates.captions.components", total=fit.ncomp, most=_MOST_ROWS)
    blocks: list[Block] = [
        Panels(
            fit.charts(["validation", "variance"]),
            say("candidates.captions.component_errors"),
        ),
        Panels(fit.charts("coefficients"), say("candidates.captions.component_paths")),
        Tabular(table.iloc[:_MOST_ROWS], caption),
    ]
    return Section("number_of_components", "The number of components", blocks)


def validation_charts(fit: ComponentFit, val_type: str = "RMSEP") -> list[Chart]:
    """R's ``validationplot``: "RMSEP", "MSEP" or "R2" against the number of components."""
    one_of("val_type", val_type, ["RMSEP", "MSEP", "R2"])
    errors = fit.rmsep if val_type == "RMSEP" else fit.msep
    if val_type == "R2":
        errors = 1 - errors.iloc[:1] / fit._response_variance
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


CHARTS: NamedCharts = {
    "validation": validation_charts,
    "variance": variance_charts,
    "coefficients": coefficient_charts,
}

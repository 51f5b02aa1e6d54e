"""What a robust regression reports: the rows that it weighted down, and what that changed."""

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.finding import Finding
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning
from islr_py.core.result import NamedCharts
from islr_py.inference.diagnostic_plots import coefficient_intervals
from islr_py.models.rlm.fit import RlmFit
from islr_py.models.shared.regression_report import fitted_equation
from islr_py.numerics.robust_regression import PSI
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Guide, Layer, Points, RowNames
from islr_py.results.printing import axis_labels
from islr_py.results.readable import readable
from islr_py.results.wording import say

# Huber's weight and the bisquare's both fall to a half at about 2.6 scales.
_LOW_WEIGHT = 0.5
_MOST_NAMED, _MOST_LISTED = 5, 15


def describe(fit: RlmFit) -> doc.Description:
    """All but the findings, which a report adds with their tables and plots."""
    low, response = _low_rows(fit), fit.design.response
    unit = "typical error" if fit.frame.weights is None else "error at weight 1"
    headlines = [
        doc.Headline("Robust scale", readable(fit.s), f"{unit}, outliers aside"),
        doc.Headline(
            "Weighted down", f"{len(low):,}", f"of {fit.nobs():,} rows, to less than half"
        ),
    ]
    both = {"Robust": fit.coef(), "Least squares": fit.least_squares_coefficients}
    compared = doc.Tabular(pd.DataFrame(both).rename_axis("Term"), say("rlm.captions.compared"))
    equation = fitted_equation(fit, f"predicted {response}", fit.coef())
    shown = low[:_MOST_LISTED]
    columns = {
        "Observed": fit.observed(fit.frame)[shown],
        "Fitted": fit.predict_mean(fit.frame)[shown],
        "Weight": fit.w.to_numpy()[shown].round(2),
    }
    table = pd.DataFrame(columns, pd.Index(axis_labels(fit.frame.index[shown]), name="Row"))
    caption = say("rlm.captions.rows", total=len(low), most=_MOST_LISTED)
    listed = [doc.Tabular(table, caption, names_rows=True)] if len(low) else []
    plots = doc.Panels([*_residual_chart(fit), *_weight_chart(fit)], say("rlm.captions.plots"))
    sections = [
        doc.Section("estimates", "Estimates", [equation, compared], doc.Part.ESTIMATES),
        doc.Section("weights", "Residuals and weights", [plots, *listed], doc.Part.UNUSUAL_ROWS),
    ]
    opening = say("rlm.findings.model", response=response)
    method = {"Method": f"{fit.method}-estimate, {fit.psi} weights"}
    return fit.description(headlines, [opening], sections, method)


def weighted_down(fit: RlmFit) -> Finding:
    """Which rows count for less than half. The fit already resists them, so that is no fault."""
    low = _low_rows(fit)
    more = f" and {len(low) - _MOST_NAMED:,} more" if len(low) > _MOST_NAMED else ""
    labels = doc.RowLabels(
        ", ".join(axis_labels(fit.frame.index[low[:_MOST_NAMED]])) + more, "not named here"
    )
    facts = {"n": len(low), "total": fit.nobs(), "rows": labels, "method": fit.method}
    return Finding("ok", say("rlm.weighted_down.finding", **facts))


def coefficient_meaning(fit: RlmFit, position: int) -> CoefficientMeaning:
    """As in a linear model, but of the typical response and not the mean."""
    return CoefficientMeaning(say("rlm.lessons.scale", response=fit.design.response))


def _low_rows(fit: RlmFit) -> Ints:
    """The positions of the rows with less than half weight, from the furthest off."""
    rows = np.flatnonzero(fit.frame.weights_or_ones)
    order = np.argsort(-np.abs(fit.robust.residuals), kind="stable")
    return rows[order[fit.robust.weights[order] < _LOW_WEIGHT]]


def _residual_chart(fit: RlmFit) -> list[Chart]:
    axes = Axis("Fitted value"), Axis("Residual")
    layers = [Guide(), *_marked(fit, fit.predict_mean(fit.frame), fit.working_residuals)]
    return [Chart("Residuals", *axes, layers, alt="Each row's residual against its fitted value.")]


def _weight_chart(fit: RlmFit) -> list[Chart]:
    axes = Axis("Position in the data", integers=True), Axis("Weight")
    layers = _marked(fit, fit.frame.positions.astype(np.float64), fit.w.to_numpy())
    return [Chart("Weights", *axes, layers, alt="The weight that the fit gave each row.")]


def _marked(fit: RlmFit, x: Floats, y: Floats) -> list[Layer]:
    low = _low_rows(fit)
    rest, named = np.setdiff1d(np.flatnonzero(fit.frame.weights_or_ones), low), low[:_MOST_NAMED]
    points = Points(x[rest], y[rest]), Points(x[low], y[low], "cross", colour="accent")
    return [*points, RowNames(x[named], y[named], axis_labels(fit.frame.index[named]))]


def weight_lesson(fit: RlmFit) -> Lessons:
    """How the row furthest from the fit gets its weight."""
    e = float(np.abs(fit.robust.residuals).max())
    u = e / (fit.s or np.nan)
    if np.isnan(u):
        return {}
    w = float(PSI[fit.psi].weight(np.array(u)))
    lines = [line("u", Number(e) / fit.s, u), line("w", Number(w * u) / u, w)]
    return lesson("weight", "robust_weight", "u = |e| / s\nw = ψ(u) / u", lines, psi=fit.psi)


CHARTS: NamedCharts = {
    "residuals": _residual_chart,
    "weights": _weight_chart,
    "coefficients": coefficient_intervals,
}

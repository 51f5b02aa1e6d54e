"""Survival curves, whether from the Kaplan-Meier estimator or from a model."""

from islr_py.core.result import Views
from islr_py.models.shared.curves import charts, printing, report
from islr_py.models.shared.curves.result import SurvivalCurves

SurvivalCurves.views = Views(
    printing.curves_text,
    printing.CurvesSummary.of,
    {"curves": charts.curve_charts},
    report.describe,
)

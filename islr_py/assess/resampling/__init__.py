"""Cross-validation, the bootstrap, tuning and comparison, for any fit."""

from islr_py.assess.resampling import (
    bootstrap_report,
    comparison_report,
    cross_validation_report,
    tuning_report,
)
from islr_py.assess.resampling.adjusted_cv import cv_glm
from islr_py.assess.resampling.bootstrap import Bootstrap, boot
from islr_py.assess.resampling.comparison import Comparison, compare
from islr_py.assess.resampling.cross_validation import CrossValidation, cv
from islr_py.assess.resampling.tuning import Tuning, tune
from islr_py.assess.resampling.validation_set import test_error, validation_split
from islr_py.core.result import Views

__all__ = ["boot", "compare", "cv", "cv_glm", "test_error", "tune", "validation_split"]

Bootstrap.views = Views(charts=bootstrap_report.CHARTS, report=bootstrap_report.description)
Comparison.views = Views(charts=comparison_report.charts, report=comparison_report.description)
CrossValidation.views = Views(
    charts=cross_validation_report.CHARTS, report=cross_validation_report.description
)
Tuning.views = Views(charts={"error": tuning_report.error_charts}, report=tuning_report.description)

"""Cross-validation, the bootstrap, tuning and comparison, for any fit."""

from islr_py.assess.resampling import cross_validation_report
from islr_py.assess.resampling.adjusted_cv import cv_glm
from islr_py.assess.resampling.bootstrap import boot
from islr_py.assess.resampling.comparison import compare
from islr_py.assess.resampling.cross_validation import CrossValidation, cv
from islr_py.assess.resampling.tuning import tune
from islr_py.core.result import Views

__all__ = ["boot", "compare", "cv", "cv_glm", "tune"]

CrossValidation.views = Views(
    charts=cross_validation_report.charts, report=cross_validation_report.description
)

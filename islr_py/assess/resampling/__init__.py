"""Cross-validation, the bootstrap, tuning and comparison, for any fit."""

from islr_py.assess.resampling.adjusted_cv import cv_glm
from islr_py.assess.resampling.bootstrap import boot
from islr_py.assess.resampling.comparison import compare
from islr_py.assess.resampling.cross_validation import cv
from islr_py.assess.resampling.tuning import tune

__all__ = ["boot", "compare", "cv", "cv_glm", "tune"]

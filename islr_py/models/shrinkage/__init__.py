"""Penalised regression, and regression on components."""

from islr_py.models.shrinkage.components import pcr, plsr
from islr_py.models.shrinkage.glmnet import cv_glmnet, glmnet, lasso, ridge

__all__ = ["cv_glmnet", "glmnet", "lasso", "pcr", "plsr", "ridge"]

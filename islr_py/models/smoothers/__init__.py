"""Smoothing splines, local regression and additive models."""

from islr_py.models.smoothers.gam import gam
from islr_py.models.smoothers.loess import loess
from islr_py.models.smoothers.smooth_spline import smooth_spline

__all__ = ["gam", "loess", "smooth_spline"]

"""Cross-validation, the bootstrap, tuning and comparison, for any fit."""

from islr_py.assess.resampling.cross_validation import cv

__all__ = ["cv"]

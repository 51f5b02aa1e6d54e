"""Checks of a model's assumptions, each with a verdict and a remedy."""

from islr_py.assess.checks.check import check, variance_weights
from islr_py.assess.checks.correlated_errors import ordered_rows

__all__ = ["check", "ordered_rows", "variance_weights"]

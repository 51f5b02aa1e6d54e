"""Penalised regression, and regression on components."""

from islr_py.models.shrinkage.components import pcr, plsr

__all__ = ["pcr", "plsr"]

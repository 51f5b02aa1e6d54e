"""Distances between rows."""

from islr_py.core.result import Views
from islr_py.models.dist.distances import Distances, as_dist, dist
from islr_py.models.dist.report import CHARTS, describe
from islr_py.models.dist.summary import summarise, triangle_text

__all__ = ["as_dist", "dist"]

Distances.views = Views(triangle_text, summarise, CHARTS, describe)

"""Generalised linear models."""

from islr_py.models.generalised.glm import glm
from islr_py.models.generalised.negative_binomial import glm_nb

__all__ = ["glm", "glm_nb"]

"""Generalised linear models."""

from islr_py.models.generalised.glm import glm

__all__ = ["glm"]

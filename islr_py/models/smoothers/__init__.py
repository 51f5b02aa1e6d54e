"""Smoothing splines, local regression and additive models."""

__all__: list[str] = []

"""Penalised regression, and regression on components."""

__all__: list[str] = []

"""Explaining a fit's statistics, and simulating from it."""

__all__: list[str] = []

"""Bagging, random forests, boosting and BART."""

__all__: list[str] = []

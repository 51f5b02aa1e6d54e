"""Cross-validation, the bootstrap, tuning and comparison, for any fit."""

__all__: list[str] = []

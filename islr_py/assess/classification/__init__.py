"""Error rates, confusion matrices and ROC curves, for any fit."""

__all__: list[str] = []

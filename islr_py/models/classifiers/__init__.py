"""Multinomial regression, discriminant analysis, naive Bayes and nearest neighbours."""

__all__: list[str] = []

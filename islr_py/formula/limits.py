"""Limits on a formula, far above real use. Work past them is refused beforehand."""

MAX_CHARACTERS = 200_000
MAX_NESTING = 50
MAX_TERMS = 20_000
MAX_DUMMIES = 1_000_000
MAX_DEGREE = 100
MAX_SEQUENCE = 10_000_000
# For a whole formula: the values in its sequences, and in all that it computes from them.
MAX_SEQUENCE_TOTAL = 30_000_000

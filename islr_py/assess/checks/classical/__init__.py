"""The assumptions of the classical tests. A remedy is the call of a better test."""

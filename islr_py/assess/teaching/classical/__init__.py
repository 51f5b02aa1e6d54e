"""The classical tests, worked out."""

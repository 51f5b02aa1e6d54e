"""Scoring a file: reading it in pieces, predicting, and writing it again with more columns."""

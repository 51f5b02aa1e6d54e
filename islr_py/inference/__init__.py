"""Tests, intervals, covariances and effects, for any model that offers what they need."""

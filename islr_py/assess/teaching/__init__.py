"""Explaining a fit's statistics, and simulating from it."""

from islr_py.assess.simulation import simulate
from islr_py.assess.teaching.bias_variance_tradeoff import bias_variance
from islr_py.assess.teaching.explanation import explain
from islr_py.assess.teaching.sampling_distributions import sampling_distribution

__all__ = ["bias_variance", "explain", "sampling_distribution", "simulate"]

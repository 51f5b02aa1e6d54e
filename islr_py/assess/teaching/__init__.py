"""Explaining a fit's statistics, and simulating from it."""

from islr_py.assess.teaching.explanation import explain
from islr_py.assess.teaching.sampling import sampling_distribution
from islr_py.assess.teaching.simulation import simulate
from islr_py.assess.teaching.trade_off import bias_variance

__all__ = ["bias_variance", "explain", "sampling_distribution", "simulate"]

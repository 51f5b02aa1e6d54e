"""Asking what a fit has declared that it can do. No consumer needs to know which model it is."""

from typing import TypeGuard

from islr_py.core.fit import Fit
from islr_py.core.model_info import Capability
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.mixed_model import MixedModel
from islr_py.numerics.absorbed_least_squares import AbsorbedLeastSquares

# What a fit must derive from to declare each capability.
BASES: dict[Capability, type[Fit]] = {
    "coefficients": CoefficientModel,
    "likelihood": CoefficientModel,
    "least_squares": LinearModel,
    "family": GeneralisedModel,
    "mixed": MixedModel,
}


def has_coefficients(fit: Fit) -> TypeGuard[CoefficientModel]:
    """Whether it has estimates with a covariance, and can predict at other coefficients."""
    return fit.can("coefficients")


def has_likelihood(fit: Fit) -> TypeGuard[CoefficientModel]:
    """Whether it maximises a likelihood, and can be refitted without a term."""
    return fit.can("likelihood")


def has_least_squares(fit: Fit) -> TypeGuard[LinearModel]:
    """Whether it ends in a weighted least-squares step, and so has leverage."""
    return fit.can("least_squares")


def has_family(fit: Fit) -> TypeGuard[GeneralisedModel]:
    """Whether its response has a family and a link."""
    return fit.can("family")


def has_random_effects(fit: Fit) -> TypeGuard[MixedModel]:
    """Whether the rows of a group share effects that are drawn from a normal distribution."""
    return fit.can("mixed")


def has_counts(fit: Fit) -> bool:
    """Whether its family is one of counts or proportions, with or without random effects."""
    return (has_family(fit) or has_random_effects(fit)) and fit.family.is_discrete


def absorbs_factors(fit: Fit) -> bool:
    """Whether a long factor is solved by its levels, so that no dummy need be formed."""
    return has_least_squares(fit) and isinstance(fit.solution, AbsorbedLeastSquares)

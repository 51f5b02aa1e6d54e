"""Bayesian additive regression trees."""

from islr_py.interface import Assumptions, Views, declare
from islr_py.models.bart.fit import BayesianFit
from islr_py.models.bart.fitting import bart
from islr_py.models.bart.r_code import r_code

__all__ = ["bart"]


declare(
    BayesianFit,
    {bart: "Bayesian additive regression trees"},
    area="Trees and SVMs",
    responses=["numeric", "binary"],
    r_code=r_code,
    assumptions=Assumptions(
        ["correlated_errors", "nonconstant_variance", "outliers", "overfitting"],
        "A sum of trees assumes no form for the mean.",
        is_regularised=True,
    ),
    views=Views(charts=lambda fit: fit._own_charts()),
)

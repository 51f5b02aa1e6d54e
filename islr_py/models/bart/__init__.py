"""Bayesian additive regression trees."""

from islr_py.interface import Assumptions, Views, declare
from islr_py.models.bart.fit import BartFit, bart
from islr_py.models.bart.report import CHARTS, describe
from islr_py.models.bart.summary import fit_text, r_code, summarise

__all__ = ["bart"]


declare(
    BartFit,
    {bart: "Bayesian additive regression trees"},
    area="Trees and SVMs",
    responses=["numeric", "binary"],
    r_code=r_code,
    assumptions=Assumptions(
        ["correlated_errors", "nonconstant_variance", "outliers", "overfitting"],
        "A sum of trees assumes no form for the mean.",
        is_regularised=True,
    ),
    views=Views(fit_text, summarise, CHARTS, describe),
)

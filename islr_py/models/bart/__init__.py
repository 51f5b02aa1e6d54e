"""Bayesian additive regression trees."""

from islr_py.interface import Assumptions, Views, declare
from islr_py.models.bart.fit import BartFit
from islr_py.models.bart.fitting import bart
from islr_py.models.bart.r_code import r_code
from islr_py.models.bart.report import chart_makers, describe
from islr_py.models.bart.summary import fit_text, summarise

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
    views=Views(fit_text, summarise, chart_makers, describe),
)

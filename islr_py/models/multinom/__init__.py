"""Multinomial logistic regression."""

from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.multinom.checks import separation_finding
from islr_py.models.multinom.fit import MultinomFit, multinom
from islr_py.models.multinom.lessons import coefficient_meaning
from islr_py.models.multinom.report import chart_makers, describe
from islr_py.models.multinom.summary import fit_text

__all__ = ["multinom"]


declare(
    MultinomFit,
    {multinom: "multinomial logistic regression"},
    area="Classification",
    responses=CLASSES,
    r_package="nnet",
    assumptions=Assumptions(["collinearity"], NO_RESIDUALS, own={"separation": separation_finding}),
    capabilities=["coefficients", "likelihood"],
    views=Views(fit_text, charts=chart_makers, report=describe),
    coefficient_meaning=coefficient_meaning,
)

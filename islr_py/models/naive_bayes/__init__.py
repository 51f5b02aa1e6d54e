"""Naive Bayes."""

from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.naive_bayes.fit import NaiveBayesFit, naive_bayes
from islr_py.models.naive_bayes.report import chart_makers, describe
from islr_py.models.naive_bayes.summary import fit_text, summarise
from islr_py.models.shared.classifier_charts import posterior_lesson, prior_lesson
from islr_py.results.code import RScript

__all__ = ["naive_bayes"]


def _r_code(fit: NaiveBayesFit) -> RScript:
    floor, is_usual = fit.floor, not {"threshold", "eps"} & fit.call.given().keys()
    hint = f"# To predict, pass threshold = {floor.threshold:g}, eps = {floor.eps:g}"
    call = fit.call.r("naiveBayes", package="e1071").without("threshold", "eps")
    return RScript(call, None if is_usual else hint)


declare(
    NaiveBayesFit,
    {naive_bayes: "naive Bayes"},
    area="Classification",
    takes_weights=False,
    responses=CLASSES,
    r_code=_r_code,
    assumptions=Assumptions(["overfitting"], NO_RESIDUALS, is_regularised=True),
    views=Views(fit_text, summarise, chart_makers, describe),
    lessons=prior_lesson,
    row_lessons=posterior_lesson,
)

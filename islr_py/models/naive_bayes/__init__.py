"""Naive Bayes."""

from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.core.summaries import TextSummary, with_missingness
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.naive_bayes.conditionals import Normal
from islr_py.models.naive_bayes.fit import NaiveBayesFit, naive_bayes
from islr_py.models.naive_bayes.report import chart_makers, describe
from islr_py.models.naive_bayes.saving import SAVING
from islr_py.models.shared.classifier_charts import posterior_lesson, prior_lesson
from islr_py.results.code import RScript
from islr_py.results.crosstab import CrossTable
from islr_py.results.printing import matrix_text, vector_text


def _r_code(fit: NaiveBayesFit) -> RScript:
    floor, is_usual = fit.floor, not {"threshold", "eps"} & fit.call.given().keys()
    hint = f"# To predict, pass threshold = {floor.threshold:g}, eps = {floor.eps:g}"
    call = fit.call.r("naiveBayes", package="e1071").without("threshold", "eps")
    return RScript(call, None if is_usual else hint)


def fit_text(fit: NaiveBayesFit) -> str:
    """What e1071 prints."""
    tables = "\n\n".join(
        matrix_text(c.table(fit.prior.index).rename(columns={"mean": "[,1]", "sd": "[,2]"}))
        if isinstance(c, Normal)
        else repr(CrossTable(c.table(fit.prior.index)))
        for c in fit._conditionals
    )
    text = (
        f"\nNaive Bayes Classifier for Discrete Predictors\n\nCall:\n{fit.r_call}\n\n"
        f"A-priori probabilities:\nY\n{vector_text(fit.prior)}\n\n"
        f"Conditional probabilities:\n{tables}\n"
    )
    return with_missingness(text, fit)


declare(
    NaiveBayesFit,
    {naive_bayes: "naive Bayes"},
    area="Classification",
    takes_weights=False,
    responses=CLASSES,
    r_code=_r_code,
    assumptions=Assumptions(["overfitting"], NO_RESIDUALS, is_regularised=True),
    views=Views(fit_text, lambda fit: TextSummary(str(fit), fit.notes), chart_makers, describe),
    lessons=prior_lesson,
    row_lessons=posterior_lesson,
    saving=SAVING,
)

"""Naive Bayes."""

from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.naive_bayes.fit import NaiveBayesFit, naive_bayes
from islr_py.models.naive_bayes.report import chart_makers, describe
from islr_py.models.naive_bayes.summary import fit_text, summarise
from islr_py.models.shared.bayes_lessons import posterior_lesson, prior_lesson

__all__ = ["naive_bayes"]


declare(
    NaiveBayesFit,
    {naive_bayes: "naive Bayes"},
    responses=CLASSES,
    assumptions=Assumptions(["overfitting"], NO_RESIDUALS, is_regularised=True),
    views=Views(fit_text, summarise, chart_makers, describe),
    lessons=prior_lesson,
    row_lessons=posterior_lesson,
)

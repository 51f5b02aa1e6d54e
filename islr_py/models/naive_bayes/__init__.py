"""Naive Bayes."""

from islr_py.assess.checks.topics import NO_RESIDUALS
from islr_py.interface import CLASSES, Assumptions, Views, declare
from islr_py.models.naive_bayes.fit import NaiveBayesFit, naive_bayes
from islr_py.models.shared.bayes_lessons import posterior_lesson, prior_lesson

__all__ = ["naive_bayes"]


declare(
    NaiveBayesFit,
    {naive_bayes: "naive Bayes"},
    responses=CLASSES,
    assumptions=Assumptions(["overfitting"], NO_RESIDUALS, is_regularised=True),
    views=Views(charts=lambda fit: fit._own_charts()),
    lessons=prior_lesson,
    row_lessons=posterior_lesson,
)

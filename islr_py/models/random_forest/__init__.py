"""Bagging and random forests."""

from islr_py.assess.checks.topics import FLEXIBLE
from islr_py.interface import NUMBERS_OR_CLASSES, Assumptions, Views, declare
from islr_py.models.random_forest.bagging_and_forests import bagging, random_forest
from islr_py.models.random_forest.fit import ForestFit

__all__ = ["bagging", "random_forest"]


declare(
    ForestFit,
    {bagging: "bagged trees", random_forest: "a random forest"},
    responses=NUMBERS_OR_CLASSES,
    assumptions=Assumptions(["overfitting"], FLEXIBLE, is_regularised=True),
    views=Views(charts=lambda fit: fit._own_charts()),
)

"""Bagging and random forests."""

from islr_py.assess.checks.topics import FLEXIBLE
from islr_py.interface import NUMBERS_OR_CLASSES, Assumptions, Views, declare
from islr_py.models.random_forest.fit import RandomForestFit, bagging, random_forest
from islr_py.models.random_forest.report import CHARTS, describe
from islr_py.models.random_forest.saving import SAVING
from islr_py.models.random_forest.summary import fit_text, r_code, summarise

declare(
    RandomForestFit,
    {bagging: "bagged trees", random_forest: "a random forest"},
    area="Trees and SVMs",
    responses=NUMBERS_OR_CLASSES,
    r_code=r_code,
    assumptions=Assumptions(["overfitting"], FLEXIBLE, is_regularised=True),
    views=Views(fit_text, summarise, CHARTS, describe),
    saving=SAVING,
)

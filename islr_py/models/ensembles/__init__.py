"""Bagging, random forests, boosting and BART."""

from islr_py.models.ensembles.bayesian import bart
from islr_py.models.ensembles.boosting import gbm
from islr_py.models.ensembles.dependence import partial_dependence
from islr_py.models.ensembles.forests import bagging, random_forest

__all__ = ["bagging", "bart", "gbm", "partial_dependence", "random_forest"]

"""The Regression that stands in for each kind of fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.family_outcome import Outcome, family_outcome
from islr_py.numerics.families import Binomial, Family, are_whole, family_named

_FEWEST_ROWS_PER_COLUMN = 3


def own_regression(fit: Fit) -> Regression | str:
    """A linear, generalised linear or additive model itself, less any separated rows."""
    assert has_least_squares(fit)
    frame = fit.frame
    if not has_family(fit):
        return _regression(frame, Outcome(fit.observed(frame), frame.weights_or_ones), GAUSSIAN)
    model = _regression(frame, fit.outcome, fit.family)
    model = replace(model, start=fit.iterated.predictor[model.rows])
    if fit.has_curves:
        curves = fit.iterated.predictor[model.rows] - fit.solution.predict(model.x)
        model = _with_leverage(replace(model, offset=curves), fit.influence.leverage, fit.rank)
    if fit.separation is None:
        return model
    if fit.separation.is_complete:
        return "Separation leaves no residuals to judge."
    return model.without(np.flatnonzero(fit.separation.rows))


def unshrunk_regression(fit: Fit) -> Regression | str:
    """The full model without shrinkage, whose residuals carry no bias from the penalty."""
    name = fit.call.options.get("family", "gaussian")
    if len(fit.classes or ()) > 2 or name == "multinomial":
        return "A response with several classes has no single residual."
    if fit.nobs() < _FEWEST_ROWS_PER_COLUMN * fit.design.width:
        return "There are too few rows for each column to judge the residuals."
    family = family_named(name)
    return _regression(fit.frame, family_outcome(fit.frame, family), family)


def residual_regression(fit: Any) -> Regression | str:
    """A flexible model's predictions as an offset, with its leverages if it has them."""
    if fit.classes is not None:
        return "A classifier has no residuals."
    frame = fit.frame
    constant = frame.with_design(frame.design.with_terms(frame.design.terms.keeping([])))
    model = _regression(constant, Outcome(fit.observed(frame), frame.weights_or_ones), GAUSSIAN)
    predictions = fit.predict_mean(frame)[model.rows]
    model = replace(model, x=np.ones((len(model), 1)), offset=predictions, intercept=True)
    if not hasattr(type(fit), "hatvalues"):
        return model
    leverage = fit.hatvalues().to_numpy()
    leverage = leverage[model.rows] if len(leverage) == len(frame) else leverage
    return _with_leverage(model, leverage, fit.nobs() - fit.df_residual)


def _with_leverage(model: Regression, leverage: Floats, rank: float) -> Regression:
    extra = np.maximum(leverage - model.leverage, 0)
    return replace(model, extra_leverage=extra, extra_df=max(rank - model.rank, 0))


def _regression(frame: ModelFrame, outcome: Outcome, family: Family) -> Regression:
    weights = precisions = outcome.weights
    if family.is_discrete and frame.weights is not None and _are_repeats(outcome, family):
        precisions = np.ones(len(frame)) if outcome.trials is None else outcome.trials
        # Whether they count rows or weigh a sample, this scale overstates no evidence.
        weights = weights * frame.weights.sum() / (frame.weights @ frame.weights)
    offset = np.zeros(len(frame)) if frame.offset is None else frame.offset
    rows, intercept = np.arange(len(frame)), frame.design.terms.intercept
    model = Regression(
        frame.matrix, outcome.y, weights, precisions, offset, rows, family, intercept
    )
    return model.take(np.flatnonzero(weights))


def _are_repeats(outcome: Outcome, family: Family) -> bool:
    """Whether the weights repeat whole observations, and are not a rate's or share's divisor."""
    if isinstance(family, Binomial):
        return outcome.classes is not None or outcome.trials is not None
    return are_whole(outcome.y)

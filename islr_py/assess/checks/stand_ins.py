"""The Regression that stands in for each kind of fit."""

from dataclasses import replace

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression, regressors_of
from islr_py.core.copies import looks_tabulated
from islr_py.core.fit import Fit
from islr_py.core.response import Response
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.family_outcome import Outcome, family_outcome
from islr_py.numerics.families import Family, are_whole
from islr_py.results.document import Prose
from islr_py.results.wording import say

_FEWEST_ROWS_PER_COLUMN = 3
_MOST_CASES = 100_000


def own_regression(fit: Fit) -> Regression | Prose:
    """A linear, generalised linear or additive model itself, less any separated rows."""
    assert has_least_squares(fit)
    frame = fit.frame
    if not has_family(fit):
        return _least_squares(fit, frame)
    model = regression_on(fit, frame, fit.outcome, fit.family)
    model = replace(model, start=fit.iterated.predictor[model.rows])
    if fit.has_curves:
        curves = fit.iterated.predictor[model.rows] - fit.solution.predict(model.x)
        _, at, copies = np.unique(model.rows, return_inverse=True, return_counts=True)
        leverage = (fit.influence.leverage / copies)[at]
        model = with_leverage(replace(model, offset=curves), leverage, fit.rank)
    if fit.separation is None:
        return model
    if fit.separation.is_complete:
        return say("checks.skipped.separated")
    return model.without(np.flatnonzero(fit.separation.rows))


def unshrunk_regression(fit: Fit, family: Family = GAUSSIAN) -> Regression | Prose:
    """The full model without shrinkage, whose residuals carry no bias from the penalty."""
    if fit.nobs() < _FEWEST_ROWS_PER_COLUMN * fit.design.width:
        return say("checks.skipped.few_rows")
    model = regression_on(fit, fit.frame, family_outcome(fit.frame, family), family)
    return replace(model, is_unshrunk=True)


def residual_regression(fit: Fit) -> Regression | Prose:
    """Any model's predictions, as an offset."""
    frame = fit.frame
    if fit.response.classes:
        return say("checks.skipped.classifier")
    is_number = fit.response.kind in ("numeric", "trials")
    if not is_number or not np.isfinite(predictions := fit.predict_mean(frame)).all():
        return say("checks.skipped.no_residuals")
    constant = frame.design.with_terms(frame.design.terms.keeping([]))
    model = _least_squares(fit, frame.with_design(constant))
    x, offset = np.ones((len(model), 1)), predictions[model.rows]
    return replace(model, x=x, offset=offset, intercept=True, knows_leverage=False)


def as_it_stands(fit: Fit, model: Regression) -> Regression:
    """What the figures and plots are of: the fit's own predictions, even if it was shrunk."""
    if fit.holds_part_of_rows and has_least_squares(fit):
        # The checks of a long factor need a solution that has it absorbed.
        own, solution = replace(model), fit.solution if model.levels is None else model.solution
        vars(own)["_solved"] = solution, fit.linear_predictor(fit.frame)[model.rows]
        return own
    if not model.is_unshrunk:
        return model
    mean = fit.response.expected(fit, fit.frame)[model.rows, 0]
    offset = model.family.link.predictor(mean)
    return replace(model, x=model.x[:, :0], offset=offset, intercept=False, knows_leverage=False)


def with_leverage(model: Regression, leverage: Floats, rank: float) -> Regression:
    """The model, with the leverages and the degrees of freedom of the curves in its offset."""
    extra, extra_df = np.maximum(leverage - model.leverage, 0), max(rank - model.rank, 0)
    return replace(model, extra_leverage=extra, extra_df=extra_df, knows_leverage=True)


def _least_squares(fit: Fit, frame: ModelFrame) -> Regression:
    outcome = Outcome(fit.observed(fit.frame), fit.response.case_weights(fit.frame))
    return regression_on(fit, frame, outcome, GAUSSIAN)


def regression_on(fit: Fit, frame: ModelFrame, outcome: Outcome, family: Family) -> Regression:
    """The frame's columns, in the rows that have weight."""
    weights = precisions = outcome.weights
    copies = (weights > 0).astype(np.intp)
    if family.is_discrete and frame.weights is not None and _are_repeats(fit.response, outcome.y):
        precisions = np.ones(len(frame)) if outcome.trials is None else outcome.trials
        if fit.frequencies is not None and looks_tabulated(frame):
            copies *= np.ceil(frame.weights * min(_MOST_CASES / frame.weights.sum(), 1)).astype(int)
            weights = weights / np.maximum(copies, 1)
        else:
            # They may weigh a sample. On this scale they overstate no evidence.
            weights = weights * frame.weights.sum() / (frame.weights @ frame.weights)
    offset = frame.offset_or_zeros
    rows, intercept = np.arange(len(frame)), frame.design.terms.intercept
    arrays = regressors_of(frame), outcome.y, weights, precisions, offset, rows
    model = Regression(*arrays, family, intercept)
    if copies.max() > 1:
        return replace(model.take(np.repeat(rows, copies)), is_table=True)
    return model.take(np.flatnonzero(copies))


def _are_repeats(response: Response, y: Floats) -> bool:
    """Whether the weights repeat whole observations, and are not a rate's or share's divisor."""
    return are_whole(y) if response.kind == "numeric" else response.weight_means == "frequency"

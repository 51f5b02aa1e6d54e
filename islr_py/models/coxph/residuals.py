"""The residuals of a Cox model, and the sandwich covariance that its scores give."""

import numpy as np
import pandas as pd
from scipy import special

from islr_py.arguments import flag, matched
from islr_py.arrays import Floats, Ints
from islr_py.core.survival import clusters_of
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.models.coxph.newton import CoxSolution, centred, inverse_of
from islr_py.models.coxph.predictions import HazardModel
from islr_py.numerics.partial_likelihood import PartialLikelihood

_BY_EVENT = ("schoenfeld", "scaledsch")
_OF_INFLUENCE = ("dfbeta", "dfbetas")


def residuals_of(fit: HazardModel, type: str, weighted: bool | None) -> pd.Series | pd.DataFrame:
    """With m the martingale residual, the deviance residual is ± √(-2 (m + δ log(δ - m)))."""
    kind = matched("type", type, ["martingale", "deviance", "score", *_BY_EVENT, *_OF_INFLUENCE])
    frame, point, own = fit.frame, fit.at_estimates(), fit.solution
    is_weighted = kind in _OF_INFLUENCE if weighted is None else flag("weighted", weighted)
    weights = frame.weights_or_ones if is_weighted else np.ones(len(frame))
    if kind in ("martingale", "deviance"):
        values = point.martingale
        if kind == "deviance":
            squares = -2 * (
                values + special.xlogy(np.round(values + point.expected), point.expected)
            )
            values = np.sign(values) * np.sqrt(np.maximum(squares, 0))
        return frame.series(values * weights)
    x, events = centred(point.likelihood, frame.predictor_matrix), point.likelihood.sets.events
    if kind in _BY_EVENT:
        values = point.schoenfeld(x) * weights[events, None]
    else:
        values = point.scores(x) * weights[:, None]
    if kind == "scaledsch" or kind in _OF_INFLUENCE:
        moves = values[:, own.kept] @ own.covariance
        if kind != "dfbeta":
            errors = np.sqrt(np.diag(own.covariance))
            moves = moves / errors if kind == "dfbetas" else own.values + len(events) * moves
        values[:] = np.nan
        values[:, own.kept] = moves
    names = list(fit.estimates.names)
    if kind not in _BY_EVENT:
        return frame.table(values, names)
    return pd.DataFrame(values, pd.Index(point.likelihood.observed[events, 1], name="time"), names)


def robust_errors(
    frame: ModelFrame, likelihood: PartialLikelihood, solution: CoxSolution
) -> tuple[Floats, float]:
    """V U'U V, where U has each cluster's weighted scores; and the score test from U at b = 0."""
    x = centred(likelihood, frame.predictor_matrix[:, solution.kept])
    clusters = clusters_of(frame)
    if len(np.unique(clusters[likelihood.weights > 0])) < 2:
        raise DataError("Robust errors need several clusters, but the rows used have only one.")
    null, fitted = (
        _totals(likelihood.at(eta + frame.offset_or_zeros).scores(x), clusters, likelihood.weights)
        for eta in (0, x @ solution.values)
    )
    moves, score = fitted @ solution.covariance, null.sum(axis=0)
    return moves.T @ moves, float(score @ inverse_of(null.T @ null) @ score)


def _totals(scores: Floats, clusters: Ints, weights: Floats) -> Floats:
    return np.column_stack([np.bincount(clusters, weights * column) for column in scores.T])

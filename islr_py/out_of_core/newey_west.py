"""Newey and West's covariance, from sums over neighbouring rows that may lie in two blocks.

If F sums over rows that are at most k apart, then for two runs a and b, F(a, b) = F(a) + F(b) +
F(t, h) - F(t) - F(h), where t is the last k rows of a and h the first k of b.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from islr_py.arguments import whole_number
from islr_py.arrays import Floats
from islr_py.formula.frame import ModelFrame
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.sandwich import lag_from, pilot_lag
from islr_py.out_of_core.on_rows import OnRows
from islr_py.out_of_core.rows import PartitionedRows

_Sum = Callable[[Floats], Floats]
_MOST_LAG = 100_000


class _Run(NamedTuple):
    head: Floats
    tail: Floats
    total: Floats


def newey_west(
    fit: LinearModel, rows: PartitionedRows, on_rows: OnRows, lag: int | None, prewhite: bool
) -> tuple[Floats, str]:
    """As in ``inference.covariance``, with the rows in the order of the partitions."""

    def over_rows(total: _Sum, reach: int) -> Floats:
        work, merge = partial(_run, on_rows, total, reach), partial(_joined, total, reach)
        whole: _Run = rows.reduced(work, partial(reduce, merge))
        return whole.total

    factor, n, transition = fit.solution.inverse_factor, fit.nobs(), None
    if prewhite:
        squares, products = over_rows(_autoregression, 1)
        transition = np.linalg.lstsq(squares, products)[0].astype(np.float64)
    if lag is None:
        is_intercept = fit.design.assign[fit.solution.kept] < 0
        summing: Any = np.linalg.solve(
            factor, (~is_intercept | is_intercept.all()).astype(np.float64)
        )
        pilot = pilot_lag(n, prewhite)
        found = over_rows(partial(_autocovariances, transition, summing, pilot), pilot + 1)
        lag = min(lag_from(found, n), n - prewhite - 1)
    lag = whole_number("lag", lag, 0, min(n - prewhite - 1, _MOST_LAG))
    meat = over_rows(partial(_meat, transition, lag), lag + 1)
    if transition is not None:
        factor = factor @ np.linalg.inv(np.eye(len(transition)) - transition.T)
    return factor @ meat @ factor.T, f"Newey-West (lag {lag}{', prewhitened' * prewhite})"


def _run(on_rows: OnRows, total: _Sum, reach: int, frame: ModelFrame) -> _Run:
    influence = on_rows(frame).influence
    scores = influence.whitened_rows() * influence.pearson_residuals[:, None]
    return _Run(scores[:reach].copy(), scores[-reach:].copy(), total(scores))


def _joined(total: _Sum, reach: int, a: _Run, b: _Run) -> _Run:
    across = total(np.vstack([a.tail, b.head])) - total(a.tail) - total(b.head)
    head, tail = np.vstack([a.head, b.head])[:reach], np.vstack([a.tail, b.tail])[-reach:]
    return _Run(head, tail, a.total + b.total + across)


def _autoregression(scores: Floats) -> Floats:
    return np.array([scores[:-1].T @ scores[:-1], scores[:-1].T @ scores[1:]])


def _whitened(scores: Floats, transition: Floats | None) -> Floats:
    return scores if transition is None else scores[1:] - scores[:-1] @ transition


def _autocovariances(
    transition: Floats | None, summing: Floats, pilot: int, scores: Floats
) -> Floats:
    x = _whitened(scores, transition) @ summing
    return np.array([x[: max(len(x) - j, 0)] @ x[j:] for j in range(pilot + 1)])


def _meat(transition: Floats | None, lag: int, scores: Floats) -> Floats:
    """Bartlett's weights are what squaring the sums of lag + 1 neighbours gives, at any lag."""
    padded = np.pad(_whitened(scores, transition), [(lag + 1, lag), (0, 0)]).cumsum(axis=0)
    sums = padded[lag + 1 :] - padded[: -lag - 1]
    return np.asarray(sums.T @ sums / (lag + 1))

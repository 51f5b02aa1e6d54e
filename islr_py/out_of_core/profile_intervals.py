"""Profile-likelihood limits, all found together so that they share their passes.

At a limit for bⱼ the deviance is D + z²φ, and the score g is zero but for its entry j (Venzon and
Moolgavkar, 1988). Each pass takes a Newton step towards that point. The first steps use the fit's
own information, which costs nothing and in many rows is nearly exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.formula.frame import ModelFrame
from islr_py.out_of_core.irls import BlockModel, PartitionedProblem, Stopped
from islr_py.out_of_core.separation import Separated, among

_CHEAP_PASSES, _MOST_PASSES = 5, 60
# In standard errors.
_CLOSE = 1e-7
# Steps this short that no longer shrink are the deviance's rounding error, as at a mean near 1.
_NOISE = 1e-3
_MOST_CELLS = 20_000_000


@dataclass(eq=False)
class _Limit:
    """``shift`` moves the estimates by F times itself. ``anchor`` is the last possible one.

    If the estimate ``is_finite``, any separated rows are fitted exactly all along its profile.
    """

    axis: Floats
    sign: int
    shift: Floats
    anchor: Floats
    is_found: bool = False
    is_finite: bool = True
    last_step: float = np.inf


def profile_limits(
    problem: PartitionedProblem,
    fit: Stopped,
    places: Ints,
    dispersion: float,
    z: float,
    separated: Separated | None,
) -> Floats:
    """Both limits for each of these places among the estimated columns; NaN for any not found.

    Those that separation makes infinite are not sought.
    """
    solution, rise = fit.solution, z**2 * dispersion
    factor, rank = solution.inverse_factor, solution.rank
    limits = [
        _Limit(axis, sign, sign * np.sqrt(rise) * axis, np.zeros(rank))
        for axis in (factor[j] / np.linalg.norm(factor[j]) for j in places)
        for sign in (-1, 1)
    ]
    endless = np.zeros((len(places), 2), dtype=bool)
    if separated:
        endless[:] = [[separated.found.is_unbounded(j, sign) for sign in (-1, 1)] for j in places]
    for k, limit in enumerate(limits):
        limit.is_found, limit.is_finite = bool(endless.flat[k]), not endless[k // 2].any()
    for number in range(_MOST_PASSES):
        if not (open_limits := [limit for limit in limits if not limit.is_found]):
            break
        is_exact = number >= _CHEAP_PASSES and len(open_limits) * rank**2 <= _MOST_CELLS
        work = partial(_sums, problem.model, fit, separated, open_limits, is_exact)
        found = problem.rows.reduced(work, _merged)
        for limit, (risen, score, information) in zip(open_limits, found, strict=True):
            _step(limit, risen, score, information, rise, np.sqrt(dispersion))
    shifts = np.array([limit.shift if limit.is_found else limit.shift * np.nan for limit in limits])
    changes = np.einsum("jsk,jk->js", shifts.reshape(len(places), 2, rank), factor[places])
    estimates = solution.coefficients[solution.kept[places], None]
    return np.where(endless, [-np.inf, np.inf], estimates + changes)


def _step(
    limit: _Limit, risen: float, score: Floats, information: Any, rise: float, unit: float
) -> None:
    """δ = V (g - λ axis), with the λ at which the quadratic approximation reaches the rise."""
    if not risen < 10 * rise:
        limit.shift = (limit.shift + limit.anchor) / 2
        return
    both = np.column_stack([score, limit.axis])
    to_best, along = (np.linalg.lstsq(information, both)[0] if np.ndim(information) else both).T
    room = rise - risen + score @ to_best
    step = to_best + limit.sign * np.sqrt(max(room, 0) / (limit.axis @ along)) * along
    if room <= 0:
        step = (to_best - along * (limit.axis @ to_best) / (limit.axis @ along) * 0.5) / 2
    limit.anchor, limit.shift = limit.shift, limit.shift + step
    # By the information there, a step towards a separated row's infinity soon counts for nothing.
    size = float(np.sqrt(abs(step @ (np.dot(information, step) if np.ndim(information) else step))))
    size /= unit
    is_close = size < _CLOSE**0.5 and abs(limit.axis @ step) < _CLOSE * unit
    limit.is_found = bool(room > 0 and (is_close or limit.last_step <= size < _NOISE))
    limit.last_step = size


@np.errstate(all="ignore")
def _sums(
    model: BlockModel,
    fit: Stopped,
    separated: Separated | None,
    limits: Sequence[_Limit],
    is_exact: bool,
    frame: ModelFrame,
) -> list[tuple[float, Floats, Any]]:
    """For each limit: the rise in deviance, the score and perhaps the information, times F."""
    whole = rest = model.problem(frame)
    eta, x, sums = model.eta(whole, fit.final), fit.solution.whitened(whole.x), []
    if separated:
        rest = replace(whole, weights=whole.weights * ~among(separated, model, whole, fit).rows)
    least = {each: each.evaluate(eta)[1] for each in {whole, rest}}
    for limit in limits:
        problem, moved = rest if limit.is_finite else whole, eta + x @ limit.shift
        mu, deviance = problem.evaluate(moved)
        residuals, weights = problem.working(moved, mu)
        information = (x.T * weights) @ x if is_exact else 0.0
        sums.append((deviance - least[problem], (residuals * weights) @ x, information))
    return sums


def _merged(blocks: Sequence[list[tuple[Any, ...]]]) -> list[tuple[Any, ...]]:
    return [tuple(map(sum, zip(*same, strict=True))) for same in zip(*blocks, strict=True)]

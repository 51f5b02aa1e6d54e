"""The maximum of a mixed model's likelihood, and its curvature there.

T is left unbounded, since the likelihood depends only on TT'. A search that is held to positive
diagonals stalls on its bounds, which are stationary whether or not they are best.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

from islr_py.arrays import Floats
from islr_py.numerics.mixed_likelihood import LaplaceMixed, LinearMixed, RandomPart

# From t, and any further parameters, to -2 log L and its gradient.
Objective = Callable[[Floats], tuple[Any, ...]]
Mixed = LinearMixed | LaplaceMixed

_ROUNDS = 5
# Gradients are in units of about one standard error.
_TIGHT, _CONVERGED = 1e-4, 1e-2
# An SD is tried at zero if it is this small beside the error of one group's mean.
_SMALL_SD = 0.1
# Within this many standard errors of zero, a second maximum is possible below; and above.
_WEAK, _VERY_WEAK = 8, 4
_CHEAP_CELLS = 1_000_000
_STEP = 1e-3
_FLAT = 1e-7


class Optimum(NamedTuple):
    """t and any further parameters, -2 log L there, and the largest gradient left."""

    parameters: Floats
    value: float
    gradient: float

    @property
    def converged(self) -> bool:
        """Whether the maximum is within a small part of a standard error."""
        return self.gradient < _CONVERGED


def minimised(objective: Objective, start: Floats, gtol: float, bounds: Any = None) -> Any:
    """SciPy's L-BFGS-B result. A point that overflows counts as far worse than any seen."""
    worst = [0.0]

    def guarded(point: Floats) -> tuple[float, Floats]:
        try:
            value, gradient = objective(point)
        except np.linalg.LinAlgError:
            value, gradient = np.nan, point
        if not np.isfinite(value + gradient.sum()):
            return 2 * worst[0] + 1e6, point - start + 1
        worst[0] = max(worst[0], value)
        return value, gradient

    options = {"ftol": 1e-15, "gtol": gtol, "maxcor": 30, "maxiter": 500}
    with np.errstate(all="ignore"):
        return scipy.optimize.minimize(
            guarded, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )


def optimum(model: Mixed, objective: Objective, extra: int = 0) -> Optimum:
    """The best of up to three searches. ``extra`` parameters start at 0, and have errors near 1."""
    random, start = model.random, np.append(model.start(), np.zeros(extra))
    best = _snapped(model, objective, _searched(model, objective, start))
    strength = min(
        2 * np.sqrt(p.levels) * np.arcsinh(sizes[-1] / _noise(model, p.levels))
        for p, sizes in zip(random.places, singular_values(random, best.parameters), strict=True)
    )
    noise = random.diagonal([_noise(model, place.levels) for place in random.places])
    rest = random.z.rest
    is_cheap = rest is None or rest.cells_needed < _CHEAP_CELLS
    others = []
    if strength < _WEAK and is_cheap:
        others = [noise / 5, 5 * start[: random.size]][: 1 + int(strength < _VERY_WEAK)]
    elif strength == 0 or not best.converged:
        others = [best.parameters[: random.size] + noise / 3]
    for t in others:
        found = _searched(model, objective, np.append(t, best.parameters[random.size :]))
        if found.value < best.value - 1e-7:
            best = _snapped(model, objective, found)
    return best


def singular_values(random: RandomPart, t: Floats) -> list[Floats]:
    """The SDs along each term's principal axes, largest first. Rounding error is made 0."""
    sizes = [np.linalg.svd(t[place.entries], compute_uv=False) for place in random.places]
    return [np.where(part > 1e-12 * part[0], part, 0) for part in sizes]


def error_sizes(model: Mixed, t: Floats) -> tuple[Floats, Floats]:
    """For each entry of t, a natural size, and roughly how many standard errors that is."""
    sizes, precisions = np.ones((2, model.random.size))
    for place in model.random.places:
        rows = np.hypot(t[place.entries.diagonal()], _noise(model, place.levels))
        sizes[place.entries], precisions[place.entries] = rows[:, None], np.sqrt(place.levels)
    return sizes, precisions


def uncertainty(model: Mixed, objective: Objective, at: Floats) -> tuple[Floats, Floats]:
    """A root R of the parameters' covariance 2H⁻¹, and the change in any third value along R.

    H is by central differences of the gradient. As in lmerTest, a flat direction is left out.
    """
    sizes, precisions = error_sizes(model, at)
    free = np.append(model.random.free, np.arange(len(sizes), len(at)))
    units = np.append(sizes / precisions, np.ones(len(at) - len(sizes)))
    hessian, slopes = np.empty((len(free), len(free))), []
    for row, j in enumerate(free):
        step = _STEP * units * (np.arange(len(at)) == j)
        up, down = objective(at + step), objective(at - step)
        hessian[row] = ((up[1] - down[1]) * units)[free] / (2 * _STEP)
        slopes.append((up[-1] - down[-1]) / (2 * _STEP))
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
    axes = vectors[:, values > _FLAT] * np.sqrt(2 / values[values > _FLAT])
    root = np.zeros((len(at), axes.shape[1]))
    root[free] = units[free, None] * axes
    return root, np.tensordot(axes.T, np.array(slopes), 1)


def _noise(model: Mixed, levels: int) -> float:
    """The standard error of a typical group's mean."""
    return float(np.sqrt(levels / model.information))


def _searched(model: Mixed, objective: Objective, start: Floats) -> Optimum:
    """Searches that each begin by rescaling to the last one's answer."""
    found = Optimum(start, np.inf, np.inf)
    for _ in range(_ROUNDS):
        last, found = found, _one_search(model, objective, found.parameters)
        if found.gradient < _TIGHT or (found.converged and last.value - found.value < 1e-8):
            break
    return (
        _polished(model, objective, found)
        if found.gradient >= _TIGHT and found.converged
        else found
    )


def _polished(model: Mixed, objective: Objective, found: Optimum) -> Optimum:
    """A Newton step. It needs only gradients, where rounding in the value has stalled a search."""
    root, _ = uncertainty(model, lambda point: objective(point)[:2], found.parameters)
    before = objective(found.parameters)[1] @ root
    value, gradient = objective(point := found.parameters - root @ before / 2)[:2]
    shrinkage = np.linalg.norm(gradient @ root) / np.linalg.norm(before) if before.any() else 1
    return Optimum(point, value, found.gradient * shrinkage) if shrinkage < 0.5 else found


def _one_search(model: Mixed, objective: Objective, start: Floats) -> Optimum:
    """t is searched as size × sinh φ: linearly near zero, and by its logarithm far from it."""
    free, size = model.random.free, model.random.size
    sizes, precisions = (part[free] for part in error_sizes(model, start))
    # The first step has length 1, which this makes a modest change in any φ.
    reach, k = precisions.max() / 4, len(free)
    rates = reach / precisions

    def parameters(point: Floats) -> Floats:
        full = np.concatenate([np.zeros(size), reach * point[k:]])
        full[free] = sizes * np.sinh(rates * point[:k])
        return full

    def rescaled(point: Floats) -> tuple[float, Floats]:
        value, gradient = objective(parameters(point))[:2]
        by_t = gradient[free] * sizes * rates * np.cosh(rates * point[:k])
        return value, np.concatenate([by_t, reach * gradient[size:]])

    point = np.append(np.arcsinh(start[free] / sizes) / rates, start[size:] / reach)
    result = minimised(rescaled, point, reach * min(1e-6 * precisions.min(), _TIGHT))
    found = parameters(result.x)
    # A search that ends far from where it began was on the wrong scale, and may not be done.
    growth = np.maximum(error_sizes(model, found)[0][free] / np.hypot(sizes, found[free]), 1)
    gradient = np.abs(result.jac) * np.append(growth, np.ones(len(point) - k)) / reach
    return Optimum(found, float(result.fun), float(gradient.max()))


def _snapped(model: Mixed, objective: Objective, found: Optimum) -> Optimum:
    """Set each small principal SD to exactly zero, if that fits no worse."""
    for place in model.random.places:
        axes, sizes, _ = np.linalg.svd(found.parameters[place.entries])
        for k in np.flatnonzero(sizes < _SMALL_SD * _noise(model, place.levels))[::-1]:
            sizes[k], trial = 0, found.parameters.copy()
            trial[place.entries] = np.linalg.qr((axes * sizes).T).R.T
            if (value := objective(trial)[0]) > found.value + 1e-9 + 1e-14 * abs(value):
                break
            found = Optimum(trial, value, found.gradient)
    return found

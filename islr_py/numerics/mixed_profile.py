"""Profile limits of a mixed model: where the best fit with one parameter held is worse by z².

Holding an SD, a correlation, σ or a coefficient leaves the other parameters a flat space, once
the term's effects are turned so that those held come first in its triangle.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy

from islr_py.arrays import Floats, Mask
from islr_py.numerics.mixed_optimum import Mixed, error_sizes, minimised

# From the value held to (origin, directions): the parameters are origin + directions @ point.
_Space = Callable[[float], tuple[Floats, Floats]]

_MOST_DOUBLINGS = 12
_OFF_ZERO = 0.1


class MixedProfile:
    """``best`` are the parameters of ``model.deviance`` at its minimum, where σ is ``sigma``.

    ``root`` is a root of the covariance of those after t.
    """

    def __init__(self, model: Mixed, best: Floats, sigma: float, root: Floats, z: float) -> None:
        self._model, self._best, self._root, self._z = model, best, root, z
        self._least, self._size = model.deviance(best)[0], model.random.size
        sizes, precisions = error_sizes(model, best / sigma)
        self._units = sigma * sizes / precisions

    def of_sd(self, term: int, effect: int) -> Floats:
        """The limits of one effect's SD."""
        directions, point, triangle, first = self._turned(term, [effect])
        rate, others = triangle[0, 0], np.delete(directions, first, axis=1)

        def space(value: float) -> tuple[Floats, Floats]:
            return directions[:, first] * value / rate, others

        return self._limits(space, np.delete(point, first), rate * point[first], rate, 0, np.inf)

    def of_correlation(self, term: int, one: int, other: int) -> Floats:
        """The limits of the correlation of two effects."""
        directions, point, triangle, first = self._turned(term, [one, other])
        slant, (lead, across, apart) = triangle[1, 0] / triangle[1, 1], point[first : first + 3]
        across += slant * lead
        spread = np.hypot(across, apart)
        point[first + 1] = spread

        def space(value: float) -> tuple[Floats, Floats]:
            tied = directions.copy()
            tied[:, first] -= slant * directions[:, first + 1]
            tied[:, first + 1] = directions[:, first + 1 : first + 3] @ [
                value,
                np.sqrt(1 - value**2),
            ]
            return np.zeros(len(tied)), np.delete(tied, first + 2, axis=1)

        if not lead * spread:
            return np.array([-1.0, 1.0])
        start, centre = np.delete(point, first + 2), across / spread
        is_positive = np.isin(np.arange(len(start)), [first, first + 1])
        step = max(1 - centre**2, 1e-3) / 4
        return self._limits(space, start, centre, step, -1, 1, is_positive)

    def of_combination(self, weights: Floats) -> Floats:
        """The limits of a linear combination of the parameters after t."""
        directions, point = self._directions()
        free, along = len(self._model.random.free), weights @ self._root
        error = float(np.linalg.norm(along))
        directions[:, free:] = directions[:, free:] @ scipy.linalg.qr(along[:, None])[0]
        held = directions[:, free] / (weights @ directions[self._size :, free])
        others, centre = (
            np.delete(directions, free, axis=1),
            float(weights @ self._best[self._size :]),
        )

        def space(value: float) -> tuple[Floats, Floats]:
            return held * (value - centre), others

        return self._limits(space, np.delete(point, free), centre, error, -np.inf, np.inf)

    def _directions(self) -> tuple[Floats, Floats]:
        """Steps of about a standard error, and the best t in them. The rest count from the best."""
        free = self._model.random.free
        directions = scipy.linalg.block_diag(np.diag(self._units)[:, free], self._root)
        return directions, np.append(self._best[free] / self._units[free], 0 * self._root[0])

    def _turned(self, term: int, leading: list[int]) -> tuple[Floats, Floats, Floats, int]:
        """As ``_directions``, where the effects, ``leading`` first, have the root ``triangle @`` U.

        The term's part of the point is U's triangle, which begins at the position returned.
        """
        place, (directions, point) = self._model.random.places[term], self._directions()
        order = [*leading, *(k for k in range(len(place.basis)) if k not in leading)]
        triangle, turn = _lower_and_turn(place.basis[order])
        unit = self._units[place.entries].mean()
        own = _lower_and_turn(turn @ self._best[place.entries])[0] / unit
        first = int(np.flatnonzero(self._model.random.free == place.entries[0, 0])[0])
        for k, (row, column) in enumerate(zip(*np.tril_indices(len(own)), strict=True), first):
            directions[:, k], point[k] = 0, own[row, column]
            directions[place.entries[:, column], k] = unit * turn[row]
        return directions, point, unit * triangle, first

    def _limits(
        self,
        space: _Space,
        start: Floats,
        centre: float,
        error: float,
        low: float,
        high: float,
        is_positive: Mask | None = None,
    ) -> Floats:
        """Step out from the centre until the fit is too poor, and then close in."""
        base = np.append(np.zeros(self._size), self._best[self._size :])
        bounds = None if is_positive is None else [(0 if p else None, None) for p in is_positive]
        points = {centre: start}

        @cache
        def excess(value: float) -> float:
            if value == centre:
                return -self._z
            origin, directions = space(value)

            def deviance(point: Floats) -> tuple[float, Floats]:
                found, gradient = self._model.deviance(base + origin + directions @ point)
                return found - self._least, gradient @ directions

            near = points[min(points, key=lambda known: abs(known - value))]
            # An SD of zero is always stationary, so no search starts there.
            near = np.where(
                (np.abs(near) < _OFF_ZERO) & directions[: self._size].any(0), _OFF_ZERO, near
            )
            result = minimised(deviance, near, 1e-4, bounds)
            points[value] = result.x
            return float(np.sqrt(max(result.fun, 0))) - self._z

        def limit(sign: int, end: float) -> float:
            inner = centre
            for k in range(_MOST_DOUBLINGS):
                outer = float(np.clip(centre + sign * self._z * error * 2**k, low, high))
                if excess(outer) > 0:
                    return float(scipy.optimize.brentq(excess, inner, outer, xtol=1e-6 * error))
                inner = outer
            return end

        return np.array([limit(-1, low), limit(1, high)])


def _lower_and_turn(matrix: Floats) -> tuple[Floats, Floats]:
    """L and Q with LQ the matrix: L is lower triangular with no negative diagonal, Q orthogonal."""
    turn, upper = np.linalg.qr(matrix.T)
    signs = np.where(upper.diagonal() < 0, -1, 1)
    return upper.T * signs, (turn * signs).T

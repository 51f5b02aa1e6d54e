"""A least-squares lasso or elastic-net path with more columns than rows, by guessing its signs.

The lasso's coefficients and gradient are piecewise linear in λ, so the last two solutions foretell
nearly all the signs of the next. Solve with those signs, correct the ones that prove wrong, and
repeat: the primal-dual active-set method (Hintermüller, Ito and Kunisch, 2002). What it returns
meets the conditions for a minimum. It can cycle, so after a few rounds ``minimise`` takes over.
"""

import numpy as np

from islr_py.arrays import Floats
from islr_py.numerics.active_set import Curvature, excesses, minimise

_MOST_ROUNDS = 8
# A guess is poor after a longer step down in λ than this.
_LEAST_RATIO = 0.8


class WidePath:
    """The b with the least ½ b'Hb - descent'b + λ Σ (lasso abs(b) + ½ ridge b²), as λ falls.

    The columns behind H must have a length of 1, as they do when standardised.
    """

    def __init__(self, curvature: Curvature, descent: Floats, lasso: Floats, ridge: Floats) -> None:
        self._curvature, self._descent, self._lasso, self._ridge = curvature, descent, lasso, ridge
        self._is_free = lasso == 0
        self._rough = np.ascontiguousarray(curvature.rows.T, np.float32)
        # Each is a penalty, its solution, and the pull on the coefficients there.
        self._last: list[tuple[float, Floats, Floats]] = []

    def solve(self, penalty: float, start: Floats) -> Floats:
        """The solution at the next penalty. ``start`` is near it."""
        lasso, ridge = penalty * self._lasso, penalty * self._ridge
        signs = self._guess(penalty, lasso)
        found = None if signs is None else self._corrected(signs, lasso, ridge)
        if found is None:
            descent = self._descent - self._curvature.times(start)
            b = minimise(self._curvature, start, descent, lasso, ridge)
            found = b, self._pull(b, lasso)
        self._last = [*self._last[-1:], (penalty, *found)]
        return found[0]

    def _guess(self, penalty: float, lasso: Floats) -> Floats | None:
        if len(self._last) < 2:
            return None
        (older, b_older, pull_older), (last, b, pull) = self._last
        if not (_LEAST_RATIO * older < last < older and _LEAST_RATIO * last < penalty):
            return None
        ahead = (last - penalty) / (older - last)
        pull = pull + ahead * (pull - pull_older)
        stays = (b + ahead * (b - b_older)) * b > 0
        return np.asarray(np.sign(pull) * np.where(b == 0, np.abs(pull) > lasso, stays))

    def _corrected(
        self, signs: Floats, lasso: Floats, ridge: Floats
    ) -> tuple[Floats, Floats] | None:
        signs[self._is_free] = 0
        for _ in range(_MOST_ROUNDS):
            active = np.flatnonzero((signs != 0) | self._is_free)
            if np.count_nonzero(ridge[active] == 0) >= len(self._curvature.rows):
                return None
            b, right = np.zeros(len(signs)), self._descent[active] - (lasso * signs)[active]
            b[active] = self._curvature.solve(active, ridge[active], right)
            pull = self._pull(b, lasso)
            flips, entrants = b * signs < 0, excesses(signs, pull, lasso)[0]
            if not (len(entrants) or flips.any()):
                return b, pull
            signs[flips], signs[entrants] = 0, np.sign(pull[entrants])
        return None

    def _pull(self, b: Floats, lasso: Floats) -> Floats:
        """descent - Hb, in single precision except where rounding could hide an entrant.

        Reading every column is the slow part, and this halves the bytes.
        """
        fitted = self._curvature.along(b)
        pull: Floats = self._descent - self._rough @ fitted.astype(np.float32)
        most_error = (len(fitted) + 2) * np.finfo(np.float32).eps * np.sqrt(fitted @ fitted)
        near = np.flatnonzero((np.abs(pull) > lasso - most_error) & (b == 0))
        pull[near] = self._descent[near] - fitted @ self._curvature.rows[:, near]
        return pull

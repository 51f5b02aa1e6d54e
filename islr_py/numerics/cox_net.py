"""The elastic net for Cox's model (Simon, Friedman, Hastie and Tibshirani, 2011).

It is the Poisson problem of the events, with the baseline hazard profiled out: a row's mean is its
expected number of events. Only the deviance and the curvature are its own.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.active_set import Curvature
from islr_py.numerics.elastic_net import PenalisedProblem, Solver
from islr_py.numerics.partial_likelihood import CoxPoint, PartialLikelihood

# At a finite maximum Newton's next step is nil. Towards an infinite one it stays near 1.
_RUNAWAY_STEP = 1e-3
_MANY_STRATA = 50


@dataclass(frozen=True, eq=False)
class CoxProblem(PenalisedProblem):
    """``y`` is as the partial likelihood takes it, the family is Poisson, with no intercept."""

    ties: str

    def solver(self) -> "CoxSolver":
        return CoxSolver(self)

    @cached_property
    def likelihood(self) -> PartialLikelihood:
        """Of all the rows."""
        return PartialLikelihood.of(self.y, self.weights, self.ties)

    def deviance(self, point: CoxPoint) -> float:
        """Twice the gap to the log L at which each time's events hold all the risk."""
        return 2 * (self._saturated - point.value)

    def deviances(self, slopes: Floats) -> Floats:
        """The deviance at each column of slopes."""
        predictors = slopes.T @ self.x.T + self.offset
        return np.array([self.deviance(self.likelihood.at(eta)) for eta in predictors])

    def unbounded(self, is_free: Mask) -> Mask:
        """Which of these columns, fitted alone and with no penalty, have no finite coefficient."""
        solver = replace(self, factors=np.where(is_free, 1.0, np.inf)).solver()
        found = np.zeros(len(is_free), dtype=bool)
        found[solver.used] = np.abs(solver.last_step()) > _RUNAWAY_STEP
        return found

    @cached_property
    def _saturated(self) -> float:
        own = self.likelihood
        tied = own.sets.by_slot(own.shares)[own.sets.slot]
        return float(-own.shares @ np.log(tied * (1 - own.fractions)))


class CoxSolver(Solver):
    """The columns are centred, which changes nothing but the accuracy."""

    problem: CoxProblem

    def __init__(self, problem: CoxProblem) -> None:
        super().__init__(problem)
        self.z -= self.shares @ self.z
        self.y, self.kind = problem.y[:, 2], "cox"
        self._last: tuple[bytes, CoxPoint] | None = None

    def last_step(self) -> Floats:
        """Newton's step from the fit with no penalty."""
        point = self._point(self._solve(0.0, self._baseline))
        return np.asarray(np.linalg.lstsq(point.information(self.z), point.gradient @ self.z)[0])

    def _point(self, b: Floats) -> CoxPoint:
        """The mean, the deviance and the curvature are asked for in turn at the same b."""
        if self._last is None or self._last[0] != b.tobytes():
            self._last = b.tobytes(), self.problem.likelihood.at(self.z @ b + self.problem.offset)
        return self._last[1]

    def _mean(self, b: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return self._point(b).expected

    def _deviance(self, b: Floats, mean: Floats) -> float:
        return self.problem.deviance(self._point(b)) / float(self.problem.weights.sum())

    def _curvature(self, b: Floats, mean: Floats | None = None) -> Curvature:
        """A with A'A = Σ over the events of the variance of z among the rows at risk.

        Without late entry each risk set is the next plus one row, so by Welford's update that row
        adds its squared distance from their mean. Under Efron's ties this is only close.
        """
        point, total = self._point(b), self.problem.weights.sum()
        if self.problem.y[:, 0].max() >= 0 or len(self._leaving) > max(
            self.z.shape[1], _MANY_STRATA
        ):
            values, vectors = np.linalg.eigh(point.information(self.z) / total)
            return Curvature(np.sqrt(np.maximum(values, 0))[:, None] * vectors.T)
        risks = self.problem.weights * point.risks
        later = self._after(risks)
        gaps = self.z - self._after(risks[:, None] * self.z) / np.maximum(later, 1e-300)[:, None]
        gaps *= np.sqrt(self.shares * point.expected * later / (later + risks + 1e-300))[:, None]
        return Curvature(gaps)

    def _after(self, values: Floats) -> Floats:
        """For each row, the sum of these values over those of its stratum that leave later."""
        sums = np.zeros_like(values)
        for rows in self._leaving:
            sums[rows[1:]] = np.cumsum(values[rows[:-1]], axis=0)
        return sums

    @cached_property
    def _leaving(self) -> list[Ints]:
        """Each stratum's rows, from the last to leave to the first."""
        _, stop, event, strata = self.problem.y.T
        order = np.lexsort([event, -stop, strata])
        return np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)

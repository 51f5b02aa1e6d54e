"""Elastic-net paths on glmnet's scale (Friedman, Hastie and Tibshirani, 2010).

The objective is deviance / (2 Σw) + λ Σ f (α abs(b) + (1 - α) b² / 2), where b belongs to the
standardised columns. A gaussian response is standardised too, and λ with it. Other families take
Newton steps, each of which is a penalised least-squares problem.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from islr_py.arrays import Floats, Mask
from islr_py.errors import DataError
from islr_py.numerics.active_set import Curvature, minimise
from islr_py.numerics.families import Family
from islr_py.numerics.threads import one_blas_thread
from islr_py.numerics.wide_lasso import WidePath

# glmnet starts a path from this penalty, so that even ridge starts at the null model.
_ENORMOUS = 9.9e35
_LEAST_ALPHA = 1e-3
_FEWEST_LAMBDAS = 5
_MOST_EXPLAINED = 0.999
_LEAST_GAIN = 1e-5
_CONVERGED = 1e-13
_SLOW = 1e-2
_MOST_STEPS = 200
_MOST_HALVINGS = 40
_LEAST_VARIANCE = 1e-10


@dataclass(frozen=True, eq=False)
class PenalisedProblem:
    """The data and the kind of penalty. ``x`` has no intercept; ``factors`` are f, as given."""

    x: Floats
    y: Floats
    weights: Floats
    offset: Floats
    family: Family
    alpha: float
    factors: Floats
    standardise: bool
    intercept: bool

    def solver(self) -> "Solver":
        """What fits it."""
        return Solver(self)

    def take(self, rows: Mask) -> Self:
        """The same problem on some of the rows."""
        per_row = {name: getattr(self, name)[rows] for name in ("y", "weights", "offset")}
        # The columns stay contiguous, as the solver needs them.
        return replace(self, x=self.x.T.compress(rows, axis=1).T, **per_row)


class Path(NamedTuple):
    """``coefficients`` has the intercept, then the slopes in the data's units, for each λ."""

    lambdas: Floats
    coefficients: Floats
    explained: Floats
    null_deviance: float


class Solver:
    """A problem, standardised. Its first column is the intercept's, if it has one."""

    def __init__(self, problem: PenalisedProblem) -> None:
        self.problem, self.family = problem, problem.family
        self.kind, self.is_gaussian = problem.family.name, problem.family.name == "gaussian"
        self.shares = problem.weights / problem.weights.sum()
        self.first = first = int(problem.intercept)
        counted = problem.x if self.shares.all() else problem.x[self.shares > 0]
        self.used = np.flatnonzero((counted != counted[0]).any(axis=0) & (problem.factors < np.inf))
        self.z = np.ones((len(problem.y), first + len(self.used)), order="F")
        z = self.z[:, first:]
        z[:] = problem.x if len(self.used) == problem.x.shape[1] else problem.x[:, self.used]
        means = self.shares @ z
        z -= means
        self.spreads = np.sqrt(np.einsum("i,ij,ij->j", self.shares, z, z))
        self.centre = means * first
        if not first:
            z += means
        z /= self.spreads
        factors = np.where(problem.factors < np.inf, problem.factors, 1.0)
        factors = factors[self.used] / factors.mean()
        # Columns are always scaled, for accuracy; a penalty on the raw ones is scaled to match.
        per_unit = 1.0 if problem.standardise else 1 / self.spreads
        self.y, self.y_centre, self.y_scale = problem.y, 0.0, 1.0
        if self.is_gaussian:
            y = problem.y - problem.offset
            self.y_centre = float(self.shares @ y) * first
            self.y_scale = float(np.sqrt(self.shares @ (y - self.y_centre) ** 2)) or 1.0
            self.y = (y - self.y_centre) / self.y_scale
        self.lasso = np.append(np.zeros(first), factors * per_unit) / self.y_scale
        self.ridge = np.append(np.zeros(first), factors * per_unit**2) / self.y_scale

    @one_blas_thread()
    def path(self, count: int, least_ratio: float | None) -> Path:
        """glmnet's own path: equal log steps down from where the first column enters."""
        null = self._solve(_ENORMOUS, self._baseline)
        is_penalised = self.lasso > 0
        # For logistic and Poisson ridge, R sets the scale before fitting any unpenalised column.
        origin = null if self.is_gaussian or self.problem.alpha else self._baseline
        pulls = np.abs(self._descent(origin)[is_penalised]) / self.lasso[is_penalised]
        largest = (pulls.max(initial=0) or 1.0) / max(self.problem.alpha, _LEAST_ALPHA)
        n, p = self.problem.x.shape
        lambdas = largest * np.geomspace(1, least_ratio or (0.01 if n < p else 1e-4), count)
        solutions, explained = [null], [self._explained(null)]
        for b in self._follow(lambdas[1:], null):
            solutions.append(b)
            explained.append(self._explained(b))
            if self._has_levelled(explained):
                break
        return self._path(lambdas[: len(solutions)], solutions, explained)

    @one_blas_thread()
    def at(self, lambdas: Floats, near: Floats | None = None) -> Path:
        """The solutions at these penalties, perhaps starting from coefficients that are near."""
        start = self._baseline if near is None else self._standardised(near)
        solutions = list(self._follow(lambdas, start))
        return self._path(lambdas, solutions, [self._explained(b) for b in solutions])

    @one_blas_thread()
    def effective_df(self, path: Path) -> Floats:
        """tr H (H + ridge)⁻¹ over the non-zero columns, with the null model's curvature H."""
        curvature = self._quadratic[0] if self.is_gaussian else self._curvature(self._baseline)
        df = np.zeros(len(path.lambdas))
        spectra: dict[bytes, Floats] = {}
        for k, ridge in enumerate(path.lambdas * (1 - self.problem.alpha)):
            is_active = self._standardised(path.coefficients[:, k]) != 0
            is_shrunk = is_active & (self.ridge * ridge > 0)
            if (key := is_shrunk.tobytes()) not in spectra:
                a = curvature.rows[:, is_shrunk] / np.sqrt(self.ridge[is_shrunk])
                spectra[key] = np.linalg.eigvalsh(a.T @ a if len(a) > a.shape[1] else a @ a.T)
            unshrunk = self.first + np.count_nonzero((is_active & ~is_shrunk)[self.first :])
            df[k] = unshrunk + np.sum(spectra[key] / (spectra[key] + ridge))
        return df

    def _follow(self, lambdas: Floats, b: Floats) -> Iterator[Floats]:
        """Each solution in turn. Newton's method starts from the trend of the last two."""
        before = b
        for k, penalty in enumerate(lambdas):
            start = b
            if k > 1 and not self.is_gaussian and penalty > 0.8 * lambdas[k - 1]:
                ahead = 2 * b - before
                start = np.where((ahead * b > 0) | (self.lasso == 0), ahead, 0.0)
            before, b = b, self._solve(penalty, start)
            yield b

    def _solve(self, penalty: float, b: Floats) -> Floats:
        alpha = self.problem.alpha
        lasso, ridge = penalty * alpha * self.lasso, penalty * (1 - alpha) * self.ridge
        if self._wide_path is not None:
            return self._wide_path.solve(penalty, b)
        if self.is_gaussian:
            return minimise(self._quadratic[0], b, self._descent(b), lasso, ridge)

        def objective(b: Floats, mean: Floats) -> float:
            return self._deviance(b, mean) / 2 + float(lasso @ np.abs(b) + ridge @ b**2 / 2)

        mean, last_size = self._mean(b), np.inf
        curvature, value = self._curvature(b, mean), objective(b, mean)
        for _ in range(_MOST_STEPS):
            descent = (self.shares * (self.y - mean)) @ self.z
            step = minimise(curvature, b, descent, lasso, ridge) - b
            size = curvature.square(step)
            if size <= _CONVERGED * self._null_deviance:
                return b + step
            for _ in range(_MOST_HALVINGS):
                with np.errstate(over="ignore", invalid="ignore"):
                    mean = self._mean(b + step)
                    lowered = objective(b + step, mean)
                if lowered <= value * (1 + _CONVERGED):
                    break
                step /= 2
            b, value = b + step, lowered
            # The curvature is the costly part, so it is kept while the steps shrink quickly.
            if size > _SLOW * min(last_size, self._null_deviance):
                curvature = self._curvature(b, mean)
            last_size = size
        raise DataError(f"The fit does not converge at lambda {penalty:g}. Use a larger lambda_.")

    @cached_property
    def _baseline(self) -> Floats:
        """The intercept's own fit, with every slope at zero."""
        b = np.zeros(self.z.shape[1])
        if self.is_gaussian or not self.first:
            return b
        if not 0 < self.shares @ self.y < self.family.mean_range[1] * (1 - _CONVERGED):
            raise DataError("A fold's training rows all have the same response. Use other folds.")
        link, offset = self.family.link, self.problem.offset
        b[0] = link.predictor(self.shares[None] @ self.y)[0] - self.shares @ offset
        for _ in range(_MOST_STEPS):
            mean = link.mean(b[0] + offset)
            step = self.shares @ (self.y - mean) / (self.shares @ self.family.variance(mean))
            b[0] += np.clip(step, -1, 1)
            if abs(step) < _LEAST_VARIANCE:
                break
        return b

    @cached_property
    def _quadratic(self) -> tuple[Curvature, Floats]:
        """A gaussian problem's curvature and its descent at zero, which is all that it needs."""
        rows = self.z * np.sqrt(self.shares)[:, None]
        return Curvature(rows), (self.shares * self.y) @ self.z

    @cached_property
    def _wide_path(self) -> WidePath | None:
        alpha, (n, p) = self.problem.alpha, self.z.shape
        if not (self.is_gaussian and alpha > 0 and n < p):
            return None
        return WidePath(*self._quadratic, alpha * self.lasso, (1 - alpha) * self.ridge)

    @cached_property
    def _null_deviance(self) -> float:
        if self.is_gaussian:
            return 1.0
        return self._deviance(self._baseline, self._mean(self._baseline))

    def _mean(self, b: Floats) -> Floats:
        return self.family.link.mean(self.z @ b + self.problem.offset)

    def _deviance(self, b: Floats, mean: Floats) -> float:
        """For each unit of weight, at coefficients that give this mean."""
        return self.family.deviance(self.y, mean, self.shares)

    def _curvature(self, b: Floats, mean: Floats | None = None) -> Curvature:
        variance = self.family.variance(self._mean(b) if mean is None else mean)
        weights = self.shares * np.maximum(variance, _LEAST_VARIANCE * variance.mean())
        return Curvature(self.z * np.sqrt(weights)[:, None])

    def _descent(self, b: Floats) -> Floats:
        if self.is_gaussian:
            return self._quadratic[1] - self._quadratic[0].times(b)
        return np.asarray((self.shares * (self.y - self._mean(b))) @ self.z)

    def _explained(self, b: Floats) -> float:
        if self.is_gaussian:
            return min(2 * float(b @ self._quadratic[1]) - self._quadratic[0].square(b), 1.0)
        return 1 - self._deviance(b, self._mean(b)) / self._null_deviance

    def _has_levelled(self, explained: list[float]) -> bool:
        """Whether the path has stopped gaining, by the rule that glmnet has for the family."""
        if len(explained) < _FEWEST_LAMBDAS:
            return False
        last = explained[-1]
        gain, least = {
            "gaussian": (last - explained[-2], _LEAST_GAIN * last),
            "binomial": (last - explained[-2], _LEAST_GAIN),
            "poisson": (last - explained[-_FEWEST_LAMBDAS], 10 * _LEAST_GAIN * last),
            "cox": (last - explained[-_FEWEST_LAMBDAS], 100 * _LEAST_GAIN * last),
        }[self.kind]
        return gain < least or last > _MOST_EXPLAINED

    def _standardised(self, coefficients: Floats) -> Floats:
        slopes = coefficients[1:][self.used]
        intercept = [coefficients[0] + self.centre @ slopes - self.y_centre][: self.first]
        return np.asarray(np.append(intercept, slopes * self.spreads) / self.y_scale)

    def _path(self, lambdas: Floats, solutions: list[Floats], explained: list[float]) -> Path:
        b = np.transpose(solutions) * self.y_scale
        slopes = b[self.first :] / self.spreads[:, None]
        coefficients = np.zeros((self.problem.x.shape[1] + 1, len(lambdas)))
        coefficients[1 + self.used] = slopes
        coefficients[0] = (b[0] + self.y_centre - self.centre @ slopes) if self.first else 0.0
        null = self._null_deviance * self.y_scale**2 * float(self.problem.weights.sum())
        return Path(lambdas, coefficients, np.maximum(explained, 0), null)

"""Support vector machines on arrays. libsvm, through scikit-learn, solves the dual problems.

A fitted model is a set of machines that share their support vectors. Machine m gives the value
f(x) = bₘ + Σᵢ aᵢₘ K(xᵢ, x), and all of them are evaluated by one matrix product.
"""

import itertools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import DataError
from islr_py.numerics.interruptible import interruptibly
from islr_py.numerics.threads import SharedSetting

KERNELS = {"linear": "linear", "polynomial": "poly", "radial": "rbf", "sigmoid": "sigmoid"}
REST = -1

_CELLS_AT_ONCE = 500_000
_MOST_ITERATIONS = 10_000_000
# Work is counted in multiplications. libsvm does this many in a second or two.
_BRIEF_WORK = 3_000_000_000
_WORK_A_KERNEL_VALUE, _WORK_A_ROW, _WORK_AN_ITERATION = 40, 20, 500
_CACHED_VALUES = 50_000_000


@dataclass(frozen=True)
class MachineSettings:
    """The kernel and the loss."""

    kernel: str
    cost: float
    gamma: float
    degree: int
    coef0: float
    epsilon: float
    tolerance: float

    def similarities(self, rows: Floats, vectors: Floats) -> Floats:
        """K(u, v) for each pair: tanh(γ u·v + c), (γ u·v + c)ᵈ or exp(−γ ‖u − v‖²)."""
        if self.kernel == "radial":
            # Moving the origin to the vectors keeps the expanded square from cancelling.
            rows, vectors = rows - vectors[0], vectors - vectors[0]
            squares: Floats = rows @ (-2 * vectors.T)
            squares += np.square(rows).sum(axis=1)[:, None]
            squares += np.square(vectors).sum(axis=1)
            np.exp(-self.gamma * np.maximum(squares, 0, out=squares), out=squares)
            return squares
        products: Floats = self.gamma * (rows @ vectors.T) + self.coef0
        return np.tanh(products) if self.kernel == "sigmoid" else products**self.degree


@dataclass(frozen=True, eq=False)
class Machines:
    """``coefs`` has a row for each support vector and a column for each machine.

    A classifying machine is positive for the first class of its ``contests`` entry, and negative
    for the second, which may be REST.
    """

    settings: MachineSettings
    vectors: Floats
    coefs: Floats
    intercepts: Floats
    converged: bool
    contests: tuple[tuple[int, int], ...]

    @property
    def slopes(self) -> Floats:
        """With the linear kernel, w = Σ aᵢ xᵢ: a column for each machine."""
        return self.vectors.T @ self.coefs

    def values(self, matrix: Floats) -> Floats:
        """f(x) for each row and machine."""
        if self.settings.kernel == "linear" or not len(self.vectors):
            return matrix @ self.slopes + self.intercepts
        values = np.empty((len(matrix), len(self.intercepts)))
        step = max(_CELLS_AT_ONCE // len(self.vectors), 64)
        for start in range(0, len(matrix), step):
            block = slice(start, start + step)
            values[block] = self.settings.similarities(matrix[block], self.vectors) @ self.coefs
        return values + self.intercepts

    def winners(self, values: Floats, order: Ints) -> Ints:
        """The class with the highest value, or with most votes, the first in ``order`` if tied."""
        if self.contests[0][1] == REST:
            return np.asarray(values.argmax(axis=1))
        votes = np.zeros((len(values), len(order)), dtype=np.intp)
        rank = np.argsort(order)
        for column, (ahead, behind) in zip(values.T, self.contests, strict=True):
            wins = column > 0 if rank[ahead] < rank[behind] else column >= 0
            votes[:, ahead] += wins
            votes[:, behind] += ~wins
        return np.asarray(order[votes[:, order].argmax(axis=1)])


@dataclass(frozen=True, eq=False)
class Trained(Machines):
    """``index`` is the vectors' positions among the training rows."""

    index: Ints


def appearance_order(codes: Ints) -> Ints:
    """The classes in the order in which the rows first show them, which is libsvm's order."""
    classes, first_rows = np.unique(codes, return_index=True)
    return classes[np.argsort(first_rows)]


def regress(matrix: Floats, response: Floats, settings: MachineSettings) -> Trained:
    """Minimise ½ ‖w‖² + cost Σ max(0, abs(y − f(x)) − ε)."""
    from sklearn.svm import SVR

    solved = _solved(SVR(epsilon=settings.epsilon), settings, matrix, response, None)
    return _machines(solved, settings, matrix, solved.dual_coef_.T, solved.intercept_, ())


def one_versus_one(
    matrix: Floats, codes: Ints, weights: Floats, settings: MachineSettings
) -> Trained:
    """For each pair of classes, minimise ½ ‖w‖² + cost Σ weight max(0, 1 − y f(x))."""
    from sklearn.svm import SVC

    order = appearance_order(codes)
    rank = np.argsort(order)
    solved = _solved(SVC(), settings, matrix, rank[codes], weights)
    pairs = list(itertools.combinations(range(len(order)), 2))
    ranks = rank[codes[solved.support_]]
    coefs, intercepts = np.zeros((len(ranks), len(pairs))), np.empty(len(pairs))
    for machine, (low, high) in enumerate(pairs):
        i, j = sorted(rank[[low, high]].tolist())
        coefs[ranks == i, machine] = solved.dual_coef_[j - 1, ranks == i]
        coefs[ranks == j, machine] = solved.dual_coef_[i, ranks == j]
        intercepts[machine] = solved.intercept_[pairs.index((i, j))]
        # scikit-learn is positive for the earlier class of a pair, unless there are only two.
        if (rank[high] == i) == (len(order) == 2):
            coefs[:, machine] *= -1
            intercepts[machine] *= -1
    contests = tuple((high, low) for low, high in pairs)
    return _machines(solved, settings, matrix, coefs, intercepts, contests)


def separate(
    matrix: Floats, is_positive: Mask, weights: Floats, settings: MachineSettings
) -> Trained:
    """One machine, for two groups of rows."""
    return one_versus_one(matrix, is_positive.astype(np.intp), weights, settings)


def one_versus_all(
    matrix: Floats, codes: Ints, weights: Floats, settings: MachineSettings
) -> Trained:
    """A machine for each class against the rest."""
    classes = range(codes.max() + 1)
    parts = [separate(matrix, codes == k, weights, settings) for k in classes]
    coefs = np.zeros((len(matrix), len(parts)))
    for machine, part in enumerate(parts):
        coefs[part.index, machine] = part.coefs[:, 0]
    index = np.flatnonzero(coefs.any(axis=1))
    intercepts = np.concatenate([part.intercepts for part in parts])
    converged, contests = all(part.converged for part in parts), tuple((k, REST) for k in classes)
    return Trained(settings, matrix[index], coefs[index], intercepts, converged, contests, index)


def _solved(
    solver: Any,
    settings: MachineSettings,
    matrix: Floats,
    response: Floats | Ints,
    weights: Floats | None,
) -> Any:
    solver.set_params(
        kernel=KERNELS[settings.kernel],
        C=settings.cost,
        gamma=settings.gamma,
        degree=settings.degree,
        coef0=settings.coef0,
        tol=settings.tolerance,
    )
    _refuse_overflow(matrix, settings)
    # libsvm ignores Ctrl-C, so it runs here only for as long as a user would not mind waiting.
    most = max(_MOST_ITERATIONS, 100 * len(matrix))
    n_classes = 2 if weights is None else int(response.max()) + 1
    brief = min(_brief_iterations(len(matrix), matrix.shape[1], n_classes), most)
    fit = partial(solver.fit, matrix, response, sample_weight=weights)
    if brief >= len(matrix) / n_classes:
        with _without_solver_warnings():
            solver.set_params(max_iter=brief)
            if fit().fit_status_ == 0 or brief == most:
                return solver
    solver.set_params(max_iter=most)
    return interruptibly(fit)


def _brief_iterations(n: int, p: int, n_classes: int) -> int:
    """How many iterations for each pair of classes are sure to end soon.

    An iteration passes over the pair's rows, and computes two columns of the kernel unless they
    are in libsvm's cache. With few rows, its fixed cost is most of the work.
    """
    rows = 2 * n / n_classes
    work = _BRIEF_WORK / max(n_classes * (n_classes - 1) / 2, 1)
    column, a_pass = rows * (p + _WORK_A_KERNEL_VALUE), rows * _WORK_A_ROW + _WORK_AN_ITERATION
    if_cached = (work - rows * column) / a_pass if rows**2 <= _CACHED_VALUES else 0
    return int(max(if_cached, work / (2 * column + a_pass)))


@SharedSetting
@contextmanager
def _without_solver_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        # Stopping early is reported through ``converged``; the classes are known to be classes.
        warnings.filterwarnings("ignore", "Solver terminated early|The number of unique classes")
        yield


def _refuse_overflow(matrix: Floats, settings: MachineSettings) -> None:
    """libsvm keeps kernel values in single precision."""
    with np.errstate(over="ignore"):
        largest = np.square(matrix).sum(axis=1).max()
        if settings.kernel == "polynomial":
            largest = (settings.gamma * largest + abs(settings.coef0)) ** settings.degree
    precision = np.float32 if settings.kernel in ("linear", "polynomial") else np.float64
    if largest > float(np.finfo(precision).max):
        raise DataError(
            f"The {settings.kernel} kernel overflows on these rows. Use scale=True"
            + (", or lower degree= or gamma=." if settings.kernel == "polynomial" else ".")
        )


def _machines(
    solved: Any,
    settings: MachineSettings,
    matrix: Floats,
    coefs: Floats,
    intercepts: Floats,
    contests: tuple[tuple[int, int], ...],
) -> Trained:
    index, converged = solved.support_.astype(np.intp), solved.fit_status_ == 0
    # The order in memory decides how products round, and a loaded fit has this one.
    coefs = np.ascontiguousarray(coefs)
    return Trained(settings, matrix[index], coefs, intercepts, converged, contests, index)

"""The likelihoods of mixed models, with their gradients (Bates, Mächler, Bolker and Walker, 2015).

The random effects of a level are Tu, where u is standard normal. The fixed columns are made
orthonormal, and so are each term's effects, so that no unit or origin of a predictor matters.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.numerics.block_elimination import ByLevel, Eliminated, GroupedColumns
from islr_py.numerics.families import Family

_MOST_STEPS = 100
_SETTLED = 1e-9
_NUDGE = 1e-5


class TermColumns(NamedTuple):
    """A random term, with a row for each effect. Terms of one ``factor`` share their codes."""

    factor: str
    codes: Ints
    effects: Floats


class TermPlace(NamedTuple):
    """Where a term's effects and its square of T are. Its own effects are ``basis @`` these."""

    factor: int
    effects: slice
    entries: Ints
    basis: Floats
    levels: int


class RandomPart:
    """Z, and the layout of t: every factor's T, end to end. ``free`` are each term's triangle."""

    def __init__(self, terms: Sequence[TermColumns], weights: Floats) -> None:
        codes = {term.factor: term.codes for term in terms}
        widths = {k: sum(len(t.effects) for t in terms if t.factor == k) for k in codes}
        names = sorted(codes, key=lambda k: -widths[k] * int(codes[k].max()))
        self._widths = [widths[name] for name in names]
        self._ends = np.cumsum([0, *np.square(self._widths)])
        self.size = int(self._ends[-1])
        effects = [np.empty((width, len(weights))) for width in self._widths]
        entries, filled = self.factors(np.arange(self.size)), [0] * len(names)
        self.places: list[TermPlace] = []
        for term in terms:
            k = names.index(term.factor)
            at = slice(filled[k], filled[k] + len(term.effects))
            basis, filled[k] = np.eye(len(term.effects)), at.stop
            effects[k][at] = term.effects
            for _ in range(2):  # The second pass mends what the first lost to an uncentred column.
                z = effects[k][at]
                turn = np.linalg.inv(np.linalg.cholesky(z * weights @ z.T / weights.sum()))
                effects[k][at], basis = turn @ z, basis @ turn.T
            self.places.append(
                TermPlace(k, at, entries[k][at, at], basis, int(term.codes.max()) + 1)
            )
        self.z = GroupedColumns([codes[name] for name in names], effects)
        self.free = np.concatenate(
            [p.entries[np.tri(len(p.basis), dtype=bool)] for p in self.places]
        )

    def factors(self, t: np.ndarray) -> list[np.ndarray]:
        """Each factor's T."""
        spans = zip(pairwise(self._ends), self._widths, strict=True)
        return [t[a:b].reshape(width, width) for (a, b), width in spans]

    def diagonal(self, values: Sequence[Floats | float]) -> Floats:
        """The t with these values on each term's diagonal."""
        t = np.zeros(self.size)
        for place, value in zip(self.places, values, strict=True):
            t[place.entries.diagonal()] = value
        return t


class LinearMixed:
    """y = Xb + ZΛu + e, where ``x`` has a row for each column. Only cross-products are kept."""

    def __init__(self, random: RandomPart, x: Floats, y: Floats, weights: Floats) -> None:
        self.random, self.n, self.rank = random, int(np.count_nonzero(weights)), len(x)
        self.information = float(weights.sum())
        self.products = random.z.cross_products(weights)
        both = np.vstack([x, y])
        weighted = both * weights
        self._sums, self._squares = random.z.sums(weighted), weighted @ both.T

    def start(self) -> Floats:
        """Each effect's SD, from the ratio of its mean squares between and within the groups."""
        total, values = self._squares[-1, -1], []
        for place in self.random.places:
            size = self.information / place.levels
            between = np.square(self._sums[place.factor][-1, place.effects]).mean(axis=1) / size
            within = max(total - between.sum() * place.levels, total / 100) / self.n
            values.append(np.sqrt(np.maximum(between / within - 1, 0.5) / size))
        return self.random.diagonal(values)

    def solved(self, t: Floats) -> tuple[Eliminated, ByLevel, Floats]:
        """The factorisation; the u of each column of [X y]; and [X y]'V⁻¹[X y]."""
        system = Eliminated(self.products, self.random.factors(t))
        modes, squares = system.solve(self._sums), self._squares
        for sums, b in zip(self._sums, scaled(system, modes), strict=True):
            squares = squares - sums.reshape(len(b), -1) @ b.reshape(len(b), -1).T
        return system, modes, squares

    def profiled(self, t: Floats, reml: bool) -> tuple[float, Floats, Floats]:
        """-2 log L at the best b and σ, its gradient by t, and b's covariance.

        It is log |A| + ν (1 + log(2π RSS / ν)), plus log |X'V⁻¹X| for REML, where ν is n or n - p.
        """
        system, modes, squares = self.solved(t)
        root, df = np.linalg.cholesky(squares), self.n - reml * self.rank
        inverse, logs = np.linalg.inv(root), 2 * np.log(root.diagonal())
        value = df * (1 + np.log(2 * np.pi / df) + logs[-1]) + reml * logs[:-1].sum()
        slope = df * np.outer(inverse[-1], inverse[-1]) + reml * inverse[:-1].T @ inverse[:-1]
        covariance = root[-1, -1] ** 2 / df * inverse[:-1, :-1].T @ inverse[:-1, :-1]
        return value + system.log_determinant, self._gradient(system, modes, slope), covariance

    def deviance(self, parameters: Floats) -> tuple[float, Floats]:
        """-2 log L and its gradient, at σt, then log σ, then b."""
        size = self.random.size
        sigma, residual = np.exp(parameters[size]), np.append(-parameters[size + 1 :], 1)
        t, residual = parameters[:size] / sigma, residual / sigma
        system, modes, squares = self.solved(t)
        misfit, by_t = (
            residual @ squares @ residual,
            self._gradient(system, modes, np.outer(residual, residual)),
        )
        value = system.log_determinant + self.n * np.log(2 * np.pi * sigma**2) + misfit
        by_sigma = 2 * (self.n - misfit) - by_t @ t
        return value, np.hstack([by_t / sigma, by_sigma, -2 * squares[:-1] @ residual / sigma])

    def _gradient(self, system: Eliminated, modes: ByLevel, slope: Floats) -> Floats:
        """Of log |A| + a function of [X y]'V⁻¹[X y] that has this slope."""
        fitted = self.products.times(scaled(system, modes))
        parts = zip(system.gradient(), self._sums, fitted, modes, strict=True)
        return np.concatenate(
            [
                (
                    own
                    - 2 * _over_levels(sums - fit, (slope @ u.reshape(len(u), -1)).reshape(u.shape))
                ).ravel()
                for own, sums, fit, u in parts
            ]
        )


class LaplaceMixed:
    """g(E y) = Xb + ZΛu + offset. Each search for the modes of u starts where the last ended.

    The columns are turned so that errors are near 1: b is ``turn @`` the parameters after t.
    """

    def __init__(
        self,
        random: RandomPart,
        x: Floats,
        y: Floats,
        weights: Floats,
        offset: Floats,
        family: Family,
    ) -> None:
        self.random, self.offset, self.family = random, offset, family
        self._y, self._weights = y, weights
        self._is_canonical = family.link.name == family.links[0]
        self._zeros: ByLevel = [np.zeros((1, *shape)) for shape in random.z.shapes]
        self.modes: ByLevel = self._zeros
        working = self.working(offset)[1]
        self.information = float(working.sum())
        system = Eliminated(random.z.cross_products(working), random.factors(self.start()))
        information = fixed_part_left(random.z, system, x, working) * working @ x.T
        self.turn = np.linalg.inv(np.linalg.cholesky(information)).T
        self.x = self.turn.T @ x

    def start(self) -> Floats:
        """A moderate SD for each effect."""
        return self.random.diagonal([0.7] * len(self.random.places))

    def working(self, predictor: Floats) -> tuple[Floats, Floats]:
        """Each row's derivative of log L by η, and its expected information."""
        link = self.family.link
        mean = link.mean(predictor)
        variance = self.family.variance(mean)
        if self._is_canonical:
            return self._weights * (self._y - mean), self._weights * variance
        slope = link.derivative(predictor)
        factor = self._weights * slope / variance
        return factor * (self._y - mean), factor * slope

    def deviance(self, parameters: Floats) -> tuple[float, Floats]:
        """Laplace's Σ w d(y, μ) + u'u + log |A| at the modes, and its gradient, at t and then b."""
        z = self.random.z
        predictor, misfit, observed = self.at_modes(parameters)
        scores, weights = self.working(predictor)
        score_slopes, weight_slopes = self._slopes(predictor)
        system = observed
        if not self._is_canonical:
            system = Eliminated(z.cross_products(weights), observed.factors)
        # log |A| also moves with η, both directly and through the modes.
        by_predictor = system.row_variances(z) * weight_slopes
        moved = observed.solve(z.sums([by_predictor]))
        by_predictor += score_slopes * z.times(scaled(system, moved)) - 2 * scores
        parts = zip(
            system.gradient(), z.sums([by_predictor, scores]), self.modes, moved, strict=True
        )
        by_t = [(own + _over_levels(sums, np.vstack([u, v]))).ravel() for own, sums, u, v in parts]
        return misfit + system.log_determinant, np.concatenate([*by_t, self.x @ by_predictor])

    def at_modes(self, parameters: Floats) -> tuple[Floats, float, Eliminated]:
        """η, the penalised deviance and its Hessian, by Newton's method with step halving."""
        z, factors = self.random.z, self.random.factors(parameters)
        fixed = self.offset + parameters[self.random.size :] @ self.x

        def misfit_at(modes: ByLevel) -> tuple[float, Floats, ByLevel]:
            predictor = fixed + z.times([t @ u for t, u in zip(factors, modes, strict=True)])
            deviance = self.family.deviance(
                self._y, self.family.link.mean(predictor), self._weights
            )
            value = deviance + sum(float(np.vdot(u, u)) for u in modes)
            return np.inf if np.isnan(value) else value, predictor, modes

        misfit, predictor, modes = min(
            map(misfit_at, (self.modes, self._zeros)), key=lambda m: m[0]
        )
        for _ in range(_MOST_STEPS):
            scores, weights = self.working(predictor)
            if not self._is_canonical:
                weights = np.maximum(-self._slopes(predictor)[0], 0)
            system = Eliminated(z.cross_products(weights), factors)
            target = system.solve(z.sums([scores + weights * (predictor - fixed)]))
            for _ in range(_MOST_STEPS):
                if (trial := misfit_at(target))[0] <= misfit + _SETTLED * (1 + misfit):
                    break
                target = [(u + v) / 2 for u, v in zip(modes, target, strict=True)]
            change = float(np.abs(trial[1] - predictor).max())
            misfit, predictor, modes = trial
            if change < _SETTLED:
                break
        else:
            raise np.linalg.LinAlgError
        self.modes = modes
        return predictor, misfit, system

    def _slopes(self, predictor: Floats) -> Floats:
        """The derivatives of ``working`` by η."""
        above, below = (self.working(predictor + step) for step in (_NUDGE, -_NUDGE))
        return np.asarray(np.subtract(above, below) / (2 * _NUDGE))


def scaled(system: Eliminated, modes: ByLevel) -> ByLevel:
    """Λu."""
    return [t @ u for t, u in zip(system.factors, modes, strict=True)]


def fixed_part_left(z: GroupedColumns, system: Eliminated, x: Floats, weights: Floats) -> Floats:
    """Each fixed column, less its prediction by the random effects. With W, that is V⁻¹X."""
    left = [c - z.times(scaled(system, system.solve(z.sums([c * weights])))) for c in x]
    return np.reshape(left, x.shape)


def _over_levels(left: Floats, right: Floats) -> Floats:
    return np.asarray((left @ right.mT).sum(axis=0))

"""A regression as bare arrays, which the checks can cheaply refit with other rows or columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError
from islr_py.formula.design import LONG_FACTOR
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.absorbed_least_squares import Solution, regression
from islr_py.numerics.factor_matrix import FactorMatrix, Regressors, column_stack
from islr_py.numerics.families import Binomial, Family, family_named
from islr_py.numerics.irls import Problem, irls
from islr_py.numerics.model_span import ModelSpan

GAUSSIAN = family_named("gaussian")
# With fewer residual degrees of freedom there is nothing to judge.
FEWEST_DF = 4

_ROUNDING = 1e-12
_FULL_LEVERAGE = 1 - 1e-8
# Enough rows to be sure of seeing any defect that is large enough to be flagged.
_MOST_SEARCHED_ROWS = 20_000
_MOST_SEARCHED_CELLS = 1_000_000
_FEWEST_SAMPLED_LEVELS, _FEWEST_ROWS_A_LEVEL = 100, 20
_SAMPLING_SEED = 19_770_214


@dataclass(frozen=True, eq=False)
class Regression:
    """A generalised linear model and its solution. ``rows`` are positions in the fit's frame.

    ``weights`` are those of the fit, and ``precisions`` divide each response's variance. They
    differ where weights repeat a count or a class. A smoother's curves are held in ``offset``,
    and what they use up in ``extra_df`` and ``extra_leverage``. It ``knows_leverage``
    unless only the fit's predictions are known, and ``is_unshrunk`` if the fit itself is shrunk.
    Where the frame ``is_table`` of counts, each of its rows is repeated for each case.

    A long factor's effects are a nuisance: each row moves its own level's. So a row's reach and
    its Cook's distance are then for the slopes alone.
    """

    x: Regressors
    y: Floats
    weights: Floats
    precisions: Floats
    offset: Floats
    rows: Ints
    family: Family
    intercept: bool
    start: Floats | None = None
    extra_df: float = 0.0
    extra_leverage: Floats | None = None
    knows_leverage: bool = True
    is_unshrunk: bool = False
    is_table: bool = False

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def is_binary(self) -> bool:
        """Whether each row is one trial."""
        return isinstance(self.family, Binomial) and bool((self.precisions == 1).all())

    @cached_property
    def levels(self) -> Ints | None:
        """Each row's level of the longest factor, if that is long."""
        if not isinstance(self.x, FactorMatrix):
            return None
        codes, at = self.x.factors[0]
        return codes if np.count_nonzero(at >= 0) >= LONG_FACTOR else None

    @cached_property
    def freedom(self) -> Floats:
        """The share of each row that its level's own effect leaves: 1 - 1 / the level's rows."""
        if self.levels is None:
            return np.ones(len(self))
        return np.asarray(1 - 1 / np.bincount(self.levels)[self.levels])

    @cached_property
    def n_free(self) -> float:
        """The rows, less one for each level."""
        return float(self.freedom.sum())

    @cached_property
    def information(self) -> float:
        """The rows, or twice the events of the rarer kind if that is fewer."""
        if not self.family.is_discrete:
            return len(self)
        events = float(self.y @ self.precisions)
        if isinstance(self.family, Binomial):
            events = min(events, float(self.precisions.sum()) - events)
        return min(len(self), 2 * events)

    @property
    def solution(self) -> Solution:
        """The last least-squares step."""
        return self._solved[0]

    @property
    def eta(self) -> Floats:
        """The linear predictor, with the offset."""
        return self._solved[1]

    @cached_property
    def mean(self) -> Floats:
        """The fitted values."""
        return self.family.link.mean(self.eta)

    @cached_property
    def working_weights(self) -> Floats:
        """w μ'² / V(μ)."""
        return self._problem.working(self.eta, self.mean)[1]

    @property
    def rank(self) -> float:
        """The degrees of freedom used."""
        return self.solution.rank + self.extra_df

    @property
    def df(self) -> float:
        """The residual degrees of freedom."""
        return len(self) - self.rank

    @cached_property
    def deviance(self) -> float:
        """Σ w d(y, μ)."""
        return self.family.deviance(self.y, self.mean, self.weights)

    @cached_property
    def pearson(self) -> Floats:
        """(y - μ) √(precision / V(μ))."""
        return (self.y - self.mean) * np.sqrt(self.precisions / self.family.variance(self.mean))

    @cached_property
    def scores(self) -> Floats:
        """√w times the working residual: what a further least-squares step would regress."""
        residuals, weights = self._problem.working(self.eta, self.mean)
        return residuals * np.sqrt(weights)

    @cached_property
    def residuals(self) -> Floats:
        """Deviance residuals, which are nearer to normal than Pearson's."""
        return deviance_residuals(self.family, self.y, self.mean, self.precisions)

    @property
    def least_dispersion(self) -> float:
        """1 where the family fixes the dispersion; otherwise what rounding alone would give."""
        return self._rounding if self.family.estimates_dispersion else 1.0

    @cached_property
    def dispersion(self) -> float:
        """Pearson's estimate, even for counts, so that overdispersion misleads no other check."""
        if self.is_binary:
            return 1.0
        return max(float(self.pearson @ self.pearson) / max(self.df, 1), self.least_dispersion)

    @property
    def is_exact(self) -> bool:
        """Whether the residuals are only rounding error."""
        return float(np.mean(self.pearson**2)) <= self._rounding

    @cached_property
    def leverage(self) -> Floats:
        """h = w x'(X'WX)⁻¹x."""
        own = self.solution.row_variances(self.x) * self.working_weights
        return np.minimum(own if self.extra_leverage is None else own + self.extra_leverage, 1.0)

    @property
    def n_judged(self) -> float:
        """How many coefficients a row's influence is judged by."""
        return self.rank if self.levels is None else self.span.slopes.shape[1]

    @cached_property
    def judged_leverage(self) -> Floats:
        """The leverage; with a long factor, the slopes' share of what the levels leave of a row."""
        if self.levels is None:
            return self.leverage
        return self._moving / np.maximum(self._moving + 1 - self.leverage, 1 - _FULL_LEVERAGE)

    @property
    def average_leverage(self) -> float:
        """The mean of that."""
        return self.n_judged / self.n_free

    @cached_property
    def reach(self) -> Floats:
        """That leverage, or what it would be at the average working weight if that is more.

        A far row that is confidently mispredicted has almost no weight, and yet pulls hard.
        """
        if self.family == GAUSSIAN:
            return self.judged_leverage
        typical = self.weights * self.working_weights.sum() / self.weights.sum()
        if self.levels is None:
            ratio = self.solution.row_variances(self.x) * typical
        else:
            ratio = self._moving / self.working_weights * typical
        return np.asarray(np.maximum(self.judged_leverage, ratio / (1 + ratio)))

    @cached_property
    def remainder(self) -> Floats:
        """1 - h; infinite where h is 1, so that a row with no residual to judge scores 0."""
        return np.where(self.leverage < _FULL_LEVERAGE, 1 - self.leverage, np.inf)

    @cached_property
    def standardised(self) -> Floats:
        """d / √(φ (1 - h))."""
        return np.asarray(self.residuals / np.sqrt(self.dispersion * self.remainder))

    @cached_property
    def cooks_distance(self) -> Floats:
        """e² h / (p φ (1 - h)²), with Pearson's e."""
        shift = (self.scores / self.remainder) ** 2 * self._moving
        return shift / (self.dispersion * max(self.n_judged, 1))

    def distance(self, moved: Floats) -> float:
        """Cook's distance for this change in the linear predictor."""
        shift = np.sqrt(self.working_weights) * moved
        shift = shift if self.levels is None else shift @ self.span.slopes
        return float(shift @ shift) / (self.dispersion * max(self.n_judged, 1))

    @cached_property
    def span(self) -> ModelSpan:
        """The span of √w X."""
        return ModelSpan(self.solution, self.x, np.sqrt(self.working_weights))

    def take(self, at: Ints) -> "Regression":
        """The same model on some of its rows."""
        if len(at) == len(self) and (np.diff(at) == 1).all():
            return self
        names = ("x", "y", "weights", "precisions", "offset", "rows", "start", "extra_leverage")
        arrays = {name: getattr(self, name) for name in names}
        return replace(self, **{k: v[at] for k, v in arrays.items() if v is not None})

    def without(self, rows: Ints) -> "Regression":
        """The same model without these rows of the frame."""
        if len(rows) == 0:
            return self
        # Several checks leave out the same rows. Only the last is kept, as each is a whole copy.
        if (key := np.sort(rows).tobytes()) not in self._last_without:
            self._last_without.clear()
            self._last_without[key] = self.take(np.flatnonzero(~np.isin(self.rows, rows)))
        return self._last_without[key]

    def with_columns(self, added: Floats, dropped: Ints | None = None) -> "Regression":
        """The model with more columns, and perhaps without some of its own."""
        x = self.x if dropped is None else self.x[:, np.delete(np.arange(self.x.shape[1]), dropped)]
        return replace(self, x=column_stack(x, added), start=self.eta)

    def reweighted(self, factors: Floats) -> "Regression":
        """The model in which each row's variance is divided by its factor."""
        weights, precisions = self.weights * factors, self.precisions * factors
        return replace(self, weights=weights, precisions=precisions, start=self.eta)

    @cached_property
    def searched(self) -> Ints:
        """The rows on which patterns are sought: all, or a fixed random sample of very many."""
        return self.sample(min(_MOST_SEARCHED_ROWS, _MOST_SEARCHED_CELLS // max(self._width, 1)))

    @cached_property
    def as_searched(self) -> "Regression":
        """The model on those rows."""
        return self.take(self.searched)

    @property
    def is_vast(self) -> bool:
        """Whether there are more rows than are searched, so that each refit is dear."""
        return len(self.searched) < len(self)

    def sample(self, size: int) -> Ints:
        """A fixed random choice of so many rows, or of ten for each column if that is more.

        A long factor's levels are taken whole, since a level's only row would be fitted exactly.
        Large ones are thinned, so that there are many.
        """
        size, rng = max(size, 10 * self._width), np.random.default_rng(_SAMPLING_SEED)
        if len(self) <= size:
            return np.arange(len(self))
        if self.levels is None:
            return np.sort(rng.choice(len(self), size, replace=False))
        sizes = np.bincount(self.levels)
        most = max(size // _FEWEST_SAMPLED_LEVELS, _FEWEST_ROWS_A_LEVEL)
        order = rng.permutation(np.flatnonzero(sizes > 1))
        # With room to spare, so that a sample is not sampled again.
        chosen = order[np.cumsum(np.minimum(sizes[order], most)) <= 0.95 * size]
        shares = np.zeros(len(sizes))
        shares[chosen] = most / sizes[chosen]
        return np.flatnonzero(rng.random(len(self)) < shares[self.levels])

    @cached_property
    def _width(self) -> int:
        """The columns, less those of a long factor, which cost next to nothing."""
        if self.levels is None or not isinstance(self.x, FactorMatrix):
            return int(self.x.shape[1])
        return self.x.width - int(np.count_nonzero(self.x.factors[0].at >= 0))

    @cached_property
    def _moving(self) -> Floats:
        """The part of the leverage that moves the coefficients judged."""
        if self.levels is None:
            return self.leverage
        return np.asarray(np.einsum("ij,ij->i", self.span.slopes, self.span.slopes))

    @cached_property
    def _last_without(self) -> dict[bytes, "Regression"]:
        return {}

    @cached_property
    def _rounding(self) -> float:
        sizes = self.y**2 * self.precisions / self.family.variance(self.mean)
        return max(_ROUNDING**2 * float(sizes.mean()), float(np.finfo(np.float64).tiny))

    @cached_property
    def _problem(self) -> Problem:
        return Problem(self.x, self.y, self.weights, self.family, self.offset, self.intercept)

    @cached_property
    def _solved(self) -> tuple[Solution, Floats]:
        if self.family == GAUSSIAN:
            target = self.y - self.offset
            solution = regression(self.x, target, self.weights, intercept=self.intercept)
            return solution, solution.predict(self.x) + self.offset
        try:
            result = irls(self._problem, self.start)
        except DataError:
            if self.start is None:
                raise
            # Staying at the start shows no improvement, so it can flag nothing.
            weights = self._problem.working(self.start, self.family.link.mean(self.start))[1]
            target = self.start - self.offset
            return regression(self.x, target, weights, intercept=self.intercept), self.start
        return result.solution, result.predictor


def deviance_residuals(family: Family, y: Floats, mean: Floats, precisions: Floats) -> Floats:
    """± √(precision × d(y, μ))."""
    squares = np.maximum(precisions * family.unit_deviance(y, mean), 0)
    return np.copysign(np.sqrt(squares), y - mean)


def regressors_of(frame: ModelFrame) -> Regressors:
    """The model matrix. A long factor is held as its levels, however few the rows."""
    if frame.design.long_terms and not isinstance(frame.regressors, FactorMatrix):
        return frame.design.regressors(frame.variables, len(frame))
    return frame.regressors

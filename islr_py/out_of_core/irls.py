"""``numerics.irls`` with one pass over the rows for each step.

Its rules work on each block's arrays. Here a linear predictor is held as the solutions that it is
made of, and a pass that finds its deviance also solves for the next step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.core.response_checks import proportions_and_trials
from islr_py.data.vectors import Factor
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import column_of_numbers
from islr_py.inference.family_outcome import Outcome
from islr_py.numerics import irls as rules
from islr_py.numerics.families import Binomial, Family, Gaussian
from islr_py.numerics.irls import Problem
from islr_py.numerics.least_squares import LeastSquares
from islr_py.out_of_core.passes import summed
from islr_py.out_of_core.rows import PartitionedRows
from islr_py.out_of_core.triangles import block_solution, pooled


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """A constant and shares of some solutions' fits, plus any offset.

    With ``start``, it is the family's first guess instead, or else these coefficients.
    """

    shares: dict[LeastSquares, float] = field(default_factory=dict)
    constant: float = 0.0
    start: Floats | bool = False

    def halfway_to(self, other: "LinearPredictor") -> "LinearPredictor":
        """The mean of two."""
        both = self.shares | other.shares
        shares = {k: (self.shares.get(k, 0) + other.shares.get(k, 0)) / 2 for k in both}
        return LinearPredictor(shares, (self.constant + other.constant) / 2)


@dataclass(frozen=True, eq=False)
class BlockModel:
    """A family on some ``columns``, as each block needs it. ``mean_size`` is the mean of |y|."""

    family: Family
    classes: tuple[Any, ...] | None
    columns: Ints | None = None
    mean_size: float = np.nan

    def outcome(self, frame: ModelFrame) -> Outcome:
        """The response, which the specimen has shown to suit the family."""
        response, weights = frame.response, frame.weights_or_ones
        assert response is not None
        if isinstance(response, Factor):
            return Outcome(response.codes.astype(np.float64), weights, None, self.classes)
        if not isinstance(self.family, Binomial):
            return Outcome(column_of_numbers(response), weights)
        y, trials = proportions_and_trials(frame)
        return Outcome(y, weights if trials is None else weights * trials, trials, self.classes)

    def problem(self, frame: ModelFrame) -> Problem:
        """One block's arrays."""
        outcome, intercept = self.outcome(frame), frame.design.terms.intercept
        arrays = frame.regressors, outcome.y, outcome.weights
        whole = Problem(*arrays, self.family, frame.offset, intercept, trials=outcome.trials)
        return whole if self.columns is None else whole.with_columns(self.columns)

    def eta(self, problem: Problem, at: LinearPredictor) -> Floats:
        """A predictor's value in each row."""
        if at.start is True:
            sizes = problem.weights if problem.trials is None else problem.trials
            mean = self.family.starting_mean(problem.y, sizes)
            if isinstance(self.family, Gaussian):
                mean = np.where(mean == problem.y, mean, self.mean_size)
            with np.errstate(all="ignore"):
                return self.family.link.predictor(mean)
        if at.start is not False:
            return problem.plus_offset(problem.x @ at.start)
        fits = (share * solution.predict(problem.x) for solution, share in at.shares.items())
        return problem.plus_offset(sum(fits, np.full(len(problem.y), at.constant)))


class _Evaluated(NamedTuple):
    """The deviance at a predictor, the step from it if one is possible, and some other sums."""

    deviance: float
    step: LeastSquares | None
    is_finite: bool
    n_stranded: int
    sums: Floats


@dataclass(frozen=True, eq=False)
class Stopped:
    """Where the iteration stopped. The last step went from ``before`` towards ``proposed``."""

    solution: LeastSquares
    before: LinearPredictor
    proposed: LinearPredictor
    final: LinearPredictor
    deviance: float
    iterations: int
    converged: bool
    at_boundary: bool
    is_stranded: bool


class PartitionedProblem:
    """A generalised linear model's rows. ``varies`` says whether the response does."""

    def __init__(
        self, rows: PartitionedRows, model: BlockModel, epsilon: float, maxit: int, varies: bool
    ) -> None:
        self.rows, self.model, self.epsilon, self.maxit = rows, model, epsilon, maxit
        self.varies, self.average, self.spread, self.mean_offset = varies, np.nan, np.nan, 0.0
        self.intercept = rows.design.terms.intercept
        self.intercept &= model.columns is None or 0 in model.columns[:1]
        needs_size = isinstance(model.family, Gaussian) and model.family.link.name != "identity"
        if needs_size and np.isnan(model.mean_size):
            size = rows.reduced(partial(_total_size, model), summed) / rows.survey.totals["used"]
            self.model = replace(model, mean_size=float(size))

    def on(self, rows: PartitionedRows, columns: Ints | None = None) -> "PartitionedProblem":
        """The same problem under another coding, or on only some of the columns."""
        model = replace(self.model, columns=columns)
        return PartitionedProblem(rows, model, self.epsilon, self.maxit, self.varies)

    def solved(self, start: Floats | None = None) -> Stopped:
        """As ``irls``."""
        first = LinearPredictor(start=True if start is None else start)
        result, lowest = self._iterate(first, cautious=False)
        if result is None or result.is_stranded or rules.is_above(result.deviance, lowest):
            second, _ = self._iterate(first, cautious=True)
            if result is None or (second and rules.is_above(result.deviance, second.deviance)):
                result = second
        if result is None:
            raise rules.no_valid_fit(self.model.family)
        return result

    def null_deviance(self) -> float:
        """As in ``numerics.irls``, once this problem has been solved."""
        if self.intercept and not self.rows.design.offsets:
            return self.spread
        try:
            return self.on(self.rows, np.arange(int(self.intercept))).solved().deviance
        except rules.NoValidFitError:
            return np.nan

    def _iterate(self, at: LinearPredictor, cautious: bool) -> tuple[Stopped | None, float]:
        found, lowest = self._pass(at), np.inf
        if np.isinf(found.deviance):
            raise rules.no_valid_fit(self.model.family)
        for iteration in range(1, rules.most_iterations(self.maxit, cautious) + 1):
            if (solution := found.step) is None or not found.is_finite:
                return None, lowest
            before, previous, proposed = at, found.deviance, LinearPredictor({solution: 1.0})
            retreat = at if iteration > 1 else self._constant()
            ceiling = np.inf
            if cautious:
                ceiling = previous if retreat is at else self._pass(retreat).deviance
            at, found, is_impossible = self._shortened(proposed, retreat, ceiling, cautious)
            if np.isinf(found.deviance):
                return None, lowest
            lowest = min(lowest, found.deviance)
            limit = rules.tolerance(self.epsilon, found.deviance, self.spread, self.varies)
            if converged := abs(found.deviance - previous) < limit:
                break
        if at is not proposed:
            solution = self.rows.absorbing.reduced(
                partial(_regressed, self.model, before, at), pooled
            )
        assert solution is not None
        ending = iteration, converged, is_impossible, found.n_stranded > 0
        return Stopped(solution, before, proposed, at, found.deviance, *ending), lowest

    def _shortened(
        self, at: LinearPredictor, retreat: LinearPredictor, ceiling: float, cautious: bool
    ) -> tuple[LinearPredictor, _Evaluated, bool]:
        """With whether the whole step would have left the possible means."""
        found = self._pass(at)
        is_impossible = bool(np.isinf(found.deviance))
        for _ in range(rules.MOST_HALVINGS):
            if np.isfinite(found.deviance) and not cautious:
                break
            there = self._pass(halfway := at.halfway_to(retreat))
            if rules.is_good_enough(found.deviance, min(ceiling, there.deviance)):
                break
            at, found = halfway, there
        return at, found, is_impossible

    def _constant(self) -> LinearPredictor:
        if not self.intercept:
            return LinearPredictor()
        with np.errstate(all="ignore"):
            level = float(self.model.family.link.predictor(np.array([self.average]))[0])
        return LinearPredictor(constant=level - self.mean_offset)

    def _pass(self, at: LinearPredictor) -> _Evaluated:
        """The first also finds the mean response, and the second the deviance about that."""
        centre = self.average if np.isnan(self.spread) else np.nan
        found = self.rows.absorbing.reduced(partial(_evaluated, self.model, at, centre), _merged)
        total, weight, offsets, spread = found.sums
        self.average, self.mean_offset = total / weight, offsets / self.rows.survey.totals["used"]
        self.spread = self.spread if np.isnan(centre) else float(spread)
        return found


def _total_size(model: BlockModel, frame: ModelFrame) -> float:
    return float(np.abs(model.outcome(frame).y).sum())


@np.errstate(all="ignore")
def _evaluated(
    model: BlockModel, at: LinearPredictor, centre: float, frame: ModelFrame
) -> _Evaluated:
    problem = model.problem(frame)
    y, prior, eta = problem.y, problem.weights, model.eta(problem, at)
    spread = 0.0 if np.isnan(centre) else model.family.deviance(y, np.full(len(y), centre), prior)
    sums = np.array([prior @ y, prior.sum(), frame.offset_or_zeros.sum(), spread])
    mu, deviance = problem.evaluate(eta)
    if np.isinf(deviance):
        return _Evaluated(deviance, None, False, 0, sums)
    residuals, weights = problem.working(eta, mu)
    n_stranded = int(rules.is_stranded(problem, eta, mu))
    if not np.isfinite(residuals @ weights):
        return _Evaluated(deviance, None, False, n_stranded, sums)
    target = problem.plus_offset(eta + residuals, -1)
    step = block_solution(problem.x, target, weights, problem.intercept)
    return _Evaluated(deviance, step, True, n_stranded, sums)


def _merged(passes: Sequence[_Evaluated]) -> _Evaluated:
    deviances, steps, are_finite, stranded, sums = zip(*passes, strict=True)
    return _Evaluated(
        sum(deviances), pooled(steps), all(are_finite), sum(stranded), summed([*sums])
    )


def working_at(model: BlockModel, problem: Problem, at: LinearPredictor) -> tuple[Floats, ...]:
    """The predictor, the means, the working residuals and the working weights."""
    eta = model.eta(problem, at)
    with np.errstate(all="ignore"):
        mu = model.family.link.mean(eta)
        return eta, mu, *problem.working(eta, mu)


def _regressed(
    model: BlockModel, before: LinearPredictor, at: LinearPredictor, frame: ModelFrame
) -> LeastSquares | None:
    """The coefficients of a shortened step, under the weights that it was taken with."""
    problem = model.problem(frame)
    target, weights = model.eta(problem, at), working_at(model, problem, before)[3]
    return block_solution(problem.x, problem.plus_offset(target, -1), weights, problem.intercept)

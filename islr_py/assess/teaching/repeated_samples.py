"""A linear model's estimates and standard errors, on responses drawn again and again."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from islr_py.arguments import whole_number
from islr_py.arrays import Floats, Ints
from islr_py.assess.simulation import drawn_responses
from islr_py.assess.teaching.error_patterns import ErrorPattern
from islr_py.errors import DataError, listing, quietly
from islr_py.formula.inputs import Inputs
from islr_py.inference.capabilities import has_family
from islr_py.inference.covariance import TYPES, Scores, robust_covariance, type_named
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.influence import Influence
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.separation import separation_in
from islr_py.numerics.irls import NoValidFitError, irls
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.memory import check_size
from islr_py.numerics.random import RandomStream
from islr_py.progress import progress_bar

_BLOCK_CELLS = 2_000_000
_MOST_ROWS = 1_000_000


def sample_rows(fit: LinearModel, n: int | None, column: int) -> Ints:
    """n of the rows used, evenly spread along a column, so that they resemble the whole."""
    used = np.flatnonzero(fit.frame.weights_or_ones)
    if n is None:
        return used
    n = whole_number("n", n, fit.rank + 1, _MOST_ROWS)
    check_size("The model matrix", n, fit.design.width)
    ranked = used[np.argsort(fit.frame.matrix[used, column], kind="stable")]
    return np.sort(ranked[(2 * np.arange(n) + 1) * len(used) // (2 * n)])


@dataclass(frozen=True, eq=False)
class Experiment:
    """Samples at the ``pattern``'s rows, with the fit as the truth."""

    fit: LinearModel
    pattern: ErrorPattern
    vcov: str | None

    @cached_property
    def formula_errors(self) -> Floats:
        """√diag(dispersion × (X'WX)⁻¹) at these rows."""
        spreads = np.linalg.norm(self._truth.solution.inverse_factor, axis=1)
        return np.asarray(np.sqrt(self.fit.dispersion) * spreads)

    @property
    def test_df(self) -> float:
        """The degrees of freedom of each sample's t tests; infinite for z tests."""
        return self._df_residual if np.isfinite(self.fit.test_df) else np.inf

    def run(self, nsim: int, source: RandomStream) -> Floats:
        """The estimates, their usual SEs and those under ``vcov``, by sample and kept column.

        A sample that has no finite estimates is NaN throughout.
        """
        fit, results = self.fit, np.full((3, nsim, self.fit.rank), np.nan)
        step = 1 if has_family(fit) else max(_BLOCK_CELLS // len(self._truth.frame), 1)
        with progress_bar(nsim, "Refitting") as bar:
            for start in range(0, nsim, step):
                size = min(step, nsim - start)
                drawn = (
                    self._iterated(fit, source)
                    if has_family(fit)
                    else self._projected(size, source)
                )
                results[:, start : start + size] = drawn
                bar.update(size)
        return results

    @property
    def _df_residual(self) -> int:
        return len(self.pattern.rows) - self.fit.rank

    @cached_property
    def _truth(self) -> Influence:
        """The least-squares step at the true coefficients, which has no residuals yet."""
        fit, rows = self.fit, self.pattern.rows
        frame, zeros = fit.frame.take(rows), np.zeros(len(rows))
        weights = None if fit.working_weights is None else fit.working_weights[rows]
        solution = least_squares(frame.matrix, zeros, weights, intercept=fit.design.terms.intercept)
        if len(lost := np.setxor1d(fit.solution.kept, solution.kept)):
            names = listing(fit.design.columns[j] for j in lost)
            raise DataError(f"The {len(rows):,} rows picked cannot estimate {names}. Raise n=.")
        return Influence(frame, solution, weights, zeros, zeros, fit.dispersion, fit.rank)

    def _projected(self, nsim: int, source: RandomStream) -> Floats:
        """With √w X F = Q and weighted errors e, estimates are b + FQ'e, and residuals e − QQ'e."""
        truth, own = self._truth, self.fit.solution
        basis, factor = truth.whitened_rows(), truth.solution.inverse_factor
        errors = np.sqrt(truth.dispersion) * self.pattern.drawn(nsim, source)
        within = errors @ basis
        residuals = errors - within @ basis.T
        sigmas = np.sqrt((residuals**2).sum(axis=1) / self._df_residual)
        usual = chosen = np.outer(sigmas, np.linalg.norm(factor, axis=1))
        if self.vcov:
            scores = Scores.of_least_squares(truth)
            chosen = np.array(
                [self._robust(replace(scores, values=basis * e[:, None])) for e in residuals]
            )
        return np.stack([own.coefficients[own.kept] + within @ factor.T, usual, chosen])

    def _iterated(self, fit: GeneralisedModel, source: RandomStream) -> Floats | float:
        frame, rows = self._truth.frame, self.pattern.rows
        weights = fit.problem.weights[rows]
        y = drawn_responses(fit, fit.iterated.mean[rows], weights, 1, source)[0]
        problem = replace(
            fit.problem, x=frame.matrix, y=y, weights=weights, offset=frame.offset, trials=None
        )
        try:
            result = irls(problem, fit.iterated.predictor[rows])
        except NoValidFitError:
            return np.nan
        solution = result.solution
        if not result.converged or solution.rank != fit.rank or separation_in(problem, result):
            return np.nan
        residuals, weights = problem.working(result.predictor, result.mean)
        is_estimated = fit.family.estimates_dispersion
        dispersion = float(weights @ residuals**2) / self._df_residual if is_estimated else 1.0
        usual = chosen = np.sqrt(dispersion) * np.linalg.norm(solution.inverse_factor, axis=1)
        if self.vcov:
            influence = replace(
                self._truth,
                solution=solution,
                working_weights=result.working_weights,
                working_residuals=residuals,
            )
            chosen = self._robust(Scores.of_least_squares(influence))
        return np.stack([solution.coefficients[solution.kept], usual, chosen])[:, None]

    def _robust(self, scores: Scores) -> Floats:
        """The standard errors that ``summary(refit, vcov=)`` would give."""
        inputs, type, cluster = self._covariance
        if inputs is not self.fit.inputs:
            scores = replace(scores, positions=np.arange(len(scores.values)))
        values, _ = robust_covariance(scores, inputs, type, cluster, None, True)
        return np.sqrt(np.diag(values))

    @cached_property
    def _covariance(self) -> tuple[Inputs, str, str | None]:
        fit, vcov = self.fit, str(self.vcov)
        if vcov == "cluster" and self.pattern.groups is not None:
            return Inputs.of("~ 1", {"group": self.pattern.groups}), fit.cluster_type, "group"
        if vcov == "cluster" and vcov not in fit.inputs.data:
            raise DataError('vcov="cluster" goes with errors="grouped". Or name a column: "~ g".')
        with quietly():
            fit.estimates_under(vcov)  # For its message on a name that means nothing.
        type = type_named(vcov)
        return (fit.inputs, type, None) if type in TYPES else (fit.inputs, fit.cluster_type, vcov)

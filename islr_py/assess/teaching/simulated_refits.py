"""A linear or generalised linear model's estimates, on responses drawn from the fit itself."""

from dataclasses import replace

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.teaching.simulation import drawn_means
from islr_py.inference.capabilities import has_family
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.separation import separation_in
from islr_py.numerics.irls import NoValidFitError, Problem, irls
from islr_py.numerics.random import RandomStream
from islr_py.progress import progress_bar

_BLOCK_CELLS = 2_000_000


def refitted(fit: LinearModel, nsim: int, source: RandomStream) -> tuple[Floats, Floats]:
    """Estimates and standard errors: a row for each simulation, a column for each kept column.

    A simulation that has no finite estimates is a row of NaN.
    """
    results = np.full((2, nsim, fit.rank), np.nan)
    with progress_bar(nsim, "Refitting") as bar:
        if has_family(fit):
            problem = fit.problem.with_columns(fit.solution.kept)
            for k in range(nsim):
                y = drawn_means(fit, problem.weights, 1, source)[0]
                drawn = replace(problem, y=np.where(problem.weights > 0, y, problem.y))
                results[:, k] = _iterated(fit, drawn)
                bar.update()
        else:
            basis, step = fit.influence.whitened_rows(), max(_BLOCK_CELLS // fit.nobs(), 1)
            for start in range(0, nsim, step):
                size = min(step, nsim - start)
                results[:, start : start + size] = _projected(fit, basis, size, source)
                bar.update(size)
    return results[0], results[1]


def _projected(fit: LinearModel, basis: Floats, nsim: int, source: RandomStream) -> Floats:
    """With √w X F = Q and weighted errors e, estimates are b + FQ'e and RSS is |e|² − |Q'e|²."""
    errors = np.sqrt(fit.dispersion) * source.normal(nsim * len(basis)).reshape(nsim, -1)
    within, solution = errors @ basis, fit.solution
    variances = ((errors**2).sum(axis=1) - (within**2).sum(axis=1)) / fit.df_residual
    estimates = solution.coefficients[solution.kept] + within @ solution.inverse_factor.T
    spreads = np.linalg.norm(solution.inverse_factor, axis=1)
    return np.stack([estimates, np.outer(np.sqrt(np.maximum(variances, 0)), spreads)])


def _iterated(fit: GeneralisedModel, problem: Problem) -> Floats | float:
    try:
        result = irls(problem, fit.iterated.predictor)
    except NoValidFitError:
        return np.nan
    solution = result.solution
    if not result.converged or solution.rank < fit.rank or separation_in(problem, result):
        return np.nan
    dispersion = 1.0
    if fit.family.estimates_dispersion:
        residuals, weights = problem.working(result.predictor, result.mean)
        dispersion = float(weights @ residuals**2) / fit.df_residual
    errors = np.sqrt(dispersion) * np.linalg.norm(solution.inverse_factor, axis=1)
    return np.stack([solution.coefficients, errors])

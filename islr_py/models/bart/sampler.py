"""BART's Gibbs sampler: stochtree updates the trees, under the priors of R's package BART.

The priors are those of Chipman, George and McCulloch (2010). A binary response is a probit,
sampled through Albert and Chib's latent normal variables.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtri, log_ndtr, ndtri_exp

from islr_py.arrays import Floats
from islr_py.models.bart.posterior import Posterior, Recorder
from islr_py.progress import progress_bar

_SIGMA_DF = 3
_SIGMA_QUANTILE = 0.9
_SMALLEST_SIGMA = 1e-3
_PROBIT_HALF_RANGE = 3.0
_CHECKED_ROWS = 20
_FEW_VALUES = 100


@dataclass(frozen=True)
class Schedule:
    """The arguments of ``bart``, checked."""

    ntree: int
    ndpost: int
    nskip: int
    keepevery: int
    k: float
    power: float
    base: float

    @property
    def sweeps(self) -> int:
        """How many times every tree is updated."""
        return self.nskip + self.ndpost * self.keepevery

    @property
    def kept(self) -> range:
        """The sweeps whose draws are kept."""
        return range(self.nskip + self.keepevery - 1, self.sweeps, self.keepevery)


@dataclass(frozen=True, eq=False)
class MarkovChain:
    """The draws kept, the mean number of splits on each column, and a trace over all sweeps.

    The trace is σ for a standardised response, and the mean deviance for a binary one.
    """

    schedule: Schedule
    posterior: Posterior
    split_counts: Floats
    trace: Floats


class NormalErrors:
    """y = f(x) + N(0, σ² / w), with νλ / σ² ~ χ²(ν). The response is standardised."""

    def __init__(self, x: Floats, y: Floats, weights: Floats) -> None:
        self.first_residuals, self.weights, self.half_range = y, weights, np.ptp(y) / 2
        self.variance = max(_linear_sigma(x, y, weights), _SMALLEST_SIGMA) ** 2
        self._prior_squares = self.variance * chdtri(_SIGMA_DF, _SIGMA_QUANTILE)

    def update(self, sampler: Any, residual: Any, rng: np.random.Generator) -> float:
        """Draw σ² given the trees, and return σ."""
        squares = self._prior_squares + np.sum(self.weights * residual.get_residual().ravel() ** 2)
        self.variance = float(squares / rng.chisquare(_SIGMA_DF + len(self.weights)))
        return float(np.sqrt(self.variance))


class ProbitErrors:
    """y = 1 where centre + f(x) + N(0, 1) is positive."""

    def __init__(self, y: Floats, centre: float) -> None:
        self.first_residuals, self.weights = y - y.mean(), np.ones(len(y))
        self.half_range, self.variance = _PROBIT_HALF_RANGE, 1.0
        self._signs, self._centre = 2 * y - 1, centre

    def update(self, sampler: Any, residual: Any, rng: np.random.Generator) -> float:
        """Draw the latent errors given the trees, and return the mean deviance."""
        logs = log_ndtr(self._signs * (self._centre + sampler.get_cached_forest_predictions()))
        residual.update_data(-self._signs * ndtri_exp(logs - rng.exponential(size=len(logs))))
        return float(-2 * logs.mean())


def run_chain(
    x: Floats, chances: Floats, errors: NormalErrors | ProbitErrors, schedule: Schedule, seed: int
) -> MarkovChain:
    """Sample the sum of trees. ``chances`` are the columns' prior chances of being split on."""
    stochtree = _stochtree()
    dataset, residual = stochtree.Dataset(), stochtree.Residual(errors.first_residuals.copy())
    ranked, midpoints = _ranked_if_few_values(x)
    dataset.add_covariates(ranked)
    if np.ptp(errors.weights):
        dataset.add_variance_weights(1 / errors.weights)
    noise = stochtree.GlobalModelConfig(errors.variance)
    prior = stochtree.ForestModelConfig(
        num_trees=schedule.ntree,
        num_observations=len(x),
        feature_types=np.zeros(len(chances), dtype=int),
        variable_weights=chances,
        alpha=schedule.base,
        beta=schedule.power,
        leaf_model_scale=float(errors.half_range / schedule.k) ** 2 / schedule.ntree,
    )
    sampler = stochtree.ForestSampler(dataset, noise, prior)
    forest, unused = stochtree.Forest(schedule.ntree), stochtree.ForestContainer(schedule.ntree)
    sampler.prepare_for_sampler(dataset, residual, forest, 0, np.zeros(1))
    state = unused, forest, dataset, residual, stochtree.RNG(seed), noise, prior
    recorder, rng = Recorder(forest, schedule.ntree), np.random.default_rng(seed)
    trace, counts = np.empty(schedule.sweeps), np.zeros(len(chances))
    with progress_bar(schedule.sweeps, "Sampling trees") as bar:
        for sweep in range(schedule.sweeps):
            sampler.sample_one_iteration(*state, keep_forest=False, gfr=False)
            trace[sweep] = errors.update(sampler, residual, rng)
            noise.update_global_error_variance(errors.variance)
            recorder.follow()
            if sweep in schedule.kept:
                recorder.keep()
                counts += forest.get_overall_split_counts(len(chances))
            bar.update()
    posterior = recorder.posterior()
    for j, cuts in midpoints.items():
        splits = posterior.columns == j
        posterior.thresholds[splits] = cuts[posterior.thresholds[splits].astype(np.intp)]
    # The Recorder relies on how stochtree changes trees, which a later version might alter.
    last = posterior.summarised(x[:_CHECKED_ROWS], lambda draws: draws[-1])
    if not np.allclose(last, forest.predict(dataset)[:_CHECKED_ROWS]):
        raise RuntimeError("bart() cannot read this version of stochtree. Install stochtree 0.4.")
    return MarkovChain(schedule, posterior, counts / schedule.ndpost, trace)


def _stochtree() -> Any:
    try:
        import stochtree
    except ModuleNotFoundError as error:
        raise ImportError(
            "bart() needs the stochtree library. In your clone of islr_py, run: "
            'pip install ".[bart]"'
        ) from error
    return stochtree


def _ranked_if_few_values(x: Floats) -> tuple[Floats, dict[int, Floats]]:
    """Ranks in place of any column with few distinct values, and the midpoints between those.

    stochtree cuts uniformly over a column's range. As in R, each gap between few values should be
    as likely a cut as any other, however wide it is.
    """
    ranked, midpoints = x.copy(), {}
    for j, column in enumerate(x.T):
        values, ranks = np.unique(column, return_inverse=True)
        if len(values) < _FEW_VALUES:
            middles = values[:-1] + np.diff(values) / 2
            ranked[:, j], midpoints[j] = ranks, np.where(middles < values[1:], middles, values[:-1])
    return ranked, midpoints


def _linear_sigma(x: Floats, y: Floats, weights: Floats) -> float:
    """The residual standard error of a linear fit; with too few rows for one, that of y."""
    if len(y) <= x.shape[1] + 1:
        return 1.0
    ranges, roots = np.ptp(x, axis=0), np.sqrt(weights)
    scaled = (x - x.mean(axis=0)) / np.where(ranges > 0, ranges, 1.0)
    matrix = roots[:, None] * np.column_stack([np.ones(len(y)), scaled])
    coefficients, _, rank, _ = np.linalg.lstsq(matrix, roots * y)
    return float(np.sqrt(np.sum((roots * y - matrix @ coefficients) ** 2) / (len(y) - rank)))

"""Bayesian additive regression trees: fitting, posterior intervals and importance."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from islr_py.arguments import known_keywords, one_of, positive, proportion, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, PerRow
from islr_py.interface import Training, refuse_unused
from islr_py.models.bart.sampler import MarkovChain, NormalErrors, ProbitErrors, Schedule, run_chain
from islr_py.models.shared import split_variables
from islr_py.models.shared.ensemble import Ensemble
from islr_py.models.shared.split_variables import Feature
from islr_py.numerics.memory import check_size
from islr_py.numerics.random import RandomStream, recorded_seed, stream
from islr_py.results.tables import Table

# Work is counted in rows times tree updates. Each update costs about this many more rows.
_OVERHEAD_ROWS = 100
_QUICK_REFIT = 8_000_000
_SHUFFLED_PREDICTIONS = 5_000
_SHUFFLED_ROWS = (20, 300)
# Using a fit never draws from the user's random stream.
_FIXED_SEED = 1
_MOST_TREE_DRAWS = 50_000_000
_FEWEST_ROWS = 11
_MOST_SWEEPS = 10_000_000
_MOST_COUNTED_LEVELS = 10


class BartFit(Ensemble):
    """The result of ``bart``."""

    _chain: MarkovChain
    # That of the rows used, if the fit is weighted.
    _mean_weight: float | None

    simpler_when_larger = ("k",)

    @property
    def title(self) -> str:
        return f"BART for {self._task}"

    @property
    def ntree(self) -> int:
        """The number of trees in the sum."""
        return self._chain.schedule.ntree

    @property
    def ndpost(self) -> int:
        """The number of draws kept."""
        return self._chain.schedule.ndpost

    @property
    def trace(self) -> pd.Series:
        """σ after each sweep, with those discarded; for classes, the mean deviance."""
        unit = self._spread * np.sqrt(self._mean_weight or 1)
        sweeps = pd.RangeIndex(1, len(self._chain.trace) + 1, name="sweep")
        name = "sigma" if self.classes is None else "deviance"
        return pd.Series(unit * self._chain.trace, sweeps, name=name)

    @property
    def is_quick(self) -> bool:
        work = self.ntree * self._chain.schedule.sweeps * (len(self.frame) + _OVERHEAD_ROWS)
        return super().is_quick and work <= _QUICK_REFIT

    def sigma(self) -> float:
        """The posterior mean of the error's standard deviation, at a weight of 1."""
        if self.classes is not None:
            raise self.not_applicable("sigma", "it predicts classes")
        return float(self._sigmas.mean())

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
        interval: str = "none",
        level: float = 0.95,
    ) -> pd.Series | pd.DataFrame:
        """The posterior mean; for classes, the class, or with ``type="prob"`` the probabilities.

        ``interval="confidence"`` (or "credible") gives the columns ``fit``, ``lwr`` and ``upr``:
        posterior quantiles of the mean, or of the second class's probability. "prediction" adds
        the error of a single new row.
        """
        kinds = ["none", "confidence", "credible"] + ["prediction"] * (self.classes is None)
        level, frame = proportion("level", level), self.frame_for(newdata)
        if one_of("interval", interval, kinds) == "none":
            return self._prediction(frame, type, threshold)
        scale = "response" if self.classes is None else "prob"
        if threshold is not None or type not in (None, scale):
            raise DataError(f'interval= goes with type="{scale}", and without threshold=.')
        if interval == "prediction" and self._mean_weight is not None:
            warn("The fit is weighted; this interval is for a weight of 1.")
        lower, upper = self._limits(frame, level, with_noise=interval == "prediction")
        return frame.table({"fit": self._means(frame), "lwr": lower, "upr": upper})

    def importance(self) -> pd.DataFrame:
        """How many splits use each variable, over all the trees of an average draw.

        ``by.chance`` is the count that the prior alone would give, which is larger for a factor.
        Counts stay close to it among many trees, so the rows are sorted by ``shuffled``: the root
        mean square change in a sample of predictions when the variable is shuffled.
        """
        owners, counts = column_owners(self._features), self._chain.split_counts
        columns = {"varcount": counts, "by.chance": counts.sum() * split_chances(self._features)}
        table = pd.DataFrame(
            {name: self._by_variable(np.bincount(owners, v)) for name, v in columns.items()}
        )
        table["shuffled"] = self._shuffled_changes
        return Table.of(table.sort_values("shuffled", ascending=False, kind="stable"))

    def glance(self) -> pd.DataFrame:
        """One row: the size of the chain, and σ for a numeric response."""
        noise = {"sigma": self.sigma()} if self.classes is None else {}
        return one_row({"ntree": self.ntree, "ndpost": self.ndpost, **noise, "nobs": self.nobs()})

    def predict_band(self, frame: ModelFrame, level: float = 0.95) -> tuple[Floats, Floats]:
        return self._limits(frame, level, with_noise=False)

    @property
    def _sigmas(self) -> Floats:
        return self.trace.to_numpy()[self._chain.schedule.kept]

    @cached_property
    def _training_means(self) -> Floats:
        return self._posterior_means(with_dummies(self.frame, self._features))

    @cached_property
    def _shuffled_changes(self) -> pd.Series:
        owners = np.array([f.variable for f in self._features])[column_owners(self._features)]
        size = int(np.clip(_SHUFFLED_PREDICTIONS // len(self._features), *_SHUFFLED_ROWS))
        used = np.flatnonzero(self.frame.weights_or_ones)
        rows = used[RandomStream(_FIXED_SEED).sample(len(used), min(size, len(used)))]
        x = with_dummies(self.frame.take(rows), self._features)
        # The rows are in random order, so each may take its neighbour's value.
        before, others = self._posterior_means(x), np.roll(x, 1, axis=0)
        changes = {
            name: self._posterior_means(np.where(owners == name, others, x)) - before
            for name in dict.fromkeys(owners.tolist())
        }
        return pd.DataFrame(changes).pow(2).mean().pow(0.5)

    def _predicted(self, frame: ModelFrame) -> Floats:
        means = self._means(frame)
        return np.column_stack([1 - means, means]) if self.classes else means

    def _means(self, frame: ModelFrame) -> Floats:
        if self.is_training(frame):
            return self._training_means.copy()
        return self._posterior_means(with_dummies(frame, self._features))

    def _posterior_means(self, x: Floats) -> Floats:
        posterior = self._chain.posterior
        if self.classes is None:
            return self._as_response(posterior.mean(x))
        return posterior.summarised(x, lambda draws: self._as_response(draws).mean(axis=0))

    def _as_response(self, sums: Floats) -> Floats:
        values = self._centre + self._spread * sums
        return values if self.classes is None else np.asarray(ndtr(values))

    def _limits(self, frame: ModelFrame, level: float, with_noise: bool) -> tuple[Floats, Floats]:
        noise = np.zeros(self.ndpost)
        if with_noise:
            # Evenly spaced normal scores in a fixed order: steadier than draws, and repeatable.
            ranks = RandomStream(_FIXED_SEED).sample(self.ndpost)
            noise = self._sigmas * ndtri((ranks + 0.5) / self.ndpost)
        tails = [(1 - level) / 2, (1 + level) / 2]

        def quantiles(draws: Floats) -> Floats:
            return np.quantile(self._as_response(draws) + noise[:, None], tails, axis=0)

        x = with_dummies(frame, self._features)
        lower, upper = self._chain.posterior.summarised(x, quantiles)
        return lower, upper

    def _leading_measure(self) -> pd.Series:
        return self._shuffled_changes.rename("Typical change in the prediction when shuffled")


@known_keywords
def bart(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
    ntree: int | None = None,
    ndpost: int = 1000,
    nskip: int = 100,
    keepevery: int | None = None,
    k: float = 2.0,
    power: float = 2.0,
    base: float = 0.95,
    seed: int | None = None,
) -> BartFit:
    """Fit Bayesian additive regression trees, by sampling from their posterior.

    The model is y = Σ treeⱼ(x) + N(0, σ²) or, for two classes, P = Φ(Σ treeⱼ(x)).

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``. A factor, text or logical response must have two classes.
    weights : str, array or Series, optional
        Inversely proportional to each row's error variance, for a numeric response.
    ntree : int, optional
        The number of trees in the sum: by default 200, or 50 for classes.
    ndpost, nskip : int
        The number of draws to keep, and of sweeps to discard before them.
    keepevery : int, optional
        Sweeps for each draw kept: by default 1, or 10 for classes.
    k : float
        Half the response's range is k prior standard deviations of the sum. More is smoother.
    power, base : float
        A node at depth d splits with prior probability base / (1 + d)^power.
    seed : int, optional
        By default, draws come from the ``set_seed`` stream.

    Returns
    -------
    BartFit
        One chain's trees. ``.trace`` has σ after every sweep, or the mean deviance for classes.

    Examples
    --------
    >>> from islr_py import load_data
    >>> boston = load_data("Boston")
    >>> fit = bart("medv ~ lstat + rm", boston, ntree=20, ndpost=100, seed=1)
    >>> list(fit.predict(boston.head(), interval="confidence"))
    ['fit', 'lwr', 'upr']
    """
    training = Training.of(formula, data, subset, weights, env)
    frame = training.frame
    lengths = {"ntree": ntree, "ndpost": ndpost, "nskip": nskip, "keepevery": keepevery}
    options = {**lengths, "k": k, "power": power, "base": base, "seed": seed}
    features = split_variables.features_of(frame, "bart")
    target = split_variables.target_of(frame, "bart")
    is_binary, response = target.classes is not None, frame.design.response
    if target.n_classes > 2:
        raise DataError(
            f"bart() takes numbers or two classes, but {response} has {target.n_classes} "
            "classes. Use random_forest() or gbm()."
        )
    refuse_unused(frame, "A binary bart" if is_binary else "bart", weights=is_binary)
    schedule = _schedule(options, is_binary)
    used = np.flatnonzero(frame.weights_or_ones)
    if len(used) < _FEWEST_ROWS:
        raise DataError(
            f"bart() needs at least {_FEWEST_ROWS} rows to split into leaves of 5, but has "
            f"{len(used)}. Use lm() or glm()."
        )
    x, y = with_dummies(frame, features)[used], target.values[used]
    w = frame.weights_or_ones[used]
    errors: NormalErrors | ProbitErrors
    if is_binary:
        centre, spread = float(ndtri(y.mean())), 1.0
        errors = ProbitErrors(y, centre)
    else:
        centre, spread = split_variables.centre_and_spread(y, response)
        errors = NormalErrors(x, (y - centre) / spread, w / w.mean())
    chain = run_chain(x, split_chances(features), errors, schedule, stream(seed).seeds(1)[0])
    unsplit = (
        "No tree has a split, so every prediction is the same. A split needs a predictor that "
        "varies, and 5 rows on each side."
    )
    notes = [*target.notes, *([] if chain.split_counts.any() else [unsplit])]
    return BartFit(
        **training.fields(bart, options, target.response, notes),
        seed=recorded_seed(seed),
        _features=features,
        _chain=chain,
        _mean_weight=None if frame.weights is None else float(w.mean()),
        _centre=centre,
        _spread=spread,
    )


def _schedule(given: Mapping[str, Any], is_binary: bool) -> Schedule:
    defaults = {"ntree": 50, "keepevery": 10} if is_binary else {"ntree": 200, "keepevery": 1}
    options = {name: defaults.get(name) if v is None else v for name, v in given.items()}
    schedule = Schedule(
        whole_number("ntree", options["ntree"]),
        whole_number("ndpost", options["ndpost"], 2),
        whole_number("nskip", options["nskip"], 0),
        whole_number("keepevery", options["keepevery"]),
        positive("k", options["k"]),
        positive("power", options["power"]),
        proportion("base", options["base"]),
    )
    if schedule.ntree * schedule.ndpost > _MOST_TREE_DRAWS or schedule.sweeps > _MOST_SWEEPS:
        raise DataError(
            f"ntree × ndpost may be at most {_MOST_TREE_DRAWS:,}, and nskip + ndpost × keepevery "
            f"at most {_MOST_SWEEPS:,}. Lower one of them."
        )
    return schedule


def column_owners(features: Sequence[Feature]) -> Ints:
    """For each column of ``with_dummies``, the position of its feature."""
    levels = _level_counts(features)
    return np.repeat(np.arange(len(features)), np.where(levels > 2, levels, 1))


def with_dummies(frame: ModelFrame, features: Sequence[Feature]) -> Floats:
    """The predictors, with a 0/1 column for every level of a factor that has three or more."""
    frame.design.refuse_identifiers()
    owners = column_owners(features)
    rows, columns = len(frame), len(owners)
    needed = int(4.2 * rows * columns)
    check_size("With a column for each level, bart()", rows, columns, working_cells=needed)
    x = split_variables.feature_matrix(frame).take(owners, axis=1)
    is_dummy = np.bincount(owners)[owners] > 1
    levels = np.arange(len(owners)) - np.searchsorted(owners, owners)
    x[:, is_dummy] = x[:, is_dummy] == levels[is_dummy]
    return x


def split_chances(features: Sequence[Feature]) -> Floats:
    """Each column's prior chance of being split on.

    As in R, each level of a factor counts as a variable; but only up to ten, so that a factor with
    hundreds does not crowd out the other variables.
    """
    owners = column_owners(features)
    shares = np.minimum(_level_counts(features), _MOST_COUNTED_LEVELS)
    return np.asarray((shares / shares.sum() / np.bincount(owners))[owners])


def _level_counts(features: Sequence[Feature]) -> Ints:
    return np.array([len(f.levels or ()) if f.is_nominal else 1 for f in features])

"""A BART model: its posterior means and intervals, and its variables' importance."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arguments import one_of, proportion
from islr_py.arrays import Floats
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError, warn
from islr_py.formula.frame import ModelFrame
from islr_py.models.bart.dummies import column_owners, split_chances, with_dummies
from islr_py.models.bart.sampler import MarkovChain
from islr_py.models.shared.ensemble import Ensemble
from islr_py.numerics.random import RandomStream
from islr_py.results.tables import Table

# Work is counted in rows times tree updates. Each update costs about this many more rows.
_OVERHEAD_ROWS = 100
_QUICK_REFIT = 8_000_000
_SHUFFLED_PREDICTIONS = 5_000
_SHUFFLED_ROWS = (20, 300)
# Using a fit never draws from the user's random stream.
_FIXED_SEED = 1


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
        figures = {"ntree": self.ntree, "ndpost": self.ndpost, **noise, "nobs": self.nobs()}
        return one_row(figures)

    def predict_band(self, frame: ModelFrame) -> tuple[Floats, Floats]:
        return self._limits(frame, 0.95, with_noise=False)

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
        from scipy.special import ndtr

        values = self._centre + self._spread * sums
        return values if self.classes is None else np.asarray(ndtr(values))

    def _limits(self, frame: ModelFrame, level: float, with_noise: bool) -> tuple[Floats, Floats]:
        from scipy.special import ndtri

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

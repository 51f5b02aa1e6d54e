"""The numbers in a first table: each group's counts and statistics, and how the groups differ."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.vectors import Factor, Vector
from islr_py.numerics.quantiles import quantiles
from islr_py.reporting.papers import balance

Groups = Mapping[str, Ints]


@dataclass(frozen=True, eq=False)
class GroupedSample:
    """The rows of each column. Neither the whole nor the rows of no group are ``compared``."""

    groups: Groups
    compared: Sequence[str]
    weights: Floats

    @cached_property
    def is_counted(self) -> bool:
        """Whether the weights are numbers of cases."""
        return not (self.weights % 1).any()

    def text(self, n: float) -> str:
        """A count, or a sum of weights."""
        return f"{n:,.{0 if self.is_counted else 1}f}"

    def sizes(self, among: Mask | bool = True) -> list[Any]:
        """The cases in each group."""
        weights = self.weights * among
        return list(self._whole(np.array([weights[at].sum() for at in self.groups.values()])))

    def counts(self, factor: Factor) -> Floats:
        """A row for each group, and a column for each level."""
        known = [at[factor.codes[at] >= 0] for at in self.groups.values()]
        n = len(factor.levels)
        return self._whole(
            np.array([np.bincount(factor.codes[k], self.weights[k], n) for k in known])
        )

    def statistics(self, values: Floats) -> list[dict[str, float]]:
        """Each group's n, mean and SD; and its quartiles, unless the rows are weighted."""
        is_used = ~np.isnan(values) & (self.weights > 0)
        known = [at[is_used[at]] for at in self.groups.values()]
        return [self._statistics(values[at], self.weights[at]) for at in known]

    def smd(self, vector: Vector) -> float:
        """The standardised mean difference."""
        if isinstance(vector, Factor):
            return balance.smd_of_counts(self.counts(vector)[self._at])
        found = self.statistics(vector.values)
        return balance.smd_of_means(*([found[k][key] for k in self._at] for key in ("mean", "sd")))

    def test(self, vector: Vector, by_median: bool) -> tuple[float, str]:
        """The p-value for no difference, and the name of its test."""
        if isinstance(vector, Factor):
            return balance.p_of_counts(self.counts(vector)[self._at])
        samples = [vector.values[self.groups[name]] for name in self.compared]
        return balance.p_of_numbers(samples, by_median)

    @property
    def _at(self) -> list[int]:
        return [k for k, name in enumerate(self.groups) if name in self.compared]

    def _whole(self, sums: Any) -> NDArray[Any]:
        return np.asarray(sums, np.int64 if self.is_counted else np.float64)

    def _statistics(self, x: Floats, weights: Floats) -> dict[str, float]:
        total = weights.sum()
        n = total if self.is_counted else len(x)
        with np.errstate(invalid="ignore", over="ignore"):
            mean = (weights * x).sum() / total if n else math.nan
            spread = (weights * (x - mean) ** 2).sum() / total * n / (n - 1) if n > 1 else math.nan
            has_quartiles = n and (weights == 1).all()
            q1, median, q3 = quantiles(x, [0.25, 0.5, 0.75]) if has_quartiles else [math.nan] * 3
        numbers = {"mean": mean, "sd": math.sqrt(spread), "median": median, "q1": q1, "q3": q3}
        return {"n": self._whole(total).item()} | {name: float(x) for name, x in numbers.items()}

"""P-values and intervals that allow for the other estimates in a family."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from islr_py.arguments import matched
from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.inference.p_adjust import adjusted
from islr_py.numerics import simultaneous
from islr_py.numerics.distributions import f_or_chi_squared_upper, t_multiplier, t_two_sided

# These adjust p-values only. Their intervals are Bonferroni's.
_STEPWISE = ("holm", "hochberg", "hommel", "fdr", "BH", "BY")
_METHODS = ("tukey", "dunnettx", "sidak", "bonferroni", "scheffe", "mvt", *_STEPWISE, "none")
_MOST_FOR_MVT = 500


def adjustment_named(adjust: str) -> str:
    """The method that ``adjust=`` names, in full or by its start."""
    is_folded = isinstance(adjust, str) and adjust not in _METHODS
    return matched("adjust", adjust.lower() if is_folded else adjust, _METHODS)


def for_intervals(method: str) -> str:
    """The method that stands in for one which has no intervals."""
    return "bonferroni" if method in _STEPWISE else method


@dataclass(frozen=True, eq=False)
class JointTests:
    """The t statistics that are judged together. ``covariance`` gives their estimates'.

    ``gradient`` has a row for each estimate of the family, even those that cannot be tested.
    """

    statistics: Floats
    df: Floats
    covariance: Callable[[], Floats]
    gradient: Floats

    @property
    def size(self) -> int:
        """The number of tests."""
        return len(self.statistics)

    @property
    def means(self) -> float:
        """The number of means that have this many pairs."""
        return (1 + math.sqrt(1 + 8 * self.size)) / 2

    @cached_property
    def rank(self) -> int:
        """The number of estimates that are not combinations of the others."""
        rows = np.nan_to_num(self.gradient)
        # Columns that only hold rounding errors must not be scaled up with the rest.
        sizes = np.abs(rows).max(axis=0)
        scaled = rows / np.maximum(sizes, 1e-6 * sizes.max() or 1)
        return int(np.linalg.matrix_rank(scaled, 1e-7))

    def p_values(self, method: str) -> Floats:
        """Two-sided, and adjusted."""
        t, n = np.abs(self.statistics), self.size
        p: Floats = t_two_sided(t, self.df)
        if self._is_unadjusted(method):
            return p
        if for_intervals(method) == "bonferroni":
            return adjusted(p, method, n)
        return simultaneous.by_df(self.df, lambda df, at: self._upper(method, df)(t[at]))

    def multiplier(self, method: str, level: float) -> Floats:
        """The c for which all of estimate ± c × SE hold at once, with probability ``level``."""
        return simultaneous.by_df(self.df, lambda df, _: self._multiplier(method, level, df))

    def _multiplier(self, method: str, level: float, df: float) -> float:
        if self._is_unadjusted(method):
            return t_multiplier(level, df)
        if for_intervals(method) == "bonferroni":
            return t_multiplier(1 - (1 - level) / self.size, df)
        if method == "sidak":
            return t_multiplier(level ** (1 / self.size), df)
        if method == "tukey":
            return simultaneous.tukey_multiplier(level, self.means, df)
        if method == "scheffe":
            if math.isinf(df):
                return math.sqrt(special.chdtri(self.rank, 1 - level))
            return math.sqrt(self.rank * special.fdtri(self.rank, df, level))
        df = float(self.df.min()) if method == "mvt" else df
        return simultaneous.multiplier_of(self._upper(method, df), level, self.size, df)

    def _is_unadjusted(self, method: str) -> bool:
        return method == "none" or self.size < (1 if method == "scheffe" else 2)

    def _upper(self, method: str, df: float) -> Callable[[Floats], Floats]:
        if method == "mvt":
            return self._largest_t
        n = self.size
        tails: dict[str, Callable[[Floats], Floats]] = {
            "sidak": lambda t: simultaneous.sidak(t_two_sided(t, df), n),
            "tukey": lambda t: simultaneous.studentized_range_upper(
                math.sqrt(2) * t, self.means, df
            ),
            "scheffe": lambda t: f_or_chi_squared_upper(t**2 / self.rank, self.rank, df),
            # Dunnett's tail lies between these two, and nearer Tukey's in a larger family.
            "dunnettx": lambda t: ((n - 1) * tails["tukey"](t) + tails["sidak"](t)) / n,
        }
        return tails[method]

    @cached_property
    def _largest_t(self) -> Callable[[Floats], Floats]:
        if self.size > _MOST_FOR_MVT:
            raise DataError(
                f'adjust="mvt" takes at most {_MOST_FOR_MVT} estimates, not {self.size:,}. '
                'Use adjust="sidak".'
            )
        errors = np.sqrt(np.diag(covariance := self.covariance()))
        correlation = covariance / np.outer(errors, errors)
        # The multivariate t has one df for the whole family.
        return simultaneous.largest_t_upper(correlation, float(self.df.min()))


def adjustment_text(method: str, families: Sequence[JointTests], noun: str) -> str:
    """R's words for an adjustment, such as "holm method for 3 tests"."""
    first = families[0]
    is_even = all(family.size == first.size for family in families)
    if method == "scheffe":
        is_even &= all(family.rank == first.rank for family in families)
        return f"scheffe method with {f'rank {first.rank}' if is_even else 'varying rank'}"
    if method == "tukey":
        family = f"comparing a family of {round(first.means, 2):g} estimates"
        return f"tukey method for {family if is_even else 'varying family sizes'}"
    return f"{method} method for {first.size if is_even else 'varying numbers of'} {noun}"

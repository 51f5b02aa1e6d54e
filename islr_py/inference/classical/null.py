"""A statistic's distribution if the null hypothesis is true: its tail areas and its picture."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy

from islr_py.arrays import Floats, Mask
from islr_py.numerics.fixed_margins import TIED
from islr_py.numerics.rank_distributions import directed
from islr_py.results.charts import Axis, Band, Bars, Chart, Guide, Layer, Line
from islr_py.results.readable import p_phrase, readable

_MOST_BARS = 45
_UNSEEN = 5e-4
_NAMES = {"t": "t distribution", "chi2": "χ² distribution", "f": "F distribution"}
_NAMES |= {"norm": "standard normal distribution"}

Chances = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Null:
    """``side`` says which values count as extreme, as an ``alternative`` does."""

    symbol: str
    observed: float
    side: str

    @property
    def name(self) -> str:
        """Such as "t distribution with 8 df"."""
        raise NotImplementedError

    @property
    def p_value(self) -> float:
        """The chance of a value at least as extreme as that observed."""
        raise NotImplementedError

    @property
    def is_low(self) -> bool:
        """Whether the observed value is in the lower tail."""
        raise NotImplementedError

    def _drawn(self) -> tuple[list[Layer], str, float, float]:
        raise NotImplementedError

    def chart(self, p_value: float) -> Chart:
        """The distribution, with the observed value marked and the p-value shaded."""
        layers, height, low, high = self._drawn()
        seen = f"Observed {self.symbol} = {readable(self.observed, 4)}"
        # A value far out in the tail would squeeze the distribution into a spike.
        reach = 2 * (high - low)
        at = float(np.clip(self.observed, low - reach, high + reach))
        if at == self.observed:
            layers.append(Guide(at, dash="solid", colour="ink"))
            low, high = min(low, at), max(high, at)
        seen += "" if at == self.observed else ", far beyond the axis"
        margin = 0.04 * (high - low) or 1.0
        return Chart(
            "If the null hypothesis were true",
            Axis(self.symbol, limits=(low - margin, high + margin)),
            Axis(height),
            layers,
            alt=f"The {self.name}. {seen}.",
            note=f"The {self.name}. {seen}. Shaded: {p_phrase(p_value)}",
        )


@dataclass(frozen=True, eq=False)
class Density(Null):
    """A continuous distribution, by its name and parameters in ``scipy.stats``."""

    family: str
    shapes: Sequence[float] = ()
    scale: float = 1.0

    @property
    def name(self) -> str:
        df = " and ".join(readable(float(shape), 4) for shape in self.shapes)
        name = _NAMES.get(self.family)
        return (
            f"distribution of {self.symbol}" if not name else f"{name} with {df} df" if df else name
        )

    def at(self, function: str, x: Any) -> Any:
        """The distribution's ``pdf``, ``cdf``, ``sf``, ``ppf`` or ``isf`` at x."""
        law = getattr(scipy.stats, self.family)
        return getattr(law, function)(x, *self.shapes, scale=self.scale)

    @property
    def p_value(self) -> float:
        below, above = (float(self.at(tail, self.observed)) for tail in ("cdf", "sf"))
        return {"less": below, "greater": above}.get(self.side, min(1.0, 2 * min(below, above)))

    @property
    def is_low(self) -> bool:
        return bool(self.at("cdf", self.observed) < 0.5)

    def _drawn(self) -> tuple[list[Layer], str, float, float]:
        # F with few df has a tail too long to draw, and χ² with 1 df has no top.
        unseen = 0.01 if self.family in ("f", "t") and self.shapes[-1] < 8 else _UNSEEN
        low, high = float(self.at("ppf", unseen)), float(self.at("isf", unseen))
        reach, least = 2 * (high - low), float(self.at("ppf", 0))
        if low - reach <= self.observed <= high + reach:
            size = 1.05 * abs(self.observed)
            low, high = max(min(low, -size), least), max(high, size)
        cuts = {self.side: self.observed}
        if self.side == "two.sided":
            cuts = {
                "less": self.at("ppf", self.p_value / 2),
                "greater": self.at("isf", self.p_value / 2),
            }
        x = np.linspace(low, high, 241)[1:]
        x = np.union1d(x, [cut for cut in cuts.values() if x[0] < cut < high])
        y = self.at("pdf", x)
        layers: list[Layer] = [Line(x, y)]
        for side, cut in cuts.items():
            if (tail := x <= cut if side == "less" else x >= cut).any():
                layers.append(Band(x[tail], 0 * y[tail], y[tail], colour="accent"))
        return layers, "Density", low, high


@dataclass(frozen=True, eq=False)
class Masses(Null):
    """A discrete distribution, whose values and chances are worked out when they are wanted.

    "two.sided" is measured from ``centre``. The side "rarer" takes every value that is no more
    likely than that observed, and "doubled" takes the smaller tail twice.
    """

    chances: Callable[[], Chances]
    _: KW_ONLY
    called: str = "exact distribution"
    centre: float = 0.0
    is_random: bool = False

    @classmethod
    def of_draws(cls, symbol: str, observed: float, side: str, draws: Floats) -> "Masses":
        """Simulated values. The observed one counts too, so p is (1 + extreme) / (1 + B)."""
        chances = partial(equally_likely, np.append(draws, observed))
        called = f"distribution in {len(draws):,} draws"
        return cls(symbol, observed, side, chances, called=called, is_random=True)

    @property
    def name(self) -> str:
        return self.called

    def _extreme(self, values: Floats, chances: Floats) -> Mask:
        if self.side == "rarer":
            own = np.interp(self.observed, values, chances, left=0, right=0)
            return np.asarray(chances <= own * (1 + TIED))
        # Sums taken in another order differ in their last digits.
        slack = 1e-11 * np.abs(values[np.isfinite(values)]).max(initial=0)
        side = self.side
        if side == "doubled":
            tails = values <= self.observed + slack, values >= self.observed - slack
            return np.asarray(min(tails, key=lambda tail: float(chances[tail].sum())))
        sizes = directed(np.append(values, self.observed) - self.centre, side)
        return np.asarray(sizes[:-1] >= sizes[-1] - slack)

    @property
    def p_value(self) -> float:
        values, chances = self.chances()
        tail = float(chances[self._extreme(values, chances)].sum() / chances.sum())
        return min(1.0, tail * (2 if self.side == "doubled" else 1))

    @property
    def is_low(self) -> bool:
        values, chances = self.chances()
        return bool(chances[values < self.observed].sum() < chances[values > self.observed].sum())

    def _drawn(self) -> tuple[list[Layer], str, float, float]:
        values, chances = self.chances()
        shaded = chances * self._extreme(values, chances)
        order = np.argsort(values)
        below = chances[order].cumsum()
        is_seen = (below > _UNSEEN / 5) & (below - chances[order] < 1 - _UNSEEN / 5)
        seen = order[is_seen & np.isfinite(values[order]) & (chances[order] > 0)]
        x, low, high = values[seen], values[seen].min(), values[seen].max()
        step = np.diff(x)[np.diff(x) > 1e-9 * (high - low)].min(initial=high - low) or 1.0
        # A whole number of steps to a bar, or a lattice of values would make a comb.
        width = step * np.ceil((high - low) / step / _MOST_BARS or 1)
        bar = ((x - low + step / 2) // width).astype(np.intp)
        whole, part = (np.bincount(bar, each[seen]) for each in (chances, shaded))
        at = low + (width - step) / 2 + width * np.arange(len(whole))
        layers: list[Layer] = [Bars(at, whole, width=0.85 * width, colour="muted")]
        if part.any():
            layers.append(Bars(at, part, width=0.85 * width, colour="accent"))
        return layers, "Probability", low - width / 2, high + width / 2


def equally_likely(values: Floats) -> Chances:
    """Each value with the same chance."""
    return values, np.full(len(values), 1 / len(values))


def from_zero(chances: Floats) -> Chances:
    """The chances of 0, 1, 2 and so on."""
    return np.arange(len(chances), dtype=np.float64), chances


def from_tail(upper: Callable[[Floats], Floats], values: Floats) -> Chances:
    """The chance from each value up to the next, from the function P(X ≥ value)."""
    return values, np.maximum(-np.diff(upper(values), append=0), 0)

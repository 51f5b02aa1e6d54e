"""What a long factor can spoil: terms that it absorbs, levels of one outcome, and small levels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from islr_py.arrays import Ints
from islr_py.errors import count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.inference.family_outcome import Outcome
from islr_py.inference.long_factors import LongFactor, columns_of, constant_within, long_factors
from islr_py.numerics.absorbed_least_squares import Solution
from islr_py.numerics.families import Binomial, Family, NegativeBinomial, are_whole
from islr_py.numerics.separation import Separation
from islr_py.results.readable import readable

# With T cases a level a logistic slope is about T / (T - 1) times too large: here, by 5%.
FEW_CASES = 20
# With fewer counts a level, θ is so overestimated that the errors can be a tenth too small.
FEW_COUNTS = 8


class SeparatedLevels(NamedTuple):
    """``n`` of a factor's ``total`` levels have only one outcome."""

    factor: LongFactor
    n: int
    total: int


class LevelSize(NamedTuple):
    """The mean number of cases in those of a factor's levels that are not separated."""

    factor: LongFactor
    cases: float
    are_counts: bool

    @property
    def is_small(self) -> bool:
        """Whether the levels' own effects spoil the slopes, or the θ of counts."""
        return self.cases < (FEW_COUNTS if self.are_counts else FEW_CASES)


def absorbed_notes(frame: ModelFrame, solution: Solution) -> list[str]:
    """A note on the terms that a long factor leaves with no effect of their own."""
    if not (len(solution.aliased) and (constant := constant_within(frame))):
        return []
    factor = next(iter(constant.values()))
    names = [label for label, other in constant.items() if other.label == factor.label]
    return [
        f"Each level of {factor.label!r} has only one value of {listing(names)}, so the data "
        "cannot tell their effects apart. Any coefficient shown for such a term only reflects "
        "which columns were dropped, and is no effect. The other slopes are not harmed."
    ]


def separated_levels_alone(
    frame: ModelFrame, kept: Ints, separation: Separation, factors: Sequence[LongFactor] = ()
) -> list[SeparatedLevels]:
    """The levels that are separated whole, if that leaves every other term's estimates finite.

    They are levels of these ``factors``, or else of the long ones.
    """
    design, spoilt = frame.design, kept[separation.undetermined]
    factors = factors or long_factors(design)
    is_of_levels = columns_of(design, factors) | (design.assign < 0)
    for label in constant_within(frame) if not is_of_levels[spoilt].all() else ():
        is_of_levels[design.term_columns[label]] = True
    if separation.is_complete or not is_of_levels[spoilt].all():
        return []
    found, explained = [], np.zeros(len(frame), bool)
    for factor in factors:
        codes = factor.codes(frame)
        inside, outside = (
            np.bincount(codes, rows) > 0 for rows in (separation.rows, separation.overlap)
        )
        if (is_whole := inside & ~outside).any():
            found.append(SeparatedLevels(factor, int(is_whole.sum()), int(sum(inside | outside))))
            explained |= is_whole[codes]
    return found if explained[separation.rows].all() else []


def separated_levels_note(response: str, family: Family, levels: list[SeparatedLevels]) -> str:
    """Which estimates mean nothing, and which are sound."""
    where = " and ".join(f"{n:,} of the {k:,} levels of {f.label!r}" for f, n, k in levels)
    outcome = "never varies" if isinstance(family, Binomial) else "is always 0"
    return (
        f"Separation: {response} {outcome} in {where}. Such a level has no finite estimate, and if "
        "it is the baseline, neither have the intercept and the other levels. The slopes are "
        "finite: they come from the other levels' rows."
    )


def level_size(
    frame: ModelFrame,
    outcome: Outcome,
    family: Family,
    separation: Separation | None,
    factors: Sequence[LongFactor] = (),
) -> LevelSize | None:
    """For a binomial or negative binomial with a slope, and ``factors`` or else a long one."""
    design, y, cases = frame.design, outcome.y, outcome.weights
    factors = factors or long_factors(design)
    has_slopes = 0 < len(factors) < len(design.terms.terms)
    if not (has_slopes and isinstance(family, Binomial | NegativeBinomial)):
        return None
    if are_whole(y) and not are_whole(cases):
        cases = np.sign(cases)  # They weigh a sample.
    if not are_whole(y * cases) or (separation and separation.is_complete):
        return None
    factor = factors[0]
    totals = np.bincount(factor.codes(frame), cases * (separation.overlap if separation else 1))
    return LevelSize(factor, float(totals[totals > 0].mean()), not isinstance(family, Binomial))


def small_level_notes(size: LevelSize | None) -> list[str]:
    """A note on the bias that comes from estimating an effect for each of many small levels."""
    if size is None or not size.is_small:
        return []
    cases = count(2, "case") if size.cases == 2 else f"{readable(size.cases, 2)} cases"
    harm = (
        "theta is overestimated, so the usual standard errors can be too small"
        if size.are_counts
        else "the slopes are biased away from 0"
    )
    return [
        f"With about {cases} for each level of {size.factor.label!r}, {harm}, and more levels "
        "would not help (the incidental parameter problem). See check()."
    ]

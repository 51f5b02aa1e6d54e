"""Factors with so many levels that their coefficients are summed up, and not listed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.vectors import Factor
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.group_codes import cell_codes
from islr_py.results.document import Prose
from islr_py.results.wording import say

_MANY_LEVELS = 20


def folded_columns(design: Design) -> Mask:
    """Which columns are a long factor's dummies, whose rows a printed table leaves out."""
    return np.isin(design.assign, [design.terms.labels.index(k) for k in design.long_terms])


@dataclass(frozen=True, eq=False)
class LongFactor:
    """A factor, or an interaction of factors alone; usually one of the Design's ``long_terms``."""

    design: Design
    label: str

    @property
    def columns(self) -> Ints:
        """Its dummies' positions in the model matrix."""
        return self.design.term_columns[self.label]

    @property
    def variables(self) -> tuple[str, ...]:
        """The factor, or those in the interaction."""
        return self.design.terms.terms[self.design.terms.labels.index(self.label)]

    @property
    def n_levels(self) -> int | None:
        """None for an interaction."""
        return None if self.variables[1:] else len(self._coding.levels)

    @property
    def baseline(self) -> str | None:
        """The one level that has no dummy, if there is such a level."""
        if self.n_levels != len(self.columns) + 1:
            return None
        return self._coding.labels[self._coding.contrast.baseline(self._coding.labels)]

    @property
    def source(self) -> str | None:
        """The column of the data that names the levels, if one does."""
        names = self.design.sources_of(self.design.terms.variables[self.variables[0]])
        return names[0] if len(names) == 1 and self.n_levels else None

    @property
    def is_additive(self) -> bool:
        """Whether no interaction holds it."""
        return not self.design.terms.containing(self.variables)

    def codes(self, frame: ModelFrame) -> Ints:
        """Each row's level."""
        codes, *others = (cast(Factor, frame.variables[k]).codes for k in self.variables)
        for other in others:
            codes = cell_codes(codes, other)
        return codes

    def effects(self, coefficients: Floats) -> Floats:
        """Its own among all the coefficients, and 0 for any baseline."""
        return np.append(coefficients[self.columns], [0.0] * (self.baseline is not None))

    def described(self, coefficients: Floats, unbounded: Mask) -> Prose:
        """Its size, its baseline and, if they all have estimates, the spread of its effects."""
        effects = self.effects(coefficients)
        n_aliased, is_separated = int(np.isnan(effects).sum()), unbounded[self.columns].any()
        is_plain = self.n_levels and self.is_additive and not (n_aliased or is_separated)
        return say(
            "regression.folded.factor",
            term=self.label,
            n=len(self.columns),
            n_levels=self.n_levels,
            baseline=self.baseline,
            n_aliased=n_aliased,
            is_separated=is_separated,
            sd=float(effects.std(ddof=1)) if is_plain else None,
        )

    @property
    def _coding(self) -> FactorCoding:
        return cast(FactorCoding, self.design.codings[self.variables[0]])


def long_factors(design: Design) -> list[LongFactor]:
    """From the longest down."""
    found = (LongFactor(design, label) for label in design.long_terms)
    return sorted(found, key=lambda factor: -len(factor.columns))


def columns_of(design: Design, factors: Sequence[LongFactor]) -> Mask:
    """Which columns are these factors' dummies."""
    return np.isin(design.assign, [design.terms.labels.index(each.label) for each in factors])


def long_sources(design: Design) -> list[str]:
    """The columns of the data that are long factors."""
    return [factor.source for factor in long_factors(design) if factor.source]


def is_constant_within(frame: ModelFrame, label: str, codes: Ints) -> bool:
    """Whether a variable has one value in each of these groups of the rows that have weight."""
    used, vector = np.flatnonzero(frame.weights_or_ones), frame.variables[label]
    one_row = np.zeros(codes.max() + 1, np.intp)
    one_row[codes[used]] = used
    values = vector.codes if isinstance(vector, Factor) else vector.values
    return bool((values[used] == values[one_row[codes[used]]]).all())


def main_factors(frame: ModelFrame) -> list[LongFactor]:
    """The main effects of 20 levels or more that are in no interaction, from the longest down."""
    mains = (label for label, *others in frame.design.terms.terms if not others)
    every = (LongFactor(frame.design, k) for k in mains if isinstance(frame.variables[k], Factor))
    found = (f for f in every if f.is_additive and (f.n_levels or 0) >= _MANY_LEVELS)
    return sorted(found, key=lambda factor: -len(factor.columns))


def constant_within(frame: ModelFrame, factors: Sequence[LongFactor] = ()) -> dict[str, LongFactor]:
    """The other terms that have one value in each level of a factor, and that factor.

    It is one of these ``factors``, or else of the long ones.
    """
    design, found = frame.design, dict[str, LongFactor]()
    for factor in (factors or long_factors(design))[::-1]:
        codes, others = factor.codes(frame), frame.variables.keys() - set(factor.variables)
        fixed = {label for label in others if is_constant_within(frame, label, codes)}
        terms = zip(design.terms.labels, design.terms.terms, strict=True)
        found |= {label: factor for label, term in terms if fixed.issuperset(term)}
    return {label: factor for label, factor in found.items() if label not in design.long_terms}


def constant_sources(frame: ModelFrame, factors: Sequence[LongFactor] = ()) -> list[str]:
    """The columns of the data that are behind those terms."""
    design, constant = frame.design, constant_within(frame, factors)
    nodes = design.terms.variables
    return design.sources_of(*(nodes[label] for label in constant if label in nodes))

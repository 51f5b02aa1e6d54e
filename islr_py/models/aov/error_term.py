"""A formula's ``Error()`` term, read as groups of the rows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from islr_py.data.vectors import Numeric
from islr_py.errors import DataError, FormulaError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.groups import crossed, naming_groups
from islr_py.formula.terms import Term, Terms
from islr_py.numerics.strata import ErrorStrata, GroupColumns


@dataclass(frozen=True, eq=False)
class ErrorTerm:
    """Every variable in it names groups, except a numeric predictor that varies within them.

    That has a slope in each group, as ``time`` does in ``y ~ time + Error(subject/time)``.
    """

    frame: ModelFrame

    def __post_init__(self) -> None:
        terms = self.frame.design.terms
        if len(terms.groupings) > 1:
            advice = "aov() takes one Error() term. Join them, as in Error(a + b) or Error(a/b)."
            raise FormulaError(advice, terms.formula.text)
        for name, factor in self.frame.groups.items():
            if np.ptp(factor.codes) == 0:
                raise DataError(f"{name} has one value in the rows used. Take it out of Error().")

    @property
    def by(self) -> Terms:
        """The terms inside it."""
        return self.frame.design.terms.groupings[0].by

    @property
    def names(self) -> list[str]:
        """The strata, as R names them."""
        return [*(label.removeprefix("`").removesuffix("`") for label in self.by.labels), "Within"]

    @cached_property
    def strata(self) -> ErrorStrata:
        """The strata of the rows."""
        terms = [self._groups(term) for term in self.by.terms]
        return ErrorStrata(terms, self.frame.design.terms.intercept)

    @cached_property
    def slopes(self) -> dict[Term, Term]:
        """The variables of each term that have slopes."""
        return {t: tuple(name for name in t if self._has_slopes(name, t)) for t in self.by.terms}

    @property
    def is_singular(self) -> bool:
        """Whether the terms, coded as R codes a formula, have more columns than their rank."""
        earlier: list[set[str]] = [set()] * self.strata.intercept
        width = 0
        for term in self.by.terms:
            width += math.prod(
                len(np.unique(self.frame.groups[name].codes))
                - any(set(term) - {name} <= other for other in earlier)
                for name in term
                if name not in self.slopes[term]
            )
            earlier.append(set(term))
        return bool(width > self.strata.dimensions[:-1].sum())

    @property
    def as_mixed_model(self) -> str:
        """The formula for ``lmer``. Groups of one row are its residual; fixed ones need none."""
        terms, n = self.frame.design.terms, len(self.frame)
        fixed, effects = [set(term) for term in terms.terms], dict[str, list[str]]()
        for (term, slopes), groups in zip(self.slopes.items(), self.strata.terms, strict=False):
            if len(groups.sizes) < n and set(term) not in fixed:
                by = ":".join(name for name in term if name not in slopes)
                effects.setdefault(by, []).extend([":".join(slopes)] if slopes else [])
        random = [f"({' + '.join(each) or 1} | {by})" for by, each in effects.items()]
        written = " + ".join(random or [f"(1 | {self.by.labels[0]})"])
        return terms.text.replace(terms.groupings[0].node.text, written)

    @property
    def formula_in_r(self) -> str:
        """R takes numbered groups for a measurement, unless they are made a factor."""
        terms, groups = self.frame.design.terms, self.frame.groups
        numbered = {
            name
            for name, node in self.by.variables.items()
            if node is naming_groups(node)
            and not isinstance(groups[name].levels[0], str)
            and not any(name in slopes for slopes in self.slopes.values())
        }
        if not numbered:
            return terms.formula.text
        written = (
            ":".join(f"factor({k})" if k in numbered else k for k in t) for t in self.by.terms
        )
        return terms.text.replace(terms.groupings[0].node.text, f"Error({' + '.join(written)})")

    def cells(self, names: Term) -> GroupColumns:
        """The combinations of some of its variables."""
        codes = crossed([self.frame.groups[name] for name in names]).codes
        return GroupColumns(np.unique(codes, return_inverse=True)[1])

    def _has_slopes(self, name: str, term: Term) -> bool:
        x, others = self.frame.variables.get(name), tuple(k for k in term if k != name)
        is_number = isinstance(x, Numeric) and x.values.ndim == 1 and len(np.unique(x.values)) > 2
        return (
            is_number and bool(others) and not self.cells(others).lies_within(self.cells((name,)))
        )

    def _groups(self, term: Term) -> GroupColumns:
        slopes = self.slopes[term]
        if not (factors := tuple(name for name in term if name not in slopes)):
            raise DataError(f"{':'.join(term)} in Error() has no groups. Write Error(g/x).")
        if not slopes:
            return self.cells(term)
        values, known = np.ones(len(self.frame)), [set(other) for other in self.by.terms]
        for name in slopes:
            x = np.asarray(getattr(self.frame.variables[name], "values", None))
            # Centring keeps the digits of a date, and with the margin there it changes no span.
            values = values * (x - x.mean() * (set(term) - {name} in known))
        return GroupColumns(self.cells(factors).codes, values)

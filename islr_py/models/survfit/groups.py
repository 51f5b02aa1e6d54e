"""Survival times in groups: what ``survfit`` and ``survdiff`` both read from a formula."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.core.call import Call
from islr_py.core.cluster_term import keeping_cluster
from islr_py.core.result import Result, VerbAsMethod
from islr_py.core.subset_code import names_in_r, subset_in_python
from islr_py.core.survival import SurvivalResponse, SurvivalTimes, clusters_of
from islr_py.core.training import Training
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, FormulaError
from islr_py.formula.groups import as_groups, crossed
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.formula.terms import updated_formula
from islr_py.numerics.group_codes import rows_by_group
from islr_py.numerics.kaplan_meier import Curve, kaplan_meier
from islr_py.results.code import Code, PythonScript, RCall, RScript, Statement
from islr_py.results.document import Description
from islr_py.results.wording import say

_MOST_GROUPS = 1_000
# A number with more values than this is a measurement, and not a code for groups.
_MOST_CODES = 10


@dataclass(frozen=True, eq=False)
class GroupedTimes:
    """The rows used, with a group for each combination of the ``variables`` that occurs."""

    training: Training
    response: SurvivalResponse
    times: SurvivalTimes
    variables: Mapping[str, Factor]
    groups: Factor

    @classmethod
    def of(cls, training: Training, model: str, *, by_strata: bool) -> Self:
        """Read the groups. If ``by_strata``, a ``strata()`` term makes groups as any other does."""
        frame, terms = training.frame, training.frame.design.terms
        response = SurvivalResponse.of(frame, model)
        if "cluster" in terms.grouping_kinds and not by_strata:
            raise FormulaError(
                f"{model}() takes the rows to be independent. For clusters, fit coxph() to the "
                "same formula, and read the robust score test in its summary.",
                terms.formula.source,
            )
        if frame.offset is not None or any(len(term) > 1 for term in terms.terms):
            raise FormulaError(
                f"{model}() takes no interaction or offset: coxph() does. With ~ a + b it has a "
                "group for each combination.",
                terms.formula.source,
            )
        vectors: dict[str, Vector] = {name: frame.variables[name] for (name,) in terms.terms}
        if by_strata and frame.groups:
            strata = [part.node.text for part in terms.groupings if part.kind == "strata"]
            vectors |= {name: frame.groups[name] for name in strata}
            nodes = {**terms.variables, **terms.group_variables}
            vectors = {k: vectors[k] for k in sorted(vectors, key=lambda k: nodes[k].span)}
        for name, vector in vectors.items():
            if isinstance(vector, Numeric) and vector.values.ndim > 1:
                raise DataError(f"{name} has several columns, so it makes no groups. Use coxph().")
        variables = {name: as_groups(v).without_unused_levels() for name, v in vectors.items()}
        named = [
            Factor(factor.codes, tuple(f"{name}={label}" for label in factor.labels))
            for name, factor in variables.items()
        ]
        is_one = all(len(factor.levels) == 1 for factor in named)
        groups = Factor(np.zeros(len(frame), np.intp), ("",)) if is_one else crossed(named, ", ")
        if len(groups.levels) > _MOST_GROUPS:
            raise DataError(
                f"The formula makes {len(groups.levels):,} groups, and {model}() takes at most "
                f"{_MOST_GROUPS:,}. Make a few groups of a number with cut(), or use coxph()."
            )
        return cls(training, response, response.times(frame), variables, groups)

    @property
    def is_clustered(self) -> bool:
        """Whether the formula says which rows belong together."""
        return "cluster" in self.training.frame.design.terms.grouping_kinds

    def fewest_clusters(self) -> int:
        """The number of clusters in the group that has fewest."""
        pairs = np.unique([self.groups.codes, clusters_of(self.training.frame)], axis=1)
        return int(np.bincount(pairs[0]).min())

    @property
    def measurements(self) -> list[str]:
        """The numbers that make a group of each of their many values."""
        given = self.training.frame.variables
        return [
            name
            for name, factor in self.variables.items()
            if isinstance(given.get(name), Numeric) and len(factor.levels) > _MOST_CODES
        ]

    @property
    def notes(self) -> tuple[str, ...]:
        """Those on the rows, and on any measurement that is taken for groups."""
        sizes = {name: len(self.variables[name].levels) for name in self.measurements}
        own = (str(say("survfit.notes.measurement", name=k, n=n)) for k, n in sizes.items())
        return (*self.training.frame.notes, *own)

    def curves(self, weights: Floats | None = None, by: Ints | None = None) -> dict[str, Curve]:
        """Each group's Kaplan-Meier curve, by its label; with robust errors ``by`` any clusters."""
        codes = self.groups.codes
        columns: list[Any] = [*self.times, np.ones(len(codes)) if weights is None else weights, by]
        members = rows_by_group(codes)
        parts: list[list[Any]] = [[v if v is None else v[i] for v in columns] for i in members]
        return {k: kaplan_meier(*part) for k, part in zip(self.groups.labels, parts, strict=True)}

    def r_call(self, call: Call, package: str = "") -> RCall:
        """Clusters go in an argument: R's ``survfit`` can take the term for more groups."""
        terms = self.training.frame.design.terms
        for part in terms.groupings:
            if part.kind == "cluster":
                plain = replace(call, formula=updated_formula(terms, f". ~ . - {part.node.text}"))
                by = Code(part.node.children[0].text)
                return plain.r(package=package).with_arguments(cluster=by)
        return call.r(package=package)

    def heading(self, title: str, call: Call) -> Description:
        """A report's title, facts and code."""
        inputs, formula = self.training.inputs, self.training.frame.design.terms.formula
        python = PythonScript(subset_in_python(inputs), Statement(call.python, "fit"))
        r = RScript(names_in_r(inputs), self.r_call(call, "survival"))
        return Description(title, formula.text, self.training.facts(), python=python, r=r)


class OfGroups(Result):
    """A result from survival times in groups."""

    call: Call
    _rows: GroupedTimes

    check = VerbAsMethod()
    explain = VerbAsMethod()

    @property
    def inputs(self) -> Inputs:
        """The table and the row arguments as they were given."""
        return self._rows.training.inputs

    @property
    def formula(self) -> str:
        """The formula as R writes it."""
        return parse_formula(self.call.formula).text

    def nobs(self) -> int:
        """The number of rows used, not counting any with zero weight."""
        return self._nobs

    @cached_property
    def _nobs(self) -> int:
        return self._rows.training.frame.n_weighted

    def update(self, formula: str | None = None, **changes: Any) -> Self:
        """The same with a changed formula, such as ``". ~ . + sex"``, or other arguments."""
        terms = self._rows.training.frame.design.terms
        if (formula := keeping_cluster(terms, formula, changes)) is not None:
            changes["formula"] = updated_formula(terms, formula)
        updated: Self = self.call.again(self.inputs, **changes)
        return updated

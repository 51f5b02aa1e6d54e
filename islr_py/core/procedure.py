"""Searches that choose a model, and what becomes of one when its model is updated."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from islr_py.arrays import Ints
from islr_py.core.overlap import may_share_rows
from islr_py.core.subset_code import subset_in_python
from islr_py.core.training import Training
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.formula.terms import updated_formula
from islr_py.results.code import Code, PythonCall, PythonScript, RScript, Statement

# These follow the rows, or the columns of one model, and so cannot be replayed on a fold's choice.
_NOT_REPLAYED = frozenset({"data", "subset", "weights", "offset", "env", "start", "foldid"})


# A Fit, whose own file imports this one.
Fitted: TypeAlias = Any


class Recipe(NamedTuple):
    """A search as plain values, for a file. A Procedure that can be saved has one as ``recipe``.

    ``inputs`` and ``options`` are those of the model that it began with, and ``settings`` its own.
    """

    method: str
    inputs: Inputs
    options: Mapping[str, Any]
    settings: Mapping[str, Any]


class Procedure(Protocol):
    """A search, such as ``step`` or ``tune``, that chose a model by looking at the response."""

    @property
    def python(self) -> PythonScript:
        """Python code that repeats the search and leaves its choice in ``fit``."""

    @property
    def r(self) -> RScript:
        """The same in R."""

    @property
    def uses(self) -> tuple[str, ...]:
        """Formulas and column names, which between them name all that a repeat would read."""

    @property
    def origin(self) -> Fitted:
        """The fit from which the search began. Its rows are those that the search saw."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What must be said of any model that owes something to the search."""

    def refit(self, rows: Ints) -> Any:
        """The model that the search chooses on these positions among the rows used."""

    def repeat(self, inputs: Inputs) -> Any:
        """The model that the search chooses, given other inputs for its ``origin``."""

    def is_overruled(self, formula: str | None, changes: Mapping[str, Any]) -> bool:
        """Whether an update replaces all that the search chose."""


def after_update(
    before: Fitted, after: Fitted, formula: str | None, changes: Mapping[str, Any]
) -> "Updated | None":
    """The search behind an updated fit: none if it is overruled, or saw none of the rows."""
    search = before.procedure
    if search is None or search.is_overruled(formula, changes):
        return None
    origin = search.origin
    has_other_data = "data" in changes or (isinstance(search, Updated) and search.has_other_data)
    if has_other_data:
        is_related = may_share_rows(*(Training(f.inputs, f.frame) for f in (origin, after)))
    else:
        is_related = bool(np.isin(after.frame.positions, origin.frame.positions).any())
    if not is_related:
        return None
    own = after.inputs
    # Only the entries that the fit uses may be kept or shown.
    kept = {name: after.call.options.get(name, getattr(own, name, None)) for name in changes}
    if "data" in kept:
        kept["data"] = Code("data")
    given, known = changes.get("env") or (), before.inputs.env
    kept.pop("env", None)
    if env := {k: v for k, v in own.env.items() if k in given or k not in known}:
        kept["env"] = env
    return Updated(before, search, after, own.using(*search.uses), formula, kept, has_other_data)


def as_it_began(search: Procedure, inputs: Inputs) -> Inputs:
    """A chosen model's rows, with the formula from which the search began."""
    start = search.origin.inputs
    env = {**start.env, **inputs.env}
    return replace(inputs, formula=search.origin.formula, contrasts=start.contrasts, env=env)


def has_dot(formula: str) -> bool:
    """Whether an update's formula builds on the terms that the model has."""
    return parse_formula(formula).has_dot


@dataclass(frozen=True, eq=False)
class Continued:
    """A search, followed by a change to the model that it chose. A refit repeats both."""

    before: Fitted
    search: Procedure

    @property
    def uses(self) -> tuple[str, ...]:
        return self.search.uses

    @property
    def origin(self) -> Fitted:
        return self.search.origin

    @property
    def notes(self) -> tuple[str, ...]:
        return self.search.notes

    def refit(self, rows: Ints) -> Any:
        return self._changed(self.before.refit(rows))

    def repeat(self, inputs: Inputs) -> Any:
        return self._changed(self.search.repeat(inputs))

    def is_overruled(self, formula: str | None, changes: Mapping[str, Any]) -> bool:
        return self.search.is_overruled(formula, changes)

    def _changed(self, chosen: Fitted) -> Any:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Updated(Continued):
    """A search, followed by ``update``."""

    after: Fitted
    # Those of ``after``, keeping what the search reads as well.
    inputs: Inputs
    formula: str | None
    changes: Mapping[str, Any]
    has_other_data: bool

    @property
    def python(self) -> PythonScript:
        first, leading = self.before.python_code, [self.formula] if self.formula else []
        if "data" in self.changes:
            swap = Statement("data, searched_data", "analysed, data", uses=["searched_data"])
            first = PythonScript(swap, first, Statement("analysed", "data"))
        rows = subset_in_python(self.after.inputs) if "subset" in self.changes else None
        call = PythonCall("update", [Code("fit"), *leading], self.changes)
        return PythonScript(first, rows, Statement(call, "fit", self.after.seed))

    @property
    def r(self) -> RScript:
        code = self.after.r_fitting
        return code and RScript("# The model that a search chose, as updated.", code)

    @property
    def uses(self) -> tuple[str, ...]:
        return (*self.search.uses, *filter(None, [self.formula]))

    def refit(self, rows: Ints) -> Any:
        positions, earlier = self.after.frame.positions[rows], self.before.frame.positions
        is_same_table = not {"data", "weights", "offset", "env"} & self.changes.keys()
        if is_same_table and np.isin(positions, earlier).all():
            # This way any folds that were given to the search still apply.
            distinct, first = np.unique(earlier, return_index=True)
            return super().refit(first[np.searchsorted(distinct, positions)])
        return self.repeat(as_it_began(self, self.inputs).resampled(positions))

    def _changed(self, chosen: Fitted) -> Any:
        changes = {k: v for k, v in self.changes.items() if k not in _NOT_REPLAYED}
        if env := {k: v for k, v in self.changes.get("env", {}).items() if np.ndim(v) == 0}:
            changes["env"] = env
        if self.formula is None and not changes:
            return chosen
        text = updated_formula(chosen.frame.design.terms, self.formula or ". ~ .")
        contrasts = changes.get("contrasts", chosen.inputs.contrasts)
        if contrasts:
            used = {node.text.strip("`") for node in parse_formula(text).right.walk()}
            changes["contrasts"] = {k: v for k, v in contrasts.items() if k in used} or None
        return chosen.fitted_again(self.formula, **changes)

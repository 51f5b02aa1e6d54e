"""A model's formula, data and row arguments, copied so that later edits cannot reach them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any, Self

import numpy as np
import pandas as pd
from typing_extensions import TypeAliasType

from islr_py.arrays import ArrayLike, Ints
from islr_py.data import pickling
from islr_py.data.columns import is_matrix
from islr_py.data.frames import Data, as_frame
from islr_py.data.vectors import LONG
from islr_py.errors import DataError, FormulaError, UnknownNameError, as_notes, did_you_mean
from islr_py.formula.evaluate import names_a_scheme
from islr_py.formula.parser import parse_expression, parse_formula
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.terms import ANY_GROUPING, expand

PerRow = TypeAliasType("PerRow", str | ArrayLike | None)
Env = TypeAliasType("Env", Mapping[str, Any] | None)
Contrasts = TypeAliasType("Contrasts", Mapping[str, Any] | None)

OFFSET_NAME = "(offset)"


class Refitted(str):
    """A formula on its way to a refit, whose columns were judged on all the rows."""


class Unused:
    """The ``env=`` entries that nothing has named yet, in case a later formula does.

    With ``env=locals()`` they may be secrets, so they are never printed or pickled.
    """

    __slots__ = ("entries", "were_dropped")

    def __init__(self, entries: Env = None, were_dropped: bool = False) -> None:
        self.entries, self.were_dropped = entries or {}, were_dropped

    def __reduce__(self) -> tuple[Any, ...]:
        return Unused, (None, self.were_dropped or bool(self.entries))


class _Again(pd.DataFrame):
    """A table on its way to a refit, with what the reader, and any pickle, left out of it."""

    reader_notes: tuple[str, ...] = ()
    is_trimmed = False


@dataclass(frozen=True, eq=False)
class Inputs:
    """Everything from which a model frame is built. ``env`` has only the entries in use.

    A pickle of it has only the columns in use: those that the formula, the row arguments and
    ``also_used`` name. Read back with fewer than it had, it ``is_trimmed``.
    """

    formula: str
    data: pd.DataFrame
    subset: PerRow = None
    weights: PerRow = None
    offset: PerRow = None
    contrasts: Contrasts = None
    env: Mapping[str, Any] = field(default_factory=dict)
    # What the reader left out, if the data came as a path.
    notes: tuple[str, ...] = ()
    unused: Unused = field(default_factory=Unused, repr=False)
    also_used: tuple[str, ...] = ()
    is_trimmed: bool = False

    def __post_init__(self) -> None:
        named = self._named_in(self.formula, self.subset, self.weights, self.offset)
        if named:
            object.__setattr__(self, "env", {**named, **self.env})

    @classmethod
    def of(
        cls,
        formula: str,
        data: Data,
        subset: PerRow = None,
        weights: PerRow = None,
        env: Env = None,
        *,
        offset: PerRow = None,
        contrasts: Contrasts = None,
    ) -> "Inputs":
        """Check and copy the user's arguments."""
        if not isinstance(formula, str):
            parse_formula(formula)  # For its error, which says that the formula comes first.
        for name, mapping in (("env", env), ("contrasts", contrasts)):
            if not isinstance(mapping, Mapping | None):
                raise DataError(f"{name}= must be a dict keyed by name, not {mapping!r}.")
        with as_notes() as notes:
            table = as_frame(data)
        # A column of row names may have become the index, but the user's Series have the old one.
        index = data.index if isinstance(data, pd.DataFrame) else table.index

        def relabelled(value: Any) -> Any:
            is_of_data = isinstance(value, pd.Series | pd.DataFrame) and value.index.equals(index)
            is_stale = is_of_data and not index.equals(table.index)
            return value.set_axis(table.index) if is_stale else value

        def copied(value: Any) -> Any:
            return _copied(relabelled(value))

        entries = {
            k: relabelled(v) for k, v in (env or {}).items() if not isinstance(v, ModuleType)
        }
        if isinstance(subset, pd.Index):
            subset = _positions_of(subset, index if subset.isin(index).all() else table.index)
        return cls(
            formula,
            table,
            copied(subset),
            copied(weights),
            copied(offset),
            contrasts=None if contrasts is None else {k: _copied(v) for k, v in contrasts.items()},
            notes=data.reader_notes if isinstance(data, _Again) else tuple(notes),
            unused=Unused(entries),
            is_trimmed=isinstance(data, _Again) and data.is_trimmed,
        )

    def using(self, *texts: str) -> "Inputs":
        """The same inputs, keeping the columns and ``env=`` entries that these formulas name."""
        new = [text for text in dict.fromkeys(texts) if text not in self.also_used]
        if not new:
            return self
        env = {**self._named_in(*new), **self.env}
        return replace(self, env=env, also_used=(*self.also_used, *new))

    def table_for_refit(self) -> pd.DataFrame:
        """The data, to pass to another fit, which then knows what was left out."""
        if not (self.is_trimmed or self.notes):
            return self.data
        table = _Again(self.data)
        table.reader_notes, table.is_trimmed = self.notes, self.is_trimmed
        table.attrs = self.data.attrs
        return table

    def column(self, name: str, argument: str) -> pd.Series:
        """The column that an argument names."""
        if name not in self.data.columns:
            hint = did_you_mean(name, self.data.columns)
            message = f"{argument} names {name!r}, which is not a column of the data.{hint}"
            with self.explaining_lost_names():
                raise UnknownNameError(message, column=name)
        if is_matrix(self.data[name]):
            raise DataError(f"{argument} needs one column, but {name!r} is a matrix.")
        return self.data[name]

    def whole_env(self) -> dict[str, Any]:
        """All that ``env=`` held, to pass to another fit. It is not for showing or keeping."""
        return {**self.unused.entries, **self.env}

    @contextmanager
    def explaining_lost_names(self, has_new_data: bool = False) -> Iterator[None]:
        """Say, in the error for an unknown name, that saving the fit may have dropped it."""
        try:
            yield
        except UnknownNameError as error:
            if self.is_trimmed and error.column is not None and not has_new_data:
                error.args = (
                    f"There is no column {error.column!r}. A saved fit keeps only the columns that "
                    "it uses. Pass data= again, as in update(fit, data=data).",
                )
            if self.unused.were_dropped:
                advice = "A saved fit keeps only the env= entries that it uses. Pass env= again."
                error.args = (f"{error}\n{advice}",)
            raise

    def _named_in(self, *texts: object) -> dict[str, Any]:
        """Copies of the unused entries that formulas or expressions name. A column comes first."""
        entries, names = self.unused.entries, []
        for text in texts:
            if not entries or not isinstance(text, str) or text in self.data.columns:
                continue
            for node in _read(_nodes(text)):
                if isinstance(node, Symbol) and node.name not in self.data.columns:
                    names.append(node.name)
                elif isinstance(node, FunctionCall) and callable(entries.get(node.function)):
                    names.append(node.function)
        return {k: _copied(entries[k]) for k in names if k in entries and k not in self.env}

    def keywords(self) -> dict[str, Any]:
        """The optional arguments that were given."""
        given = {name: getattr(self, name) for name in ("subset", "weights", "offset", "contrasts")}
        given["env"] = self.env or None
        return {name: value for name, value in given.items() if value is not None}

    def aligned(self, value: Any, name: str) -> Any:
        """A value for each row, in the data's order. A Series is matched by its index."""
        index = self.data.index
        if isinstance(value, pd.Series | pd.DataFrame) and not value.index.equals(index):
            if not value.index.is_unique or not index.isin(value.index).all():
                raise DataError(
                    f"{name} is a Series whose index does not match the data's. "
                    "To match by position, pass its .to_numpy()."
                )
            return value.reindex(index)
        if np.ndim(value) == 0 or len(value) != len(index):
            size = "is a single value" if np.ndim(value) == 0 else f"has {len(value):,} values"
            raise DataError(f"{name} {size}, but the data has {len(index):,} rows.")
        return value

    def row_wise_env(self) -> dict[str, Any]:
        """``env``, with whatever has a value for each row put in the data's order."""
        return {
            name: self.aligned(value, f"env[{name!r}]") if self._is_per_row(value) else value
            for name, value in self.env.items()
        }

    def take(self, rows: Ints) -> "Inputs":
        """The same inputs on only these rows of the data, which may repeat."""

        def taken(value: Any, name: str) -> Any:
            if value is None or isinstance(value, str):
                return value
            value = self.aligned(value, name)
            return value.take(rows) if isinstance(value, pd.Series | pd.DataFrame) else value[rows]

        return replace(
            self,
            formula=Refitted(self.formula),
            data=self.data.take(rows),
            subset=None,
            weights=taken(self.weights, "weights="),
            offset=taken(self.offset, "offset="),
            env={k: taken(v, k) if self._is_per_row(v) else v for k, v in self.env.items()},
            unused=Unused(),
        )

    def resampled(self, rows: Ints) -> "Inputs":
        """As ``take``, but repeats go in ``subset``, so that a fit knows them for copies."""
        cases, distinct = pd.factorize(rows)
        taken = self.take(distinct)
        return taken if len(distinct) == len(rows) else replace(taken, subset=cases)

    def __copy__(self) -> Self:
        """Nothing edits it, so a copy can share it, and loses nothing as a pickle does."""
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        names = list(self.data.columns)
        kept = names if pickling.keeps_whole_tables.get() else self.columns_in_use()
        is_trimmed = self.is_trimmed or len(kept) < len(names)
        table = pickling.taken_apart(self.data, kept)
        return {**vars(self), "data": table, "is_trimmed": is_trimmed}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, data=pickling.put_together(*state["data"]))

    def columns_in_use(self) -> list[str]:
        """The columns that the formula, the row arguments and ``also_used`` name."""
        names = list(self.data.columns)
        if self.formula == "~ .":  # A bare table may have more columns than a formula has terms.
            return names
        terms = expand(parse_formula(self.formula), names, ANY_GROUPING)
        nodes = [terms.formula.response, *terms.variables.values(), *terms.offsets]
        nodes += [grouping.node for grouping in terms.groupings]
        parts = [part for node in nodes if node for part in node.walk()]
        used = set()
        for text in (self.subset, self.weights, self.offset, *self.also_used):
            if isinstance(text, str) and text in self.data.columns:
                used.add(text)
            elif isinstance(text, str):
                parts += _nodes(text)
        used.update(node.name for node in _read(parts) if isinstance(node, Symbol))
        return [name for name in names if name in used]

    def _is_per_row(self, value: object) -> bool:
        kinds = (np.ndarray, pd.Series, pd.DataFrame, pd.Categorical)
        return isinstance(value, kinds) and value.ndim > 0 and len(value) == len(self.data) > 1


def _nodes(text: str) -> list[Node]:
    """All the parts of a formula or an expression. Bad text is reported when it is evaluated."""
    with suppress(FormulaError):
        formula = parse_formula(text)
        return [*(formula.response.walk() if formula.response else ()), *formula.right.walk()]
    with suppress(FormulaError):
        return list(parse_expression(text).walk())
    return []


def _read(nodes: list[Node]) -> list[Node]:
    """The nodes, less those that only name a contrast, as in ``C(g, treatment)``."""
    schemes = {
        argument
        for call in nodes
        if isinstance(call, FunctionCall)
        for position, argument in enumerate(call.children)
        if names_a_scheme(argument, call.function, position)
    }
    return [node for node in nodes if node not in schemes]


def _positions_of(labels: pd.Index, index: pd.Index) -> Any:
    """An Index, as in ``subset=train.index``, holds labels, which need not be positions."""
    if pd.api.types.is_bool_dtype(labels) or index.equals(pd.RangeIndex(len(index))):
        return labels
    if not index.is_unique or not labels.isin(index).all():
        raise DataError(
            "subset= is an Index, so each of its labels must name exactly one row of the data. "
            "For positions, pass its .to_numpy()."
        )
    return index.get_indexer(labels)


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame | pd.Categorical):
        return value.copy()
    if pd.api.types.is_list_like(value, allow_sets=False) and not isinstance(value, Mapping):
        items = list(value)
        is_text = any(isinstance(item, str) for item in items)
        is_long = any(isinstance(item, int) and abs(item) >= LONG for item in items)
        return np.array(items, dtype=object if is_text or is_long else None)
    return value

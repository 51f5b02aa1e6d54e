"""A model's formula, data and row arguments, copied so that later edits cannot reach them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from islr_py.arrays import Ints
from islr_py.data.frames import Data, as_frame
from islr_py.errors import DataError, as_notes
from islr_py.formula.parser import parse_formula

PerRow = str | ArrayLike | None
Env = Mapping[str, Any] | None
Contrasts = Mapping[str, Any] | None

OFFSET_NAME = "(offset)"


class Refitted(str):
    """A formula on its way to a refit, whose columns were judged on all the rows."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """Everything from which a model frame is built."""

    formula: str
    data: pd.DataFrame
    subset: PerRow = None
    weights: PerRow = None
    offset: PerRow = None
    contrasts: Contrasts = None
    env: Mapping[str, Any] = field(default_factory=dict)
    # What the reader left out, if the data came as a path.
    notes: tuple[str, ...] = ()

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

        def copied(value: Any) -> Any:
            is_of_data = isinstance(value, pd.Series | pd.DataFrame) and value.index.equals(index)
            return _copied(value.set_axis(table.index) if is_of_data else value)

        if isinstance(subset, pd.Index):
            subset = _positions_of(subset, index if subset.isin(index).all() else table.index)
        return cls(
            formula,
            table,
            copied(subset),
            copied(weights),
            copied(offset),
            contrasts=None if contrasts is None else {k: _copied(v) for k, v in contrasts.items()},
            env={k: copied(v) for k, v in (env or {}).items() if not isinstance(v, ModuleType)},
            notes=tuple(notes),
        )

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
        )

    def _is_per_row(self, value: object) -> bool:
        kinds = (np.ndarray, pd.Series, pd.DataFrame, pd.Categorical)
        return isinstance(value, kinds) and value.ndim > 0 and len(value) == len(self.data) > 1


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
        return np.array(items, dtype=object if is_text else None)
    return value

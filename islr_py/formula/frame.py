"""A model frame: a formula's variables, evaluated on complete rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.formula.design import Design
from islr_py.numerics.factor_matrix import Regressors

ByRow = TypeVar("ByRow", pd.Series, pd.DataFrame)

_FEWEST_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """The training rows, or the complete rows of new data.

    ``variables`` are keyed by label, with factors and logicals coded by the Design's levels.
    ``sources`` are the data's own columns. ``positions`` says where each row stood in its table,
    and ``table_index`` is the index of new data, which ``series`` and ``table`` restore.
    ``copies`` is the peak memory of the fit to these rows, as a multiple of the model matrix.

    ``groups`` and ``effects`` hold the variables of the formula's groupings. New data need not
    have them. There, a group may be missing, and new ones follow the Design's levels.
    """

    design: Design
    variables: Mapping[str, Vector]
    sources: Mapping[str, Vector]
    index: pd.Index
    positions: Ints
    response: Vector | None = None
    weights: Floats | None = None
    offset: Floats | None = None
    n_missing: int = 0
    notes: tuple[str, ...] = ()
    table_index: pd.Index | None = None
    copies: float | None = None
    groups: Mapping[str, Factor] = field(default_factory=dict)
    effects: Mapping[str, Vector] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def matrix(self) -> Floats:
        """The model matrix. It is shared, so it cannot be written to."""
        matrix = self.design.matrix(self.variables, len(self), self.copies)
        matrix.flags.writeable = False
        return matrix

    @cached_property
    def regressors(self) -> Regressors:
        """The same, with any long factor held as each row's level, unless the matrix is small."""
        if len(self) * self.design.width < _FEWEST_CELLS or not self.design.long_terms:
            return self.matrix
        return self.design.regressors(self.variables, len(self), self.copies)

    @property
    def predictor_matrix(self) -> Floats:
        """The model matrix without its intercept."""
        return self.matrix[:, int(self.design.terms.intercept) :]

    @property
    def predictor_columns(self) -> tuple[str, ...]:
        """The labels of ``predictor_matrix``."""
        return self.design.predictor_columns

    @property
    def weights_or_ones(self) -> Floats:
        """A weight for every row."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def offset_or_zeros(self) -> Floats:
        """An offset for every row."""
        return np.zeros(len(self)) if self.offset is None else self.offset

    def numbers(self, name: str) -> Numeric:
        """A source that is known not to be a factor."""
        return cast(Numeric, self.sources[name])

    @property
    def n_weighted(self) -> int:
        """The number of rows, not counting any with zero weight."""
        return len(self) if self.weights is None else int(np.count_nonzero(self.weights))

    def complete(self) -> "ModelFrame":
        """The rows that have every predictor: all, unless the Design ``keeps_incomplete``."""
        if not self.design.keeps_incomplete:
            return self
        gaps = [vector.missing() for vector in self.variables.values()]
        return self.take(np.flatnonzero(~np.any(gaps, axis=0)))

    @cached_property
    def typical_rows(self) -> dict[str, int]:
        """For each source, a row at its median or commonest level."""
        return {name: _typical_row(source) for name, source in self.sources.items()}

    def with_design(self, design: Design) -> "ModelFrame":
        """The same rows under a variant of the Design."""
        return replace(self, design=design)

    def take(self, rows: Ints) -> "ModelFrame":
        """Some of the rows, under the same Design: nothing is learnt again."""
        return replace(
            self,
            variables={label: vector.take(rows) for label, vector in self.variables.items()},
            sources={name: vector.take(rows) for name, vector in self.sources.items()},
            groups={label: factor.take(rows) for label, factor in self.groups.items()},
            effects={label: vector.take(rows) for label, vector in self.effects.items()},
            index=self.index.take(rows),
            positions=self.positions[rows],
            response=None if self.response is None else self.response.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            offset=None if self.offset is None else self.offset[rows],
            table_index=None,
        )

    def series(self, values: Any, name: str | None = None) -> pd.Series:
        """A value for each row, as a Series with the data's index; NaN for incomplete new rows."""
        return self._labelled(pd.Series(values, name=name, copy=True))

    def table(self, values: Any, columns: Any = None) -> pd.DataFrame:
        """As ``series``, for a matrix or a dict of columns."""
        return self._labelled(pd.DataFrame(values, columns=columns, copy=True))

    def _labelled(self, values: ByRow) -> ByRow:
        if self.table_index is not None and len(self.table_index) > len(self):
            values = values.set_axis(self.positions).reindex(range(len(self.table_index)))
        values.index = (self.index if self.table_index is None else self.table_index).copy()
        return values

    def __getstate__(self) -> dict[str, Any]:
        return {k: value for k, value in vars(self).items() if k not in ("matrix", "regressors")}


def _typical_row(source: Vector) -> int:
    if isinstance(source, Factor):
        return int((source.codes == source.counts().argmax()).argmax())
    values = source.values.reshape(len(source), -1)[:, 0]
    middle = max(int((~np.isnan(values)).sum()) - 1, 0) // 2
    return int(np.argpartition(values, middle)[middle])

"""What ``lm`` and ``glm`` share when their table comes in partitions.

Such a fit has no ``training``. Tests and robust errors make further passes, results by row are lazy
Dask columns, and checks work on a copy that holds a sample. Any other verb reaches for the rows,
and so collects the table if memory can hold it, and otherwise says that it cannot.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import MISSING, fields, replace
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
import pandas as pd

from islr_py.core.fit import Fit
from islr_py.core.training import Training
from islr_py.data.partitioned import collected
from islr_py.errors import DataError, as_notes, quietly, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.terms import updated_formula
from islr_py.inference.effects.grid_facts import GridFacts
from islr_py.inference.estimates import Covariance, Estimates
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.submodels import WaldSubmodels
from islr_py.out_of_core import covariance
from islr_py.out_of_core.blocks import changed_table
from islr_py.out_of_core.comparisons import OutlineFrame, equivalent_frames
from islr_py.out_of_core.grid_facts import GridSummary
from islr_py.out_of_core.newey_west import newey_west
from islr_py.out_of_core.on_rows import OnRows
from islr_py.out_of_core.passes import NeedsWholeTableError, PartitionedTable
from islr_py.out_of_core.rows import PartitionedRows, refuse_dask_columns
from islr_py.results.tables import AnovaTable, Table
from islr_py.saving.withheld_levels import without_unused_levels

_ROW_FIELDS = ("working_weights", "working_residuals", "outcome", "iterated", "separation")
# What only a fit to partitions has, and what belongs to the rows that a copy of it holds.
_OWN = (
    "rows",
    "_shared",
    "_row_fields",
    "_problem",
    "_stopped",
    "_separated",
    "_level_size",
    "sample_note",
    "influence",
)
_NEEDS_ROWS = "This needs the whole table in memory, though the fit itself did not."


class PartitionedFit(LinearModel):
    """``rows`` are the table's. What later passes find is ``_shared`` by the fit's copies."""

    rows: PartitionedRows
    _shared: dict[Hashable, Any]
    _row_fields: Callable[[ModelFrame], dict[str, Any]]

    # The class of the same fit to a table in memory.
    in_memory_class: ClassVar[type[LinearModel]]

    @classmethod
    def of_partitions(
        cls,
        function: Callable[..., Any],
        formula: str,
        data: Any,
        shared: Mapping[str, Any],
        options: Mapping[str, Any] | None = None,
    ) -> Self:
        """The fit. If the model needs the whole table, and that fits, it is one in memory."""
        refuse_dask_columns(shared)
        table, options = PartitionedTable.of(data), options or {}
        inputs = Inputs.of(formula, table.empty, **shared)
        try:
            state = cls._fitted(function, table, inputs, **options)
        except NeedsWholeTableError as error:
            with as_notes() as notes:
                whole = collected(table.frame, str(error))
            noted = Inputs(formula, whole, notes=tuple(notes)).table_for_refit()
            return cast(Self, function(formula, noted, **shared, **options))
        rows, fit = state["rows"], object.__new__(cls)
        vars(fit).update(training=None, design=rows.design, n_missing=rows.n_missing, _shared={})
        vars(fit).update(_nobs=rows.n_weighted, _is_weighted=rows.specimen.weights is not None)
        vars(fit).update(state)
        for note in fit.notes:
            warn(note)
        return fit

    @classmethod
    def _fitted(
        cls, function: Callable[..., Any], table: PartitionedTable, inputs: Inputs, **options: Any
    ) -> dict[str, Any]:
        """The fit's fields, and the cached properties that come from all the rows."""
        raise NotImplementedError

    def _once(self, name: Hashable, find: Callable[[], Any]) -> Any:
        if name not in self._shared:
            self._shared[name] = find()
        return self._shared[name]

    # The rows in memory, for the verbs that need them all.

    def in_memory(self, cause: str = _NEEDS_ROWS) -> Any:
        return self._once("in memory", lambda: self._refit(collected(self.rows.table.frame, cause)))

    def _refit(self, table: pd.DataFrame) -> Any:
        with quietly():
            again = self.call.again(self.rows.inputs, data=table)
        if again.nobs() != self.nobs() or not np.isclose(again.deviance(), self.deviance()):
            raise changed_table()
        return again

    @property
    def _training(self) -> Training:
        training: Training = self.training or self.in_memory().training
        return training

    def is_training(self, frame: ModelFrame) -> bool:
        whole = self._shared.get("in memory")
        return super().is_training(frame) or (whole is not None and whole.is_training(frame))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in _ROW_FIELDS and name in self.__dataclass_fields__:
                return getattr(self.in_memory(), name)
            return super().__getattr__(name)

    def without_training(self) -> Any:
        """A plain fit, like one from ``load_model``, which can predict but has no table."""
        fit = object.__new__(self.in_memory_class)
        vars(fit).update({k: v for k, v in vars(self).items() if k not in (*_OWN, *_ROW_FIELDS)})
        defaults = (part for part in fields(fit) if part.default is not MISSING)
        vars(fit).update({part.name: getattr(self, part.name) for part in defaults})
        vars(fit).update(training=None, _is_loaded=True)
        return fit

    def to_save(self, with_rows: bool) -> Any:
        if with_rows:
            return self.in_memory("data=True needs the whole table in memory.")
        grid = self._grid
        design = without_unused_levels(self.design, grid.columns)
        return self.without_training()._changed(design=design, grid_facts=grid.saved)

    def chosen_by(self, procedure: Any, *notes: str) -> Any:
        return self.in_memory().chosen_by(procedure, *notes)

    def _replaced(self, **fields: Any) -> Self:
        return self._changed(**fields)

    def __str__(self) -> str:
        return str(self.without_training())

    def fitted_again(self, formula: str | None = None, **changes: Any) -> Any:
        """As ``update``, for work that has no use for the search behind the model."""
        if self.sample_note and not isinstance(changes.get("subset", ""), str | None):
            raise DataError("A sample's positions are not those of the table.")
        if formula is not None:
            changes["formula"] = updated_formula(self.design.terms, formula)
        again = self.call.again(self.rows.inputs, **{"data": self.rows.table.frame, **changes})
        return again.sampled() if self.sample_note else again

    @property
    def compared_as(self) -> type:
        return self.in_memory_class

    @property
    def bare_inputs(self) -> Inputs:
        return self.rows.inputs

    @property
    def n_counted(self) -> int | None:
        weights = self.rows.specimen.weights
        if weights is None or self.response.weight_means != "frequency" or (weights % 1).any():
            return None
        return round(self.rows.survey.totals["weights"])

    def row_digests(self) -> dict[str, int]:
        work = partial(_digests, self._on_rows)
        found: dict[str, int] = self._once("digests", lambda: self.rows.reduced(work, _added))
        return found

    # Means and covariances.

    @property
    def _grid(self) -> GridSummary:
        grid: GridSummary = self._once("grid", lambda: GridSummary.of(self, self.rows))
        return grid

    @property
    def grid_facts(self) -> GridFacts | None:
        """None if a column has too many values to hold, and a sample can stand in for them."""
        facts = self._grid.in_full
        lacking = {*self.design.predictors} - {*facts.means, *facts.values}
        return None if lacking and self.training else facts

    @property
    def _on_rows(self) -> OnRows:
        return OnRows(self.without_training(), self._row_fields)

    def _sandwich(self, type: str, cluster: PerRow, lag: int | None, prewhite: bool) -> Estimates:
        refuse_dask_columns({"cluster": cluster})
        if not (self.df_residual and self.rank):
            return self.estimates.with_covariance(np.full((self.rank, self.rank), np.nan), type)
        if not isinstance(cluster, str | None):
            whole = self.in_memory("cluster= as an array needs the whole table in memory.")
            found: Estimates = whole._sandwich(type, cluster, lag, prewhite)
            return found

        def worked_out() -> tuple[Any, list[str]]:
            given = self, self.rows, self._on_rows
            with as_notes() as notes:
                if type == "NW":
                    return newey_west(*given, lag, prewhite), notes
                if cluster is None:
                    return covariance.heteroskedastic(*given, type), notes
                return covariance.clustered(*given, cluster, type), notes

        robust, notes = self._once((type, cluster, repr(lag), prewhite), worked_out)
        for note in notes:
            warn(note)
        return self.estimates.with_covariance(*robust)

    # Tests of terms and of nested fits.

    def _outlined(self, frame: OutlineFrame | None = None) -> Self:
        training = Training(self.rows.inputs, frame or OutlineFrame.of(self.rows))
        return self._changed(training=training)

    def _compared(self, others: Sequence[Any], verb: str) -> list[Any]:
        """This fit and the others, with rows enough to see whether they are alike and nested."""
        fits = [self, *others]
        if not all(isinstance(fit, Fit) for fit in others):
            return [self._outlined(), *others]
        cause = "Comparing it with a fit in memory needs the whole table in memory."
        if all(isinstance(fit, PartitionedFit) for fit in others):
            try:
                frames = equivalent_frames([fit.rows for fit in fits], verb)
                return [fit._outlined(frame) for fit, frame in zip(fits, frames, strict=True)]
            except NeedsWholeTableError as error:
                cause = str(error)
        return [fit.in_memory(cause) if isinstance(fit, PartitionedFit) else fit for fit in fits]

    @wraps(LinearModel.anova)
    def anova(self, *others: Fit, **options: Any) -> AnovaTable:
        first, *rest = self._compared(others, "anova") if others else [self._outlined()]
        return self.in_memory_class.anova(first, *rest, **options)

    @wraps(LinearModel.drop1)
    def drop1(self, *scope: Any, **options: Any) -> AnovaTable:
        return self.in_memory_class.drop1(self._outlined(), *scope, **options)

    def _criteria(self, others: Sequence[Fit], verb: str, **options: float) -> Table:
        first, *rest = self._compared(others, verb)
        return self.in_memory_class._criteria(first, rest, verb, **options)

    def _wald_submodels(self, frame: ModelFrame, vcov: Covariance) -> WaldSubmodels:
        found = super()._wald_submodels(frame, vcov)
        is_recoded = isinstance(frame, OutlineFrame) and frame.design is not frame.rows.design
        if not isinstance(frame, OutlineFrame) or not is_recoded:
            return found
        own, other = equivalent_frames([self.rows, frame.recoded], "anova")
        return replace(found, frame=other, own=own)


def _digests(on_rows: OnRows, frame: ModelFrame) -> dict[str, int]:
    return on_rows(frame).row_digests()


def _added(digests: list[dict[str, int]]) -> dict[str, int]:
    return {name: sum(each[name] for each in digests) % 2**64 for name in digests[0]}

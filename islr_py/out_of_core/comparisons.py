"""What tests of terms and of nested fits ask of the rows, answered by passes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.inference.submodels import FamilySubmodels, Submodels
from islr_py.numerics.factor_matrix import Dummies, FactorMatrix, Regressors
from islr_py.out_of_core.irls import (
    BlockModel,
    LinearPredictor,
    PartitionedProblem,
    Stopped,
    working_at,
)
from islr_py.out_of_core.passes import NeedsWholeTableError, Pass, summed
from islr_py.out_of_core.row_reader import RowReader, checksum
from islr_py.out_of_core.rows import PartitionedRows
from islr_py.out_of_core.triangles import block_solution, equivalent_rows, pooled

_OTHER_TABLES = (
    "The fits are to different tables, so comparing them needs each whole table in memory."
)


@dataclass(frozen=True, eq=False)
class OutlineFrame(ModelFrame):
    """Stands for all the ``rows`` where only their number and their Design are asked for."""

    rows: PartitionedRows = field(kw_only=True)

    @classmethod
    def of(cls, rows: PartitionedRows, frame: ModelFrame | None = None) -> "OutlineFrame":
        """With the specimen's values, or those of another frame."""
        return cls(
            **{f.name: getattr(frame or rows.specimen, f.name) for f in fields(ModelFrame)},
            rows=rows,
        )

    @property
    def n_weighted(self) -> int:
        return self.rows.n_weighted

    @property
    def recoded(self) -> PartitionedRows:
        """The rows under this frame's Design, which may be a variant of theirs."""
        return self.rows.with_design(self.design)


def equivalent_frames(every: Sequence[PartitionedRows], verb: str) -> list[OutlineFrame]:
    """For each fit, a few rows in which the columns of them all depend on each other as they do
    in the table. Fits that differ in their rows, response or weights are refused.
    """
    names = {name for rows in every for name in rows.reader.columns}
    table = next((r.table for r in every[::-1] if names <= set(r.table.empty.columns)), None)
    for number, rows in enumerate(every[1:], 2):
        if (sizes := [r.survey.totals["used"] for r in (every[0], rows)])[0] != sizes[1]:
            raise _unlike(verb, number, f"they use different rows ({sizes[0]:,} and {sizes[1]:,})")
    if table is None:
        raise NeedsWholeTableError(_OTHER_TABLES)
    # Long blocks would not hold the dummies of a second long factor.
    are_alike = len({rows.design.long_terms for rows in every} - {()}) < 2
    readers = [(rows.absorbing if are_alike else rows).reader for rows in every]
    solution, faults, totals = table.reduced(Pass(list(names), partial(_joint, readers), _merged))
    if not all(rows.has_checksum(total) for rows, total in zip(every, totals, strict=True)):
        raise NeedsWholeTableError(_OTHER_TABLES)
    for number, fault in sorted(faults)[:1]:
        raise _unlike(verb, number, fault)
    columns, start, frames = equivalent_rows(solution, True), 1, []
    for rows in every:
        end = start + rows.design.width
        frame = OutlineFrame.of(rows, rows.specimen.take(np.zeros(len(columns), np.intp)))
        x = np.asfortranarray(columns[:, start:end])
        # Each stands for all the rows, which have been found to be alike.
        vars(frame).update(matrix=x, regressors=x, offset=columns[:, end], weights=None)
        vars(frame).update(index=pd.RangeIndex(len(x)), response=every[0].specimen.response)
        frames.append(frame)
        start = end + 1
    return frames


def _unlike(verb: str, number: int, fault: str) -> DataError:
    advice = " Drop the rows with missing values first, and fit each model to the same data."
    return DataError(
        f"{verb}() cannot compare models 1 and {number}: {fault}.{advice * ('rows' in fault)}"
    )


def _joint(readers: Sequence[RowReader], part: pd.DataFrame, number: int) -> tuple[Any, ...]:
    size = min(reader.block_rows for reader in readers)
    results: list[Any] = [(None, set(), [0] * len(readers))]
    for blocks in zip(
        *(r.expressions.schema.block(part).split(size) for r in readers), strict=True
    ):
        frames = [reader.frame(block) for reader, block in zip(readers, blocks, strict=True)]
        faults = {
            (k, f) for k, frame in enumerate(frames[1:], 2) if (f := _fault(frames[0], frame))
        }
        solution = None
        if not faults and (n := len(frames[0])):
            parts = [each for f in frames for each in (f.regressors, f.offset_or_zeros[:, None])]
            x = _side_by_side([np.ones((n, 1)), *parts])
            solution = block_solution(x, np.zeros(n), np.sign(frames[0].weights_or_ones), True)
        results = [_merged([*results, (solution, faults, list(map(checksum, blocks)))])]
    merged: tuple[Any, ...] = results[0]
    return merged


def _side_by_side(parts: Sequence[Regressors]) -> Regressors:
    dense, dense_at, factors, start = [], [], list[Dummies](), 0
    for x in parts:
        if isinstance(x, FactorMatrix):
            factors += [Dummies(codes, np.where(at < 0, -1, start + at)) for codes, at in x.factors]
            dense.append(x.dense)
            dense_at.append(start + x.dense_at)
        else:
            dense.append(x)
            dense_at.append(start + np.arange(x.shape[1]))
        start += x.shape[1]
    return FactorMatrix.of(np.hstack(dense), np.concatenate(dense_at), factors, start)


def _fault(first: ModelFrame, other: ModelFrame) -> str:
    if not np.array_equal(first.positions, other.positions):
        return "they use different rows"
    a, b = (
        getattr(f.response, "codes", getattr(f.response, "values", None)) for f in (first, other)
    )
    if np.shape(a) != np.shape(b) or not np.allclose(a, b, rtol=1e-12, atol=0):  # type: ignore[arg-type]
        return f"their responses differ ({first.design.response} and {other.design.response})"
    is_alike = np.allclose(first.weights_or_ones, other.weights_or_ones, atol=0)
    return "" if is_alike else "their weights differ"


def _merged(results: list[tuple[Any, ...]]) -> tuple[Any, ...]:
    solutions, faults, totals = zip(*results, strict=True)
    return pooled(solutions), set().union(*faults), [sum(t) for t in zip(*totals, strict=True)]


@dataclass(frozen=True, eq=False)
class PartitionedFamilySubmodels(FamilySubmodels):
    """Refits by passes. ``problem`` is only the specimen's, and gives the family."""

    partitioned: PartitionedProblem
    refits: dict[tuple[int, ...], Stopped]

    def score(self, columns: Ints, wider: Submodels, added: Ints) -> float:
        assert isinstance(wider.frame, OutlineFrame)
        own, other = self.partitioned.on(self.partitioned.rows, columns), wider.frame.recoded
        fit, readers = self._stopped(columns), (own.rows.absorbing.reader, other.absorbing.reader)
        names = {name for reader in readers for name in reader.columns}
        table = next(r.table for r in (other, own.rows) if names <= set(r.table.empty.columns))
        work = partial(_score_step, readers, own.model, fit, added)
        effects = table.reduced(Pass(list(names), work, pooled)).effects
        return float(np.sum(effects[int(other.design.terms.intercept) :] ** 2))

    @property
    def error_squares(self) -> float:
        problem = self.partitioned
        work = partial(_pearson, problem.model, self._whole_fit.final)
        return float(problem.rows.reduced(work, summed))

    @property
    def _n(self) -> int:
        return self.partitioned.rows.n_weighted

    @property
    def _whole_fit(self) -> Any:
        return self._stopped(np.arange(self.frame.design.width))

    def _iterated(self, columns: Ints) -> Any:
        return self._stopped(columns)

    def _stopped(self, columns: Ints) -> Stopped:
        if (key := tuple(columns.tolist())) not in self.refits:
            self.refits[key] = self.partitioned.on(self.partitioned.rows, columns).solved()
        return self.refits[key]


def _pearson(model: BlockModel, at: LinearPredictor, frame: ModelFrame) -> float:
    _, _, residuals, weights = working_at(model, model.problem(frame), at)
    return float(weights @ residuals**2)


def _score_step(
    readers: tuple[RowReader, RowReader],
    model: BlockModel,
    fit: Stopped,
    added: Ints,
    part: pd.DataFrame,
    number: int,
) -> Any:
    size, steps = min(reader.block_rows for reader in readers), list[Any]()
    for blocks in zip(
        *(r.expressions.schema.block(part).split(size) for r in readers), strict=True
    ):
        own, wider = (reader.frame(block) for reader, block in zip(readers, blocks, strict=True))
        if len(own):
            problem, intercept = model.problem(own), wider.design.terms.intercept
            residuals: Floats = working_at(model, problem, fit.final)[2]
            weights = working_at(model, problem, fit.before)[3]
            step = block_solution(wider.regressors[:, added], residuals, weights, intercept)
            steps = [pooled([*steps, step])]
    return pooled(steps)

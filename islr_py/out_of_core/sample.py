"""The rows that checks, findings and plots look at: a random sample, and the most extreme rows.

The sample is chosen without regard to the response, so tests on it keep their error rates. It comes
in short runs, so that neighbouring rows can be compared. The extreme rows are kept apart from it.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.masked_outliers import ABLE_TO_MOVE, OUTLYING_P
from islr_py.core.training import Training
from islr_py.data.vectors import Factor
from islr_py.formula.inputs import Refitted
from islr_py.numerics.distributions import t_multiplier
from islr_py.out_of_core.blocks import RowBlock, stacked
from islr_py.out_of_core.on_rows import OnRows
from islr_py.out_of_core.passes import Pass
from islr_py.out_of_core.row_reader import RowReader, checksum
from islr_py.out_of_core.rows import PartitionedRows
from islr_py.out_of_core.witnesses import witnesses

SAMPLE_ROWS = 50_000
RUN = 25
_MOST_CELLS = 5_000_000
_EXTREME_BY_EACH = 20
# A row's place is its partition's number, followed by its position there.
_PLACE_BITS = 40
_SEED = 20_160_512


@dataclass(frozen=True, eq=False)
class _Picked:
    """Some rows: all their columns, those that the model reads, and their places in the table."""

    table: pd.DataFrame
    block: RowBlock
    places: Ints

    def take(self, rows: Any) -> "_Picked":
        return _Picked(self.table.take(rows), self.block.take(rows), self.places[rows])


@dataclass(frozen=True, eq=False)
class _Drawn:
    sample: _Picked
    extreme: _Picked
    levels: _Picked
    totals: Counter[str]
    checksum: int
    first_labels: list[Any]


@dataclass(frozen=True, eq=False)
class RowSample:
    """``totals`` are of all the rows: how many are used or pass a mark, and outliers' deviance."""

    random: Training
    with_extremes: Training
    totals: Counter[str]

    @classmethod
    def of(cls, rows: PartitionedRows, on_rows: OnRows) -> "RowSample":
        """Draw it, in one pass. The same table always gives the same rows."""
        totals, frame, reader = rows.survey.totals, rows.table.frame, rows.reader
        size = sample_size(rows)
        # Incomplete rows come too, for the check on them, but must not swamp the rest.
        rate = min(size / totals["used"], 10 * size / (totals["used"] + rows.n_missing), 1)
        work = partial(_drawn, reader, on_rows, rate)
        merge = partial(_merged, reader, on_rows)
        drawn: _Drawn = rows.table.reduced(Pass(list(frame.columns), work, merge))
        rows.require_unchanged(drawn.checksum)
        # A level or a difference that the sample lacks gets one row.
        both = _together([drawn.sample, drawn.levels])
        added = _witnesses_among(reader, both)
        random = _in_order(both.take(np.union1d(np.arange(len(drawn.sample.places)), added)))
        widened = _in_order(_together([random, drawn.extreme]))
        if (
            len({*drawn.first_labels}) < len(drawn.first_labels)
            or widened.table.index.has_duplicates
        ):
            pairs: Any = [widened.table.index.to_flat_index(), widened.places >> _PLACE_BITS]
            by_position = pd.MultiIndex.from_arrays(pairs).has_duplicates
            random, widened = (_named_by_partition(k, by_position) for k in (random, widened))
        counts = drawn.totals + Counter(used=totals["used"])
        return cls(_training(rows, random), _training(rows, widened), counts)


def sample_size(rows: PartitionedRows) -> int:
    """About how many rows are drawn. A wide table or model gets fewer, but 20 for each column."""
    affordable = _MOST_CELLS // max(rows.design.width, len(rows.table.frame.columns))
    return min(max(affordable, 20 * rows.design.width), SAMPLE_ROWS)


def _training(rows: PartitionedRows, picked: _Picked) -> Training:
    frame = rows.reader.frame(replace(picked.block, index=picked.table.index))
    frame = replace(frame, n_missing=len(picked.table) - len(frame), notes=rows.specimen.notes)
    table = picked.table[list(rows.inputs.data.columns)]
    for name, column in picked.block.columns.items():
        if isinstance(column, Factor) and not column.is_text:
            table = table.assign(**{name: column.to_pandas()})
    return Training(replace(rows.inputs, formula=Refitted(rows.inputs.formula), data=table), frame)


def _drawn(
    reader: RowReader,
    on_rows: OnRows,
    rate: float,
    part: pd.DataFrame,
    number: int,
) -> _Drawn:
    draws = np.random.default_rng([_SEED, number]).random(len(part) // RUN + 1)
    is_drawn, whole = np.repeat(draws < rate, RUN), reader.expressions.schema.block(part)
    every = _Picked(part, whole, (number << _PLACE_BITS) + np.arange(len(part)))
    chosen: list[list[Ints]] = [[np.empty(0, np.intp)] for _ in range(3)]
    totals = Counter[str]()
    for k, block in enumerate(whole.split(size := reader.block_rows)):
        start, frame = k * size, reader.frame(block)
        is_wanted = np.any(reader.chosen(block), axis=0) & is_drawn[start : start + len(block)]
        chosen[0].append(start + np.flatnonzero(is_wanted))
        if frame.n_weighted:
            influence = on_rows(frame).influence
            chosen[1].append(start + frame.positions[influence.rows][_most_extreme(influence)])
            chosen[2].append(start + witnesses(frame))
            totals.update(_marks(influence))
    sample, extreme, levels = (every.take(np.concatenate(rows)) for rows in chosen)
    drawn = _Drawn(sample, extreme, levels, totals, checksum(whole), part.index[:1].tolist())
    return _merged(reader, on_rows, [drawn])


def _marks(influence: Any) -> dict[str, Any]:
    n, sizes = influence.df_residual + influence.rank, np.abs(influence.studentised)
    is_outlying = sizes > t_multiplier(1 - OUTLYING_P / n, influence.studentised_df)
    return {
        "beyond 3": int((sizes > 3).sum()),
        "high leverage": int((influence.leverage > 3 * influence.rank / n).sum()),
        "able to move": int(((influence.leverage > ABLE_TO_MOVE) & (influence.leverage < 1)).sum()),
        "outliers": int(is_outlying.sum()),
        "outliers' deviance": float(np.sum(influence.residuals[is_outlying] ** 2)),
    }


def _most_extreme(influence: Any) -> Ints:
    measures: list[Floats] = [influence.leverage, influence.studentised, influence.cooks_distance]
    k = min(_EXTREME_BY_EACH, len(influence.index))
    return np.unique([np.argpartition(-np.nan_to_num(np.abs(m)), k - 1)[:k] for m in measures])


def _witnesses_among(reader: RowReader, picked: _Picked) -> Ints:
    return witnesses(reader.frame(picked.block))


def _merged(reader: RowReader, on_rows: OnRows, parts: list[_Drawn]) -> _Drawn:
    extreme, levels = (
        _together([getattr(p, name) for p in parts]) for name in ("extreme", "levels")
    )
    if len(extreme.places):
        extreme = extreme.take(_most_extreme(on_rows(reader.frame(extreme.block)).influence))
        levels = levels.take(_witnesses_among(reader, levels))
    totals = Counter[str]()
    for part in parts:
        totals.update(part.totals)
    sample = _together([part.sample for part in parts])
    labels = [label for part in parts for label in part.first_labels]
    return _Drawn(sample, extreme, levels, totals, sum(part.checksum for part in parts), labels)


def _named_by_partition(picked: _Picked, by_position: bool) -> _Picked:
    """For a table whose labels repeat. If they do so within a partition, they name no row."""
    numbers, positions = np.divmod(picked.places, 1 << _PLACE_BITS)
    own = [f"at position {k}" for k in positions] if by_position else picked.table.index
    pairs = zip(own, numbers, strict=True)
    labels = pd.Index([f"{label} of partition {k}" for label, k in pairs], dtype=object)
    return replace(picked, table=picked.table.set_axis(labels))


def _together(parts: list[_Picked]) -> _Picked:
    parts = [part for part in parts if len(part.places)] or parts[:1]
    table, block = pd.concat([p.table for p in parts]), stacked([p.block for p in parts])
    return _Picked(table, block, np.concatenate([part.places for part in parts]))


def _in_order(picked: _Picked) -> _Picked:
    """As in the table, and each only once."""
    return picked.take(np.unique(picked.places, return_index=True)[1])

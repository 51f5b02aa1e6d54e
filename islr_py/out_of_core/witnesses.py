"""A few rows that show what a sample could miss, and so would seem to deny.

They have every level, two values of each number, and for each variable a difference within one of
a long factor's levels, if the table has these.
"""

from functools import partial

import numpy as np
import pandas as pd

from islr_py.arrays import Ints
from islr_py.data.vectors import Factor, Vector
from islr_py.formula.frame import ModelFrame
from islr_py.inference.long_factors import long_factors
from islr_py.out_of_core.blocks import RowBlock, stacked
from islr_py.out_of_core.expressions import first_of_each
from islr_py.out_of_core.passes import Pass
from islr_py.out_of_core.row_reader import MOST_COLUMNS, RowReader
from islr_py.out_of_core.rows import PartitionedRows


def witnesses(frame: ModelFrame) -> Ints:
    """Their places in the frame's block. Those among several blocks' witnesses serve for all."""
    used = np.flatnonzero(frame.weights_or_ones)
    if not len(used):
        return used
    variables = [_values(vector)[used] for vector in frame.variables.values()]
    found = []
    for vector in (*frame.variables.values(), *frame.sources.values(), frame.response):
        if isinstance(vector, Factor) and len(vector.levels) <= MOST_COLUMNS:
            found.append(first_of_each(vector.codes[used]))
        elif vector is not None:
            x = _values(vector)[used]
            found.append(first_of_each((x == x[0]).all(axis=1)))
    for factor in long_factors(frame.design):
        codes = pd.factorize(factor.codes(frame)[used])[0]
        found.append(firsts := first_of_each(codes))
        found += [np.flatnonzero((x != x[firsts[codes]]).any(axis=1))[:1] for x in variables]
    return np.asarray(frame.positions[used[np.unique(np.concatenate(found))]])


def witnessed(rows: PartitionedRows) -> ModelFrame:
    """Those of the whole table, in one pass."""
    reader = rows.reader
    request = Pass(reader.columns, partial(_in_partition, reader), partial(_merged, reader))
    return reader.frame(rows.table.reduced(request))


def _values(vector: Vector) -> np.ndarray:
    values = vector.codes if isinstance(vector, Factor) else vector.values
    return values.reshape(len(values), -1)


def _in_partition(reader: RowReader, part: pd.DataFrame, number: int) -> RowBlock:
    return _merged(reader, [reader.expressions.schema.block(part)])


def _merged(reader: RowReader, blocks: list[RowBlock]) -> RowBlock:
    block = stacked(blocks)
    return block.take(witnesses(reader.frame(block))) if len(block) else block

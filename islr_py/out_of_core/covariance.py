"""Robust and clustered covariances, from scores that are summed a block at a time."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import whole_number
from islr_py.arrays import Floats
from islr_py.data.columns import read_column
from islr_py.data.partitioned import Job
from islr_py.data.vectors import LONG, Factor, Vector
from islr_py.errors import DataError, count, warn
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.frame import ModelFrame
from islr_py.formula.rows import listed_variables, row_expression
from islr_py.formula.syntax import Node, Symbol
from islr_py.formula.values import column_of_numbers
from islr_py.inference import covariance
from islr_py.inference.linear_model import LinearModel
from islr_py.out_of_core.expressions import Expressions
from islr_py.out_of_core.learning import learnt_expressions
from islr_py.out_of_core.passes import summed
from islr_py.out_of_core.row_reader import RowReader, checksum
from islr_py.out_of_core.rows import PartitionedRows

OnRows = Callable[[ModelFrame], LinearModel]
_MIXER = np.uint64(0x9E3779B97F4A7C15)
# In place of a grouping's number, these mark the rows that carry other sums.
_CHECKSUM, _UNLABELLED = -1, -2


def heteroskedastic(
    fit: LinearModel, rows: PartitionedRows, on_rows: OnRows, type: str
) -> tuple[Floats, str]:
    """HC0 to HC3, as ``inference.covariance`` defines them."""
    sums, factor = (
        rows.reduced(partial(_squares, on_rows, type), summed),
        fit.solution.inverse_factor,
    )
    meat, alone = sums
    values = factor @ meat @ factor.T * (fit.nobs() / fit.df_residual if type == "HC1" else 1)
    if n_alone := round(np.trace(alone)):
        pull = np.einsum("ij,jk,ik->i", factor, alone, factor) / np.sum(factor**2, axis=1)
        values[pull > 1e-14] = values[:, pull > 1e-14] = np.nan
        warn(
            f"The leverage is 1 in {count(n_alone, 'row')}, so {type} errors are NaN for the "
            "coefficients that depend on such a row alone. Merge rare levels."
        )
    return values, f"robust ({type})"


def _squares(on_rows: OnRows, type: str, frame: ModelFrame) -> Floats:
    """Σ s s', and the same sum for the whitened rows that have a leverage of 1."""
    influence = on_rows(frame).influence
    x, sizes = influence.whitened_rows(), influence.pearson_residuals
    alone = x[:0]
    if type in ("HC2", "HC3"):
        sizes = sizes * covariance.leverage_inflation(influence, type)
        alone = x[influence.leverage == 1]
    scores = x * sizes[:, None]
    return np.array([scores.T @ scores, alone.T @ alone])


def clustered(
    fit: LinearModel, rows: PartitionedRows, on_rows: OnRows, cluster: str, type: str
) -> tuple[Floats, str]:
    """A cluster may span partitions, and there may be too many to hold, so Dask shuffles them."""
    inputs = rows.inputs.using(cluster)
    nodes = {row_expression(text, inputs): text for text in listed_variables(cluster, inputs)}
    whole_number("The number of groupings in cluster", len(nodes), 1, covariance.MOST_GROUPINGS)
    for node, text in nodes.items():
        for part in (part for part in node.walk() if isinstance(part, Symbol)):
            Evaluator(0, inputs.env, inputs.data).require(part, text)
    computed = {node: text for node, text in nodes.items() if not isinstance(node, Symbol)}
    expressions = learnt_expressions(rows.table, computed, inputs.env)
    every = range(len(nodes))
    crossings = [chosen for size in every for chosen in combinations(every, size + 1)]
    rank, names = fit.rank, [*rows.reader.columns, *(k for node in nodes for k in node.names())]
    work = partial(_cluster_scores, rows.reader, on_rows, expressions, nodes, crossings, rank)
    meta = _score_table(np.empty(0, np.uint64), 0, np.empty((0, rank)))
    table = rows.table.with_columns(names).map_partitions(Job(work), meta=meta)
    results = table.shuffle("key").map_partitions(Job(_summed_clusters), meta=(None, object))
    sums: dict[int, Any] = {}
    for found in results.compute():
        for which, value in found.items():
            sums[which] = sums.get(which, 0) + value
    if _UNLABELLED in sums:
        raise DataError(f"cluster= is missing in {count(sums[_UNLABELLED], 'row')} of the fit.")
    rows.require_unchanged(sums[_CHECKSUM])
    sizes = [round(sums[k][-1, -1]) for k in range(len(crossings))]
    method = covariance.clustering_method(cluster, sizes[: len(nodes)])
    meat = sum(
        (-1) ** (len(chosen) + 1) * sums[k][:-1, :-1] * sizes[k] / (sizes[k] - 1)
        for k, chosen in enumerate(crossings)
    )
    factor = fit.solution.inverse_factor
    values = factor @ meat @ factor.T * ((fit.nobs() - 1) / fit.df_residual if type == "HC1" else 1)
    # Rounding error is all that is left of a variance so far below the model's own.
    blank = covariance.unjudged_by_clusters(np.diag(values), fit.dispersion * np.sum(factor**2, 1))
    values[blank] = values[:, blank] = np.nan
    return values, method


def _cluster_scores(
    reader: RowReader,
    on_rows: OnRows,
    expressions: Expressions,
    nodes: dict[Node, str],
    crossings: Sequence[tuple[int, ...]],
    rank: int,
    part: pd.DataFrame,
) -> pd.DataFrame:
    """For each crossing of the groupings, the sum of the scores in each of a partition's cells."""
    tables, start, total, n_unlabelled = [], 0, 0, 0
    for block in reader.blocks(part):
        own, start = part.iloc[start : start + len(block)], start + len(block)
        total += checksum(block)
        if not (frame := reader.frame(block)).n_weighted:
            continue
        influence = on_rows(frame).influence
        scores = influence.whitened_rows() * influence.pearson_residuals[:, None]
        at = frame.positions[influence.rows]
        labels = [_labels(expressions, node, text, own).take(at) for node, text in nodes.items()]
        n_unlabelled += int(np.any([each.missing() for each in labels], axis=0).sum())
        keys = list(map(_hashed, labels))
        for which, chosen in enumerate(crossings):
            mixed = reduce(
                lambda a, b: pd.util.hash_array(a * _MIXER + b), (keys[k] for k in chosen)
            )
            codes, cells = pd.factorize(mixed)
            members = np.ones(len(codes)), (codes, np.arange(len(codes)))
            totals = scipy.sparse.csr_array(members) @ scores
            tables.append(_score_table(cells, which, totals))
        # Otherwise a cluster that is in every block would be held once for each.
        if tables and sum(map(len, tables)) > 2 * len(tables[0]) + reader.block_rows:
            tables = [_by_cell(tables)]
    marks = {_CHECKSUM: total % 2**64} | ({_UNLABELLED: n_unlabelled} if n_unlabelled else {})
    cells = _by_cell(tables) if tables else None
    marked = [
        _score_table(np.array([v], np.uint64), k, np.zeros((1, rank))) for k, v in marks.items()
    ]
    return pd.concat([cells, *marked], ignore_index=True)


def _by_cell(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).groupby(["which", "key"], as_index=False).sum()


def _score_table(keys: Any, which: int, totals: Any) -> pd.DataFrame:
    scores = pd.DataFrame(totals, columns=[str(j) for j in range(totals.shape[1])])
    return pd.concat([pd.DataFrame({"which": which, "key": keys}), scores], axis=1)


def _labels(expressions: Expressions, node: Node, text: str, part: pd.DataFrame) -> Vector:
    if not isinstance(node, Symbol):
        return expressions.value(node, text, expressions.schema.block(part))[0]
    column = part[node.name]
    if pd.api.types.infer_dtype(column) != "string":
        return read_column(column, node.name, as_labels=True)
    codes, distinct = pd.factorize(column)  # Labels need no order, and sorting them is slow.
    return Factor(codes, tuple(distinct))


def _hashed(labels: Vector) -> Any:
    """64 bits for each label, which are the same in every partition, whatever its dtype."""
    if isinstance(labels, Factor):
        return pd.util.hash_array(np.array([*labels.labels, ""], dtype=object))[labels.codes]
    keys = pd.util.hash_array(column_of_numbers(labels, "cluster=") + 0.0)
    if labels.integers is not None and (is_long := np.abs(labels.values) >= LONG).any():
        keys[is_long] = pd.util.hash_array(labels.exact()[is_long].astype(str).astype(object))
    return keys


def _summed_clusters(table: pd.DataFrame) -> pd.Series:
    """For each crossing, Σ s s' over its cells, with their number in a last row and column."""
    found: dict[Any, Any] = {}
    for which, rows in table.groupby("which"):
        if which in (_CHECKSUM, _UNLABELLED):
            found[which] = sum(rows["key"].tolist())
            continue
        totals = rows.drop(columns="which").groupby("key").sum().assign(cells=1.0).to_numpy()
        found[which] = totals.T @ totals
    return pd.Series([found], dtype=object)

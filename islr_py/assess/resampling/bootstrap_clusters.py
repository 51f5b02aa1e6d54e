"""A bootstrap that draws whole clusters, or draws within strata."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Ints
from islr_py.assess.resampling.bootstrap_statistics import (
    OfData,
    Replicate,
    Statistic,
    counted_rows,
)
from islr_py.assess.resampling.runner import Failure
from islr_py.assess.resampling.sampling import GroupChoice, RowGroups, Sampling, nested_variables
from islr_py.core.copies import copy_counts
from islr_py.data.frames import as_frame
from islr_py.errors import DataError
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.syntax import quote_name
from islr_py.numerics.group_codes import rows_by_group


@dataclass(frozen=True, eq=False)
class OfClusters(Statistic):
    """A statistic of rows, for a choice among n clusters. ``members`` has each one's rows."""

    of_rows: Statistic
    members: Sequence[Ints]

    def replicate(
        self, rows_of: Callable[[int], Ints], seeds: Sequence[int], label: str, n_jobs: int | None
    ) -> list[Replicate | Failure]:
        def rows_in(replicate: int) -> Ints:
            return np.concatenate([self.members[k] for k in rows_of(replicate)])

        return self.of_rows.replicate(rows_in, seeds, label, n_jobs)


def with_sampling(
    statistic: Statistic, data: Any, cluster: GroupChoice, strata: PerRow
) -> tuple[Statistic, Sampling]:
    """The statistic of the units that these arguments ask ``boot`` to draw."""
    if isinstance(statistic, OfData):
        sampling, nested = _sampling_of_data(statistic.data, cluster, strata)
    else:
        sampling = Sampling.of([data], cluster, strata, argument="cluster")
        nested = nested_variables(data.frame, sampling.groups) if sampling.groups else set()
        if nested and copy_counts(data.frame).max() > 1:
            raise DataError(
                "boot() cannot draw the groups of a model whose subset= repeats rows. Fit it to a "
                "table that has those rows."
            )
        if sampling.groups or statistic.frequencies is None:
            sampling = sampling.take(counted_rows(data))
    groups, codes = sampling.groups, sampling.strata.codes if sampling.strata else None
    if groups is None:
        return replace(statistic, strata=codes), sampling
    if sampling.strata and not sampling.strata.holds(groups.codes):
        raise DataError("A cluster is drawn whole, so strata= must have one value in each cluster.")
    members = rows_by_group(groups.codes)
    codes = None if codes is None else codes[[rows[0] for rows in members]]
    of_rows = replace(statistic, frequencies=None, nested=nested)
    return OfClusters(len(groups), statistic.original, of_rows, members, strata=codes), sampling


def _sampling_of_data(data: Any, cluster: GroupChoice, strata: PerRow) -> tuple[Sampling, set[str]]:
    """With the columns that lie within the clusters, as a formula would name them."""
    table = data
    if not isinstance(data, pd.DataFrame):
        index = data.index if isinstance(data, pd.Series) else range(data.shape[0])
        is_named = hasattr(data, "columns") and str in (type(cluster), type(strata))
        table = as_frame(data) if is_named else pd.DataFrame(index=index)
    inputs, nested = Inputs("~ 1", table), set()
    groups = (
        None if cluster is None or cluster is False else RowGroups.of(cluster, "cluster", inputs)
    )
    layers = None if strata is None else RowGroups.of(strata, "strata", inputs)
    for name, column in table.items():
        with suppress(TypeError):  # A column of lists names no groups.
            if groups and groups.holds(pd.factorize(column)[0]):
                nested |= {text := quote_name(str(name)), f"factor({text})"}
    return Sampling(groups, layers).checked(len(table), "cluster"), nested

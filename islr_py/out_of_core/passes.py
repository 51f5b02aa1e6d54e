"""One pass over a table: each partition gives a small result, and those are merged in a tree.

Tasks keep no state, so Dask can repeat any that a lost worker took with it.
"""

import re
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from islr_py.data.columns import split_row_names, with_checked_names
from islr_py.data.partitioned import Job, as_dask
from islr_py.errors import DataError, IslrError, quietly
from islr_py.numerics.threads import one_blas_thread

_Result = TypeVar("_Result")
_MERGED_AT_ONCE = 8
_COUNT_OF_ROWS = re.compile(r"\b(in|because of) (?=[\d,]+ (row|missing value))")


class NeedsWholeTableError(DataError):
    """Work that cannot be done a partition at a time. The message is a sentence on why."""


class Pass(NamedTuple):
    """What to do with a partition and its number, and how to merge a list of such results."""

    columns: Sequence[str]
    work: Callable[[pd.DataFrame, int], Any]
    merge: Callable[[list[Any]], Any]


# Work that needs several passes. It yields each Pass, and is sent the merged result.
Steps = Generator[Pass, Any, _Result]


@dataclass(frozen=True, eq=False)
class PartitionedTable:
    """A Dask frame, with names as ``as_frame`` would leave them."""

    frame: Any

    @classmethod
    def of(cls, data: Any) -> "PartitionedTable":
        """From a Dask frame or a folder."""
        frame = as_dask(data)
        names = list(with_checked_names(frame._meta, "data").columns)
        if names != list(frame.columns):
            frame.columns = names
        return cls(frame)

    @cached_property
    def empty(self) -> pd.DataFrame:
        """The columns that a formula can use, with the types that Dask expects and no rows."""
        return split_row_names(self.frame._meta)[1]

    def with_columns(self, names: Iterable[str]) -> Any:
        """The Dask frame of these columns, so that no other is read."""
        wanted = set(names)
        return self.frame[[k for k in self.frame.columns if k in wanted] or [self.frame.columns[0]]]

    def reduced(self, request: Pass) -> Any:
        """The merged result of one pass."""
        from dask.delayed import delayed

        parts = self.with_columns(request.columns).to_delayed()
        work, merge = (delayed(Job(f), traverse=False) for f in (request.work, request.merge))
        results = [delayed(_guarded)(work, part, number) for number, part in enumerate(parts)]
        while True:
            starts = range(0, len(results), _MERGED_AT_ONCE)
            results = [delayed(_merged)(merge, *results[k : k + _MERGED_AT_ONCE]) for k in starts]
            if len(results) == 1:
                break
        if isinstance(result := results[0].compute(), IslrError):
            raise of_some_rows(result)
        return result

    def together(self, every: Sequence[Steps[_Result]]) -> list[_Result]:
        """Carry out several pieces of work, which share their passes."""
        results: list[Any] = [None] * len(every)
        answers: dict[int, Any] = dict.fromkeys(range(len(every)))
        while True:
            asked = {}
            for k, answer in answers.items():
                try:
                    asked[k] = every[k].send(answer)
                except StopIteration as end:
                    results[k] = end.value
                except IslrError as error:
                    raise of_some_rows(error) from None
            if not asked:
                return results
            requests = list(asked.values())
            columns = [name for request in requests for name in request.columns]
            joint = Pass(columns, partial(_each_work, requests), partial(_each_merge, requests))
            answers = dict(zip(asked, self.reduced(joint), strict=True))


def of_some_rows(error: IslrError) -> IslrError:
    """The error, with any count of rows marked as that of only part of the table."""
    with suppress(IndexError):
        error.args = (_COUNT_OF_ROWS.sub(r"\1 at least ", error.args[0]), *error.args[1:])
    return error


def summed(results: list[Any]) -> Any:
    """Add numbers or arrays."""
    return np.sum(results, axis=0)


def _guarded(work: Job, *arguments: Any) -> Any:
    """Our errors travel as results, since a worker would log a traceback for each."""
    try:
        with quietly(), one_blas_thread():
            return work(*arguments)
    except IslrError as error:
        return error


def _merged(merge: Job, *results: Any) -> Any:
    errors = [result for result in results if isinstance(result, IslrError)]
    return errors[0] if errors else _guarded(merge, list(results))


def _each_work(requests: Sequence[Pass], part: pd.DataFrame, number: int) -> list[Any]:
    return [request.work(part, number) for request in requests]


def _each_merge(requests: Sequence[Pass], results: list[list[Any]]) -> list[Any]:
    return [request.merge([each[k] for each in results]) for k, request in enumerate(requests)]

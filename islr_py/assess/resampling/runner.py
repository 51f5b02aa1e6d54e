"""The one loop under every resampling method: serial, on several cores, or on a Dask cluster.

A replicate's result depends only on its own input and its own random stream, and BLAS always runs
on one thread, so every backend gives the same digits.
"""

import math
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from islr_py.errors import DataError, IslrError, count, quietly
from islr_py.numerics.random import RandomStream, using
from islr_py.numerics.threads import one_blas_thread
from islr_py.progress import progress_bar

_Task = TypeVar("_Task")
_Value = TypeVar("_Value")

# Enough batches to balance the load and move the bar; few enough to keep messages cheap.
_BATCHES_PER_WORKER = 8
_BATCH_TASKS = 500
_BATCH_CELLS = 4_000_000
_REASONS_SHOWN = 2


@dataclass(frozen=True)
class Failure:
    """What stands in for the result of a replicate that raised an error."""

    reason: str


@dataclass
class _Run:
    """Tells threads, which cannot be killed, that nobody waits for the rest of their batch."""

    is_over: bool = False


def replicate_seeds(source: RandomStream, n: int) -> list[int]:
    """A seed for each replicate, drawn from a copy so that ``source`` stays where R's would."""
    return deepcopy(source).seeds(n)


def run_replicates(
    work: Callable[[_Task], _Value],
    task_at: Callable[[int], _Task],
    seeds: Sequence[int],
    label: str,
    n_jobs: int | None,
    task_cells: int = 1,
) -> list[_Value | Failure]:
    """``work(task_at(r))`` for each replicate r, under the stream that ``seeds[r]`` starts.

    ``work`` holds the data. Tasks are made only when due, ``task_cells`` numbers each.
    """
    outcomes: list[_Value | Failure] = []
    with progress_bar(len(seeds), label) as bar, one_blas_thread():
        if _is_serial(n_jobs):
            for replicate, seed in enumerate(seeds):
                outcomes.append(_attempt(work, task_at(replicate), seed))
                bar.update()
        else:
            with closing(_in_parallel(work, task_at, seeds, n_jobs, task_cells)) as batches:
                for batch in batches:
                    outcomes += batch
                    bar.update(len(batch))
    return outcomes


def failure_notes(outcomes: Sequence[object], noun: str) -> list[str]:
    """A note that counts any failures and gives their reasons. If all failed, it is an error."""
    reasons = Counter(outcome.reason for outcome in outcomes if isinstance(outcome, Failure))
    if not reasons:
        return []
    commonest = " ".join(
        reason if len(reasons) == 1 else f"In {n:,}: {reason}"
        for reason, n in reasons.most_common(_REASONS_SHOWN)
    )
    if reasons.total() == len(outcomes):
        raise DataError(f"Every {noun} failed. {commonest}")
    return [
        f"{reasons.total():,} of {count(len(outcomes), noun)} failed, and the results leave "
        f"{'it' if reasons.total() == 1 else 'them'} out. {commonest}"
    ]


def _attempt(work: Callable[[_Task], _Value], task: _Task, seed: int) -> _Value | Failure:
    try:
        with quietly(), using(RandomStream(seed)):
            return work(task)
    except Exception as error:
        message = str(error).partition("\n")[0].rstrip(".")
        kind = "" if isinstance(error, IslrError) else f"{type(error).__name__}: "
        return Failure(f"{kind}{message}.")


def _run_batch(sent: Any, tasks: list[Any], seeds: Sequence[int], run: _Run) -> list[Any]:
    # If a cluster has just shrunk to one thread, joblib runs here, and the future is still one.
    work = sent if callable(sent) else sent.result()
    with one_blas_thread():
        due = zip(tasks, seeds, strict=True)
        return [_attempt(work, task, seed) for task, seed in due if not run.is_over]


def _is_serial(n_jobs: int | None) -> bool:
    # Nobody can have chosen a backend without importing joblib, which is slow to import.
    if n_jobs == 1 or (n_jobs is None and "joblib" not in sys.modules):
        return True
    from joblib import effective_n_jobs

    return bool(effective_n_jobs(n_jobs) == 1)


def _in_parallel(
    work: Callable[[_Task], _Value],
    task_at: Callable[[int], _Task],
    seeds: Sequence[int],
    n_jobs: int | None,
    task_cells: int,
) -> Any:
    from joblib import delayed, effective_n_jobs

    total = len(seeds)
    even_share = math.ceil(total / (_BATCHES_PER_WORKER * max(effective_n_jobs(n_jobs), 1)))
    size = max(1, min(even_share, _BATCH_TASKS, _BATCH_CELLS // task_cells))
    run, parts = _Run(), (slice(at, at + size) for at in range(0, total, size))
    with _sent_once(work) as shared:
        calls = (
            delayed(_run_batch)(shared, [task_at(r) for r in range(total)[part]], seeds[part], run)
            for part in parts
        )
        try:
            yield from _results(calls, n_jobs)
        finally:
            run.is_over = True


def _results(calls: Iterator[Any], n_jobs: int | None) -> Iterator[Any]:
    """The results of joblib's delayed calls, in order, as soon as the backend can give them."""
    from joblib import Parallel, effective_n_jobs
    from joblib.parallel import MultiprocessingBackend, get_active_backend

    backend, workers = get_active_backend()[0], effective_n_jobs(n_jobs)
    if backend.supports_return_generator:
        yield from Parallel(n_jobs, return_as="generator", batch_size=1)(calls)
    elif isinstance(backend, MultiprocessingBackend):
        # Its processes cannot be sent a lambda, and being forks they hang in OpenMP.
        yield from Parallel(workers, "loky", return_as="generator", batch_size=1)(calls)
    else:
        with Parallel(n_jobs, batch_size=1) as parallel:
            while some := list(islice(calls, 2 * workers)):
                yield from parallel(some)


@contextmanager
def _sent_once(work: object) -> Iterator[Any]:
    """On Dask, a future that stands for ``work``; elsewhere, ``work`` itself.

    It is submitted, not scattered, so that the scheduler can replace a lost worker's copy.
    """
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    if client is None:
        yield work
        return
    import cloudpickle
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": sys.maxsize}):
        future = client.submit(pickle.loads, cloudpickle.dumps(work), pure=False)
    try:
        yield future
    finally:
        future.release()

"""How many threads compiled code runs on, and settings that threads must share.

NumPy and SciPy each bring their own BLAS, whose idle threads spin. A solver that makes many small
calls to both can run ten times slower on two threads than on one.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock
from typing import TypeVar

import scipy.linalg  # noqa: F401  (so that its BLAS is loaded, and can be found)
from threadpoolctl import ThreadpoolController

_Result = TypeVar("_Result")

_BLOCKS_A_TASK = 12
# More would wait for memory, and for Python's lock.
_MOST_THREADS = 4


class SharedSetting:
    """A setting of the whole process: the first thread to enter makes it, and the last lifts it."""

    def __init__(self, setting: Callable[[], AbstractContextManager[object]]) -> None:
        self._setting, self._lock, self._made = setting, Lock(), ExitStack()
        self._holders = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """Hold the setting within a block, or as a decorator within a function."""
        with self._lock:
            if self._holders == 0:
                self._made.enter_context(self._setting())
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._made.close()


def thread_count(n_jobs: int) -> int:
    """The threads that ``n_jobs`` asks of this machine, whatever joblib's backend. -1 is all."""
    from joblib import cpu_count

    return n_jobs if n_jobs > 0 else max(int(cpu_count()) + 1 + n_jobs, 1)


@cache
def _blas() -> tuple[ThreadpoolController, int]:
    """The libraries, and how many threads to use: as many as they had before we set any limit."""
    libraries = ThreadpoolController().select(user_api="blas")
    counts = (library["num_threads"] for library in libraries.info())
    return libraries, min(max(counts, default=1), _MOST_THREADS)


one_blas_thread = SharedSetting(lambda: _blas()[0].limit(limits=1))


def in_threads(work: Callable[[slice], _Result], blocks: Iterable[slice]) -> Iterator[_Result]:
    """The work on each block of rows, in order. Very many blocks are shared among threads.

    NumPy releases Python's lock while it works, so this does for rows what BLAS does for columns.
    """
    every = list(blocks)
    if len(every) < 2 * _BLOCKS_A_TASK or (n_threads := _blas()[1]) == 1:
        yield from map(work, every)
        return
    context = copy_context()  # It has NumPy's handling of errors.
    step = max(min(len(every) // (4 * n_threads), _BLOCKS_A_TASK), 1)

    def task(start: int) -> list[_Result]:
        return context.copy().run(list, map(work, every[start : start + step]))

    with one_blas_thread(), ThreadPoolExecutor(n_threads) as pool:
        for results in pool.map(task, range(0, len(every), step)):
            yield from results

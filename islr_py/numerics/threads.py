"""How many threads compiled code runs on, and settings that threads must share.

NumPy and SciPy each bring their own BLAS, whose idle threads spin. A solver that makes many small
calls to both can run ten times slower on two threads than on one.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from threading import Lock

import scipy.linalg  # noqa: F401  (so that its BLAS is loaded, and can be found)
from threadpoolctl import ThreadpoolController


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
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


one_blas_thread = SharedSetting(lambda: _thread_pools().limit(limits=1, user_api="blas"))

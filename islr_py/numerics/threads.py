"""Keeping BLAS to one thread.

NumPy and SciPy each bring their own BLAS, whose idle threads spin. A solver that makes many small
calls to both can run ten times slower on two threads than on one.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

import scipy.linalg  # noqa: F401  (so that its BLAS is loaded, and can be found)
from threadpoolctl import ThreadpoolController

# The limit holds for the whole process, so the first to enter sets it and the last lifts it.
_lock, _limit = Lock(), ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS within a block, or as a decorator within a function."""
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()

"""Running compiled code that ignores Ctrl-C in a second process, which can be stopped.

That process runs this file as a script, so it imports only the standard library. Unlike
multiprocessing, this works inside a pool's worker and never runs the user's script again.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

_Value = TypeVar("_Value")
_Process = subprocess.Popen[bytes]

# Starting takes about a second, so a process is kept for the next call. A fork needs its own.
_idle: defaultdict[int, list[_Process]] = defaultdict(list)
# The exit statuses after Ctrl-C, on Unix and on Windows.
_INTERRUPTED = (-signal.SIGINT, 0xC000013A)


def interruptibly(call: Callable[[], _Value]) -> _Value:
    """The value of ``call()``, which must pickle and should release the interpreter's lock."""
    request, process = pickle.dumps(call), _waiting_process()
    with ThreadPoolExecutor(1) as pool:
        try:
            reply = pool.submit(_exchange, process, request)
            # On Windows, only a wait that ends lets Ctrl-C through.
            while not reply.done():
                wait([reply], timeout=0.1)
            outcome: _Value | Exception = reply.result()
        except BaseException:
            _stop(process)
            raise
    _idle[os.getpid()].append(process)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _waiting_process() -> _Process:
    with suppress(IndexError):
        while (process := _idle[os.getpid()].pop()).poll() is not None:
            _stop(process)
        return process
    return subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", __file__, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"},
    )


def _exchange(process: _Process, request: bytes) -> Any:
    assert process.stdin
    assert process.stdout
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        process.kill()
        if process.wait() in _INTERRUPTED:
            raise KeyboardInterrupt from None
        raise RuntimeError(
            f"The solver's process ended with status {process.returncode}. "
            "The system may have run out of memory."
        ) from None


def _stop(process: _Process) -> None:
    process.kill()
    with suppress(OSError), process:
        pass  # Leaving the block closes the pipes and collects the exit status.


@atexit.register
def _stop_idle() -> None:
    for process in _idle.pop(os.getpid(), []):
        _stop(process)


def _answer(request: bytes) -> None:
    try:
        reply = pickle.dumps(pickle.loads(request)())
    except Exception as error:
        reply = pickle.dumps(error)
    sys.stdout.buffer.write(reply)
    sys.stdout.buffer.flush()


def _serve() -> None:
    """Work in a thread and keep reading, so as to end at once if the caller is gone."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.path[:] = sys.argv[1:]
    pool = ThreadPoolExecutor(1)
    try:
        while True:
            pool.submit(_answer, pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()

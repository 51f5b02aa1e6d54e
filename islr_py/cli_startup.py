"""Ctrl-C while the command loads its libraries, before ``main`` can catch it.

Both ways to start the command import the package first, so the package imports this before all
else. In any other program it does nothing.
"""

import signal
import sys
from pathlib import Path


def _is_the_command() -> bool:
    program = sys.argv[0] if sys.argv else ""
    # While Python looks for a module to run, "-m" stands in the place of the module's name.
    if program == "-m":
        return sys.orig_argv[-len(sys.argv)] == "islr_py"
    return Path(program).name in ("islr", "islr.exe")


_DIES_QUIETLY = _is_the_command() and signal.getsignal(signal.SIGINT) is signal.default_int_handler
if _DIES_QUIETLY:
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def restore_interrupts() -> None:
    """Let Ctrl-C raise KeyboardInterrupt again, so that unfinished files are removed."""
    if _DIES_QUIETLY:
        signal.signal(signal.SIGINT, signal.default_int_handler)

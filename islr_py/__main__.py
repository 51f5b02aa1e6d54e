"""The ``islr`` command as a process of its own, which ``python -m islr_py`` starts too."""

import gc
import sys

# A short command spends a sixth of its time searching the libraries' objects for garbage, by
# Python's default of a search for every 700 or 2,000 new objects.
_OBJECTS_BETWEEN_SEARCHES = 50_000


def run() -> int:
    """Run the command, and return its exit status."""
    gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
    from islr_py.cli.command import main

    status = main()
    # Spares the last searches, as the process ends. Every file is closed by now.
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(run())

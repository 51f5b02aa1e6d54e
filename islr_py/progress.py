"""A progress bar for work that turns out to be long."""

import sys
from typing import Any

from islr_py.errors import is_quiet

_SECONDS_BEFORE_SHOWING = 2


def progress_bar(total: int, label: str) -> Any:
    """A tqdm bar, to use in ``with`` and ``update``. Inner fits of a longer job show none."""
    from tqdm import tqdm

    is_hidden = is_quiet() or not _can_redraw()
    return tqdm(
        total=total, desc=label, delay=_SECONDS_BEFORE_SHOWING, leave=False, disable=is_hidden
    )


def _can_redraw() -> bool:
    """A terminal or a notebook redraws the bar in place. A file would keep every state of it."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return is_notebook or bool(getattr(sys.stderr, "isatty", bool)())

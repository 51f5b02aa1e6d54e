"""A progress bar for work that turns out to be long."""

from typing import Any

from islr_py.errors import is_quiet

_SECONDS_BEFORE_SHOWING = 2


def progress_bar(total: int, label: str) -> Any:
    """A tqdm bar, to use in ``with`` and ``update``. Inner fits of a longer job show none."""
    from tqdm import tqdm

    return tqdm(
        total=total, desc=label, delay=_SECONDS_BEFORE_SHOWING, leave=False, disable=is_quiet()
    )

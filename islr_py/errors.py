"""Errors and warnings, and the phrases that their messages share."""

import difflib
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from inspect import currentframe
from typing import Any

_CARET_CONTEXT = 60
# A fit that is copied with a new note warns from inside dataclasses.replace.
_NOT_THE_USER = ("islr_py.", "dataclasses")
_is_quiet = ContextVar("is_quiet", default=False)
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class IslrError(ValueError):
    """Input that cannot give a right answer. The message names the cause and the fix."""


class DataError(IslrError):
    """A problem with the data, or with an argument's value."""


class NeedsRowsError(DataError):
    """Work that needs the training rows, on a fit that has none. ``instead`` is another way."""

    def __init__(self, instead: str = "") -> None:
        super().__init__(instead)

    def __str__(self) -> str:
        return (
            "This needs the rows that the model was fitted to, and it has none. To keep them in "
            f"a saved model, use save_model(fit, path, data=True). {self.args[0]}"
        ).rstrip()


class FormulaError(IslrError):
    """A problem with a formula. The message has a caret under the place."""

    def __init__(self, message: str, source: str = "", span: tuple[int, int] = (0, 1)) -> None:
        super().__init__(f"{message}\n{_underline(source, *span)}" if source else message)


class UnknownNameError(FormulaError, DataError):
    """A name that stands for nothing. ``column`` is the name, unless it was used as a function."""

    def __init__(self, message: str, *place: Any, column: str | None = None) -> None:
        super().__init__(message, *place)
        self.column = column


class NotApplicableError(IslrError, AttributeError):
    """A verb that has no meaning for this kind of model."""


class UnknownArgumentError(IslrError, TypeError):
    """An argument that the function does not take, or does not take in that place."""


class IslrWarning(UserWarning):
    """A statistical hazard. A fit keeps the same text in its ``notes``."""


class RowNote(str):
    """A note that names some rows. ``unnamed`` is the same without their labels."""

    unnamed: str


def warn(message: str) -> None:
    """Issue an IslrWarning that points at the user's line, however deep the call."""
    if (notes := _collected.get()) is not None:
        notes.append(message)
        return
    if is_quiet():
        return
    frame, level = currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith(_NOT_THE_USER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, IslrWarning, stacklevel=level)


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back IslrWarnings from fits that the user did not ask for. Notes are still kept."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


@contextmanager
def as_notes() -> Iterator[list[str]]:
    """Collect the IslrWarnings from within, for a fit that will raise them as its own notes."""
    notes: list[str] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)


def is_quiet() -> bool:
    """Whether this is within ``quietly()``."""
    return _is_quiet.get()


def did_you_mean(name: str, known: Iterable[object]) -> str:
    """A sentence, with its leading space, that offers the nearest known name; or nothing."""
    by_folded = {str(candidate).casefold(): str(candidate) for candidate in known}
    nearest = difflib.get_close_matches(name.casefold()[:100], by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def listing(items: Iterable[object], most: int = 6) -> str:
    """Quote names for a message: ``'a', 'b' and 3 more``."""
    names = list(items)
    shown = [repr(str(name)) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def count(number: int, noun: str, plural: str | None = None) -> str:
    """``1 row``, ``2,000 rows``."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _underline(source: str, start: int, end: int) -> str:
    left = max(0, start - _CARET_CONTEXT)
    end = min(end, start + _CARET_CONTEXT)
    shown = "".join(c if c.isprintable() else " " for c in source[left : end + _CARET_CONTEXT])
    return f"  {shown}\n  {' ' * (start - left)}{'^' * max(1, end - start)}"

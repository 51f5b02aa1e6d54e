"""The command's output, on any console, pipe or file."""

import codecs
import io
import os
import sys

from islr_py.errors import DataError

_PLAIN_PUNCTUATION = str.maketrans("‘’“”−–—×", "''\"\"---x")


def survive_any_console() -> None:
    """Keep a character that the console lacks from stopping the command."""
    codecs.register_error("islr", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="islr")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """ASCII for characters that the console lacks: plain punctuation, or else an escape."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(_PLAIN_PUNCTUATION)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def show(text: object) -> None:
    """Print at once, so that a full disk or a closed pipe is met here."""
    try:
        print(str(text).rstrip("\n"), flush=True)
    except OSError as error:
        # Python would otherwise try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise DataError(f"Cannot write the output: {error.strerror}.") from error

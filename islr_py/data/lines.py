"""A text's lines, left as UTF-8 bytes: a Python string for each costs more than reading it."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from islr_py.arrays import Ints
from islr_py.data.grid import in_threads

_Found = TypeVar("_Found")

_FEED, _RETURN, _CTRL_Z, _SPACE, _QUOTE, _HASH, _BEYOND_ASCII = b'\n\r\x1a "#\x80'
# So many bytes stay within the processor's cache.
_BYTES_AT_ONCE = 2**20
_LINES_AT_ONCE = 256
_SPACED_CELL = r'(?:"(?:[^"\t\n]|"")*"|[^"\pZ\pC]+)'


class Lines:
    """What ``content.decode().split("\\n")[skip:]`` would give, decoded only on demand."""

    def __init__(self, content: bytes | memoryview, skip: int = 0) -> None:
        self._content, self._bytes = content, np.frombuffer(content, np.uint8)
        feeds, self._quotes, self._found = _scanned(self._bytes)
        after_feeds = feeds + 1
        # Where each line starts, and where one more would.
        self._starts = np.concatenate([[0], after_feeds, [len(content) + 1]])
        self._starts = self._starts[min(skip, len(after_feeds) + 1) :]

    @classmethod
    def of(cls, texts: list[str]) -> "Lines":
        """From strings."""
        return cls("\n".join(texts).encode(), skip=0 if texts else 1)

    @property
    def is_regular(self) -> bool:
        """Whether the text is ASCII, with line feeds, and no escapes before quotation marks."""
        has_escapes = (self._bytes.take(self._quotes - 1, mode="clip") == ord("\\")).any()
        return not (has_escapes or self._found & {0, _RETURN, _CTRL_Z, _BEYOND_ASCII})

    @property
    def is_bare(self) -> bool:
        """Whether no cell can have a space of any kind."""
        return self._found <= {_FEED, _HASH}

    def may_have(self, character: str) -> bool:
        """False only if the text lacks the character."""
        return ord(character) > _HASH or ord(character) in self._found

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, at: int) -> str:
        return self.texts(at, at + 1)[0]

    def __setitem__(self, at: int, text: str) -> None:
        starts, content = self._starts, self._content
        parts = content[starts[0] : starts[at]], text.encode(), content[starts[at + 1] - 1 :]
        vars(self).update(vars(Lines(b"".join(parts))))

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _LINES_AT_ONCE):
            yield from self.texts(start, min(start + _LINES_AT_ONCE, len(self)))

    def texts(self, start: int, stop: int) -> list[str]:
        """The lines from ``start`` up to ``stop``."""
        if start >= stop:
            return []
        return str(self._content[self._starts[start] : self._starts[stop] - 1], "utf-8").split("\n")

    def buffer(self, start: int, stop: int) -> pa.Buffer:
        """The same as bytes, with their line feeds, and not copied."""
        return pa.py_buffer(self._bytes[self._starts[start] : self._starts[stop]])

    def any_starts_with(self, mark: str) -> bool:
        """Whether any line starts with this character, after any spaces."""
        firsts = self._bytes.take(self._starts[:-1], mode="clip")
        is_doubtful = (firsts == mark.encode()[0]) | (firsts.view(np.int8) <= _SPACE)
        doubtful = map(self.__getitem__, np.flatnonzero(is_doubtful).tolist())
        return any(line.lstrip().startswith(mark) for line in doubtful)

    def middle_rows(self, n_lines: int, sep: str, margin: int) -> Ints:
        """The line on which each row starts, and the next, leaving so many rows at each end.

        There are none if padding or a stray quotation mark could hide where a cell starts.
        """
        rows, offsets = np.arange(n_lines), self._starts[:n_lines]
        quotes = self._quotes[self._quotes.searchsorted(self._starts[0]) :]
        if len(quotes):
            # A line that follows an odd number of quotation marks goes on with a cell.
            rows = np.flatnonzero(quotes.searchsorted(offsets) & 1 == 0)
        if len(rows) <= 2 * margin:
            return rows[:0]
        rows = rows[: len(rows) - margin + 1]
        if sep == " ":
            is_plain = self._are_singly_spaced(offsets[rows])
        else:
            is_plain = self._enclose_cells(quotes[: quotes.searchsorted(offsets[rows[-1]])], sep)
        return rows[margin:] if is_plain else rows[:0]

    def _are_singly_spaced(self, offsets: Ints) -> bool:
        buffers = pa.py_buffer(offsets.astype(np.int64)), pa.py_buffer(self._content)
        rows = pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)
        row = rf"^(?:{_SPACED_CELL}(?: {_SPACED_CELL})*)?\n$"
        return bool(pc.match_substring_regex(rows, row).false_count == 0)

    def _enclose_cells(self, quotes: Ints, sep: str) -> bool:
        """Whether each pair of quotation marks lies between separators, or doubles a mark."""
        neighbours = quotes[::2] - 1, quotes[1::2] + 1
        # A mark that starts the text is clipped to itself, and so passes.
        beside = np.concatenate([self._bytes.take(at, mode="clip") for at in neighbours])
        return bool(((beside == ord(sep)) | (beside == _FEED) | (beside == _QUOTE)).all())


def with_line_feeds(content: bytes) -> bytes:
    """The text with a line feed for each line ending of Windows or an old Mac."""
    if b"\r" not in content:
        return content
    values = np.frombuffer(content, np.uint8)
    returns = np.concatenate(
        _by_blocks(values, lambda block, at: np.flatnonzero(block == _RETURN) + at)
    )
    if (values.take(returns + 1, mode="clip") == _FEED).all():
        # A search for one byte is several times quicker than a search for two.
        return content.replace(b"\r", b"")
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _scanned(values: NDArray[np.uint8]) -> tuple[Ints, Ints, set[int]]:
    """In one pass: where the line feeds and the quotation marks are, and which bytes occur.

    Those are sought only up to "#", and one stands for all beyond ASCII.
    """

    def within(block: NDArray[np.uint8], start: int) -> tuple[Ints, Ints, list[int]]:
        at = np.flatnonzero(block <= _HASH)
        low = block.take(at)
        found = np.flatnonzero(np.bincount(low)).tolist()
        found += [_BEYOND_ASCII] * int(block.max(initial=0) >= _BEYOND_ASCII)
        return at[low == _FEED] + start, at[low == _QUOTE] + start, found

    feeds, quotes, found = zip(*_by_blocks(values, within), strict=True)
    return np.concatenate(feeds), np.concatenate(quotes), set().union(*found)


def _by_blocks(
    values: NDArray[np.uint8], work: Callable[[NDArray[np.uint8], int], _Found]
) -> list[_Found]:
    starts = range(0, max(len(values), 1), _BYTES_AT_ONCE)
    return in_threads(
        lambda at: work(values[at : at + _BYTES_AT_ONCE], at), starts, len(starts) > 1
    )

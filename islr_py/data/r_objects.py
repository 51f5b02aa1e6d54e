"""R's serialization format, as saveRDS() and save() write it. Nothing in a file is ever run.

Every kind of object is read past, so that a function or a fit cannot hide the tables saved with
it. Only vectors, lists and their attributes are kept.
"""

import codecs
import io
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

INTEGER_NA = -(2**31)
# Among doubles, NA is the NaN with this for its lower half.
NA_BITS = 1954
_NA: float = struct.unpack(">d", struct.pack(">II", 0x7FF80000, NA_BITS))[0]

_VECTORS = {10: "logical", 13: "integer", 14: "double", 15: "complex", 16: "character", 24: "raw"}
_SYMBOL, _ENVIRONMENT, _BYTE_CODE, _POINTER, _WEAK_REFERENCE, _S4 = 1, 4, 21, 22, 23, 25
_ALTREP, _REFERENCE = 238, 255
_PAIRS = {2, 3, 5, 6, 17}  # Pairlists, functions, promises, calls and dots.
_PRIMITIVES = {7, 8}
_LISTS = {19, 20}
_NAMED_ENVIRONMENTS = {247, 248, 249}
_CONSTANTS = {241, 242, 250, 251, 252, 253, 254}  # NULL, the global environment and their kin.
_CODE_REFERENCE, _SHARED_CODE, _CODE_WITH_ATTRIBUTES, _CODE = 243, 244, {239, 240}, {2, 6}
_HAS_ATTRIBUTES, _HAS_TAG, _LATIN1, _UTF8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15


@dataclass
class RObject:
    """A vector or a list, with its attributes.

    Text is a list with None for NA, and bytes for what is not valid in its encoding. A vector
    that R saved in a compact form has that form's name for its ``kind``.
    """

    kind: str
    values: Any = ()
    attributes: dict[str, "RObject"] = field(default_factory=dict)


def unserialize(content: bytes, encoding: str | None) -> RObject:
    """The object in an .rds file, or the objects in a workspace as a pairlist.

    ``encoding`` replaces the one in the header, which holds for text with no mark of its own.
    """
    stream = io.BytesIO(content)
    line = stream.readline(8).strip()
    if line.startswith(b"RD"):
        line = stream.readline(8).strip()
    if line not in (b"X", b"B", b"A"):
        raise ValueError("it does not begin as R's files do")
    source = _Text(stream) if line == b"A" else _Binary(stream, ">" if line == b"X" else "<")
    version, _, _ = source.integer(), source.integer(), source.integer()
    native = source.string(source.integer()).decode() if version > 2 else "utf-8"
    # R in the C locale passes on the bytes that it was given, which today are UTF-8.
    native = "utf-8" if native in ("ANSI_X3.4-1968", "US-ASCII", "ASCII") else native
    return _Reader(source, encoding or native).item()


class _Binary:
    def __init__(self, stream: io.BytesIO, byte_order: str) -> None:
        self.stream, self.byte_order = stream, byte_order
        self.unpack = struct.Struct(f"{byte_order}i").unpack

    def integer(self) -> int:
        value: int = self.unpack(self.stream.read(4))[0]
        return value

    def string(self, length: int) -> bytes:
        content = self.stream.read(length)
        if len(content) != length:
            raise ValueError("it ends too soon")
        return content

    def numbers(self, dtype: str, length: int) -> NDArray[Any]:
        content = self.string(length * np.dtype(dtype).itemsize)
        return np.frombuffer(content, self.byte_order + dtype).astype(dtype)


class _Text:
    """What ``ascii = TRUE`` writes: one value to a line."""

    def __init__(self, stream: io.BytesIO) -> None:
        self.stream = stream

    def word(self) -> bytes:
        return next(self.stream).rstrip(b"\r\n")

    def integer(self) -> int:
        word = self.word()
        return INTEGER_NA if word == b"NA" else int(word)

    def double(self) -> float:
        word = self.word().decode()
        return _NA if word == "NA" else float.fromhex(word) if "x" in word else float(word)

    def byte(self) -> int:
        return int(self.word(), 16)

    def string(self, length: int) -> bytes:
        escaped = self.word().replace(b"\\\\", b"\\134").replace(b"\\?", b"?")
        return codecs.decode(escaped, "unicode_escape").encode("latin-1")

    def numbers(self, dtype: str, length: int) -> NDArray[Any]:
        read = {"i4": self.integer, "f8": self.double, "u1": self.byte}[dtype]
        return np.array([read() for _ in range(length)], dtype)


class _Reader:
    def __init__(self, source: _Binary | _Text, encoding: str) -> None:
        self.source, self.encoding = source, encoding
        self.remembered: list[RObject] = []

    def item(self, flags: int | None = None) -> RObject:
        flags = self.source.integer() if flags is None else flags
        code = flags & 255
        if code in _CONSTANTS:
            return RObject("other")
        if code == _REFERENCE:
            return self.remembered[(flags >> 8 or self.source.integer()) - 1]
        if code in _PAIRS:
            return self.pairs(flags)
        if code == _ALTREP:
            description, state, attributes = self.item(), self.item(), self.item()
            return RObject(description.values[0].values, state, named(attributes))
        if code == _SYMBOL:
            self.remembered.append(RObject("symbol", self.text()))
            return self.remembered[-1]
        if code in _VECTORS:
            found = RObject(_VECTORS[code], self.vector(_VECTORS[code]))
        elif code in _LISTS:
            found = RObject("list", [self.item() for _ in range(self.length())])
        else:
            found = self.unwanted(code)
        if flags & _HAS_ATTRIBUTES or code == _ENVIRONMENT:
            found.attributes = named(self.item())
        return found

    def length(self) -> int:
        length = self.source.integer()
        if length == -1:
            return (self.source.integer() << 32) + self.source.integer() % 2**32
        return length

    def vector(self, kind: str) -> Any:
        length = self.length()
        if kind == "character":
            return [self.text() for _ in range(length)]
        if kind == "complex":
            return self.source.numbers("f8", 2 * length).view(np.complex128)
        return self.source.numbers({"double": "f8", "raw": "u1"}.get(kind, "i4"), length)

    def text(self) -> str | bytes | None:
        flags, length = self.source.integer(), self.source.integer()
        if length < 0:
            return None
        content = self.source.string(length)
        # R reads what is marked as Latin-1 as its Windows superset.
        encoding = "utf-8" if flags & _UTF8 else "cp1252" if flags & _LATIN1 else self.encoding
        try:
            return content.decode(encoding)
        except (UnicodeError, LookupError):
            return content.decode() if content.isascii() else content

    def pairs(self, flags: int) -> RObject:
        """A chain of cells, in a loop because a workspace can outnumber Python's stack."""
        tags, values = [], []
        while flags & 255 in _PAIRS:
            if flags & _HAS_ATTRIBUTES:
                self.item()
            tag = self.item() if flags & _HAS_TAG else None
            tags.append(tag.values if tag and tag.kind == "symbol" else "")
            values.append(self.item())
            flags = self.source.integer()
        values.append(self.item(flags))
        return RObject("pairlist", values, {"names": RObject("character", tags)})

    def unwanted(self, code: int) -> RObject:
        """Read past an object that holds no table, remembering those that can be referred to."""
        found = RObject("other")
        if code in {_ENVIRONMENT, _POINTER, _WEAK_REFERENCE, *_NAMED_ENVIRONMENTS}:
            self.remembered.append(found)
        if code in _NAMED_ENVIRONMENTS:
            self.source.integer()
            self.vector("character")
        elif code == _ENVIRONMENT:
            self.source.integer()
            self.skip(3)
        elif code == _POINTER:
            self.skip(2)
        elif code in _PRIMITIVES:
            self.source.string(self.source.integer())
        elif code == _BYTE_CODE:
            self.source.integer()
            self.skip_byte_code()
        elif code not in (_S4, _WEAK_REFERENCE):
            raise ValueError(f"it has an object of the unknown type {code}")
        return found

    def skip(self, n_items: int) -> None:
        for _ in range(n_items):
            self.item()

    def skip_byte_code(self) -> None:
        self.item()
        for _ in range(self.source.integer()):
            code = self.source.integer()
            if code == _BYTE_CODE:
                self.skip_byte_code()
            else:
                self.skip_constant(code)

    def skip_constant(self, code: int) -> None:
        while code in {_SHARED_CODE, *_CODE_WITH_ATTRIBUTES, *_CODE}:
            if code == _SHARED_CODE:
                _, code = self.source.integer(), self.source.integer()
            self.skip(2 if code in _CODE_WITH_ATTRIBUTES else 1)
            self.skip_constant(self.source.integer())
            code = self.source.integer()
        if code == _CODE_REFERENCE:
            self.source.integer()
        else:
            self.item()


def named(items: RObject) -> dict[str, RObject]:
    """The members of a list or a pairlist, by name."""
    names = items.attributes.get("names")
    if items.kind not in ("list", "pairlist") or names is None or names.kind != "character":
        return {}
    return dict(zip(map(str, names.values), items.values, strict=False))

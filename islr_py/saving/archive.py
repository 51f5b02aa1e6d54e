"""The container: a zip of one JSON document, the arrays that it points to, and their checksums."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections import Counter
from typing import IO, Any

import numpy as np

from islr_py.errors import DataError

FORMAT, VERSION = "islr_py model", 2
MAX_BYTES = 2_000_000_000
MAX_JSON_BYTES = 100_000_000
MAX_MEMBERS = 20_000
MAX_DEPTH = 40

_MANIFEST, _DOCUMENT = "manifest.json", "model.json"
_MAX_MANIFEST_BYTES = 200 * MAX_MEMBERS
_ARRAY_TYPES = {"f": "<f8", "i": "<i8", "u": "<i8", "b": "|b1"}
_MOST_OF_ONE_LENGTH = 200
_UNIX = 3
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


class UnreadableError(DataError):
    """A fault in a file. The message follows the file's name: "is damaged: ..."."""


def damaged(detail: object) -> UnreadableError:
    """The error for a file that is not as it was written."""
    return UnreadableError(f"is damaged: {str(detail).rstrip('.')}. Save the model again")


def packed(document: Any) -> bytes:
    """The file for a document of JSON's values and arrays. The same one gives the same bytes."""
    arrays: dict[str, Any] = {}
    alike, stacks = Counter[tuple[str, int]](), dict[tuple[str, int], str]()

    def pointer(array: np.ndarray) -> dict[str, Any]:
        name = f"arrays/{len(arrays)}.npy"
        plain = array.astype(_ARRAY_TYPES[array.dtype.kind], copy=False)
        alike[kind := (plain.dtype.str, plain.size)] += plain.ndim == 1
        if plain.ndim != 1 or alike[kind] <= _MOST_OF_ONE_LENGTH:
            arrays[name] = plain
            return {"array": name}
        # The columns of a wide table share one member.
        rows = arrays.setdefault(name := stacks.setdefault(kind, name), [])
        rows.append(plain)
        return {"array": name, "row": len(rows) - 1}

    text = json.dumps(document, default=pointer, allow_nan=False)
    return zipped({_DOCUMENT: text.encode(), **{k: _npy(v) for k, v in arrays.items()}})


def _npy(array: Any) -> bytes:
    np.lib.format.write_array(file := io.BytesIO(), np.asarray(array), (1, 0), allow_pickle=False)
    return file.getvalue()


def zipped(members: dict[str, bytes], version: int = VERSION) -> bytes:
    """The members, after a manifest of their checksums."""
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    manifest = json.dumps({"format": FORMAT, "version": version, "sha256": sums}, indent=1)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in {_MANIFEST: manifest.encode(), **members}.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = _UNIX, 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return file.getvalue()


def unpacked(file: IO[bytes]) -> Any:
    """The document, with its arrays in place."""
    if file.read(2) != b"PK":
        raise _other_kind()
    try:
        with zipfile.ZipFile(file) as archive:
            members = _checked_members(archive)
        document = _parsed(members.pop(_DOCUMENT))
        return _with_arrays(document, {k: _array(members.pop(k), k) for k in list(members)}, set())
    except UnreadableError:
        raise
    except KeyError as error:
        raise damaged(f"it lacks {error}") from None
    except _BROKEN_ZIP as error:
        raise damaged(f"it is cut short or altered ({error})") from None


def _other_kind() -> UnreadableError:
    return UnreadableError(
        "is not a saved model. load_model() opens only the .islr files that save_model() writes; "
        "for a table, use read_data()"
    )


def _past_limit(what: str, limit: int) -> UnreadableError:
    return UnreadableError(f"is too large: the limit is {limit:,} {what}")


def _checked_members(archive: zipfile.ZipFile) -> dict[str, bytes]:
    entries = archive.infolist()
    if _MANIFEST not in archive.namelist():
        raise _other_kind()
    manifest = _parsed(_content(archive, _MANIFEST, _MAX_MANIFEST_BYTES))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _other_kind()
    version, sums = manifest["version"], manifest.get("sha256")
    if type(version) is int and version > VERSION:
        raise UnreadableError(
            f"has format version {version}, and this islr_py reads up to {VERSION}. Upgrade islr_py"
        )
    if type(version) is not int or version < 1 or not isinstance(sums, dict) or len(manifest) != 3:
        raise damaged("its manifest is altered")
    if len(entries) > MAX_MEMBERS:
        raise _past_limit("arrays", MAX_MEMBERS)
    if sum(entry.file_size for entry in entries) > MAX_BYTES:
        raise _past_limit("bytes when unzipped", MAX_BYTES)
    if sorted(archive.namelist()) != sorted([_MANIFEST, *sums]):
        raise damaged("its members are not those in its manifest")
    members = {}
    for name, expected in sums.items():
        members[name] = _content(archive, name, MAX_JSON_BYTES if name == _DOCUMENT else MAX_BYTES)
        if hashlib.sha256(members[name]).hexdigest() != expected:
            raise damaged(f"{name} does not match its checksum")
    return members


def _content(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > limit:
        raise _past_limit(f"bytes in {name}", limit)
    # The other methods cannot be stopped part of the way through a block.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise damaged(f"{name} is compressed in an unknown way")
    with archive.open(entry) as member:
        # With a size, no more than that is inflated, whatever the member really holds.
        return member.read(entry.file_size)


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content.decode())
    except RecursionError:
        raise _past_limit("levels of nesting", MAX_DEPTH) from None


def _array(content: bytes, name: str) -> np.ndarray:
    stream = io.BytesIO(content)
    try:
        version = np.lib.format.read_magic(stream)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    except Exception:  # NumPy lets its tokenizer's errors through.
        raise damaged(f"{name} is not an array") from None
    if version != (1, 0) or dtype.str not in _ARRAY_TYPES.values():
        raise damaged(f"{name} is not an array of numbers")
    size = len(content) - stream.tell()
    is_sound = all(0 <= length <= MAX_BYTES for length in shape)
    if not is_sound or math.prod(shape) * dtype.itemsize != size:
        raise damaged(f"{name} does not have the size that it states")
    values = np.frombuffer(content, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if is_fortran else "C").copy(order="K")


def _with_arrays(value: Any, arrays: dict[str, np.ndarray], used: set[Any], depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise _past_limit("levels of nesting", MAX_DEPTH)
    if isinstance(value, list):
        return [_with_arrays(item, arrays, used, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"array"}:
        # Once only, so that a small file cannot stand for many copies of a large array.
        return arrays.pop(str(value["array"]))
    if value.keys() == {"array", "row"}:
        stack, row = arrays[name := str(value["array"])], value["row"]
        if (
            stack.ndim != 2
            or type(row) is not int
            or not 0 <= row < len(stack)
            or (name, row) in used
        ):
            raise damaged(f"it names a row of {name} twice, or one that is not there")
        used.add((name, row))
        return stack[row]
    return {name: _with_arrays(item, arrays, used, depth + 1) for name, item in value.items()}

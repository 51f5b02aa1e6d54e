"""A file that is not as it was written is refused, and a failed save costs nothing."""

import io
import json
import pickle
import struct
import zipfile
from contextlib import suppress

import numpy as np
import pytest

import islr_py as islr
from islr_py.errors import DataError
from islr_py.saving import archive
from islr_py.saving.document import restored, written
from tests.contract.cases import carseats
from tests.contract.test_saving import CASES, fitted
from tests.saving.fixtures import SURVIVAL, UNSUPERVISED

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

DATA = carseats()
FIT = islr.lm("Sales ~ ns(Price, 2) + ShelveLoc", DATA)
GOOD = archive.packed(written(FIT, False)[0])


def members():
    with zipfile.ZipFile(io.BytesIO(GOOD)) as file:
        return {name: file.read(name) for name in file.namelist()[1:]}


def plain_zip(contents, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as zipped:
        for name, content in contents.items():
            zipped.writestr(name, content)
    return file.getvalue()


def with_manifest(changes, method=zipfile.ZIP_DEFLATED):
    manifest = zipfile.ZipFile(io.BytesIO(GOOD)).read("manifest.json")
    return plain_zip({"manifest.json": manifest, **members(), **changes}, method)


def with_array(content):
    return archive.zipped(members() | {"arrays/0.npy": content})


def npy_header(descr, shape):
    header, file = {"descr": descr, "fortran_order": False, "shape": shape}, io.BytesIO()
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


def with_last_size(content, size):
    """The zip, claiming that its last member unzips to this size."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


def edited(old, new):
    return archive.zipped(members() | {"model.json": members()["model.json"].replace(old, new)})


BAD = {
    "empty": (b"", "not a saved model"),
    "pickle": (pickle.dumps(FIT.coef()), "not a saved model"),
    "rds": (b"\x1f\x8b\x08\x00X\n", "not a saved model"),
    "csv": (b"a,b\n1,2\n", "not a saved model"),
    "xlsx": (plain_zip({"xl/workbook.xml": "<a/>"}), "not a saved model"),
    "cut short": (GOOD[:-30], "cut short"),
    "newer": (archive.zipped(members(), archive.VERSION + 1), "Upgrade islr_py"),
    "zipped again": (with_manifest({"model.json": b"{}"}), "does not match its checksum"),
    "extra member": (with_manifest({"run.py": b""}), "not those in its manifest"),
    "bzip2": (with_manifest({}, zipfile.ZIP_BZIP2), "unknown way"),
    "vast member": (with_last_size(GOOD, 2**31), "too large"),
    "understated member": (with_last_size(with_array(bytes(10**6)), 9), "altered"),
    "vast shape": (with_array(npy_header("<f8", (10**6, 10**6))), "size that it states"),
    "objects": (with_array(npy_header("|O", (1,)) + pickle.dumps(1)), "not an array of numbers"),
    "deep": (archive.zipped({"model.json": b"[" * 10**5}), "levels of nesting"),
    "unknown model": (edited(b'"model": "lm"', b'"model": "os.system"'), "not known here"),
    "other formula": (edited(b"~ ns(Price, 2)", b"~ ns(Price, 3)"), "variables of its formula"),
    "no knots": (edited(b'"learnt": [["ns', b'"learnt": [["bs'), "all that its formula learnt"),
}


@pytest.mark.parametrize(("content", "message"), BAD.values(), ids=BAD)
def test_a_bad_file_is_refused_by_name(content, message, tmp_path):
    (path := tmp_path / "bad.islr").write_bytes(content)
    with pytest.raises(DataError, match=f"bad.islr' .*{message}"):
        islr.load_model(path)


def test_a_folder_and_a_missing_file_are_refused(tmp_path):
    for path, message in ((tmp_path, "not a file"), (tmp_path / "no.islr", "does not exist")):
        with pytest.raises(DataError, match=message):
            islr.load_model(path)


def test_damaged_bytes_are_refused_or_change_nothing():
    random, refused = np.random.default_rng(1), 0
    for trial in range(300):
        content, at = bytearray(GOOD), random.integers(len(GOOD))
        content[at] ^= 1 << random.integers(8)
        try:
            document = archive.unpacked(io.BytesIO(content if trial % 5 else GOOD[:at]))
        except DataError:
            refused += 1
        else:
            assert archive.packed(document) == GOOD
    assert refused > 200


def places(value):
    """Each container in a document, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def spoilt(value, random):
    """Another type or shape, or a position far out of range."""
    choices = [None, "text", -7, [], {}, [value], 10**9]
    if isinstance(value, np.ndarray) and value.size:
        wild = np.full_like(value, 10**9 if value.dtype.kind == "i" else value.dtype.type(np.nan))
        choices = [value[1:], value[None], value.astype(bool), wild, 1.0]
    return choices[random.integers(len(choices))]


@pytest.mark.parametrize("case", CASES + UNSUPERVISED + SURVIVAL, ids=str)
def test_wrong_facts_under_right_checksums_never_crash(case):
    k = (CASES + UNSUPERVISED + SURVIVAL).index(case)
    document = written(fitted(k) if case in CASES else case.fit(DATA), False)[0]
    # The parts that all models share are damaged in other places in each case.
    random, refused = np.random.default_rng(k), 0
    every, own = list(places(document)), list(places(document["facts"]))
    for among in [every] * 8 + [own] * 10:
        holder, key = among[random.integers(len(among))]
        kept, holder[key] = holder[key], spoilt(holder[key], random)
        try:
            fit = restored(document, {})
        except DataError:
            refused += 1
        else:
            with suppress(islr.IslrError):
                assert case.model is islr.hclust or len(fit.predict(DATA.head())) == 5
                assert str(fit.summary())
        holder[key] = kept
    assert refused > 9


def test_a_failed_save_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    path = FIT.save_model(tmp_path / "model.islr")
    assert path.read_bytes() == GOOD
    monkeypatch.setattr(archive, "MAX_BYTES", 2_000)
    with pytest.raises(DataError, match=r"Nothing was saved.*too large"):
        FIT.save_model(path, data=True)
    with pytest.raises(DataError, match=r"must end in \.islr"):
        FIT.save_model(tmp_path / "data.csv")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [GOOD]


def test_numbers_that_json_lacks_survive(tmp_path):
    fit = islr.lm("Sales ~ cut(Price, b)", DATA.head(2), env={"b": [-np.inf, 100, np.inf]})
    loaded = islr.load_model(path := fit.save_model(tmp_path / "model.islr"))
    assert loaded.glance().equals(fit.glance())
    json.loads(zipfile.ZipFile(path).read("model.json"), parse_constant=pytest.fail)

import bz2
import gzip
import lzma

import numpy as np
import pytest

from islr_py import DataError, read_data
from islr_py.data import compressed

FORMATS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.fixture(params=FORMATS)
def packed(request, tmp_path, monkeypatch):
    monkeypatch.setattr(compressed, "ALWAYS_ALLOWED", 10_000)

    def pack(text, copies=1):
        path = tmp_path / f"table.csv.{request.param}"
        path.write_bytes(FORMATS[request.param](text.encode()) * copies)
        return path

    return pack


def test_a_file_that_expands_too_far_is_refused(packed):
    with pytest.raises(DataError, match=r"expands to .* 100 times its own size.*uncompressed"):
        read_data(packed("0" * 1_000_000, copies=1000))


def test_a_large_file_that_shrinks_as_tables_do_is_read(packed):
    values = np.random.default_rng(1).normal(size=3000).tolist()
    assert read_data(packed("\n".join(["x", *map(repr, values)]))).x.tolist() == values


def test_a_small_file_may_shrink_any_amount(packed):
    assert len(read_data(packed("x\n" + "0\n" * 4900))) == 4900


def test_a_file_that_is_cut_short_is_named(packed):
    path = packed("x\n1\n")
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(DataError, match="Cannot decompress"):
        read_data(path)

import numpy as np
import pandas as pd
import pytest

from islr_py.data.bundled import load_data
from islr_py.data.columns import read_column
from islr_py.data.files import read_data
from islr_py.errors import DataError
from tests.support import REFERENCE

FILES = REFERENCE / "files"
NAN = np.nan


@pytest.mark.parametrize(
    ("file", "name"), [("cases.rds", None), ("one.RData", None), ("two.RData", "cases")]
)
def test_r_files_keep_types_levels_and_missing_values(file, name):
    frame = read_data(FILES / file, name=name)
    columns = {column: read_column(frame[column], column) for column in frame}
    assert list(frame.index) == ["x", "y", "z"]
    for column, kind, values in [
        ("number", "number", [1.5, NAN, -3]),
        ("count", "number", [1, NAN, 3]),
        ("whole", "number", [4, 5, 6]),
        ("flag", "logical", [1, NAN, 0]),
        ("day", "date", [19753, NAN, -1]),
        ("time", "date", [19753, NAN, 0]),
        ("wait", "number", [36, NAN, 12]),
        ("scaled", "number", [-1, 0, 1]),
    ]:
        assert columns[column].kind == kind
        np.testing.assert_array_equal(columns[column].values + 1, np.add(values, 1))
    for column, levels, codes, ordered in [
        ("text", ("NA", "Süd"), [0, -1, 1], False),
        ("group", ("low", "unused", "high"), [0, -1, 2], False),
        ("grade", ("b", "a"), [0, 1, 0], True),
    ]:
        factor = columns[column]
        assert (factor.levels, factor.codes.tolist(), factor.ordered) == (levels, codes, ordered)


def test_r_row_numbers():
    assert list(read_data(FILES / "tibble.rds").index) == list(range(15))
    assert read_data(FILES / "subset.rds")["height"].to_dict() == {2: 59, 5: 62}


def test_a_matrix_column_is_spread_as_r_prints_it():
    frame = read_data(FILES / "matrix_column.rds")
    assert frame.iloc[0].to_dict() == {
        "height": 58,
        "weight": 115,
        "both.height": 58,
        "both.weight": 115,
    }


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("two.RData", {}, "'cases' and 'women'.*name="),
        ("two.RData", {"name": "woman"}, "Did you mean 'women'"),
        ("vector.rds", {}, "no data frame"),
        ("cases.rds", {"sep": ";"}, "sep= does not apply"),
    ],
)
def test_r_files_that_need_more(file, options, message):
    with pytest.raises(DataError, match=message):
        read_data(FILES / file, **options)


def test_parquet_keeps_factors(tmp_path):
    wage = load_data("Wage")
    wage.to_parquet(tmp_path / "wage.parquet")
    pd.testing.assert_frame_equal(read_data(tmp_path / "wage.parquet"), wage)


@pytest.mark.parametrize("content", [b"", b"x,y\n1,2\n"])
@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "rds", "RData", "csv.xz"])
def test_a_damaged_file_is_named(tmp_path, suffix, content):
    path = tmp_path / f"bad.{suffix}"
    path.write_bytes(content)
    with pytest.raises(DataError, match=path.name):
        read_data(path)

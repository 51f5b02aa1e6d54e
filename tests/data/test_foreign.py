import datetime as dt

import numpy as np
import openpyxl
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


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    for title, rows in {
        "Sales": [
            ["Sales in 2024"],
            [],
            [None, " day ", "price", "units", "paid", "kind", "typed"],
            [None, dt.date(2024, 1, 2), 1.234, 3, True, "None", "1,5"],
            [None, dt.date(2024, 2, 1), 2.125, "#N/A", False, "b ", "2,25"],
        ],
        "Other": [["z"], [7]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_a_workbook_gives_its_first_sheet_with_cells(workbook):
    expected = {
        "day": pd.to_datetime(["2024-01-02", "2024-02-01"]),
        "price": [1.234, 2.125],
        "units": [3, NAN],
        "paid": [True, False],
        "kind": ["None", "b"],
        "typed": [1.5, 2.25],
    }
    pd.testing.assert_frame_equal(read_data(workbook), pd.DataFrame(expected), check_exact=True)


def test_a_sheet_is_chosen_by_name_or_position(workbook):
    for sheet in ("Other", 2):
        assert read_data(workbook, sheet=sheet).to_dict("list") == {"z": [7]}
    with pytest.raises(DataError, match="Did you mean 'Sales'"):
        read_data(workbook, sheet="sale")


@pytest.mark.parametrize("content", [b"", b"x,y\n1,2\n"])
@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "rds", "RData", "csv.xz"])
def test_a_damaged_file_is_named(tmp_path, suffix, content):
    path = tmp_path / f"bad.{suffix}"
    path.write_bytes(content)
    with pytest.raises(DataError, match=path.name):
        read_data(path)

import datetime as dt
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from islr_py import DataError, IslrWarning, coef, lm, read_data
from islr_py.data import compressed

NAN = np.nan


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
    with pytest.warns(IslrWarning, match="1 row .* line 1 .'Sales in 2024'"):
        found = read_data(workbook)
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected), check_exact=True)


def test_a_sheet_is_chosen_by_name_or_position(workbook):
    for sheet in ("Other", 2):
        assert read_data(workbook, sheet=sheet).to_dict("list") == {"z": [7]}
    with pytest.raises(DataError, match="Did you mean 'Sales'"):
        read_data(workbook, sheet="sale")


@pytest.fixture
def saved(tmp_path):
    def save(rows, edit=lambda book: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        edit(book)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(saved, state):
    def hide_one_first(book):
        sheet = book.create_sheet("Lists", 0)
        sheet.append(["old"])
        sheet.append([9])
        sheet.sheet_state = state
        book.active = 1

    path = saved([["x"], [1]], hide_one_first)
    assert read_data(path).to_dict("list") == {"x": [1]}
    assert read_data(path, sheet="Lists").to_dict("list") == {"old": [9]}
    with pytest.raises(DataError, match=r"visible sheets .* empty.*'Lists'.*sheet="):
        read_data(saved([], hide_one_first))


@pytest.mark.parametrize(
    "cell", [lambda n: dt.timedelta(minutes=n), lambda n: dt.time(*divmod(n, 60))]
)
def test_durations_and_times_of_day_have_one_slope_per_day(saved, cell):
    path = saved(
        [["t", "y"], *([cell(n), 2 + n / 60 + e] for n in (0, 30, 90, 600) for e in (-1, 1))]
    )
    assert coef(lm("y ~ t", path)).tolist() == pytest.approx([2, 24])


def test_long_and_negative_durations(saved):
    lengths = [dt.timedelta(days=2, seconds=1.5), dt.timedelta(hours=-1), dt.timedelta(days=1)]
    assert read_data(saved([["t"], *zip(lengths)])).t.tolist() == lengths

    def as_clock(book):
        for cell in book.active["A"]:
            cell.number_format = "h:mm"

    found = read_data(saved([["t"], [0.25], [1.5], [1]], as_clock)).t
    assert (found / pd.Timedelta(days=1)).tolist() == [0.25, 1.5, 1]


def test_long_whole_numbers_in_text_cells_stay_exact(saved):
    ids = [10**18 + 1, None, 10**18 + 2]
    found = read_data(saved([["id", "y"], *([n and str(n), 1] for n in ids), [7, 1]])).id
    assert found.tolist() == [ids[0], pd.NA, ids[2], 7]


def test_a_table_away_from_the_corner_with_cells_round_it(saved):
    rows = [[], [], [None, "k", "y"], *([None, k, 1.5] for k in "abcd"), [None, "Source: me"]]
    rows[4] += [None, "slope", 2.01]
    with pytest.warns(IslrWarning) as caught:
        found = read_data(saved(rows))
    assert found.to_dict("list") == {"k": list("abcd"), "y": [1.5] * 4}
    assert ["line 5 ('slope, 2.01')" in str(w.message) for w in caught] == [True, False]
    assert "line 8 ('Source: me')" in str(caught[1].message)


@pytest.mark.parametrize("rows", [[], [["x"], [1]]])
def test_a_stray_cell_in_the_far_corner_is_refused(saved, rows):
    path = saved(rows, lambda book: book.active.cell(1_048_576, 16_384, 1))
    with pytest.raises(DataError, match=r"more than 100,000,000 cells.*stray cell"):
        read_data(path)


def test_a_workbook_that_expands_too_far_is_refused(saved, monkeypatch):
    monkeypatch.setattr(compressed, "ALWAYS_ALLOWED", 10**6)
    path = saved([["x"], [1]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 5_000_000)
    with pytest.raises(DataError, match="expands to more than"):
        read_data(path)

"""The input's cells come out as they went in, and text stays text."""

import csv
import datetime
import io

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import islr_py as islr
from islr_py import DataError

AWKWARD = """id,long,when,note,note,,.fitted,n,x,g
007,12345678901234567890,01/02/2024,NA,"two
lines",k,1.50,-3,1,a
12,12345678901234567891,02/02/2024," padded ","say ""hi"", then",,2e3,NA,2.5,b
"""


def rows_in(text, **options):
    return list(csv.reader(io.StringIO(text), **options))


def sheet_of(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


def test_csv_keeps_every_cell(line, score):
    path, [note] = score(line, AWKWARD)
    rows = rows_in(path.read_text())
    assert [row[:-1] for row in rows] == rows_in(AWKWARD)
    assert rows[0][-1] == ".fitted_2"
    assert [float(row[-1]) for row in rows[1:]] == pytest.approx([2, 15])
    assert "the new columns are '.fitted_2'" in note


def test_decimal_commas_and_a_byte_order_mark_are_kept(line, score):
    path, _ = score(line, "\ufeffx;g;wer\n1,250;a;Jörg\n0,1;b; ja\n")
    rows = rows_in(path.read_text("utf-8"), delimiter=";")
    assert [row[:3] for row in rows] == [
        ["\ufeffx", "g", "wer"],
        ["1,250", "a", "Jörg"],
        ["0,1", "b", " ja"],
    ]
    assert "." not in rows[1][3]
    assert float(rows[1][3].replace(",", ".")) == pytest.approx(2.5)


def test_text_becomes_numbers_only_where_nothing_is_lost(line, score):
    first, second = (
        [cell.value for cell in row] for row in sheet_of(score(line, AWKWARD, "s.xlsx")[0])[1:]
    )
    assert first[:8] == [
        "007",
        "12345678901234567890",
        "01/02/2024",
        "NA",
        "two\nlines",
        "k",
        1.5,
        -3,
    ]
    assert (second[0], second[3], second[7]) == ("12", " padded ", "NA")
    table = pq.read_table(score(line, AWKWARD, "s.parquet")[0]).to_pydict()
    assert (table["id"], table["note"], table["n"]) == (
        ["007", "12"],
        ["NA", " padded "],
        [-3, None],
    )
    assert table["note_2"][0] == "two\nlines"


def test_text_is_never_a_formula(score):
    data = {"y": ["=A1", "-B", "=A1", "-B", "-B", "=A1"], "x": [1, 2, 3, 7, 8, 4]}
    risky = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "+44 20 7946 0958", "-\n1+1"]
    safe = ["-1.5", "-1e-05", "-1,234.50", "-", "a=b", "<r>x</r>", "http://example.com"]
    text = io.StringIO()
    csv.writer(text).writerows([["=head", "x"], *([cell, -1] for cell in risky + safe)])
    fit = islr.lda("y ~ x", data)
    rows = rows_in(score(fit, text.getvalue())[0].read_text())
    assert [row[0] for row in rows] == [f"'{cell}" for cell in ["=head", *risky]] + safe
    assert rows[1][1:3] == ["-1", "'=A1"]
    cells = sheet_of(score(fit, text.getvalue(), "s.xlsx")[0])
    assert [row[0].value for row in cells] == ["=head", *risky, *safe]
    assert {row[at].data_type for row in cells for at in (0, 2)} == {"s"}
    assert cells[1][1].value == -1


def test_a_workbooks_cells_keep_their_types(line, score, tmp_path):
    day = datetime.datetime(2024, 2, 1)
    rows = [["id", "day", "ok", "x", "g"], ["007", day, True, 1.234, "a"], [8, day, False, 2, "b"]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(source := tmp_path / "new.xlsx")
    cells = sheet_of(score(line, source, "s.xlsx")[0])
    assert [[cell.value for cell in row[:5]] for row in cells] == rows
    assert cells[1][5].value == pytest.approx(2.468)
    assert rows_in(score(line, source)[0].read_text())[1][:5] == [
        "007",
        "2024-02-01",
        "TRUE",
        "1.234",
        "a",
    ]
    assert pq.read_table(score(line, source, "s.parquet")[0])["id"].to_pylist() == ["007", "8"]


def test_stored_types_are_kept(line, score, tmp_path):
    columns = {
        "id": pd.array([2**62 + 1, None]),
        "at": pd.to_datetime(["2024-02-01 09:30", None]).tz_localize("Europe/Paris"),
        "day": pd.to_datetime(["2024-02-01", "1850-01-01"]),
        "tags": [[1], [2, 3]],
        "month": pd.period_range("2024-01", periods=2, freq="M"),
        "x": [1.0, 2.0],
        "g": pd.Categorical(["b", "a"], ["b", "a"]),
    }
    frame = pd.DataFrame(columns, pd.Index(["u", "v"], name="who"))
    frame.to_parquet(source := tmp_path / "new.parquet")
    found = pd.read_parquet(score(line, source, "s.parquet")[0])
    pd.testing.assert_frame_equal(found.iloc[:, :-1], pd.read_parquet(source))
    first = [
        str(2**62 + 1),
        "2024-02-01 09:30:00+0100",
        "2024-02-01",
        "[1]",
        "2024-01",
        "1",
        "b",
        "u",
    ]
    assert rows_in(score(line, source)[0].read_text())[1][:-1] == first
    cells = sheet_of(score(line, source, "s.xlsx")[0])
    assert [cell.value for cell in cells[1][:2]] == [first[0], "2024-02-01 09:30:00+01:00"]
    assert cells[1][4].value == "2024-01"
    frame[["x", "g"]].to_stata(source := tmp_path / "new.dta")
    assert pd.read_csv(score(line, source)[0])[".fitted"].tolist() == pytest.approx([12, 4])


def test_what_cannot_be_written_is_refused(line, score, tmp_path):
    pq.write_table(pa.table({"x": pa.nulls(2**20, pa.int8())}), tall := tmp_path / "tall.parquet")
    with pytest.raises(DataError, match="holds 1,048,575 rows"):
        score(line, tall, "s.xlsx")
    with pytest.raises(DataError, match="Row 1 of column 'note' has more than"):
        score(line, f"x,g,note\n1,a,{'k' * 40_000}\n", "s.xlsx")
    with pytest.raises(DataError, match="would overwrite the data"):
        score(line, AWKWARD, "new.csv")
    with pytest.raises(DataError, match=r"must end in \.csv"):
        score(line, AWKWARD, "s.json")
    with pytest.raises(islr.IslrError, match="Did you mean 'interval'"):
        score(line, AWKWARD, intervals="prediction")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "tall.parquet"]

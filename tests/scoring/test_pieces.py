"""A long file, read in pieces, gives what the whole would."""

import gzip
import warnings

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError

pytestmark = pytest.mark.usefixtures("small_pieces")
N = 4_000


def text_of(rows, header="id,x,g"):
    return "\n".join([header, *rows, ""])


def plain(n=N):
    return [f"{k},{k % 11},{'ab'[k % 2]}" for k in range(n)]


def with_row(at, row):
    return text_of([*plain()[:at], row, *plain()[at:]])


FILES = {
    "the mark shows last": text_of([*(["1;1.234;a"] * N), "2;1,5;b"], "id;x;g"),
    "the mark shows in another column": text_of([*(["1;1.234;a"] * N), "0.123;2;b"], "id;x;g"),
    "a zero shows what a dash is": text_of([*(["1,-,a", "1,0.05,b"] * N), "2,0.00,b"]),
    "empty at first": text_of([*(["1,NA,"] * N), "2,3,b"]),
    "line breaks": text_of(f'"one\n# two, ""{k}""\n\nthree",{k % 7},a' for k in range(N // 2)),
    "a stray mark": with_row(900, '5" nail,3,a'),
    "repeated header": with_row(2_500, "id,x,g\n"),
    "titles": "Sales report\n\n" + text_of([*plain(), "", "Source: our books", *[",,"] * 4_000]),
    "comments": "# made today\n" + with_row(2_500, '# it is 5" long\n# and, "wide'),
    "long preamble": "# made today\n" * 2_000 + text_of(plain()),
    "hint": "sep=|\r\n" + text_of(plain()).replace(",", "|").replace("\n", "\r\n"),
    "spaces": "# id x g\n" + text_of(plain(), "7 1 a").replace(",", "  "),
    "row names": text_of(plain(), "x,g"),
    "cells beside": text_of([*(f"{r},," for r in plain()), "1,2,a,,see me"], "id,x,g,,"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_pieces_give_the_whole_files_result(name, line, score, tmp_path):
    path, notes = score(line, FILES[name], "scored.parquet")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        whole = islr.read_data(tmp_path / "new.csv")
    with warnings.catch_warnings(action="ignore"):
        expected = line.predict(whole)
    np.testing.assert_allclose(pd.read_parquet(path)[".fitted"], expected, atol=1e-12)
    if name == "comments":
        assert [note[:24] for note in notes] == [
            "Left out 1 line of 'new.",
            "Left out 2 lines far dow",
        ]
    else:
        assert {str(warning.message) for warning in caught} <= set(notes)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_empty_rows_and_line_breaks_are_kept(ending, line, score):
    notes = ["", "a\r\nb", "c\n,,\rd", "", "", "e"] * 500
    rows = [f'"{note}",1,a' if note else ",," for note in notes]
    rows.insert(1_500, f"{ending}# a comment, after a blank line")
    text = ending.join(['"my\r\nnote",x,g', *rows, ",,", ""])
    table = pd.read_csv(score(line, text)[0])
    assert table["my\r\nnote"].fillna("").tolist() == notes
    np.testing.assert_allclose(table[".fitted"], [2 if note else np.nan for note in notes])
    assert pd.read_csv(score(line, text, nrows=1_000)[0])[".fitted"].count() == 1_000


def test_a_blank_line_is_a_row_of_a_lone_column_and_so_in_a_sheet(score, tmp_path):
    fit = islr.lm("y ~ x", {"y": [-1, 1, 9, 11], "x": [0, 0, 5, 5]})
    table = pd.DataFrame({"x": [np.nan, 1, np.nan, 3]})
    table.to_excel(sheet := tmp_path / "new.xlsx", index=False, startrow=2)
    for source in (sheet, 'x\n\n1\n""\n3\n\n'):
        np.testing.assert_allclose(pd.read_csv(score(fit, source)[0])[".fitted"], 2 * table.x)


def test_a_code_like_an_exponent_stays_text(line, score):
    path, _ = score(line, "id,x,g\n12E3,1e-01,a\n1234,2,a\n", "scored.parquet")
    assert pd.read_parquet(path)[["id", "x"]].to_numpy().tolist() == [["12E3", 0.1], ["1234", 2]]


@pytest.mark.parametrize(
    "options", [{"nrows": 3_001}, {"nrows": 7}, {"skip": 0, "skip_after_header": 2}, {"na": "3"}]
)
def test_the_readers_options_and_compression(options, line, score, tmp_path):
    (source := tmp_path / "new.csv.gz").write_bytes(
        gzip.compress(text_of(plain()).encode("utf-16"))
    )
    path, _ = score(line, source, encoding="utf-16", **options)
    expected = line.predict(islr.read_data(source, encoding="utf-16", **options))
    np.testing.assert_allclose(pd.read_csv(path)[".fitted"], expected)


def test_one_late_date_settles_the_order_of_day_and_month(score):
    days = pd.date_range("2024-01-01", "2024-12-31")
    fit = islr.lm("y ~ day", {"y": days.day_of_year + np.resize([1, -1], 366) * 1e-3, "day": days})
    early = ["01/02/2024,k"] * N
    path, _ = score(fit, text_of([*early, "13/01/2024,k"], "day,z"))
    assert pd.read_csv(path)[".fitted"].round().tolist() == [32] * N + [13]
    with pytest.raises(DataError, match="more than one order"):
        score(fit, text_of(early, "day,z"))


def test_digits_are_labels_if_the_model_has_them_so(score):
    fit = islr.lm("y ~ zip", {"y": [0, 2, 4, 6], "zip": ["007", "007", "A1", "A1"]})
    for last, value in [("A1", 5), ("007", 1)]:
        path, _ = score(fit, text_of([*["007,1"] * N, f"{last},1"], "zip,z"))
        np.testing.assert_allclose(pd.read_csv(path)[".fitted"], [1] * N + [value])


def test_each_note_counts_the_whole_file_once(score):
    data = {"y": [1, 3, 2, 5, 4], "x": [1, 10, 3, 4, 5], "g": list("aabbb")}
    rows = [f"{k},{[0, 5, 10.5, 5][k % 4]},{'abac'[k % 4]}" for k in range(N)]
    _, notes = score(islr.lm("y ~ log(x) + g", data), text_of([*rows, "1,2,d"]), unseen="nan")
    assert len(notes) == 4
    assert "x is zero in 1,000 rows" in notes[0]
    assert notes[1].endswith("g has 'c' and 'd' in 1,001 rows.")
    assert "no prediction for 2,001 rows" in notes[2]
    assert "x is outside its training range (1 to 10) in 1,000 rows" in notes[3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_row(3_000, "1,2,zz"), r"Line 3,002 of 'new.csv': g has 'zz'.*unseen=\"nan\""),
        (with_row(3_000, "1,12%,a"), r"Line 3,002 of 'new.csv' has '12%' in column 'x'"),
        (with_row(3_000, "1,2"), "Line 3,002 of 'new.csv' has 2 cells"),
        (with_row(3_000, '"1,2,a'), "Line 3,002 of 'new.csv' has a quotation mark"),
        (with_row(N, "Total,99,"), f"Line 4,002 .*nrows={N}"),
        (text_of(plain(), "id,X,g"), "'new.csv' has no column 'x'.*Did you mean 'X'"),
        (text_of(plain(), "x,x,g"), "more than one column called 'x'"),
        ("", "has no data"),
    ],
    ids=range(8),
)
def test_an_error_names_its_line_and_leaves_the_output(text, message, line, score, tmp_path):
    (tmp_path / "scored.csv").write_text("earlier")
    with pytest.raises(DataError, match=message):
        score(line, text)
    assert (tmp_path / "scored.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "scored.csv"]


@pytest.mark.parametrize("output", ["scored.csv", "scored.xlsx", "scored.parquet"])
def test_an_interruption_leaves_the_output(output, score, tmp_path):
    def interrupt(x):
        if (x == 99).any():
            raise KeyboardInterrupt
        return x

    fit = islr.lm("y ~ f(x)", {"y": [1, 3, 2], "x": [1, 2, 3]}, env={"f": interrupt})
    (tmp_path / output).write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        score(fit, with_row(3_000, "1,99,a"), output)
    assert (tmp_path / output).read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("step", ["tempfile.TemporaryFile", "pickle.dump"])
def test_a_full_disk_is_not_blamed_on_the_input(step, line, score, monkeypatch):
    def fail(*arguments, **keywords):
        raise OSError(28, "No space left")

    monkeypatch.setattr(step, fail)
    with pytest.raises(DataError, match=r"Cannot write .*scored\.csv': No space left"):
        score(line, text_of(plain(3)))


def test_a_damaged_page_is_not_blamed_on_the_output(line, score, tmp_path):
    table = pd.DataFrame({"x": np.arange(N) / N, "g": "a"})
    content = bytearray(table.to_parquet(row_group_size=500))
    content[len(content) // 2 : len(content) // 2 + 6_000] = b"\xff" * 6_000
    (source := tmp_path / "new.parquet").write_bytes(content)
    with pytest.raises(DataError, match=r"Cannot read 'new\.parquet'"):
        score(line, source)

"""A long file's middle has a reader of its own, which must see what the other would."""

import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, IslrWarning, read_data

N_ROWS, MIDDLE = 1500, 750
FRAME = pd.DataFrame(
    {
        "x": np.where(np.arange(N_ROWS) % 7, np.random.default_rng(1).normal(size=N_ROWS), np.nan),
        "n": np.arange(N_ROWS),
        "kind": ["None", 'a "big", car', "Süd"] * (N_ROWS // 3),
    }
)


def written(**options):
    return FRAME.to_csv(index=False, lineterminator="\n", **options)


def with_line(line, text=None):
    """The file with a further line, which is the 751st."""
    lines = (text or written()).splitlines(keepends=True)
    return "".join([*lines[:MIDDLE], f"{line}\n", *lines[MIDDLE:]])


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "long.csv").write_bytes(text.encode())
        return read_data(tmp_path / "long.csv", **options)

    return read_text


VARIANTS = {
    "clean": written(),
    "quoted": written(quoting=1),
    "European": written(sep=";", decimal=","),
    "spaces": written(sep=" ", na_rep="NA"),
    "a run of spaces": written(sep=" ", na_rep="NA").replace(" 750 ", " \t 750  "),
    "CRLF": written().replace("\n", "\r\n"),
    "empty rows": with_line("\n,,\n , ,"),
    "a line of spaces": with_line("  "),
    "many empty rows above": "\n" * 600 + written(),
    "repeated header": with_line("x,n,kind"),
    "trailing separators": written().replace("\n", ",\n"),
    "padding": written().replace(",750,", " ,\u00a0750 , "),
    "a padded quotation": written().replace(',751,"', ',751, "'),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_long_file_gives_the_clean_frame(read, variant):
    pd.testing.assert_frame_equal(read(VARIANTS[variant]), FRAME, check_exact=True)


LEFT_OUT = {
    "2 rows .* line 1 .* line 1,505": f"Cars\n\n{written()}\nSource: a survey\n",
    "1 line .* as comments: line 751": with_line('# a 5" gap'),
    "1 line .* line 751 .'#1 2 a'": with_line("#1 2 a", written(sep=" ", na_rep="NA")),
    "beside the table": with_line(",,,,7", written().replace("\n", ",,\n")),
}


@pytest.mark.parametrize("note", LEFT_OUT)
def test_what_is_no_part_of_a_long_table_is_left_out(read, note):
    with pytest.warns(IslrWarning, match=note):
        pd.testing.assert_frame_equal(read(LEFT_OUT[note]), FRAME, check_exact=True)


def test_a_long_whole_number_in_the_middle_stays_exact(read):
    assert read(with_line(f"1,{2**60 + 1},a")).n.tolist()[MIDDLE - 1] == 2**60 + 1


@pytest.mark.parametrize("nrows", [3, MIDDLE, N_ROWS - 3, N_ROWS + 3])
def test_nrows_may_end_anywhere(read, nrows):
    pd.testing.assert_frame_equal(read(with_line(",,"), nrows=nrows), FRAME.head(nrows))


def test_one_cell_in_the_middle_settles_a_columns_type(read):
    assert read(with_line("1,0.5,a")).n[MIDDLE - 1] == 0.5
    assert read(with_line("1,0x10,a")).n[MIDDLE - 1] == "0x10"
    assert read(with_line('1,2,"a\n3,4,b"')).kind[MIDDLE - 1] == "a\n3,4,b"


FAULTS = {
    "Line 751 .* has 2 cells": with_line("1,2"),
    "Line 751 .* has 4 cells": with_line("1,2,a,b"),
    "Line 751 .* but the header has 3": with_line(
        "1,2,a,b", written().replace("\n", ",\n").replace("kind,", "kind")
    ),
    "Line 751 .* quotation mark": with_line('1,2,"a'),
    "Line 1,502 .* total.*nrows=1500": written() + "Total,5,\n" + ",,\n" * 600,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_placed_on_its_line(read, message):
    with pytest.raises(DataError, match=message):
        read(FAULTS[message])


ODD_CELLS = {
    "whole": ("17", ["+3", "007", "1e3", "2.0", "-", "0x10", "1-2", "9" * 25, '"1,234,567"', "−3"]),
    "decimal": ("1.25", ["", ".", "#DIV/0!", "nan", "inf", "$4", "1.5.2", "\u00a02"]),
    "date": ("2024-01-31", ["NA", "2024-02-30", "2024-02-01 09:30", "1 Feb 2024", "0001-01-01"]),
    "time": ("2024-01-31T09:30:00Z", ["", "2024-01-31T09:30:00", "2024-01-31T09:30:00.25Z"]),
    "text": (
        "Apt #4",
        ["-", "NA", "Zu\u0308rich", '"a\r\nb"', '5" nail', '"a ""b"""', "2024-01-31"],
    ),
}


@pytest.mark.filterwarnings("ignore:Only some times")
@pytest.mark.parametrize(
    ("usual", "odd"), [(usual, odd) for usual, odds in ODD_CELLS.values() for odd in odds]
)
def test_an_odd_cell_in_the_middle_is_read_as_it_is_at_the_top(read, usual, odd):
    def column(cells):
        return read("n,v\r\n" + "".join(f"{at},{cell}\r\n" for at, cell in enumerate(cells))).v

    long, short = column([usual] * MIDDLE + [odd] + [usual] * MIDDLE), column([odd, usual, usual])
    pd.testing.assert_series_equal(long[MIDDLE : MIDDLE + 3], short, check_index=False)


def test_threads_read_a_table_that_can_be_changed(read):
    n = np.arange(60_000)
    frame = pd.DataFrame({"n": n, "x": n / 8, "id": [f"Süd {at}" for at in n]})
    frame["at"] = pd.to_datetime(["2024-01-31 09:30:00"] * len(n)) + n.astype("m8[s]")
    frame.loc[[5, 40_000], ["x", "id", "at"]] = np.nan
    found = read(frame.to_csv(index=False))
    pd.testing.assert_frame_equal(found, frame, check_exact=True)
    found.loc[0, ["n", "x"]] = 7
    assert found.n[0] == found.x[0] == 7


def test_a_bad_byte_in_the_middle_is_refused(tmp_path):
    (tmp_path / "long.csv").write_bytes(with_line("1,2,caf?").encode().replace(b"?", b"\xe9"))
    with pytest.raises(DataError, match="not UTF-8 text"):
        read_data(tmp_path / "long.csv")

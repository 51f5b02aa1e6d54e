import gzip
import time

import numpy as np
import pandas as pd
import pytest

from islr_py import coef, lm, predict, read_data
from islr_py.errors import DataError, IslrWarning
from tests.support import REFERENCE, assert_matches, r_results

FILES = REFERENCE / "files"
BERLIN = ["2024-01-01 00:00:00+01:00", None, "2024-07-01 00:00:01.250000+02:00"]
# As saved_tables.R made them.
COLUMNS = {
    "digits": ["1e+05", None, "0.3"],
    "whole_digits": ["100000", None, "-2"],
    "nan_digits": ["NaN", None, "Inf"],
    "sorted": [1, 2, 3],
    "with_na": ["a", "NA", "b"],
    "with_both": ["NA", "<NA>", "b"],
    "zoned": BERLIN,
    "fields": BERLIN,
    "twice": ["2024-10-27 02:30:00+02:00", None, "2024-10-27 02:30:00+01:00"],
    "day": ["2024-01-31 00:00:00", None, "1500-03-01 00:00:00"],
    "never": ["9999-12-31 00:00:00", None, None],
    "clock": [pd.Timedelta(seconds=3600.5), None, pd.Timedelta(0)],
    "whole_clock": [pd.Timedelta(hours=1), None, pd.Timedelta(seconds=86_399)],
    "wait": [90, None, 1],
    "as_is": ["x", None, "y"],
    "counts": [5, 6, 7],
    "inner.a": [1, 2, 3],
    "inner.b": ["p", "q", "r"],
    "latin": ["Süd", None, 'é \\ "?\n'],
}


def cells(column):
    return [None if pd.isna(v) else str(v) if isinstance(v, pd.Timestamp) else v for v in column]


@pytest.mark.parametrize("file", ["classes.rds", "ascii.rds", "little_endian.rds"])
def test_each_class_of_column_keeps_its_meaning(file):
    frame = read_data(FILES / file)
    assert {name: cells(frame[name]) for name in COLUMNS} == COLUMNS
    assert str(frame["zoned"].dt.tz) == str(frame["fields"].dt.tz) == "Europe/Berlin"
    assert list(frame["with_na"].cat.categories) == ["a", "b", "NA"]


def test_integer64_is_exact():
    frame = read_data(FILES / "classes.rds")
    assert cells(frame["long"]) == [2**53 + 1, None, -3_000_000_000]
    assert cells(frame["revenue"]) == [3_000_000_000, 0, 5]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="Windows cannot change its zone")
@pytest.mark.parametrize(
    ("zone", "clock"), [("Europe/Berlin", "2024-01-01 00:00"), ("UTC", "2023-12-31 23:00")]
)
def test_times_with_no_zone_are_local_as_in_r(monkeypatch, zone, clock):
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            assert read_data(FILES / "classes.rds")["local"][0] == pd.Timestamp(clock)
    finally:
        time.tzset()


def test_an_unknown_zone_is_named(tmp_path):
    content = (FILES / "little_endian.rds").read_bytes()
    (tmp_path / "t.rds").write_bytes(content.replace(b"Europe/Berlin", b"Europe/Berlim"))
    with pytest.warns(IslrWarning, match="unknown time zone 'Europe/Berlim'"):
        assert read_data(tmp_path / "t.rds")["zoned"][0] == pd.Timestamp(BERLIN[0])


@pytest.mark.parametrize("column", ["nested", "cube"])
def test_a_column_of_r_objects_is_refused_only_when_used(column):
    with pytest.raises(DataError, match=f"Column '{column}' holds values of type"):
        lm(f"sorted ~ {column}", FILES / "classes.rds")


@pytest.mark.parametrize("file", ["workspace.RData", "zstd.rds", "data_table.rds"])
def test_a_table_is_found_whatever_surrounds_it(file):
    frame = read_data(FILES / file)
    assert frame["height"].tolist() == list(range(58, 73))
    assert frame["weight"].sum() == 2051


def test_two_columns_with_one_name_are_refused():
    with pytest.raises(DataError, match="more than one column called 'x'"):
        read_data(FILES / "repeated.rds")


def test_text_is_in_the_encoding_that_the_file_gives():
    assert read_data(FILES / "cp1250.rds")["town"][0] == "Łódź"
    with pytest.raises(DataError, match="encoding="):
        read_data(FILES / "version_2.rds")
    assert read_data(FILES / "version_2.rds", encoding="cp1250")["town"][0] == "Łódź"


@pytest.mark.parametrize("column", ["sums", "named", "own", "short"])
def test_a_factor_keeps_its_contrasts(column):
    fit = lm(f"breaks ~ {column}", FILES / "contrasts.rds")
    assert_matches(coef(fit), r_results("saved_tables")[column])
    np.testing.assert_allclose(predict(fit, {column: ["L"]}), fit.fitted().iloc[0])


def test_contrasts_go_when_a_level_does_or_others_are_asked_for():
    frame = read_data(FILES / "contrasts.rds")
    fit = lm("breaks ~ sums", frame[frame.tension != "M"])
    assert_matches(coef(fit), r_results("saved_tables")["level_dropped"])
    fit = lm("breaks ~ sums", frame, contrasts={"sums": "treatment"})
    assert list(coef(fit).index[1:]) == ["sumsM", "sumsH"]


def test_a_file_cut_short_is_named(tmp_path):
    path = tmp_path / "cut.rds"
    plain = gzip.decompress((FILES / "classes.rds").read_bytes())
    text, packed = (FILES / "ascii.rds").read_bytes(), (FILES / "zstd.rds").read_bytes()
    for content in (plain, gzip.decompress(text), packed):
        for end in range(0, len(content) - 8, len(content) // 20):
            path.write_bytes(content[:end])
            with pytest.raises(DataError, match=r"cut\.rds"):
                read_data(path)


def test_a_few_bytes_cannot_claim_billions_of_rows(tmp_path):
    content = gzip.decompress((FILES / "tibble.rds").read_bytes())
    count, claimed = (b"\x80\0\0\0" + n.to_bytes(4) for n in (15, 2 * 10**9))
    (tmp_path / "t.rds").write_bytes(content.replace(count, claimed))
    with pytest.raises(DataError, match="expands to more than"):
        read_data(tmp_path / "t.rds")

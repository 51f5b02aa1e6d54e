from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from islr_py import coef, lm, read_data
from islr_py.cli import command as cli
from islr_py.errors import DataError
from tests.support import REFERENCE, assert_matches, r_results

FILES = REFERENCE / "files"
SPSS = ["survey.sav", "survey.zsav", "survey_spss.rds"]
LABELLED = [*SPSS, "survey.dta", "survey_stata.rds"]


@pytest.mark.parametrize("file", LABELLED)
def test_labels_are_levels_and_missing_codes_are_missing(file):
    frame = read_data(FILES / file)
    for column in ("region", "scale", "answer", "score"):
        assert_matches(coef(lm(f"y ~ {column}", frame)), r_results("saved_tables")[column])
    assert {name: list(frame[name].cat.categories) for name in ("region", "answer", "twins")} == {
        "region": ["West", "Süd", "East", "North"],
        "answer": ["yes", "no"],
        "twins": ["other (1)", "other (2)", "main"],
    }


@pytest.mark.parametrize("file", SPSS)
def test_text_can_have_labels_and_missing_codes(file):
    sex = read_data(FILES / file)["sex"]
    assert list(sex.cat.categories) == ["woman", "man"]
    assert sex.cat.codes.tolist() == [1, 0, -1, 1, 0, -1, 1, 0]


@pytest.mark.parametrize("file", LABELLED)
def test_codes_can_be_kept_but_not_the_missing_ones(file):
    frame = read_data(FILES / file, value_labels=False)
    np.testing.assert_array_equal(frame["answer"], [2, 1, np.nan, np.nan, 1, 2, np.nan, 1])


@pytest.mark.parametrize("file", ["survey.sav", "survey.dta", "survey.sas7bdat"])
def test_dates_times_text_and_missing_numbers(file):
    frame = read_data(FILES / file)
    assert frame.loc[2, ["note", "day", "time"]].tolist() == [
        "é",
        pd.Timestamp("2024-02-02"),
        pd.Timestamp("2024-01-31 09:30:02"),
    ]
    assert frame[["note", "day", "time"]].isna().sum().tolist() == [1, 1, 1]
    np.testing.assert_array_equal(frame["score"], [1, 2, 3, 4, 5, np.nan, np.nan, np.nan])
    if file == "survey.dta":
        np.testing.assert_array_equal(frame["count"], [0, np.nan, 2, 3, 4, 5, 6, 7])
    else:
        assert frame["clock"][2] == pd.Timedelta(hours=3)


@pytest.mark.parametrize("catalogue", ["formats.sas7bcat", "t.sas7bcat"])
def test_sas_labels_come_from_the_catalogue_beside_the_data(tmp_path, monkeypatch, catalogue):
    (tmp_path / "t.sas7bdat").write_bytes((FILES / "survey.sas7bdat").read_bytes())
    (tmp_path / catalogue).touch()
    with pytest.raises(DataError, match=catalogue):
        read_data(tmp_path / "t.sas7bdat")
    # Neither R nor Python can write a catalogue.
    content = SimpleNamespace(value_labels={"REGION": {1.0: "West", 2.0: "Süd", 3.0: "East"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, content))
    fit = lm("y ~ region", tmp_path / "t.sas7bdat")
    assert_matches(coef(fit), r_results("saved_tables")["region"])


def test_statas_periods_and_floats(tmp_path):
    starts = {
        "tw": ["2024-01-15", "1959-12-24"],
        "tm": ["2024-02-01", "1959-12-01"],
        "tq": ["2024-04-01", "1959-10-01"],
        "th": ["2024-07-01", "1959-01-01"],
    }
    table = pd.DataFrame({unit: pd.to_datetime([*days, None]) for unit, days in starts.items()})
    table["dose"] = np.float32([0.2, 0.1, np.nan])
    table.to_stata(tmp_path / "t.dta", convert_dates={u: u for u in starts}, write_index=False)
    frame = read_data(tmp_path / "t.dta")
    pd.testing.assert_frame_equal(frame.astype(object), table.astype(object), check_exact=True)
    assert frame["dose"].dtype == np.float32


@pytest.mark.parametrize(
    ("display", "stored", "expected"),
    [
        ("%tdCCYY-NN-DD", 366, pd.Timestamp("1961-01-01")),
        ("%dD_m_Y", 366, pd.Timestamp("1961-01-01")),
        ("%tcHH:MM", 5_400_000, pd.Timedelta(minutes=90)),
        ("%ty", 2024, 2024),
    ],
)
def test_statas_display_formats(tmp_path, display, stored, expected):
    table = pd.DataFrame({"t": [float(stored)]})
    pyreadstat.write_dta(table, tmp_path / "t.dta", variable_format={"t": display})
    assert read_data(tmp_path / "t.dta")["t"][0] == expected


def test_from_the_command_line(capsys):
    cli.main(["lm", "y ~ region", str(FILES / "survey.sav")])
    assert "regionEast" in capsys.readouterr().out
    cli.main(["lm", "y ~ region", str(FILES / "survey.dta"), "--no-value-labels"])
    assert "on 5 degrees of freedom" in capsys.readouterr().out


@pytest.mark.parametrize("file", ["survey.sav", "survey.zsav", "survey.dta", "survey.sas7bdat"])
@pytest.mark.parametrize("share", [0, 0.1, 0.6])
def test_a_file_cut_short_is_named(tmp_path, file, share):
    content = (FILES / file).read_bytes()
    (tmp_path / file).write_bytes(content[: int(share * len(content))])
    with pytest.raises(DataError, match=file):
        read_data(tmp_path / file)

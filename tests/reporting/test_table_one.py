import numpy as np
import pandas as pd
import polars as pl
import pytest

from islr_py import DataError, IslrWarning, table_one
from tests.reporting.test_modelsummary import row, rows
from tests.support import assert_matches, dataset, r_results


@pytest.mark.parametrize("case", r_results("paper_tables")["samples"], ids=lambda c: c["data"])
def test_the_numbers_are_rs(case):
    data = dataset(case["data"])
    for j, name in enumerate(data.columns if case["blank"] else [], start=1):
        data[name] = data[name].mask((np.arange(len(data)) + 1 + j) % case["blank"] == 0)
    table = table_one(data, case["by"]).to_frame()
    sizes = table[table.variable.isna()]
    assert list(zip(sizes.group, sizes.n, strict=True)) == list(case["sizes"].items())
    found = table.groupby(["group", "variable"])
    for group, variables in case["groups"].items():
        for name, expected in variables.items():
            ours = found.get_group((group, name))
            for key, value in expected.items():
                assert_matches(ours[key], np.broadcast_to(np.array(value, float), len(ours)))


def test_layout_with_missing_values_and_groups():
    data = {
        "arm": ["a", "a", "a", "b", "b", None],
        "x": [1.0, 2, 6, 10, None, None],
        "ok": [True, False, True, True, None, None],
        "dead": [0, 1, 0, 0, 0, 1],
    }
    header, _, *body = rows(table_one(data, "arm", labels={"arm": "Arm", ("dead", 1): "Died"}))
    assert header == ["", "Overall", "Arm: a", "Arm: b", "Arm: Missing"]
    assert body == [
        ["n", "6", "3", "2", "1"],
        ["x, mean (SD)", "4.8 (4.1)", "3.0 (2.6)", "10.0 (–)", "–"],
        ["Missing", "2", "0", "1", "1"],
        ["ok, n (%)", "", "", "", ""],
        ["FALSE", "1 (25.0%)", "1 (33.3%)", "0 (0.0%)", "–"],
        ["TRUE", "3 (75.0%)", "2 (66.7%)", "1 (100.0%)", "–"],
        ["Missing", "2", "0", "1", "1"],
        ["dead, n (%)", "", "", "", ""],
        ["0", "4 (66.7%)", "2 (66.7%)", "2 (100.0%)", "0 (0.0%)"],
        ["Died", "2 (33.3%)", "1 (33.3%)", "0 (0.0%)", "1 (100.0%)"],
    ]


def test_medians_factors_and_digits():
    table = table_one(dataset("mtcars"), variables=["hp", "wt", "cyl"], median="hp", factors="cyl")
    assert [cells[1] for cells in rows(table)[3:7]] == [
        *["123.0 [96.5, 180.0]", "3.22 (0.98)"],
        *["", "11 (34.4%)"],
    ]
    assert row(table_one(dataset("mtcars"), digits=3), "wt, mean (SD)") == ["3.217 (0.978)"]


def test_dates_and_durations():
    days = pd.to_datetime(["2020-01-01", "2020-03-01", None, "2021-01-01"])
    table = table_one({"seen": days, "stay": pd.to_timedelta([1, 2, 3, 6], "h")})
    assert [cells[1] for cells in rows(table)[4:8]] == [
        "2020-01-01",
        "2020-03-01",
        "2021-01-01",
        "1",
    ]
    assert row(table, "stay in hours, mean (SD)") == ["3.0 (2.2)"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("name", [f"Person {k}" for k in range(40)]),
        ("patient_id", np.repeat(np.arange(20) * 7, 2)),
        ("X", range(1, 41)),
    ],
)
def test_an_identifier_is_left_out_unless_it_is_named(name, values):
    data = {name: values, "paid": np.arange(40) % 7}
    with pytest.warns(IslrWarning, match=f"'{name}' is left out. It seems to identify rows"):
        assert set(table_one(data).to_frame().variable.dropna()) == {"paid"}
    assert name in str(table_one(data, variables=name))


def test_numbers_stored_as_text_are_not_counted():
    data = {"hp": [*map(str, range(50, 90)), "?"], "x": 2.5}
    with pytest.warns(IslrWarning, match="'hp' is left out.*because of '\\?'.*factors="):
        table_one(data)
    with pytest.raises(DataError, match="looks numeric"):
        table_one(data, variables="hp")


def test_the_datas_words_are_not_taken_for_the_tables():
    data = {"g": ["Overall", "Missing", None], "x": ["Missing", "", None]}
    found = rows(table_one(data, "g"))
    assert found[0][1:] == ["(Overall)", "g: Missing", "g: Overall", "g: (Missing)"]
    assert [cells[0] for cells in found[4:]] == ["(blank)", "Missing", "(Missing)"]


def test_a_rare_level_is_not_zero_percent():
    table = table_one({"x": ["a"] * 4999 + ["b"]})
    assert (row(table, "a"), row(table, "b")) == (["4,999 (>99.9%)"], ["1 (<0.1%)"])


def test_any_kind_of_data(tmp_path):
    data = dataset("ToothGrowth")
    data.to_csv(tmp_path / "teeth.csv", index=False)
    others = [tmp_path / "teeth.csv", data.to_dict("list"), pl.from_pandas(data)]
    assert {str(table_one(other, "supp")) for other in others} == {str(table_one(data, "supp"))}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "sup"}, "Did you mean 'supp'"),
        ({"by": "len"}, "43 groups"),
        ({"by": ["supp", "dose"]}, "one column"),
        ({"variables": []}, "no column to describe"),
        ({"median": ["length"]}, "median= names 'length'"),
        ({"data": {"x": []}}, "no rows"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(DataError, match=message):
        table_one(**{"data": dataset("ToothGrowth"), **options})

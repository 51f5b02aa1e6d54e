import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from islr_py.reporting.tables import column_texts, omissions, sheets_of
from tests.reporting.specimen import table

PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹∞", "--0123456789i", ",")


def shown(block):
    return [
        {column.heading: [cell.text for cell in column.cells] for column in sheet.columns}
        for sheet in sheets_of(block)
    ]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1.0, 389.0, -0.0], ["1", "389", "0"]),
        ([2001, 2005], ["2001", "2005"]),
        ([18.0, 9.5], ["18.0", "9.5"]),
        ([0.1 + 0.2, 0.5], ["0.3", "0.5"]),
        ([2274.354, 2274.912], ["2274.35", "2274.91"]),
        ([0.99996, 0.51234], ["1.000", "0.512"]),
        ([1.2345e-6, 12345.678], ["1.23 × 10⁻⁶", "12,346"]),
        ([0.51234, -0.31234, 0.000041234], ["0.512", "−0.312", "0.0000412"]),
        ([np.nan, np.inf, -np.inf], ["", "∞", "−∞"]),
        ([], []),
    ],
)
def test_digits(values, expected):
    assert column_texts(values) == expected


@given(st.lists(st.floats(-1e300, 1e300, allow_subnormal=False), max_size=6))
def test_every_value_reads_back_to_three_significant_digits(values):
    texts = [text.replace(" × 10", "e").translate(PLAIN) for text in column_texts(values)]
    assert [float(text) for text in texts] == pytest.approx(values, rel=0.00501, abs=0)


def test_every_kind_of_column():
    frame = {
        "p": [1e-9, np.nan],
        "count": pd.array([3, None], dtype="Int64"),
        "flag": [True, False],
        "level": pd.Categorical([4, 12000]),
        "mixed": [0.123456, "none"],
        "day": pd.to_datetime(["2020-01-02", None]),
    }
    assert shown(table(frame, p_values=["p"], show_index=False)) == [
        {
            "p": ["< 0.001", ""],
            "count": ["3", ""],
            "flag": ["True", "False"],
            "level": ["4", "12000"],
            "mixed": ["0.123", "none"],
            "day": ["2020-01-02", ""],
        }
    ]


def test_each_level_of_an_index_is_a_column():
    frame = pd.DataFrame({"firm": ["a"], "year": [2020], "y": [1.5]}).set_index(["firm", "year"])
    assert shown(table(frame)) == [{"firm": ["a"], "year": ["2020"], "y": ["1.5"]}]


def test_a_wide_table_is_split_with_its_index_in_each_part():
    frame = pd.DataFrame(np.full((1, 40), np.pi), pd.Index(["r"], name="Row")).add_prefix("PC")
    parts = shown(table(frame))
    assert len(parts) > 1
    assert all(part["Row"] == ["r"] for part in parts)
    assert [heading for part in parts for heading in list(part)[1:]] == list(frame)


def test_a_huge_table_says_what_it_leaves_out():
    block = table(np.zeros((1_001, 1)))
    assert len(sheets_of(block)[0].rows) == 1_000
    assert omissions(block) == "The first 1,000 of 1,001 rows are shown."
    assert omissions(table(np.zeros((1_000, 60)))) == ""

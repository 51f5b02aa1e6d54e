import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from islr_py import lm
from islr_py.data.columns import read_column
from islr_py.data.frames import as_frame
from islr_py.errors import DataError

COLUMNS = {"x": [1.5, 2.5], "g": ["b", "a"]}


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(COLUMNS),
        COLUMNS,
        {"x": np.array([[1.5], [2.5]]), "g": iter("ba")},
        {"x": pl.Series([1.5, 2.5]), "g": pa.array(["b", "a"])},
        {"x": pd.Series([1.5, 2.5]), "g": pd.Series(["a", "b"], [1, 0])},
        np.array([(1.5, "b"), (2.5, "a")], dtype=[("x", "f8"), ("g", "U1")]),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
    ],
)
def test_every_kind_of_table(table):
    pd.testing.assert_frame_equal(as_frame(table), pd.DataFrame(COLUMNS))


def test_a_path(tmp_path):
    (tmp_path / "t.csv").write_text("x,g\n1.5,b\n2.5,a\n")
    pd.testing.assert_frame_equal(as_frame(tmp_path / "t.csv"), pd.DataFrame(COLUMNS))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (pd.Series([1], name="y"), {"y": [1]}),
        (pd.DataFrame([[1, 2]]), {"0": [1], "1": [2]}),
        ({"x": [1, 2], "g": "a"}, {"x": [1, 2], "g": ["a", "a"]}),
        ({"x": 1, "g": "ab"}, {"x": [1], "g": ["ab"]}),
    ],
)
def test_names_become_text_and_single_values_repeat(table, expected):
    assert as_frame(table).to_dict("list") == expected


def test_later_edits_do_not_reach_the_copy():
    values = np.array([1.0, 2.0])
    original = pd.DataFrame({"x": values})
    copies = [as_frame(original), as_frame({"x": values})]
    values[0] = original.iloc[0, 0] = 9
    assert [copy.iloc[0, 0] for copy in copies] == [1, 1]


@pytest.mark.parametrize(
    ("table", "levels"),
    [
        (pl.DataFrame({"g": pl.Series(["a", "z"], dtype=pl.Enum(["z", "a"]))}), ("z", "a")),
        (pl.DataFrame({"g": pl.Series(["z", "a"], dtype=pl.Categorical)}), ("a", "z")),
        (pa.table({"g": pa.DictionaryArray.from_arrays([1, 0], ["z", "a"])}), ("z", "a")),
    ],
)
def test_other_libraries_factors(table, levels):
    factor = read_column(as_frame(table)["g"], "g")
    assert (factor.levels, factor.ordered) == (levels, False)


@pytest.mark.parametrize("name", ["Unnamed: 0", "Unnamed: 0.2", "Unnamed..0", "...1", ""])
@pytest.mark.parametrize(
    ("labels", "index"), [(["p", "q"], ["p", "q"]), ([1, 2], [0, 1]), (["p", "p"], [0, 1])]
)
def test_row_names_are_never_a_column(name, labels, index):
    frame = as_frame(pd.DataFrame({name: labels, **COLUMNS}))
    assert (list(frame.columns), list(frame.index)) == (["x", "g"], index)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1, 2], "y": [1, 2, 3]}, "'x' has 2 values, 'y' has 3 values"),
        ({"x": np.ones((2, 2, 2))}, r"'x' of newdata has shape \(2, 2, 2\)"),
        ({"x": {1, 2}}, "not a set"),
        ({"x": pd.Series([1], [0]), "y": pd.Series([1], [5])}, "different indexes"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "more than one column called 'x'"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "more than one column called '1'"),
        (pa.table([[1], [2]], names=["x", "x"]), "share a name"),
        (pd.DataFrame({("a", "b"): [1]}), "2 levels of column names"),
        (np.eye(2), "newdata must be a table with named columns, not ndarray"),
        (None, "not NoneType"),
    ],
)
def test_what_is_not_a_table_is_explained(table, message):
    with pytest.raises(DataError, match=message):
        as_frame(table, "newdata")


def test_series_of_a_table_still_match_it_once_its_row_names_are_the_index():
    table = pd.DataFrame({"Unnamed: 0": list("pqrs"), "y": [1, 2, 4, 8], "w": [3, 1, 1, 5]})
    for subset in (table.y < 8, table.index[:3], pd.Index(list("pqr"))):
        fitted = lm("y ~ 1", table, weights=table.w, subset=subset).fitted()
        assert fitted.to_dict() == pytest.approx(dict.fromkeys("pqr", 9 / 5))

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from islr_py.data.collation import ascii_key, collated, unicode_key
from islr_py.data.columns import read_column
from islr_py.data.text_checks import level_notes
from islr_py.errors import DataError
from tests.support import r_results

NAN = np.nan
NOON = pd.Series(pd.to_datetime(["1970-01-02 12:00", None]))


def arrow(values, arrow_type=None):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, arrow_type)))


def objects(*values):
    return pd.Series(values, dtype=object)


@pytest.mark.parametrize(
    ("column", "values", "kind"),
    [
        *((pd.Series([1, 120], dtype=t), [1, 120], "number") for t in ("i1", "u8", "f2", ">i4")),
        *((pd.Series([1, None], dtype=t), [1, NAN], "number") for t in ("Int8", "Float64")),
        (objects(1, 2.5, Decimal("0.1"), None, pd.NA), [1, 2.5, 0.1, NAN, NAN], "number"),
        (objects(None, None), [NAN, NAN], "number"),
        (objects(), [], "number"),
        (arrow([1, None]), [1, NAN], "number"),
        (arrow([Decimal("1.5"), None]), [1.5, NAN], "number"),
        (arrow([None, None]), [NAN, NAN], "number"),
        (pd.Series([0, 2, NAN], dtype="Sparse[float]"), [0, 2, NAN], "number"),
        (pd.Series([True, False]), [1, 0], "logical"),
        (pd.Series([True, False], dtype="Sparse[bool]"), [1, 0], "logical"),
        (pd.Series([True, None], dtype="boolean"), [1, NAN], "logical"),
        (objects(True, np.False_, NAN), [1, 0, NAN], "logical"),
        (arrow([True, None]), [1, NAN], "logical"),
        *((NOON.dt.as_unit(unit), [1.5, NAN], "date") for unit in ("s", "ms", "us", "ns")),
        (NOON.dt.tz_localize("Etc/GMT-6"), [1.25, NAN], "date"),
        (NOON.dt.to_period("D"), [1, NAN], "date"),
        (objects(dt.date(1969, 12, 31), dt.date(9999, 12, 31), pd.NA), [-1, 2932896, NAN], "date"),
        (objects(dt.datetime(1970, 1, 1, 6, tzinfo=dt.UTC), None), [0.25, NAN], "date"),
        (arrow([dt.date(1970, 1, 3), None]), [2, NAN], "date"),
        (arrow([86400, None], pa.timestamp("s", "Asia/Tokyo")), [1, NAN], "date"),
        (pd.Series(pd.to_timedelta(["36h", None])), [1.5, NAN], "number"),
        (objects(dt.timedelta(hours=12), None), [0.5, NAN], "number"),
    ],
)
def test_numbers_of_every_dtype(column, values, kind):
    vector = read_column(column, "x")
    assert (vector.kind, vector.values.dtype) == (kind, np.float64)
    np.testing.assert_array_equal(vector.values, values)


def test_float64_is_not_copied():
    column = pd.Series([1.0, 2.0])
    assert np.shares_memory(read_column(column, "x").values, column.to_numpy())


@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]", "arrow"])
def test_text_becomes_a_factor_in_english_order(dtype):
    values = ["b", "None", None, "a", "B"]
    factor = read_column(arrow(values) if dtype == "arrow" else pd.Series(values, dtype=dtype), "x")
    assert factor.is_text
    assert factor.levels == ("a", "b", "B", "None")
    assert factor.codes.tolist() == [1, 3, -1, 0, 2]


@pytest.mark.parametrize(
    ("values", "levels", "codes"),
    [
        (pd.Categorical(["a", None], ["z", "a"]), ("z", "a"), [1, -1]),
        (pd.Categorical([4.0, 2.5]), (2.5, 4), [1, 0]),
        (pd.Categorical([True, False]), (False, True), [1, 0]),
        (pd.Categorical([0.3, 0.1 + 0.2]), (0.1 + 0.2,), [0, 0]),
        (pd.Categorical([1, "a", "1"], [1, "a", "1"]), ("1", "a"), [0, 1, 0]),
        (pd.cut([1, 15], [0, 5, 20]), ("(0, 5]", "(5, 20]"), [0, 1]),
        (pd.Categorical(pd.to_datetime(["2024-01-31"])), ("2024-01-31",), [0]),
        (arrow(pa.array(["z", "a", None]).dictionary_encode()), ("z", "a"), [0, 1, -1]),
    ],
)
def test_categories_keep_their_order_as_plain_values(values, levels, codes):
    factor = read_column(pd.Series(values), "x")
    assert repr(factor.levels) == repr(levels)
    assert factor.codes.tolist() == codes
    assert not factor.is_text


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.Series([1j]), "'x' holds values of type complex: '1j'"),
        (objects([1, 2], [3]), r"type list: '\[1, 2\]'"),
        (arrow([[1], [2]]), "type ndarray"),
        (objects(b"a"), "type bytes"),
        (objects(1, 2.5, "?"), r"'x' mixes numbers \('1' and '2.5'\) with text \('\?'\)"),
    ],
)
def test_unusable_values_are_named(column, message):
    with pytest.raises(DataError, match=message):
        read_column(column, "x")


def test_a_mixture_can_be_labels():
    assert read_column(objects(1.0, "2+", None), "x", as_labels=True).levels == ("1", "2+")


def numerals(n, form="{}", repeats=10):
    return [form.format(value) for value in range(1000, 1000 + n)] * repeats


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*numerals(90), "?"], r"text because of '\?'.*errors=\"coerce\""),
        ([*numerals(4), "?"], r"because of '\?'"),
        ([*numerals(5, repeats=50), "four"], "because of 'four'"),
        (numerals(20) + ["unknown"] * 500, "because of 'unknown'"),
        ([*numerals(3000, repeats=1), "late"], "because of 'late'"),
        ([*numerals(20), "1,234"], "because of '1,234'.*plain numbers"),
        ([*numerals(40), "1O5"], "because of '1O5'"),
        (numerals(12, "{:,}"), "because of '1,000'"),
        (numerals(12, "{}%"), "because of '1000%'"),
        (numerals(12, "${}"), r"because of '\$1000'"),
        (numerals(12, "{} kg"), "because of '1000 kg'"),
        (numerals(12, "{}.5"), "numbers stored as text"),
        (numerals(40), "numbers stored as text"),
        (numerals(8, repeats=1), "numbers stored as text"),
        (numerals(12, "{}-01-31"), "dates stored as text, such as '1000-01-31'"),
        ([*numerals(12, "3 March {}"), "soon"], "dates stored as text.*beside 'soon'"),
    ],
)
def test_numbers_and_dates_in_text_never_become_dummies(values, message):
    column = pd.Series(values)
    with pytest.raises(DataError, match=f"Column 'x' .*{message}"):
        read_column(column, "x")
    assert len(read_column(column, "x", as_labels=True).levels) == len(set(values))
    assert len(read_column(column.astype("category"), "x").levels) == len(set(values))


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "2", "3+"],
        ["2", "4", "more"],
        ["3", "4", "5", "6", "8"],
        ["0", "1", "2", "3", "4", "5+"],
        ["10%", "20%", "50%"],
        ["yes", "no", "?"],
        ["2024-01-01", "2024-07-01"],
        [f"{age}-{age + 4}" for age in range(0, 90, 5)],
        [f"S{number}" for number in range(60)],
        [f"{row}{seat}" for row in range(20) for seat in "ABC"],
    ],
)
def test_codes_stay_factors(labels):
    factor = read_column(pd.Series(labels * 10), "x")
    assert set(factor.levels) == set(labels)
    assert level_notes(factor, "x") == []


def test_an_identifier_is_refused_before_it_is_sorted():
    with pytest.raises(DataError, match="'id' has 200,001 different texts"):
        read_column(pd.Series(numerals(200_001, "row{}", repeats=1)), "id")


def test_a_categorical_identifier_is_refused_by_the_levels_in_use():
    column = pd.Series(range(200_001), dtype="category")
    with pytest.raises(DataError, match="'id' has 200,001 different labels"):
        read_column(column, "id")
    assert read_column(column[:3], "id").codes.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("values", "note"),
    [
        (["Yes", "yes ", "No"], "differ only in case or spacing, or the like: 'Yes' and 'yes '"),
        (numerals(24), "factor with 24 levels"),
    ],
)
def test_doubtful_levels_get_a_note(values, note):
    (found,) = level_notes(read_column(pd.Series(values), "x"), "x")
    assert note in found


@pytest.mark.parametrize("alphabet", r_results("collation"))
def test_labels_sort_as_in_r(alphabet):
    expected = r_results("collation")[alphabet]
    assert collated(sorted(expected)) == expected


def test_the_quick_key_agrees_with_the_full_algorithm():
    labels = r_results("collation")["ascii"]
    assert sorted(labels, key=ascii_key) == sorted(labels, key=unicode_key)

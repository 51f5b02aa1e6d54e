import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from islr_py import IslrWarning, coef, lm, load_data, read_data
from islr_py.data.frames import as_frame

IDS = [2**53 + 1, None, 2**53 + 2]


def test_a_numeric_factor_is_still_one_in_parquet(tmp_path):
    auto = load_data("Auto").astype({"origin": "category"})
    auto.to_parquet(tmp_path / "auto.parquet")
    for table in (tmp_path / "auto.parquet", pq.read_table(tmp_path / "auto.parquet")):
        # R: lm(mpg ~ factor(origin), Auto)
        np.testing.assert_allclose(coef(lm("mpg ~ origin", table))[1:], [7.569472, 10.417164], 1e-6)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    "values",
    [[10, None, 9], [2.5, None, 0.5], [True, None, False], pd.array(IDS[::-1], "Int64")],
)
def test_factors_of_any_values_keep_their_order(tmp_path, values, ordered):
    levels = pd.Index([values[2], values[0]])
    table = pd.DataFrame({"g": pd.Categorical.from_codes([1, -1, 0], levels, ordered=ordered)})
    table.to_parquet(tmp_path / "pandas.pq")
    pq.write_table(pa.table(table).replace_schema_metadata(), tmp_path / "arrow.pq")
    for file in ("pandas.pq", "arrow.pq"):
        with pytest.warns(IslrWarning, match="ascending order"):
            factor = read_data(tmp_path / file)["g"].cat
        assert factor.categories.tolist() == levels.tolist()
        assert (factor.codes.tolist(), factor.ordered) == ([1, -1, 0], ordered)


def test_a_fit_notes_that_the_order_of_levels_was_assumed(tmp_path):
    auto = load_data("Auto").astype({"origin": pd.CategoricalDtype([3, 2, 1], ordered=True)})
    auto.to_parquet(tmp_path / "auto.parquet")
    with pytest.warns(
        IslrWarning, match="'origin'.*ascending order.*'1', '2' and '3'.*reorder_cat"
    ):
        assert "ascending order" in lm("mpg ~ origin", tmp_path / "auto.parquet").notes[0]


@pytest.mark.filterwarnings("ignore:.*ascending order")
def test_a_factor_of_times_keeps_its_zone(tmp_path):
    days = pd.date_range("2024-01-01", periods=2, tz="Europe/Berlin")
    # Not through pandas, whose factor loses its zone as older pyarrow writes it.
    pq.write_table(pa.table({"day": pa.array(days).dictionary_encode()}), tmp_path / "t.pq")
    assert list(read_data(tmp_path / "t.pq")["day"].cat.categories.day) == [1, 2]


@pytest.mark.parametrize(
    ("dtype", "levels"),
    [
        (pl.Enum(["z", "unused", "B", "a"]), ["z", "unused", "B", "a"]),
        (pl.Categorical, list("aBz")),
    ],
)
def test_polars_factors_have_one_coding(tmp_path, dtype, levels):
    table = pl.DataFrame({"g": pl.Series([None, None, "B", "B", "z", "a"], dtype=dtype)})
    table.write_parquet(tmp_path / "t.pq", row_group_size=2)
    for source in (table, table.to_arrow(), pa.table(table), tmp_path / "t.pq", table.to_dict()):
        factor = as_frame(source)["g"]
        assert (list(factor.cat.categories), factor.cat.ordered) == (levels, False)
        assert factor.tolist()[2:] == list("BBza")


@pytest.mark.parametrize(
    ("dtype", "ids"), [(pl.Int64, IDS), (pl.UInt64, [2**64 - 1, None, 2**64 - 2])]
)
def test_long_integers_beside_a_missing_value_are_exact(tmp_path, dtype, ids):
    table = pl.DataFrame({"id": pl.Series(ids, dtype=dtype)})
    table.write_parquet(tmp_path / "t.pq")
    arrow = table.to_arrow()
    columns = ({"id": column} for column in (table["id"], arrow["id"], ids))
    for source in (table, table.cast(pl.Int128), arrow, tmp_path / "t.pq", *columns):
        assert [None if pd.isna(value) else value for value in as_frame(source)["id"]] == ids

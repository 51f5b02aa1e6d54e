"""One table gives one fit, however it is saved or passed."""

import datetime as dt
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from islr_py import coef, lm, nobs, read_data
from tests.data.rds_writer import rdata, rds

FACTORS = {"factor", "ordered factor", "numeric factor", "ordered numeric factor"}
WORDS = ["Süd", "north", "East", "東京", "a,b", 'say "so"', "None", "école", "_x"]
TIMES = st.datetimes(dt.datetime(1990, 1, 1), dt.datetime(2035, 1, 1)).map(
    lambda time: time.replace(microsecond=0, fold=0)
)
ZONES = st.sampled_from(["Europe/Berlin", "America/New_York", "Asia/Kolkata", "UTC"])


@dataclass
class Kind:
    """A kind of column: its values, its pandas type, and the terms that show its meaning."""

    values: st.SearchStrategy
    dtype: object
    terms: tuple[str, ...] = ("x",)
    can_be_missing: bool = True


def hundredths(most):
    return st.integers(-most, most).map(lambda n: n / 100)


LONG_IDS = st.integers(2**60, 2**60 + 9)
KINDS = {
    "float64": Kind(hundredths(10**8), "float64"),
    "float32": Kind(hundredths(999), "float32", ("x", "I(x <= {middle})")),
    "small integer": Kind(st.integers(-128, 100), "int8", ("x", "I(x * x)"), False),
    "nullable integer": Kind(st.integers(-(10**6), 10**6), "Int32"),
    "long ID": Kind(LONG_IDS, "int64", ("factor(x)",), False),
    "nullable long ID": Kind(LONG_IDS, "Int64", ("factor(x)",)),
    "logical": Kind(st.booleans(), "boolean"),
    "text": Kind(st.sampled_from(WORDS), object),
    "factor": Kind(st.sampled_from(WORDS), "category"),
    "ordered factor": Kind(st.sampled_from(WORDS), "category"),
    "numeric factor": Kind(st.integers(-5, 20), "category"),
    "ordered numeric factor": Kind(st.integers(-5, 20), "category"),
    "date": Kind(TIMES.map(dt.datetime.date), object, ("x", "weekdays(x)")),
    "time": Kind(TIMES, "datetime64[us]", ("x", "weekdays(x)")),
    "zoned time": Kind(TIMES.map(dt.datetime.date), "datetime64[us]", ("x", "weekdays(x)")),
    "duration": Kind(
        st.integers(0, 10**6).map(lambda n: dt.timedelta(seconds=n)), "timedelta64[us]"
    ),
    "time of day": Kind(TIMES.map(dt.datetime.time), object),
}


@st.composite
def columns(draw, name):
    """Each of a few values three times, and perhaps some missing ones, in any order."""
    kind = KINDS[name]
    n_values = 2 if name == "logical" else 3
    distinct = draw(st.lists(kind.values, min_size=n_values, max_size=5, unique=True))
    if "weekdays(x)" in kind.terms and len({day.weekday() for day in distinct}) == 1:
        distinct[0] += dt.timedelta(days=1)
    missing = [None] * draw(st.integers(1, 2)) * kind.can_be_missing
    values = draw(st.permutations(distinct * 3 + missing))
    if name in FACTORS:
        # Parquet has no place for the order of levels that are not text.
        levels = sorted(distinct) if "numeric" in name else distinct
        return pd.Series(pd.Categorical(values, levels, ordered="ordered" in name))
    column = pd.Series(values, dtype=object).astype(kind.dtype)
    if name == "zoned time":
        # At midnight, a reader that turned to UTC would change the day.
        return column.dt.tz_localize(draw(ZONES))
    return column


def to_polars(table, path):
    frame = pl.from_pandas(table)
    if table["x"].dtype == "category":
        frame = frame.with_columns(pl.col("x").cast(str).cast(pl.Enum(levels_as_text(table["x"]))))
    return frame


def levels_as_text(column):
    return list(map(str, column.cat.categories))


def to_excel(table, path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(list(table))
    for row in table.itertuples(index=False):
        book.active.append(list(map(excel_cell, row, table.dtypes)))
    book.save(path)


def excel_cell(value, dtype):
    if pd.isna(value):
        return None
    if dtype == np.float32:
        return float(str(np.float32(value)))
    # Excel keeps 15 digits of a number, so long IDs are kept there as text.
    if dtype.kind == "i" and value > 2**53:
        return str(value)
    return value.item() if isinstance(value, np.generic) else value


def labelled(write):
    def to_file(table, path):
        x, labels = table["x"], {}
        if x.dtype == "category":
            labels["x"] = dict(enumerate(levels_as_text(x)))
            x = x.cat.codes.where(x.notna())
        elif x.dtype == np.float32:
            x = x.map(lambda value: float(str(np.float32(value))))
        write(table.assign(x=x), path, variable_value_labels=labels)

    return to_file


ORDERED = {"ordered factor", "ordered numeric factor"}
NOT_IN_SPSS_OR_STATA = {
    *ORDERED,
    "long ID",
    "nullable long ID",
    "logical",
    "zoned time",
    "duration",
}
# How to save or pass a table, and the kinds of column that the format cannot hold.
SOURCES = {
    "t.csv": (lambda table, path: table.to_csv(path, index=False), FACTORS),
    "polars.csv": (
        lambda table, path: to_polars(table, path).write_csv(path),
        {*FACTORS, "duration"},
    ),
    "t.xlsx": (to_excel, {*FACTORS, "zoned time"}),
    "t.parquet": (lambda table, path: table.to_parquet(path), set()),
    "polars.parquet": (lambda table, path: to_polars(table, path).write_parquet(path), ORDERED),
    "t.rds": (lambda table, path: path.write_bytes(rds(table)), set()),
    "t.RData": (lambda table, path: path.write_bytes(rdata(table)), set()),
    "t.sav": (labelled(pyreadstat.write_sav), NOT_IN_SPSS_OR_STATA),
    "t.dta": (labelled(pyreadstat.write_dta), NOT_IN_SPSS_OR_STATA),
    "polars": (to_polars, ORDERED),
    "polars as Arrow": (lambda table, path: to_polars(table, path).to_arrow(), ORDERED),
    "Arrow": (lambda table, _: pa.table(table).replace_schema_metadata(), set()),
    "pandas on Arrow": (
        lambda table, _: pa.table(table).to_pandas(types_mapper=pd.ArrowDtype),
        set(),
    ),
}


def expected_fit(table, term, middle):
    """The fitted values, from Python's own values and not from any reader."""
    x = table["x"].dropna()
    values = [float(str(v)) for v in x.to_numpy()] if x.dtype == np.float32 else x.tolist()
    if term == "weekdays(x)":
        values = [str(value.weekday()) for value in values]
    elif term.startswith("I("):
        values = [value <= middle if "<=" in term else value * value for value in values]
    if term == "factor(x)" or x.dtype == "category" or isinstance(values[0], str | bool):
        design = np.array([[value == level for level in set(values)] for value in values], float)
    else:
        numbers = np.array(list(map(as_number, values)))
        design = np.column_stack([np.ones(len(values)), numbers - numbers.mean()])
    return design @ np.linalg.lstsq(design, table["y"][x.index])[0]


def as_number(value):
    if isinstance(value, dt.time):
        return value.hour * 3600 + value.minute * 60 + value.second
    if isinstance(value, dt.date):
        return pd.Timestamp(value).timestamp()
    return value.total_seconds() if isinstance(value, dt.timedelta) else value


@pytest.mark.filterwarnings("ignore:.*(read as durations|ascending order)")
@pytest.mark.parametrize("kind", KINDS)
@settings(
    max_examples=3,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(data=st.data())
def test_one_table_gives_one_fit(kind, data):
    x = data.draw(columns(kind))
    table = pd.DataFrame({"x": x, "y": np.round(np.sin(np.arange(1, len(x) + 1)), 4)})
    middle = float(str(np.unique(x.dropna())[1])) if kind == "float32" else None
    sources = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (convert, lacks) in SOURCES.items():
            if kind not in lacks:
                passed = convert(table, Path(folder, name))
                sources[name] = read_data(Path(folder, name)) if "." in name else passed
    for term in KINDS[kind].terms:
        formula = f"y ~ {term.format(middle=middle)}"
        fit = lm(formula, table)
        np.testing.assert_allclose(fit.fitted(), expected_fit(table, term, middle), atol=1e-6)
        for name, source in sources.items():
            other = lm(formula, source)
            assert (name, nobs(other)) == (name, x.count())
            pd.testing.assert_series_equal(coef(other), coef(fit), rtol=1e-6, obj=name)

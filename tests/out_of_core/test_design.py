"""Whatever a formula learns from whole columns is exact, or else refused."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from islr_py import lm
from islr_py.errors import DataError, IslrWarning
from islr_py.out_of_core import exact_quantiles, least_squares
from tests.out_of_core.tables import TABLE, alike, both, close, in_parts, split

ENV = {"half": lambda x: x / 2, "knots": [-1, 0.5], "kept": ["a", "b"]}


@pytest.mark.parametrize(
    "terms",
    [
        ". - day - yes - firm",
        "0 + g * x + flag + C(h, sum) + day + offset(z)",
        "x + I(2 * x) + g:h",
        "poly(x, 4) + poly(z, gappy2, degree = 2) + poly(w, 2, raw = TRUE) + poly(day, 2)",
        "ns(x, 4) + bs(z, df = 6) + ns(gappy, 3, Boundary.knots = c(-1, 1)) + bs(x, knots = knots)",
        "scale(x) + scale(gappy, center = 1) + standardize(z) + center(w) + scale(cbind(k, firm))",
        "I((x - mean(x))^2 / sd(z)) + I(z > median(z)) + I(w / sum(w) * length(w) / max(k))",
        "I(x / IQR(x) / mad(z)) + pmin(z, quantile(gappy + 3, 0.9, na.rm = TRUE))",
        "cut(x, 4) + cut(z, quantile(z), include.lowest = TRUE) + cut(day, 'quarter')",
        "factor(k) + ordered(w) + relevel(factor(paste(flag, h)), 'TRUE hi')",
        "factor(k, labels = c('p', 'q', 'r', 's')) + as.numeric(factor(g)) + as.numeric(h)",
        "interaction(k, flag) + addNA(cut(gappy, 2)) + months(day) + ifelse(z > 3, 'up', 'down')",
        "poly(log(z) - mean(log(z)), 2) + half(x) + I(g %in% kept) + I(day > mean(day))",
        "1",
    ],
)
def test_the_design_is_that_of_the_whole_table(terms):
    table = TABLE.assign(gappy2=TABLE.gappy.fillna(0))
    fit, whole = both(lm, f"y ~ {terms}", table, env=ENV)
    alike(fit, whole)
    rows = table.iloc[3::40]
    close(fit.model_matrix(rows), whole.model_matrix(rows))


@pytest.mark.parametrize(
    "options",
    [
        {"subset": "x < median(x) & gappy > -2"},
        {"weights": "w / mean(w)", "offset": "z - mean(z)"},
        {"subset": "g != 'a'", "weights": "w", "contrasts": {"g": "helmert"}},
    ],
)
def test_row_arguments_see_whole_columns(options):
    alike(*both(lm, "y ~ poly(x, 2) + g + factor(k)", **options))


def test_quantiles_stay_exact_when_the_values_are_too_many_to_hold(monkeypatch):
    for module in (exact_quantiles, least_squares):
        monkeypatch.setattr(module, "MOST_VALUES", 150)
    monkeypatch.setattr(least_squares, "_PILOT_CELLS", 3_000)
    monkeypatch.setattr(exact_quantiles, "_MARGIN", 0.5)  # So that some brackets miss.
    fit, whole = both(lm, "y ~ ns(z, 3) + I(x * median(firm))", weights="w")
    alike(fit, whole)
    close(fit.residual_quartiles, whole.residual_quartiles)


def test_a_large_mean_costs_no_digits():
    alike(*both(lm, "y ~ t + z", TABLE.assign(t=1.7e9 + 1e3 * TABLE.x)))


@pytest.mark.parametrize(
    ("terms", "options", "cause"),
    [
        ("rank(x)", {}, r"In rank\(x\), a row's value depends on the other rows"),
        ("cr(x, df = 4)", {}, r"In cr\("),
        ("I(k %in% w)", {}, "In k %in% w"),
        ("cut(x, z)", {}, r"In cut\("),
        ("f(x)", {"env": {"f": np.cumsum}}, r"In f\(x\)"),
        ("f(x)", {"env": {"f": lambda x: np.roll(x, 1)}}, r"In f\(x\)"),
        ("I(x - mean(x))", {"env": {"mean": np.mean}}, r"In mean\(x\)"),
        ("f(x)", {"env": {"f": lambda x: x - x.min() * (x > 1)}}, r"In f\(x\)"),
        ("v", {"env": {"v": np.arange(900.0)}}, "has a value for each row"),
        ("x", {"weights": np.ones(900)}, "weights= is not a column"),
        ("factor(x)*h", {}, "columns, and past 1,000"),
    ],
)
def test_what_needs_the_whole_table_is_refused_with_the_cause(terms, options, cause):
    with pytest.raises(DataError, match=f"{cause}.*whole table.* The table has .* rows"):
        lm(f"y ~ {terms}", split(TABLE, (0, 420)), **options)


@pytest.mark.usefixtures("_memory")
def test_or_else_it_is_fitted_in_memory_with_a_note():
    with pytest.warns(IslrWarning, match="rank.* was collected: it has 900 rows"):
        fit = lm("y ~ rank(x)", split(TABLE))
    close(fit.coef(), lm("y ~ rank(x)", TABLE).coef())
    assert "collected" in str(fit.summary())


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ xx", {}, "There is no column 'xx'"),
        ("y ~ log(x)", {}, "undefined because x is negative in at least"),
        ("y ~ I(x - mean(gappy))", {}, "Add na.rm = TRUE"),
        ("y ~ poly(k, 4)", {}, "more than 4 distinct values, but there are 4"),
        ("y ~ x", {"subset": "x > 99"}, "selects no rows"),
        ("y ~ x", {"subset": "x"}, "is not a condition"),
        ("y ~ x", {"weights": "x"}, "must not be negative"),
        ("y ~ gappy", {"subset": "is.na(gappy)"}, "gappy is missing in every row"),
        ("g ~ x", {}, "needs a numeric response"),
        ("y ~ text", {}, "holds numbers stored as text"),
    ],
)
def test_bad_input_gets_the_usual_error(formula, options, message):
    with pytest.raises(DataError, match=message):
        lm(formula, split(TABLE.assign(text=TABLE.z.round(2).astype(str))), **options)


def test_a_note_counts_the_rows_of_every_partition():
    fit, whole = both(lm, "y ~ cut(z, c(0, 2, 4))")
    close(fit.coef(), whole.coef())
    assert f"which drops {(TABLE.z[3:] > 4).sum()} rows" in fit.notes[0]


def test_unknown_categories_do_not_follow_the_partitions():
    frame = dd.from_pandas(TABLE, npartitions=4)
    frame["g"] = frame["g"].astype("category")
    alike(*both(lm, "y ~ g", TABLE.astype({"g": "category"}), frame))


def test_types_may_differ_between_partitions():
    first, second = TABLE.iloc[:400], TABLE.iloc[400:]
    first = first.assign(g=None, flag=first.flag.astype(object), k=first.k.astype("Int8"))
    second = second.assign(k=second.k / 2, day=second.day + pd.Timedelta(hours=3))
    table = pd.concat([first.astype({"k": float}), second])
    for formula in ("y ~ factor(k) + flag + day", "y ~ g"):
        alike(*both(lm, formula, table, in_parts([first, second])))
    with pytest.raises(DataError, match="x holds text in one of the partitions"):
        lm("y ~ x", in_parts([first, second.assign(x="?")]))
    ranked = [p.assign(o=pd.Categorical(p.k, ordered=True)) for p in (TABLE[:400], TABLE[400:])]
    with pytest.raises(DataError, match="their order is not known"):
        lm("y ~ o", in_parts(ranked))


def test_an_empty_table_is_refused():
    for formula in ("y ~ x", "y ~ log(z) + g"):
        with pytest.raises(DataError, match="has no rows"):
            lm(formula, split(TABLE.iloc[:0], (0, 0)))

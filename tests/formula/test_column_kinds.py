"""Long identifiers, zoned times, short floats and durations keep their meaning in a formula."""

import datetime
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from islr_py import coef, cv, lda, lm, model_matrix, plot, prcomp, predict, table, tree, vcov
from islr_py.data.bundled import EXACT_FLOATS
from islr_py.data.short_floats import widened
from islr_py.errors import DataError
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.parser import parse_expression
from islr_py.formula.values import as_factor
from tests.support import assert_matches, r_results

R = r_results("column_kinds")
IDS = list(map(int, R["ids"]["id"]))
FIRST = IDS[0]
BERLIN = pd.date_range("2023-12-30", periods=240, freq="11h", tz="Europe/Berlin")
DAYS = pd.date_range("2024-01-01", periods=240, freq="3D")


def labels(text, data, **env):
    frame = pd.DataFrame(data)
    factor = as_factor(Evaluator(len(frame), env, frame).variable(parse_expression(text), text)[0])
    return [factor.labels[code] if code >= 0 else None for code in factor.codes]


def with_ids(dtype):
    """R's twelve rows, and one without an identifier where the dtype can hold that."""
    n = 12 if dtype in ("int64", "uint64") else 13
    ids = pd.Series([*IDS, None][:n], dtype=object)
    ids = ids.map(Decimal, na_action="ignore") if dtype == "decimal" else ids.astype(dtype)
    k = np.arange(1, n + 1)
    return pd.DataFrame(
        {"id": ids, "x": np.where(k < 13, np.sin(k), np.nan), "y": np.cos(k) + k / 3}
    )


@pytest.mark.filterwarnings("ignore:With only 6 clusters")
@pytest.mark.parametrize(
    "dtype",
    ["int64", "uint64", "Int64", "UInt64", "int64[pyarrow]", "object", "category", "decimal"],
)
def test_long_identifiers_stay_apart(dtype):
    data = with_ids(dtype)
    fit = lm("y ~ factor(id)", data)
    assert_matches(coef(fit), R["ids"]["coef"])
    assert_matches(predict(fit, {"id": pd.array([IDS[2], None])})[:1], [data.y[2:4].mean()])
    with pytest.raises(DataError, match=str(FIRST + 3)):
        predict(fit, {"id": [FIRST + 3]})
    assert list(model_matrix("~ y", data, subset=f"id == {FIRST}").index) == [0, 1]
    assert list(table(data.id).index) == sorted(set(IDS))
    line = lm("y ~ x", data)
    for cluster in ("id", data.id, list(data.id), "I(id)", "factor(id)"):
        assert_matches(vcov(line, type="HC1", cluster=cluster), R["ids"]["clustered"])
    expected = str(cv(line, folds=np.arange(len(data)) // 2))
    for folds in ("id", list(data.id)):
        assert str(cv(line, folds=folds)) == expected
    assert set(predict(lda("id ~ y", data), data[:12])) <= set(IDS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("as.character(id)", lambda i: i),
        ('paste0(id, "a")', lambda i: f"{i}a"),
        ("interaction(id, 1)", lambda i: f"{i}.1"),
        ("id %% 10", lambda i: i % 10),
        ("id %/% 2", lambda i: i // 2),
        ("abs(-id) + 1", lambda i: i + 1),
        ("id - min(id, na.rm = TRUE)", lambda i: i - FIRST),
        ("round(as.numeric(as.character(id)))", lambda i: i),
        (f"id < {FIRST + 1}", lambda i: i == FIRST),
        (f'id == "{FIRST}"', lambda i: i == FIRST),
        ("id == one", lambda i: i == FIRST + 1),
        ("id %in% some", lambda i: i == FIRST + 2),
        (f"id %in% c({FIRST}, {FIRST + 2})", lambda i: i in (FIRST, FIRST + 2)),
        (f"id %in% {FIRST}:{FIRST + 1}", lambda i: i <= FIRST + 1),
        (f"ifelse(id > {FIRST}, id, 0)", lambda i: i * (i > FIRST)),
        (f"pmin(id, {FIRST + 1})", lambda i: min(i, FIRST + 1)),
        ("median(id, na.rm = TRUE) - id", lambda i: (IDS[5] + IDS[6]) // 2 - i),
        (f"id %in% seq({FIRST}, by = 2, length.out = 2)", lambda i: i in (FIRST, FIRST + 2)),
        ("rank(id)", lambda i: IDS.index(i) + 1.5),
        (f"findInterval(id, {FIRST + 1})", lambda i: int(i > FIRST)),
        (f"cut(id, c(0, {FIRST}, {FIRST + 1}, Inf), FALSE)", lambda i: min(i - FIRST + 1, 3)),
    ],
)
def test_functions_of_long_identifiers_are_exact(text, expected):
    found = labels(text, with_ids("Int64"), one=FIRST + 1, some=[FIRST + 2, 1])
    wanted = [str(v).upper() if isinstance(v, bool) else str(v) for v in map(expected, IDS)]
    assert found[:12] == wanted
    assert found[12] == ("FALSE" if "%in%" in text else None)


def test_a_report_shows_long_identifiers_in_full(tmp_path):
    lm("y ~ factor(id)", with_ids("int64")).report(tmp_path / "fit.html")
    assert "× 10¹⁷" not in (tmp_path / "fit.html").read_text(encoding="utf-8")


def test_long_constants_make_different_terms():
    ids = [1234567890123456, 1234567890123457, 2**70 + 1]
    matrix = model_matrix("~ " + " + ".join(f"I(id == {i})" for i in ids), {"id": ids})
    assert np.array_equal(matrix.iloc[:, 1:], np.eye(3))


@pytest.mark.parametrize("text", R["values"])
def test_dates_and_zoned_times_match_r(text):
    assert labels(text, {"t": BERLIN, "day": DAYS}) == R["values"][text]


@pytest.mark.parametrize("dtype", [object, "timestamp[us, tz=Europe/Berlin][pyarrow]", "category"])
def test_the_zone_survives_any_dtype(dtype):
    data = {"t": pd.Series(BERLIN).astype(dtype)}
    assert labels("as.Date(t)", data) == R["values"]['as.Date(t, tz = "Europe/Berlin")']


def test_new_times_are_read_in_the_training_zone():
    data = pd.DataFrame({"t": BERLIN, "y": BERLIN.day_of_week})
    data["y"] += np.sin(np.arange(240))
    fit = lm("y ~ weekdays(t) + t", data)
    elsewhere, bare = BERLIN.tz_convert("Asia/Tokyo"), BERLIN.tz_localize(None)
    for new in (elsewhere, bare, bare.astype(str), elsewhere.astype(str)):
        assert_matches(predict(fit, {"t": new}), fit.fitted(), atol=1e-8)
    unzoned = lm("y ~ weekdays(t)", data.assign(t=bare))
    assert_matches(predict(unzoned, data), unzoned.fitted(), atol=1e-8)


def test_zoned_times_are_shown_on_their_own_clock():
    t = pd.date_range("2024-01-01 06:00", periods=40, freq="10min", tz="Asia/Tokyo")
    data = pd.DataFrame({"t": t, "y": (np.arange(40) >= 20) * 5 + np.sin(np.arange(40)) / 9})
    assert "t < 2024-01-01 09:" in repr(tree("y ~ t", data).describe())
    assert table(data.t).index[0] == "2024-01-01 06:00:00"
    ticks = {label.get_text() for label in plot(data.t, data.y).axes[0].get_xticklabels()}
    assert "12:00" in ticks


def test_a_column_of_several_zones_is_refused():
    with pytest.raises(DataError, match="mixes time zones"):
        labels("t", {"t": [BERLIN[0], BERLIN[1].tz_convert("UTC")]})


def test_a_plain_number_is_not_added_to_a_time():
    with pytest.raises(DataError, match=r"seconds, as in R.*as\.difftime"):
        labels("t + 30", {"t": BERLIN})


def test_ifelse_keeps_dates():
    found = labels('ifelse(day > "2024-01-01", day + 1, NA)', {"day": DAYS[:2]})
    assert found == [None, "2024-01-05"]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([datetime.time(6), datetime.time(18), None]),
        pd.Series([datetime.time(6), datetime.time(18), None], dtype="time64[us][pyarrow]"),
        pd.Series([datetime.timedelta(hours=6), datetime.timedelta(hours=18), None], dtype=object),
        pd.Series(pd.to_timedelta(["6h", "18h", None])).astype("duration[ns][pyarrow]"),
    ],
)
def test_durations_and_times_of_day_are_days(column):
    data = {"x": column, "day": DAYS[:3]}
    assert model_matrix("~ x", data).x.tolist() == [0.25, 0.75]
    assert labels('x > "06:00" & x %in% c("18:00:00")', data) == ["FALSE", "TRUE", "FALSE"]
    assert labels("day + x", data) == ["2024-01-01 06:00:00", "2024-01-04 18:00:00", None]


@pytest.mark.parametrize(
    "dtype", ["float32", "float16", "Float32", "float[pyarrow]", "Sparse[float32]"]
)
def test_short_floats_are_the_decimals_that_they_print_as(dtype):
    data = {"dose": pd.Series([0.1, 0.2, 0.3, np.nan]).astype(dtype)}
    assert labels("dose <= 0.2", data) == ["TRUE", "TRUE", "FALSE", None]
    assert labels("dose %in% c(0.1, 0.3)", data) == ["TRUE", "FALSE", "TRUE", "FALSE"]
    assert labels("dose == d", data, d=np.float32(0.2)) == ["FALSE", "TRUE", "FALSE", None]
    assert labels("cut(dose, c(0, 0.2, 1))", data) == ["(0,0.2]", "(0,0.2]", "(0.2,1]", None]
    assert labels("factor(dose)", data) == ["0.1", "0.2", "0.3", None]
    assert list(table(data["dose"]).index) == [0.1, 0.2, 0.3]


def test_a_categorical_of_float32_has_short_labels():
    assert labels("g", {"g": pd.Categorical(np.float32([0.1, 0.2]))}) == ["0.1", "0.2"]


def test_float32_fits_as_it_does_after_csv():
    data = pd.DataFrame(
        np.random.default_rng(0).normal(size=(50, 2)), columns=["x", "y"], dtype="f4"
    )
    saved = pd.read_csv(io.StringIO(data.to_csv(index=False)), **EXACT_FLOATS)
    assert coef(lm("y ~ x", data)).equals(coef(lm("y ~ x", saved)))
    assert_matches(prcomp(data).sdev, prcomp(saved).sdev, rtol=1e-14)


def test_every_float32_is_widened_as_numpy_writes_it():
    bits = np.random.default_rng(0).integers(0, 2**32, 40_000, dtype=np.uint32)
    values = np.append(bits.view(np.float32), np.float32(2.0 ** np.arange(-149, 128)))
    np.testing.assert_array_equal(widened(values), values.astype(str).astype(float))


def test_polynomial_contrasts_of_many_levels_match_r():
    k = np.arange(1, 171)
    g = pd.Categorical([*range(70), *range(70), *range(30)], ordered=True)
    fit = lm("y ~ g", {"g": g, "y": np.sin(k) + k / 20})
    assert_matches(coef(fit)[:15], R["graded"])
    coding = model_matrix(fit).to_numpy()[:70, 1:]
    assert_matches(coding.T @ coding, np.eye(69), atol=1e-13)


def test_poly_is_orthogonal_or_refused():
    data = {"x": np.append(np.linspace(-2, 2, 100), 50)}
    basis = model_matrix("~ 0 + poly(x, 6)", data).to_numpy()
    assert_matches(basis.T @ basis, np.eye(6), atol=1e-8)
    with pytest.raises(DataError, match=r"degree of at most \d: past it, rounding error"):
        model_matrix("~ poly(x, 15)", data)

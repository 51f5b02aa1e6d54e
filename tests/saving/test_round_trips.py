"""Formulas, columns, arguments and searches come back from a file as they went in."""

import datetime
import zipfile

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.data.matrices import packed
from islr_py.errors import DataError, NeedsRowsError

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

N, RANDOM = 120, np.random.default_rng(1)
DATA = pd.DataFrame(
    {
        "y": RANDOM.normal(10, 1, N),
        "x": RANDOM.uniform(1, 9, N),
        "z": RANDOM.uniform(1, 2, N).astype(np.float32),
        "g": np.tile(["a", "b", "c"], N // 3),
        "h": np.repeat(["u", "v"], N // 2),
        "plot": np.repeat(list("klmn"), N // 4),
        "dose": pd.array(RANDOM.choice([1, 2, 4], N), "Int64"),
        "grade": pd.Categorical(RANDOM.choice(["lo", "hi"], N), ["lo", "mid", "hi"], ordered=True),
        "long": 2**60 + RANDOM.integers(0, 3, N),
        "is_on": RANDOM.random(N) < 0.5,
        "when": pd.date_range("2020-03-01", periods=N, freq="31h", tz="Europe/Berlin"),
        "day": [datetime.date(2020, 1, 1) + datetime.timedelta(k) for k in range(N)],
        "wait": pd.to_timedelta(RANDOM.integers(1, 9999, N), "s"),
        "m": packed(RANDOM.normal(size=(N, 2)), "m"),
        "odd name": RANDOM.normal(size=N),
    },
).set_axis([f"Person {k}" for k in range(N)])
NEW = DATA.iloc[40:70]
OWN = {"twice": lambda x: 2 * x}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.islr"


def text_of(path):
    with zipfile.ZipFile(path) as archive:
        return archive.read("model.json").decode()


def assert_same(loaded, fit):
    given = {"se_fit": True, "interval": "prediction"}
    pd.testing.assert_frame_equal(
        *(f.predict(NEW, **given) for f in (loaded, fit)), check_exact=True
    )
    assert str(loaded.summary()) == str(fit.summary())


MODELS = [
    ("y ~ poly(x, z, degree = 2) + poly(`odd name`, 3) + poly(wait, 2, raw = TRUE)", {}),
    ("y ~ ns(x, 3) + bs(z, knots = k) + cc(`odd name`, df = 4)", {"env": {"k": [1.3, 1.6]}}),
    ("y ~ cr(x, df = 4, constraints = 'center') + scale(m) + I(z - mean(z))", {}),
    ("y ~ cut(x, 3) * is_on + factor(long) + I(long > median(long)) + as.numeric(grade)", {}),
    ("y ~ when + weekdays(when) + cut(day, 'month') + I(day > t)", {"env": {"t": DATA.day.iat[9]}}),
    ("y ~ C(g, sum) + relevel(h, 'v') + I(grade > 'mid') + factor(dose, labels = 'd')", {}),
    ("y ~ g * h + grade", {"contrasts": {"g": np.array([[1, 0], [-1, 1], [0, -1]]), "h": "sum"}}),
    ("y ~ 0 + interaction(g, h) + twice(x) + I(2 * x)", {"env": OWN}),
    ("scale(y) ~ x + offset(z)", {"offset": "x * 0.12345678901234567", "weights": "z"}),
    ("y ~ g + x", {"subset": "x > min(x)", "weights": DATA.z[::-1]}),
    ("y ~ 1", {"subset": np.arange(30, 90)}),
]  # fmt: skip


@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_what_a_formula_learnt_survives(formula, options, path):
    fit = islr.lm(formula, DATA, **options)
    bare = islr.load_model(fit.save_model(path), OWN)
    assert_same(bare, fit)
    assert bare.design.ranges == fit.design.ranges
    whole = islr.load_model(fit.save_model(path, data=True), OWN)
    assert_same(whole, fit)
    assert whole.rstudent().equals(fit.rstudent())
    assert whole.update().coef().equals(fit.coef())


def test_a_dot_keeps_its_order_and_not_the_columns_left_out(path):
    fit = islr.lm("y ~ (. - z)^2", DATA[["g", "z", "y", "x"]])
    for data in (False, True):
        assert_same(islr.load_model(fit.save_model(path, data)), fit)
        assert '"z"' not in text_of(path)


def test_rows_leave_no_trace_in_levels_notes_or_arguments(path):
    data = DATA.assign(g=["Rare", *DATA.g[1:]], h=["Rarer", *DATA.h[1:]])
    env = {"w": np.full(N, 1.2345), "least": 0.54321}
    formula = "y ~ g + factor(h) + cut(x, c(1, 4, 8))"
    fit = islr.lm(formula, data, subset=list(range(1, 13)) * 9 + [70], weights="w + least", env=env)
    assert "Person" in fit.notes[0]
    fit.save_model(path)
    assert not [s for s in ("Rare", "Person", "1.2345", "0.54321") if s in text_of(path)]
    whole = islr.load_model(fit.save_model(path, data=True))
    assert whole.notes == fit.notes
    assert "Person" not in text_of(whole.save_model(path))


@pytest.mark.parametrize(
    "term", ["nchar(t)", "ifelse(endsWith(t, '7'), z, 0)", "as.Date(t)", "I(t == '1961-01-05')"]
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_text_that_is_only_worked_on_is_withheld(term, dtype, path):
    born = pd.date_range("1961-01-01", periods=N).strftime("%Y-%m-%d").str.replace("-02-", "-2-")
    data = DATA.assign(t=born).astype({"t": dtype})
    fit = islr.lm(f"y ~ g + {term}", data)
    loaded = islr.load_model(fit.save_model(path))
    assert "1961-03" not in text_of(path)
    assert loaded.predict(data[60:]).equals(fit.predict(data[60:]))
    means = islr.emmeans(loaded, "g", at={"t": ["1961-03-07"]}).tidy().estimate
    grid = pd.DataFrame({"g": list("abc"), "t": "1961-03-07", "z": DATA.z.astype(float).mean()})
    np.testing.assert_allclose(means, fit.predict(grid))
    with pytest.raises(DataError, match="Give the levels as text"):
        loaded.predict(data.assign(t=7))


def test_a_few_categories_are_not_withheld_and_rows_outside_a_subset_are_owned_up_to(path):
    fit = islr.lm("y ~ I(g == 'a') + relevel(factor(plot), 'l')", DATA, subset="plot != 'n'")
    loaded = islr.load_model(fit.save_model(path))
    assert '"n"' not in text_of(path).replace('\\"n\\"', "")
    pd.testing.assert_frame_equal(*(islr.emmeans(f, "g").tidy() for f in (loaded, fit)))
    with pytest.warns(islr.IslrWarning, match="rows that subset= left out"):
        fit.save_model(path, data=True)


def test_notes_on_the_data_file_are_left_out(path):
    table = path.with_name("Secret.csv")
    DATA[["y", "x"]].assign(Secret=["01:30:00", "02:00:00"] * 60).to_csv(table, index=False)
    fit = islr.lm("y ~ x", table)
    assert "Secret" in fit.notes[0]
    assert "Secret" not in text_of(fit.save_model(path))


def test_rank_keeps_its_values_and_says_so(path):
    with pytest.warns(islr.IslrWarning, match=r"values that rank\(\) was given"):
        islr.lm("y ~ rank(x)", DATA).save_model(path)


def test_a_function_must_be_supplied_and_unchanged(path):
    islr.lm("y ~ twice(x)", DATA, env=OWN).save_model(path, data=True)
    with pytest.raises(DataError, match=r"needs your function 'twice'.*env="):
        islr.load_model(path)
    with pytest.warns(islr.IslrWarning, match="no longer give its estimates"):
        assert islr.load_model(path, {"twice": np.log}).training is None


@pytest.mark.parametrize(
    ("formula", "specs", "options"),
    [
        ("y ~ g * h + x", "g", {"weights": "proportional"}),
        ("y ~ g * h + is_on", "g", {"weights": "cells", "at": {"g": ["c", "a"]}}),
        ("y ~ h + plot + g", "h", {}),
        ("y ~ h / g", "g", {"weights": "outer"}),
        ("y ~ interaction(h, plot) + m + when", ["h", "plot"], {}),
        ("scale(y) ~ factor(dose) + grade + offset(z)", "dose", {"type": "response"}),
        ("y ~ g + cut(x, 3)", "g", {"at": {"x": [2.5, 7.5]}}),
    ],
)
def test_adjusted_means_need_no_rows(formula, specs, options, path):
    fit = islr.lm(formula, DATA, weights="z", offset="z / 9")
    loaded = islr.load_model(fit.save_model(path))
    found, expected = (islr.emmeans(each, specs, **options) for each in (loaded, fit))
    assert str(found) == str(expected)
    pd.testing.assert_frame_equal(found.tidy(), expected.tidy(), rtol=1e-12)


def test_counts_that_would_give_away_rows_are_not_kept(path):
    loaded = islr.load_model(islr.lm("y ~ g + plot + factor(dose)", DATA).save_model(path))
    with pytest.raises(NeedsRowsError, match='weights="equal"'):
        islr.emmeans(loaded, "g", weights="cells")
    loaded = islr.load_model(islr.lm("y ~ g + cut(x, 3)", DATA).save_model(path))
    with pytest.raises(NeedsRowsError, match="values for x"):
        islr.emmeans(loaded, "g")


@pytest.mark.parametrize(
    "fit",
    [
        lambda: islr.glm("I(x > 5) ~ x + g", DATA, "binomial"),
        lambda: islr.glm("dose ~ x + I(2 * x)", DATA, "quasipoisson", start=[0, 0, 0]),
        lambda: islr.multinom("g ~ x + I(g == 'a')", DATA),
        lambda: islr.gam("y ~ ns(x, 2)", DATA),
        lambda: islr.gam("y ~ lo(x, z, degree = 2) + s(wait)", DATA),
        lambda: islr.lm("y ~ 0", DATA),
    ],
)
def test_awkward_fits_keep_their_summaries_and_checks(fit, path):
    fit = fit()
    assert str(islr.load_model(fit.save_model(path)).summary()) == str(fit.summary())
    assert islr.load_model(fit.save_model(path, True)).augment().shape[0] == N


def stepped():
    return islr.step(islr.lm("y ~ x + z", DATA), "~ . + g + `odd name`", k=1, trace=False)


def tuned():
    return islr.tune(islr.lm, "y ~ poly(x, d)", DATA, {"d": [1, 2]}, folds="plot", loss="mae")


@pytest.mark.parametrize("search", [stepped, tuned])
def test_resampling_repeats_the_search(search, path):
    result = search()
    fit = getattr(result, "best_model", result)
    assert_same(bare := islr.load_model(result.save_model(path)), fit)
    assert bare.procedure
    whole = islr.load_model(result.save_model(path, data=True))
    assert islr.cv(whole, 2, seed=1).error == islr.cv(fit, 2, seed=1).error
    assert str(whole.python_code) == str(fit.python_code)


def test_a_search_that_cannot_be_kept_is_not_skipped(path):
    with pytest.warns(islr.IslrWarning, match="cannot keep the search"):
        stepped().update(". ~ . + h").save_model(path, data=True)
    with pytest.raises(DataError, match="Run the search again"):
        islr.cv(islr.load_model(path), 2)


def test_with_its_rows_a_fit_is_checked_and_reported_alike(path):
    fit = islr.lm("y ~ x + g", DATA[["y", "x", "g"]])
    loaded = islr.load_model(fit.save_model(path, data=True))
    assert str(loaded.check()) == str(fit.check())
    assert str(loaded.findings()) == str(fit.findings())

"""Resampling against plain loops of refits, and on awkward data."""

import pickle

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.assess.resampling import resamples
from islr_py.numerics.random import RandomStream
from tests.support import assert_matches, dataset

CARS = dataset("mtcars")
LINE = islr.lm("mpg ~ wt", CARS)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("mpg ~ poly(wt, 2) * factor(am)", {"weights": "hp"}),
        ("mpg ~ poly(wt, 2):qsec", {}),
        ("mpg ~ scale(wt) - 1", {}),
        ("mpg ~ ns(wt, 3)", {}),
        ("mpg ~ wt", {"subset": [*range(20), 0, 0, 5]}),
        ("mpg ~ wt", {"weights": "am"}),
    ],
)
def test_leave_one_out_equals_refitting(formula, options):
    rows = CARS.iloc[options.get("subset", slice(None))]
    weights = options.get("weights")
    errors = [
        rows["mpg"].iloc[i]
        - islr.lm(formula, rows.drop(name), weights=weights).predict(rows.iloc[[i]]).iloc[0]
        for i, name in enumerate(rows.index)
    ]
    expected = np.average(np.square(errors), weights=weights and rows[weights])
    assert_matches(islr.cv(islr.lm(formula, CARS, **options), "loo").error, expected)


def test_given_folds_stay_aligned_where_rows_are_dropped():
    air = dataset("airquality")
    fit, expected = islr.lm("Ozone ~ Wind", air), []
    for month, rows in air.dropna(subset="Ozone").groupby("Month"):
        expected += list(islr.lm("Ozone ~ Wind", air[air["Month"] != month]).predict(rows))
    for folds in (
        "Month",
        air["Month"].to_numpy(),
        air["Month"][::-1],
        islr.cv(fit, folds="Month").folds,
    ):
        assert_matches(islr.cv(fit, folds=folds).predictions, expected)


def test_a_fold_column_follows_its_rows_under_a_repeated_index_and_a_reordering_subset():
    data, order = CARS.assign(fold=np.arange(32) % 3), np.roll(np.arange(32), 5) ^ 1
    plain, repeated = (
        islr.cv_glmnet("mpg ~ wt + hp", table, foldid="fold", subset=order, nlambda=5).cvm
        for table in (data, data.set_axis([7] * 32))
    )
    assert_matches(repeated, np.asarray(plain))


def test_pairs_of_positions_and_an_array_offset():
    fit = islr.lm("mpg ~ wt", CARS, offset=CARS["drat"].to_numpy())
    result = islr.cv(fit, folds=[(range(20), range(20, 32))])
    early = islr.lm("mpg ~ wt + offset(drat)", CARS.iloc[:20])
    assert_matches(result.error, islr.test_error(early, CARS.iloc[20:]))


def test_rows_at_an_unseen_level_are_left_out_and_reported():
    with pytest.warns(islr.IslrWarning, match="2 rows with a level of 'factor.carb.'"):
        result = islr.cv(islr.lm("mpg ~ factor(carb)", CARS), "loo")
    assert result.predictions.isna().tolist() == (CARS["carb"] > 4).tolist()


def test_a_replicate_without_the_baseline_has_no_contrasts():
    data = CARS.assign(g=["a", *["b", "c"] * 15, "c"])
    lacks = (RandomStream(1).sample(32, 32 * 40, True).reshape(32, 40) != 0).all(axis=0)
    for fit in (islr.lm("mpg ~ wt + g", data), islr.glm("mpg ~ wt + g", data, "Gamma")):
        with pytest.warns(islr.IslrWarning, match="no finite value"):
            t = islr.boot(fit, R=40, seed=1).t
        assert t["gb"].isna().tolist() == lacks.tolist()
        assert t["wt"].notna().all()


def test_a_discriminant_keeps_its_sign_in_every_replicate():
    a, b = np.random.default_rng(0).normal(size=(2, 80))
    data = {"a": a, "b": b, "side": a > b}
    t = islr.boot(islr.lda("side ~ a + b", data), R=30, seed=1).t
    assert np.sign(t).nunique().tolist() == [1, 1]


def test_draws_spilt_to_disk_are_the_same(monkeypatch):
    monkeypatch.setattr(resamples, "_CHUNK_DRAWS", 50)
    monkeypatch.setattr(resamples, "_BYTES_IN_MEMORY", 10)
    draws = RandomStream(1).sample(300, 300 * 7, True)
    with resamples.resamples(300, 7, RandomStream(1)) as rows_of:
        assert all((rows_of(r) == draws[r::7]).all() for r in range(7))


def test_bca_with_fewer_replicates_than_rows_uses_the_jackknife():
    x = dataset("cpus")["perf"].to_numpy()
    result = pickle.loads(pickle.dumps(islr.boot(x, lambda x, i: x[i].mean(), 100, seed=1)))
    influence = x - x.mean()
    assert_matches(result._accelerations, [(influence**3).sum() / 6 / (influence**2).sum() ** 1.5])


def test_failures_are_counted_and_all_failing_is_an_error():
    with pytest.warns(islr.IslrWarning, match="of 50 replicates failed.*ZeroDivisionError"):
        result = islr.boot(np.arange(9), lambda x, i: 1 / int(0 in i), 50, seed=1)
    assert result.n_failed == result.t["t1"].isna().sum() > 0
    with pytest.raises(islr.DataError, match="Every replicate failed"):
        islr.boot(np.arange(30), lambda x, i: 1 / int(len(set(i)) == 30), 5, seed=1)


def test_ctrl_c_is_not_counted_as_a_failure():
    def interrupted(x, index):
        if len(set(index)) < len(x):
            raise KeyboardInterrupt
        return 0

    with pytest.raises(KeyboardInterrupt):
        islr.boot(np.arange(30), interrupted, 5, seed=1)


@pytest.mark.filterwarnings("ignore::islr_py.errors.IslrWarning")
@pytest.mark.parametrize("search", ["step", "regsubsets", "tune"])
def test_a_selection_on_noise_shows_no_skill(search):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 21))).add_prefix("x")
    fit = {
        "step": lambda: islr.step(islr.lm("x0 ~ .", noise), trace=False),
        "regsubsets": lambda: islr.regsubsets("x0 ~ .", noise, method="forward"),
        "tune": lambda: (
            islr.tune(islr.knn, "x0 ~ .", noise, {"k": [1, 3, 9]}, cross=3, seed=1).best_model
        ),
    }[search]()
    baseline = islr.cv(islr.lm("x0 ~ 1", noise), 5, seed=1).error
    assert islr.cv(fit, 5, seed=1).error > 0.95 * baseline


def test_compare_pairs_its_errors_and_refuses_other_responses():
    curve = LINE.update(". ~ . + hp")
    table = islr.compare(line=LINE, curve=curve, k=4, seed=1).table
    line, other = (islr.cv(fit, 4, seed=1).fold_errors["error"] for fit in (LINE, curve))
    assert_matches(table.loc["line", "difference"], (line - other).mean())
    assert_matches(table.loc["line", "difference.se"], (line - other).sem())
    assert_matches(table["AIC"], [LINE.aic(), curve.aic()])
    on_test = islr.compare([LINE, curve], test=CARS.iloc[:9]).table
    assert_matches(on_test["error"].iloc[0], islr.test_error(LINE, CARS.iloc[:9]))
    density, probability = islr.lm("carb ~ wt", CARS), islr.glm("carb ~ wt", CARS, "poisson")
    assert "AIC" not in islr.compare(density, probability, k=None).table
    with pytest.raises(islr.DataError, match="responses differ"):
        islr.compare(LINE, islr.lm("log(mpg) ~ wt", CARS))


def test_a_model_without_coefficients_is_left_out_of_their_table():
    compared = islr.compare(line=LINE, radial=islr.svm("mpg ~ wt", CARS), k=None)
    assert list(compared.coefficients) == ["line"]


def test_every_result_describes_itself():
    pima = dataset("Pima.tr")
    fits = [islr.glm("type ~ glu", pima, "binomial"), islr.lda("type ~ glu + bmi", pima)]
    results = [
        islr.cv(fits[0], 3),
        islr.cv_glm(CARS, LINE),
        islr.boot(LINE, R=100),
        islr.tune(islr.knn, "type ~ glu", pima, {"k": [1, 5, 9]}, cross=3),
        islr.compare(fits, k=3),
        islr.compare(fits, k=None),
    ]
    for result in results:
        assert result.describe().headlines
        assert result.charts()
        assert str(result.summary())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: islr.cv(LINE, 33), "more folds than the 32 rows"),
        (lambda: islr.cv(LINE, folds=[([0, 1, 2], [2])]), "also trains on"),
        (lambda: islr.cv(LINE, loss="brier"), "must be one of"),
        (lambda: islr.cv_glm(CARS.iloc[:9], LINE), "not the table"),
        (lambda: islr.boot(CARS, lambda data, i: data.loc[i]), "0-based positions"),
        (lambda: islr.boot(CARS, lambda data: 0), "statistic.data, index"),
        (lambda: islr.cv(LINE, loss=lambda errors: 0), "loss.observed, predicted"),
        (lambda: islr.boot(LINE, 100), "replicates is R="),
        (lambda: islr.tune(islr.svm, "mpg ~ wt", CARS, {"C": [1]}), "called cost="),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(islr.IslrError, match=message):
        call()


def test_a_dot_is_not_written_out_in_a_heading():
    fit = islr.lm("mpg ~ . - cyl", CARS)
    assert str(islr.cv(fit, "loo")).startswith("Leave-one-out cross-validation of mpg ~ . - cyl\n")
    results = [islr.boot(fit, R=20, seed=1), islr.cv_glm(CARS, fit)]
    assert {result.subject for result in results} == {"mpg ~ . - cyl"}

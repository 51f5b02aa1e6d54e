"""No estimate of error may have seen its rows: not as copies, in a search, or in a test table."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import islr_py as ip
from islr_py.errors import IslrWarning, quietly


def noise(n, p, seed=0):
    values = np.random.default_rng(seed).normal(size=(n, p + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(p))])


NOISE = noise(100, 30)
DRAWN = np.random.default_rng(1).integers(100, size=100)
THRICE = np.tile(np.arange(100), 3)
SELF_TUNING = [
    (ip.cv_glmnet, {}),
    (ip.pcr, {"validation": "CV"}),
    (ip.plsr, {"validation": "CV"}),
    (ip.regsubsets, {"criterion": "cv", "method": "forward", "nvmax": 3}),
]


@pytest.fixture
def quiet():
    with quietly():
        yield


def are_together(folds):
    return folds.groupby(level=0).nunique().max() == 1


@pytest.mark.usefixtures("quiet")
class TestCopies:
    @pytest.mark.parametrize("weights", [None, "1 + (x0 > 0)"])
    def test_a_forest_explains_no_noise_out_of_bag(self, weights):
        fit = ip.random_forest("y ~ .", NOISE, subset=DRAWN, weights=weights, ntree=60, seed=1)
        y = NOISE.y.to_numpy()[DRAWN]
        assert np.mean((y - fit.held_out()[1]) ** 2) > 0.9 * y.var()
        assert are_together(fit.fitted())

    def test_boosting_explains_no_noise_in_its_folds(self):
        fit = ip.gbm("y ~ .", NOISE, subset=THRICE, cv_folds=3, interaction_depth=4, seed=1)
        assert np.mean((NOISE.y.to_numpy()[THRICE] - fit.held_out()[1]) ** 2) > 0.9 * NOISE.y.var()

    @pytest.mark.parametrize(("model", "options"), SELF_TUNING)
    def test_copies_take_the_fold_that_the_row_would_have(self, model, options):
        plain = model("y ~ .", NOISE, seed=1, **options)
        copied = model("y ~ .", NOISE, subset=THRICE, seed=1, **options)
        assert copied.foldid.tolist() == plain.foldid.tolist() * 3
        assert are_together(plain.refit(DRAWN).foldid)

    def test_leaving_one_out_leaves_out_its_copies(self):
        plain, copied = (
            ip.pcr("y ~ .", NOISE, subset=rows, validation="LOO", ncomp=3)
            for rows in (None, THRICE)
        )
        np.testing.assert_allclose(copied._msep["CV"], plain._msep["CV"])

    def test_cv_tree_explains_no_noise(self):
        costs = ip.cv_tree(ip.tree("y ~ .", NOISE, subset=THRICE), K=5, seed=1).dev
        assert costs.min() > 300 * NOISE.y.var(ddof=0)

    @pytest.mark.parametrize("cv", [False, True])
    def test_tripling_every_row_leaves_a_spline_as_it_was(self, cv):
        data = NOISE.assign(y=np.sin(2 * NOISE.x0) + NOISE.y / 2)
        plain, copied = (ip.smooth_spline("y ~ x0", data, subset=s, cv=cv) for s in (None, THRICE))
        assert copied.df == pytest.approx(plain.df, rel=1e-3)
        assert copied.cv_crit == pytest.approx(plain.cv_crit, rel=1e-3)

    def test_an_svm_is_not_sure_of_noise(self):
        data = NOISE.assign(y=np.where(NOISE.y > 0, "a", "b"))
        fit = ip.svm("y ~ .", data, subset=THRICE, cost=100)
        assert fit.predict(type="prob").to_numpy().max() < 0.8

    def test_models_inside_a_bootstrap_keep_copies_together(self):
        def of_rows(data, rows):
            return are_together(ip.pcr("y ~ .", data.iloc[rows], validation="CV").foldid)

        fit = ip.pcr("y ~ .", NOISE, validation="CV", seed=1)
        for result in (
            ip.boot(NOISE, of_rows, R=3, seed=1),
            ip.boot(fit, lambda model: are_together(model.foldid), R=3, seed=1),
        ):
            assert np.all(result.t == 1)


def test_given_folds_may_not_part_copies():
    with pytest.warns(IslrWarning, match="foldid= puts copies of one row in different folds"):
        fit = ip.pcr("y ~ .", NOISE, subset=THRICE, validation="CV", foldid=np.arange(300) % 7)
    assert are_together(fit.foldid)


@pytest.mark.usefixtures("quiet")
class TestSearches:
    DATA = noise(40, 6, seed=3)

    @pytest.fixture
    def chosen(self):
        return ip.step(ip.lm("y ~ .", self.DATA), trace=False)

    @pytest.mark.parametrize(
        "change",
        [
            lambda fit: fit.without_rows([0]),
            lambda fit: fit.update(data=TestSearches.DATA.iloc[1:].reset_index(drop=True)),
            lambda fit: fit.update(weights="1 + 0 * x0").without_rows([0]),
        ],
    )
    def test_other_rows_are_searched_again_in_each_fold(self, chosen, change):
        updated, afresh = change(chosen), ip.step(ip.lm("y ~ .", self.DATA.iloc[1:]), trace=False)
        assert (updated.formula, updated.notes) == (chosen.formula, chosen.notes)
        assert ip.cv(updated, 3, seed=1).error == pytest.approx(ip.cv(afresh, 3, seed=1).error)

    @pytest.mark.parametrize(
        "edit",
        [
            lambda data: data.round(1).sample(frac=0.5, random_state=1, ignore_index=True),
            lambda data: data.astype("float32")[1:].reset_index(drop=True),
            lambda data: data.assign(x2=data.x2 * 10).round(4)[1:].reset_index(drop=True),
            lambda data: np.exp(data),
        ],
    )
    def test_the_same_rows_edited_keep_the_search(self, chosen, edit):
        assert chosen.update(data=edit(self.DATA)).notes == chosen.notes != ()

    def test_a_changed_formula_follows_the_search(self, chosen):
        updated, rows = chosen.update(". ~ . + I(x0^k)", env={"k": 2}), np.arange(25)
        by_hand = ip.step(ip.lm("y ~ .", self.DATA.iloc[rows]), trace=False).formula
        by_hand = ip.lm(f"{by_hand} + I(x0^2)", self.DATA.iloc[rows])
        np.testing.assert_allclose(updated.refit(rows).coef(), by_hand.coef())
        assert updated.notes == chosen.notes

    def test_fresh_rows_or_a_whole_new_formula_owe_nothing_to_the_search(self, chosen):
        half = ip.step(ip.lm("y ~ .", self.DATA, subset=range(20)), trace=False)
        for fit in (
            chosen.update(data=noise(40, 6, seed=4)),
            chosen.update("y ~ x1"),
            half.update(subset=range(20, 40)),
        ):
            assert (fit.procedure, fit.notes) == (None, ())

    def test_tuning_is_repeated_unless_its_choice_is_replaced(self):
        def tuned(data):
            return ip.tune(ip.knn, "y ~ .", data, {"k": [1, 3, 9]}, cross=3, seed=1).best_model

        fit, expected = tuned(self.DATA), ip.cv(tuned(self.DATA.iloc[1:]), 3, seed=2).error
        for updated in (fit.without_rows([0]), fit.update(data=self.DATA.iloc[1:])):
            assert ip.cv(updated, 3, seed=2).error == pytest.approx(expected)
        assert fit.update(". ~ . - x0").procedure is not None
        assert fit.update(k=5).procedure is None


AUTO = ip.load_data("Auto")
TRAIN = np.random.default_rng(1).choice(392, 196, replace=False)
SHARED = len(set(TRAIN) & set(-TRAIN % 392))


@pytest.mark.filterwarnings("error::islr_py.errors.IslrWarning")
@pytest.mark.parametrize("is_reset", [False, True])
@pytest.mark.parametrize(
    "score",
    [ip.test_error, ip.confusion, ip.roc, lambda fit, test: ip.compare(fit, fit, test=test)],
)
def test_training_rows_among_the_test_rows_are_counted(score, is_reset):
    fit = ip.glm("I(mpg > 23) ~ weight", AUTO, subset=TRAIN, family="binomial")
    wrong, right = AUTO.iloc[-TRAIN], AUTO.drop(index=AUTO.index[TRAIN])
    if is_reset:
        wrong, right = wrong.reset_index(drop=True), right.reset_index(drop=True)
    n = len(wrong.merge(AUTO.iloc[TRAIN][["mpg", "weight"]].drop_duplicates()))
    n = n if is_reset else SHARED
    with pytest.warns(IslrWarning, match=rf"{n} of the 196 test rows .*data\.drop"):
        score(fit, wrong)
    score(fit, right)


def test_a_report_says_that_test_rows_were_trained_on():
    fit = ip.lm("mpg ~ weight", AUTO.iloc[TRAIN])
    assert f"{SHARED} of the 196 test rows" in ip.report(fit, test=AUTO.iloc[-TRAIN]).html


@pytest.mark.parametrize("n", [8, 60, 1000])
@pytest.mark.parametrize("levels", [2, 6, 50, None])
def test_separate_discrete_tables_raise_no_alarm(n, levels):
    rng = np.random.default_rng(n)

    def table():
        a, b = rng.integers(levels, size=(2, n)) if levels else (np.arange(n), np.arange(n) % 3)
        return pd.DataFrame({"a": a, "b": b, "y": rng.integers(2, size=n)})

    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(5):
            ip.test_error(ip.lm("y ~ a", table()), table())
    assert not [w for w in caught if "test rows" in str(w.message)]


@pytest.mark.usefixtures("quiet")
def test_the_other_half_of_a_table_with_ties_owes_nothing_to_the_search():
    chosen = ip.step(ip.lm("mpg ~ horsepower + cylinders", AUTO.iloc[TRAIN]), trace=False)
    assert chosen.update(data=AUTO.drop(index=AUTO.index[TRAIN])).procedure is None
    assert chosen.update(data=AUTO.iloc[TRAIN].set_axis(range(400, 596))).procedure is not None


def test_only_the_columns_of_the_model_are_compared():
    fit, wrong = ip.lm("mpg ~ horsepower", AUTO.iloc[TRAIN].assign(set="a")), AUTO.iloc[-TRAIN]
    with pytest.warns(IslrWarning, match=f"{SHARED} of the 196 test rows are among"):
        ip.test_error(fit, wrong.assign(set="b", year=0))
    seen = set(zip(AUTO.mpg.iloc[TRAIN], AUTO.horsepower.iloc[TRAIN], strict=True))
    n = sum(row in seen for row in zip(wrong.mpg, wrong.horsepower, strict=True))
    with pytest.warns(IslrWarning, match=f"{n} of the 196 test rows are identical"):
        ip.test_error(pickle.loads(pickle.dumps(fit)), wrong.reset_index(drop=True))


@pytest.mark.filterwarnings("error::islr_py.errors.IslrWarning")
@pytest.mark.parametrize(("slope", "sd", "copies"), [(10, 1, 1), (100, 0.3, 1), (10, 3, 2)])
def test_two_runs_on_one_grid_are_told_from_one_run_twice(slope, sd, copies):
    rng, x = np.random.default_rng(1), np.tile(np.linspace(-3, 3, 40), copies)
    for _ in range(10):
        a, b = (pd.DataFrame({"x": x, "y": rng.normal(slope * x, sd)}) for _ in "ab")
        ip.test_error(ip.lm("y ~ x", a.assign(y=a.y.round())), b.assign(y=b.y.round()))
    with pytest.warns(IslrWarning, match=f"15 of the {len(x)} test rows"):
        ip.test_error(ip.lm("y ~ x", a), pd.concat([a[:15], b[15:]]))

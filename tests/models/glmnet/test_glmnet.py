import numpy as np
import pandas as pd
import pytest

from islr_py import (
    DataError,
    IslrWarning,
    coef,
    cv,
    cv_glmnet,
    fitted,
    glm,
    glmnet,
    lasso,
    lm,
    predict,
    report,
    ridge,
    set_seed,
)
from tests.models.shrinkage_tables import table
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("shrinkage")


def label(r):
    return f"{r['data']}-{'-'.join(r['options'])}"


@pytest.mark.parametrize("r", R["paths"], ids=label)
def test_paths_are_those_of_glmnet_run_to_convergence(r):
    fit = glmnet(r["formula"], table(r["data"]), **dict(r["options"]))
    assert_matches(fit.lambda_, r["lambda"], rtol=1e-6)
    assert_matches(fit.nulldev, r["nulldev"])
    assert_matches(coef(fit).iloc[r["rows"], r["at"]], r["coef"], rtol=1e-4, atol=1e-8)
    assert_matches(predict(fit, s=r["s"], type="response"), r["means"], rtol=1e-5)
    assert lines(fit)[2:] == lines(r["printed"])


@pytest.mark.parametrize("r", R["validated"], ids=label)
def test_cross_validation_is_rs_after_the_same_seed(r):
    set_seed(1)
    fit = cv_glmnet(r["formula"], dataset(r["data"]), **dict(r["options"]))
    assert_matches(fit.cvm, r["cvm"], rtol=1e-5)
    assert_matches(fit.cvsd, r["cvsd"], rtol=1e-5)
    assert_matches([fit.lambda_min, fit.lambda_1se], r["chosen"])
    assert lines(fit)[2:] == lines(r["printed"])


def test_no_penalty_is_the_unpenalised_fit():
    hitters, pima = dataset("Hitters"), dataset("Pima.tr")
    for model in (ridge, lasso):
        plain = lm("Salary ~ .", hitters)
        assert_matches(coef(model("Salary ~ .", hitters), s=0), coef(plain), rtol=1e-7)
        logistic = model("type ~ .", pima, family="binomial", lambda_=0)
        assert_matches(coef(logistic), coef(glm("type ~ .", pima, family="binomial")), rtol=1e-5)


@pytest.mark.parametrize("alpha", [1, 0.3])
@pytest.mark.parametrize("shape", [(60, 8), (20, 80)])
def test_the_conditions_for_a_minimum_hold_with_dependent_columns(alpha, shape):
    x = np.random.default_rng(1).normal(size=shape)
    y = x[:, 0] - x[:, 1] + np.random.default_rng(2).normal(size=len(x))
    x = np.column_stack([x, x[:, 0], x[:, 1] + x[:, 2]])
    fit = glmnet("y ~ .", pd.DataFrame(x).add_prefix("x").assign(y=y), alpha=alpha)
    for s in (0.3, 0.01, 1e-5):
        b = coef(fit, s=s).to_numpy()[1:] * x.std(axis=0)
        pull = (y - predict(fit, s=s)) @ x / len(x) / x.std(axis=0) - s * (1 - alpha) * b / y.std()
        assert_matches(pull[b != 0], s * alpha * np.sign(b[b != 0]), rtol=1e-5)
        assert (np.abs(pull) <= s * alpha * (1 + 1e-5)).all()


def test_a_path_gives_a_column_for_each_penalty_and_one_model_where_one_is_needed():
    data = dataset("Hitters").dropna()
    fit = lasso("Salary ~ .", data)
    assert predict(fit, data.iloc[:3]).shape == (3, len(fit.lambda_))
    assert list(coef(fit, s=[5, 50]).columns) == [5, 50]
    n, d = len(data), fit.df + 2
    aicc = n * np.log(fit.deviance()) + 2 * d * n / (n - d - 1)
    assert_matches(fitted(fit), predict(fit, s=fit.lambda_[aicc.argmin()]))
    assert "corrected AIC" in report(fit).html


def test_separation_is_noted_wherever_nothing_is_penalised():
    model = ("am ~ wt + hp + qsec", dataset("mtcars"))
    for options in ({"lambda_": 0}, {"penalty_factor": {"wt": 0, "qsec": 0}}):
        with pytest.warns(IslrWarning, match="Separation.*'qsec'"):
            lasso(*model, family="binomial", **options)
    fit = lasso(*model, family="binomial")
    with pytest.warns(IslrWarning, match="Separation"):
        coef(fit, s=0)


def test_named_penalties():
    fit = cv_glmnet("mpg ~ .", dataset("mtcars"), seed=1)
    assert_matches(coef(fit), coef(fit, s=fit.lambda_1se))
    for name in ("lambda.min", "lambda_min"):
        assert_matches(coef(fit, s=name), coef(fit.glmnet_fit, s=fit.lambda_min))


def test_folds_and_penalty_factors_follow_a_refit():
    data, folds = dataset("Carseats"), np.arange(400) % 4
    factors = {"ShelveLoc": 0, "Age": np.inf}
    fit = cv_glmnet("Sales ~ .", data, foldid=folds, penalty_factor=factors, nlambda=10)
    rows = np.flatnonzero(data.ShelveLoc != "Good")
    again = fit.refit(rows)
    assert again.foldid.tolist() == (folds[rows] + 1).tolist()
    assert coef(again, s=1e6).ne(0).loc[["ShelveLocMedium", "Price"]].tolist() == [True, False]
    assert coef(again, s=0)["Age"] == 0


def test_folds_given_for_the_complete_rows_survive_an_update():
    folds = np.arange(263) % 3 + 1
    fit = cv_glmnet("Salary ~ .", dataset("Hitters"), foldid=folds, nlambda=5)
    assert fit.update(subset=fit.frame.positions[2:]).foldid.tolist() == folds[2:].tolist()


def test_cross_validating_a_tuned_lasso_on_noise_reports_no_skill():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 101))).add_prefix("x")
    fit = cv_glmnet("x0 ~ .", data, nfolds=3, nlambda=15, seed=1)
    assert cv(fit, k=5, seed=1).error > 0.95 * data.x0.var()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lambda_": [1, -1]}, "lambda_= must be at least 0"),
        ({"lambda_": 1}, "several penalties"),
        ({"alpha": 1.5}, "alpha= must be at most 1"),
        ({"family": "multinomial"}, "family="),
        ({"family": "binomial"}, "outside 0 to 1"),
        ({"nfolds": 33}, "more folds"),
        ({"foldid": [1, 2]}, "has 2 values"),
        ({"foldid": [1] * 32}, "one fold"),
        ({"type_measure": "auc"}, "type_measure"),
        ({"penalty_factor": [1]}, "each of the 2 columns"),
        ({"penalty_factor": {"wtt": 0}}, "Did you mean 'wt'"),
        ({"penalty_factor": [0, 0]}, "nothing to penalise"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(DataError, match=message):
        cv_glmnet("mpg ~ wt + hp", dataset("mtcars"), **options)


@pytest.mark.parametrize(("s", "message"), [(-1, "at least 0"), ("lambda.min", "cv_glmnet")])
def test_a_bad_penalty_is_refused(s, message):
    with pytest.raises(DataError, match=message):
        coef(lasso("mpg ~ wt + hp", dataset("mtcars")), s=s)


@pytest.mark.parametrize("nfolds", [3, 32])
@pytest.mark.parametrize(
    ("formula", "family"),
    [("mpg ~ wt + hp + offset(qsec)", "gaussian"), ("factor(vs) ~ wt + hp", "binomial")],
)
def test_held_out_predictions_are_those_of_each_folds_own_fit(formula, family, nfolds):
    data = dataset("mtcars")
    fit = cv_glmnet(formula, data, family=family, lambda_=[1, 0.1, 0.02], nfolds=nfolds, seed=1)
    held = (fit.foldid == 2).to_numpy()
    direct = lasso(formula, data[~held], family=family, lambda_=fit.lambda_1se)
    values = fit.held_out()[1].reshape(len(data), -1)[held, -1]
    assert_matches(values, predict(direct, data[held], type="response"), rtol=1e-6)


def test_named_penalties_and_the_parts_of_a_path():
    fit = cv_glmnet("mpg ~ wt + hp + qsec", dataset("mtcars"), seed=1)
    both, at = coef(fit, s=["lambda.min", "lambda.1se"]), fit.index["min"]
    assert_matches(both.iloc[:, 1], coef(fit))
    assert_matches(both.iloc[:, 0], [fit.a0[at], *fit.beta.iloc[:, at]])


@pytest.mark.parametrize("nlambda", [15, 100])
@pytest.mark.parametrize(("n", "p", "alpha"), [(150, 400, 1), (150, 400, 0.5), (300, 130, 1)])
def test_large_active_sets_meet_the_conditions_for_a_minimum(n, p, alpha, nlambda):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)), rng.normal(size=n)
    x[:, -1] = x[:, 0]
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()
    fit = glmnet("y ~ .", pd.DataFrame(x).add_prefix("x").assign(y=y), alpha=alpha, nlambda=nlambda)
    b = fit.beta.to_numpy()
    pulls = (x.T @ (y[:, None] - x @ b) / n / fit.lambda_ - (1 - alpha) * b) / alpha
    assert fit.df.max() > 110
    assert_matches(pulls[b != 0], np.sign(b[b != 0]), rtol=1e-6)
    assert np.abs(pulls).max() <= 1 + 1e-6


def test_a_wide_path_meets_them_with_weights_free_columns_and_rare_markers():
    rng = np.random.default_rng(2)
    x, w = rng.binomial(2, 0.04, size=(60, 300)).astype(float), rng.integers(0, 3, 60)
    y, factors = x[:, :8].sum(axis=1) + rng.normal(size=60), rng.uniform(0.5, 2, 300)
    factors[:2] = 0
    data = pd.DataFrame(x).add_prefix("x").assign(y=y)
    options = {"penalty_factor": factors, "standardize": False, "lambda_min_ratio": 1e-4}
    fit = lasso("y ~ .", data, weights=w, **options)
    b, bounds = fit.beta.to_numpy(), factors[:, None] / factors.mean()
    pulls = (x.T * w) @ (y[:, None] - np.asarray(fit.a0) - x @ b) / w.sum() / fit.lambda_
    assert fit.df.max() >= np.count_nonzero(w) - 3
    assert np.abs(pulls - bounds * np.sign(b))[b != 0].max() < 1e-6
    assert (np.abs(pulls) <= bounds + 1e-6).all()


def test_classes_without_a_family_are_pointed_to_it():
    with pytest.raises(DataError, match='pass family="binomial" to lasso'):
        lasso("type ~ .", dataset("Pima.tr"))

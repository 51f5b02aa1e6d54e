import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, IslrWarning, glm, load_data, multinom, report
from tests.models.classifier_cases import r_cases
from tests.support import assert_matches, dataset, r_results

fitted = r_cases(multinom)
# nnet's quasi-Newton search stops short of the maximum.
NNET = {"rtol": 1e-4, "atol": 1e-6}


def housing(terms):
    return multinom(f"Sat ~ {terms}", dataset("housing"), weights="Freq")


def test_multinom_matches_nnet(fitted):
    fit, new, r = fitted
    assert fit.notes == ()
    assert_matches(fit.coef(), r["coefficients"], **NNET)
    covariance = fit.vcov()
    errors = pd.Series(np.sqrt(np.diag(covariance)), covariance.index)
    assert_matches(errors, r["errors"], **NNET)
    assert_matches(fit.summary().standard_errors.to_numpy().ravel(), errors.to_numpy())
    assert_matches(covariance.iloc[0] / errors / errors.iloc[0], r["correlations"], **NNET)
    assert_matches([fit.deviance(), fit.aic(), fit.bic(), fit.edf], r["figures"])
    assert_matches(fit.predict(new, type="prob"), r["probabilities"], **NNET)
    assert_matches(fit.drop1()["Deviance"].iloc[1:], r["without"])


def test_the_score_is_zero_at_the_estimates(fitted):
    fit, _, _ = fitted
    score = (fit.frame.matrix.T * fit.frame.weights_or_ones) @ fit.residuals().to_numpy()
    assert np.abs(score).max() < 1e-8


def test_tests_and_intervals_match_nnet_and_car():
    r, fit = r_results("classifiers")["housing"], housing("Infl * Cont + Type")
    smaller = [housing(terms) for terms in ("1", "Infl", "Infl + Cont", "Infl + Cont + Type")]
    # nnet rounds a p-value below 1e-16 to zero.
    assert_matches(fit.anova(*smaller), r["sequence"], rtol=1e-6, atol=1e-16)
    order = ["Resid. Df", "Resid. Dev", "Df", "Deviance", "Pr(>Chi)"]
    assert_matches(fit.anova()[order], r["sequence"], rtol=1e-6, atol=1e-16)
    assert_matches(fit.anova(type=2), r["marginal"], rtol=1e-6)
    assert_matches(fit.confint(level=0.9), r["limits"], **NNET)
    assert_matches(fit.odds_ratios(0.9).iloc[:, 1:], np.exp(r["limits"]), **NNET)
    assert_matches(fit.residuals(), r["residuals"], **NNET)
    assert fit.null_deviance == pytest.approx(smaller[0].deviance())
    assert list(fit.confint("ContHigh").index) == ["Medium:ContHigh", "High:ContHigh"]


def test_models_that_are_not_nested_are_refused():
    with pytest.raises(DataError, match="not nested"):
        housing("Infl").anova(housing("Type"))


def test_two_classes_give_logistic_regression():
    arguments = "default ~ balance + I(income * 1e6) + student", load_data("Default")
    logistic = glm(*arguments, family="binomial")
    assert_matches(multinom(*arguments).coef().iloc[0], logistic.coef().to_numpy(), rtol=1e-6)


def test_weights_count_as_repeated_rows():
    data = dataset("housing").assign(Freq=lambda d: d.Freq % 4)
    weighted = multinom("Sat ~ Infl", data, weights="Freq")
    repeated = multinom("Sat ~ Infl", data.loc[data.index.repeat(data.Freq)])
    assert_matches(weighted.coefficient_table(), repeated.coefficient_table().to_numpy())
    assert weighted.nobs() == (data.Freq > 0).sum()


def test_an_aliased_column_is_na_and_rows_that_need_it_have_no_prediction():
    cars = dataset("mtcars").assign(twice=lambda d: 2 * d.qsec)
    with pytest.warns(IslrWarning, match="'twice' is an exact combination"):
        fit = multinom("gear ~ qsec + twice", cars)
    assert fit.coef()["twice"].isna().all()
    assert_matches(
        fit.vcov().iloc[3:5, :2], multinom("gear ~ qsec", cars).vcov().iloc[2:, :2].values
    )
    with pytest.warns(IslrWarning, match="no prediction for 1 row"):
        assert fit.predict({"qsec": [17, 17], "twice": [34, 1]}).isna().tolist() == [False, True]
    assert "twice" in report(fit).html


@pytest.mark.parametrize(
    ("name", "formula", "message"),
    [
        ("iris", "Species ~ Sepal.Width + Petal.Length", "Quasi-complete.*'Petal.Length' rules"),
        ("mtcars", "cyl ~ qsec + disp + hp", "Complete separation"),
        ("quine", "Age ~ Days + Lrn", "in 63 rows, 'Lrn' rules out 'F3' where it is 'SL'"),
    ],
)
def test_separation_is_named(name, formula, message):
    with pytest.warns(IslrWarning, match=message):
        fit = multinom(formula, dataset(name))
    assert "separation" in str(fit.summary())
    assert "Odds ratio" not in report(fit).html


def test_separation_is_found_after_one_long_step():
    data = {"y": ["a", "b"] * 2000 + ["c"] * 6, "g": ["usual"] * 4003 + ["rare"] * 3}
    with pytest.warns(IslrWarning, match="in 3 rows, 'g' rules out"):
        multinom("y ~ g", data)


def test_complete_separation_of_many_rows_does_not_break_the_solver():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 5000)
    data = {"y": y, "noise": rng.normal(size=5000), "leak": y + rng.uniform(size=5000) / 2}
    with pytest.warns(IslrWarning, match="Complete separation: 'leak' rules out"):
        fit = multinom("y ~ noise + leak", data)
    assert fit.predict().tolist() == y.tolist()


def test_non_convergence_is_named():
    with pytest.warns(IslrWarning, match="did not converge in 1 iteration"):
        fit = multinom("Species ~ Sepal.Width", dataset("iris"), maxit=1)
    assert not fit.converged


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("gear ~ wt", {"weights": "1 * (gear != 4)"}, "class '4' has zero weight"),
        ("gear ~ 0", {}, "intercept or a predictor"),
        ("gear ~ wt + offset(hp)", {}, "offset"),
        ("gear ~ .^2", {}, "more columns"),
    ],
)
def test_bad_input_names_its_cause(formula, options, message):
    with pytest.raises(DataError, match=message):
        multinom(formula, dataset("mtcars"), **options)

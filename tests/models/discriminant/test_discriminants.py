import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, IslrWarning, lda, load_data, qda, report
from tests.models.classifier_cases import after, r_cases
from tests.support import assert_matches, dataset, lines

linear, quadratic = r_cases(lda), r_cases(qda)
both = pytest.mark.parametrize("model", [lda, qda])


def assert_like_mass(fit, new, r):
    assert_matches(fit.prior, r["prior"])
    assert_matches(fit.means, r["means"])
    assert list(fit.means.columns) == r["columns"]
    assert_matches(fit.predict(new, type="prob"), r["posterior"])
    assert fit.predict(new).value_counts(sort=False).tolist() == r["counts"]
    assert lines(after("Prior", fit)) == lines(after("Prior", r["printed"]))
    summary = fit.summary()
    assert_matches(summary.mahalanobis, r["mahalanobis"])
    assert_matches(summary.predictors[["F value", "Pr(>F)"]], r["f_tests"], atol=1e-30)
    if r["wilks"]:
        test = summary.wilks
        assert_matches([test.statistic, *test.parameters.values(), test.p_value], r["wilks"])
    if r["bartlett"]:
        df = fit.counts - 1
        excess = ((1 / df).sum() - 1 / df.sum()) / (3 * (len(df) - 1))
        assert_matches(summary.equal_covariance.statistic, r["bartlett"] * (1 - excess**2))


def test_lda_matches_mass(linear):
    fit, new, r = linear
    assert_like_mass(fit, new, r)
    assert_matches(fit.coef(), r["scaling"])
    assert_matches(fit.svd, r["svd"])
    assert_matches(fit.predict(new, type="scores"), r["scores"])


def test_qda_matches_mass(quadratic):
    fit, new, r = quadratic
    assert_like_mass(fit, new, r)
    assert_matches(fit.ldet, r["ldet"])
    assert_matches(fit.scaling[fit.classes[0]], r["scaling"], atol=1e-14)


@both
def test_boxs_m_has_its_published_value_on_iris(model):
    test = model("Species ~ .", dataset("iris")).summary().equal_covariance
    assert (round(test.statistic, 2), test.parameters["df"]) == (140.94, 20)


@both
@pytest.mark.parametrize(
    "change", ["Sepal.Width * 1e-9", "Sepal.Width * 1e12", "Sepal.Width + 1e6"]
)
def test_units_do_not_matter(model, change):
    iris = dataset("iris")
    plain = model("Species ~ Sepal.Length + Sepal.Width", iris).predict(type="prob")
    changed = model(f"Species ~ Sepal.Length + I({change})", iris).predict(type="prob")
    assert_matches(changed, plain.to_numpy(), atol=1e-8)


@both
def test_a_distant_row_still_has_probabilities(model):
    fit = model("Species ~ Sepal.Width", dataset("iris"))
    assert fit.predict({"Sepal.Width": [1e8]}, type="prob").sum(axis=1).tolist() == [1]


@both
def test_a_prior_may_be_named_and_survives_a_resample_without_a_class(model):
    iris, prior = dataset("iris"), {"virginica": 0.5, "setosa": 0.2, "versicolor": 0.3}
    for given in (prior, pd.Series(prior), [0.2, 0.3, 0.5]):
        fit = model("Species ~ .", iris, prior=given)
        assert_matches(fit.prior, [0.2, 0.3, 0.5])
        assert_matches(fit.refit(np.arange(100)).prior, [0.4, 0.6])
    assert str(fit.r_call).endswith("prior = c(0.2, 0.3, 0.5))")


def test_collinear_predictors_are_named():
    with pytest.warns(IslrWarning, match="'wt' and 'I.2 . wt.' are collinear"):
        lda("am ~ wt + hp + I(2 * wt)", dataset("mtcars"))


def test_lda_takes_more_predictors_than_rows():
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(12, 40))).add_prefix("x")
    with pytest.warns(IslrWarning, match="too few rows for 40 predictors"):
        fit = lda("y ~ .", data.assign(y=list("abc") * 4))
    within = fit.predict(type="scores").groupby(list("abc") * 4).var().mean()
    assert_matches(within, [1, 1])
    assert "not possible" in str(fit.summary())
    assert "best 30 of 40" in report(fit).html


@pytest.mark.parametrize(
    ("model", "formula", "options", "message"),
    [
        (lda, "am ~ wt", {"subset": "am == 1"}, "only one class"),
        (lda, "mpg ~ wt", {}, "measurement"),
        (lda, "am ~ 1", {}, "at least one predictor"),
        (lda, "am ~ wt + I(am / 10)", {}, r"'I\(am/10\)': constant within each class"),
        (lda, "am ~ wt + offset(hp)", {}, "offset"),
        (lda, "am ~ wt", {"subset": [0, 5]}, "only one row"),
        (lda, "am ~ I(wt * 1e200)", {}, "too large"),
        (lda, "am ~ wt", {"prior": [0.5, 0.6]}, "sum to 1"),
        (lda, "am ~ wt", {"prior": [1.5, -0.5]}, "at most 1"),
        (lda, "am ~ wt", {"prior": [1, 0]}, "at least two"),
        (lda, "am ~ wt", {"prior": 0.5}, "each class: '0' and '1'"),
        (qda, "am ~ wt", {"prior": {0: 0.5, 2: 0.5}}, "no probability for '1'"),
        (qda, "carb ~ wt", {}, "Class '6' is too small.* 1 row"),
        (qda, "cyl ~ wt + vs", {}, "'vs' is constant within class '8'"),
        (qda, "am ~ hp + wt + I(wt + 1)", {}, "'wt' and .* are collinear within class '0'"),
    ],
)
def test_bad_input_names_its_cause(model, formula, options, message):
    with pytest.raises(DataError, match=message):
        model(formula, dataset("mtcars"), **options)


def test_identical_means_are_refused():
    with pytest.raises(DataError, match="identical means"):
        lda("y ~ x", {"y": list("aabb"), "x": [1, 3, 0, 4]})


def test_the_report_describes_the_clearest_predictor():
    findings = lda("default ~ student + balance", load_data("Default")).describe().findings
    assert str(findings[0]).startswith("Taken alone, balance")
    assert "804 in class No and 1,748" in str(findings[0])

"""Less usual ways in which R users call lm, glm, lda and their verbs, against R."""

import numpy as np
import pandas as pd
import pytest

from islr_py import (
    DataError,
    IslrWarning,
    aic,
    anova,
    bic,
    coef,
    confint,
    drop1,
    dwtest,
    gam,
    glm,
    knn,
    lda,
    lm,
    log_lik,
    model_matrix,
    multinom,
    predict,
    qda,
    residuals,
    roc,
    sigma,
    summary,
    vcov,
)
from tests.support import assert_matches, dataset, r_results

mtcars, quakes, iris, cars = map(dataset, ("mtcars", "quakes", "iris", "cars"))
small, large = lm("mpg ~ wt", mtcars), lm("mpg ~ wt + hp", mtcars)
logistic, counts = glm("am ~ wt", mtcars, "binomial"), glm("stations ~ mag", quakes, "quasipoisson")
depths, flowers = lm("mag ~ depth", quakes), lda("Species ~ .", iris)
PRIOR = [0.1, 0.2, 0.7]
LABELS = pd.Index([30, 12, 12, 25, 17, 21, 28])

CALLS = {
    "two_way": lambda: vcov(depths, cluster="~ stations + round(lat)"),
    "three_way": lambda: vcov(counts, cluster="round(long) + round(lat) + round(depth / 20)"),
    "one_new_row": lambda: predict(lm("mpg ~ poly(wt, cyl, raw=TRUE)", mtcars), mtcars[:1]),
    "one_new_row_orthogonal": lambda: predict(lm("mpg ~ poly(wt, cyl)", mtcars), mtcars[:1]),
    "subset_labels": lambda: coef(lm("dist ~ speed", cars[10:], subset=LABELS)),
    "roc_thresholds": lambda: roc(logistic).curve.threshold[1:-1],
    "aic": lambda: aic(small, large, k=3),
    "bic": lambda: bic(logistic, multinom("am ~ 1", mtcars)),
    "sigma": lambda: sigma(counts),
    "partial": lambda: residuals(large, "partial"),
    "interval": lambda: predict(large, mtcars, interval="pred"),
    "response": lambda: predict(logistic, type="resp"),
    "pearson": lambda: residuals(logistic, "pear"),
    "chi": lambda: drop1(logistic, test="Chi").loc["wt", "Pr(>Chi)"],
    "type_ii": lambda: anova(large, type="II")["Sum Sq"],
    "confint": lambda: confint(large, [1, 2]),
    "cov_unscaled": lambda: summary(large).cov_unscaled,
    "df": lambda: summary(large).df,
    "weights": lambda: logistic.weights,
    "y": lambda: logistic.y,
    "prior_weights": lambda: (
        glm("cbind(ncases, ncontrols) ~ agegp", dataset("esoph"), "quasibinomial").prior_weights
    ),
    "model_matrix": lambda: model_matrix(lm("mpg ~ poly(wt, 2)", mtcars), mtcars[:3]),
    "lda_dimen": lambda: predict(flowers, type="prob", dimen=1),
    "lda_prior": lambda: predict(flowers, type="posterior", prior=PRIOR),
    "lda_prior_scores": lambda: abs(predict(flowers, type="scores", prior=PRIOR, dimen=1)),
    "qda_prior": lambda: predict(qda("Species ~ .", iris), type="prob", prior=PRIOR),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_call_gives_rs_numbers(name):
    assert_matches(CALLS[name](), r_results("idioms")[name])


def test_a_table_of_groupings_clusters_in_each_way():
    groupings = quakes[["stations", "lat"]].round()
    assert_matches(vcov(depths, cluster=groupings), r_results("idioms")["two_way"])


def test_a_negative_clustered_variance_is_not_shown_as_zero():
    # Every row and column of the board sums to zero, so only the subtracted cells remain.
    row, column = np.divmod(np.arange(400), 20)
    board = {"y": (-1.0) ** (row + column), "row": row, "column": column}
    with pytest.warns(IslrWarning, match="negative variance"):
        assert np.isnan(vcov(lm("y ~ 1", board), cluster="~ row + column").iloc[0, 0])


@pytest.mark.filterwarnings("ignore:There are as many")
@pytest.mark.parametrize("options", [{"type": "HC1"}, {"type": "NW"}, {"cluster": "speed"}])
def test_robust_errors_need_residuals_and_coefficients(options):
    assert vcov(lm("dist ~ speed", cars[1:3]), **options).isna().all(axis=None)
    assert vcov(lm("dist ~ 0", cars), **options).empty


def test_knn_says_that_it_averages_zeros_and_ones():
    with pytest.warns(IslrWarning, match=r"write factor\(am\)"):
        knn("am ~ wt", mtcars, 3)


def test_a_quasi_likelihood_prints_as_in_r():
    assert repr(log_lik(counts)) == r_results("idioms")["quasi_log_lik"]


@pytest.mark.parametrize("model", [lm, glm])
def test_a_linear_fit_can_come_before_a_gam(model):
    curve = gam("mpg ~ s(wt, 3)", mtcars)
    table = anova(model("mpg ~ wt", mtcars), curve, test="F")
    assert_matches(table, anova(gam("mpg ~ wt", mtcars), curve, test="F").to_numpy())


@pytest.mark.parametrize(
    "term",
    ["rank(x)", "addNA(g)", "cut(day, 'month')", "weekdays(day)", "paste(toupper(h), x > 2)"],
)
def test_a_row_is_coded_alone_as_it_was_in_training(term):
    data = pd.DataFrame(
        {
            "x": np.arange(30) % 7,
            "g": ["a", None, "b"] * 10,
            "h": ["u", "v"] * 15,
            "day": pd.date_range("2024-01-20", periods=30, freq="3D"),
        }
    )
    fit = lm(f"sin(x) + (h == 'u') + sqrt(as.numeric(day)) ~ {term}", data)
    for row in (0, 13, 29):
        assert_matches(model_matrix(fit, data[row : row + 1]), model_matrix(fit)[row : row + 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: aic(small, lm("log(mpg) ~ wt", mtcars)), "responses differ"),
        (lambda: aic(small, 3), "have a likelihood"),
        (lambda: aic(small, k="2"), "finite number"),
        (lambda: anova(small, glm("mpg ~ wt + hp", mtcars)), "Fit them all with glm"),
        (lambda: confint(small, 2), "at most 1"),
        (lambda: drop1(small, 3), "list of terms"),
        (lambda: dwtest(small, "~ wt + hp"), "one column"),
        (lambda: lm("dist ~ speed", cars[20:], subset=LABELS), "exactly one row"),
        (lambda: model_matrix("~ wt"), "and its data"),
        (lambda: model_matrix(small, subset="am == 1"), "a fit has its own"),
        (lambda: model_matrix("~ weekdays(wt)", mtcars), "needs dates"),
        (lambda: model_matrix("~ cut(as.Date(hp), 'fortnight')", mtcars), "'week'"),
        (lambda: multinom("cbind(am, vs, carb) ~ wt", mtcars), "counts as weights="),
        (lambda: summary(small, vcov=np.array([["a"]])), "matrix of numbers"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(DataError, match=message):
        call()

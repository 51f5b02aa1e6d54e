"""Verdicts on the book's data, and the figures in them against independent calculations."""

import numpy as np
import pytest
from statsmodels.stats.outliers_influence import variance_inflation_factor

from islr_py import (
    check,
    cv,
    dist,
    glm,
    hclust,
    kmeans,
    knn,
    lda,
    lm,
    load_data,
    prcomp,
    regsubsets,
    tree,
)
from tests.assess.checks.helpers import SIX, remedied, with_verdict

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")


def test_mpg_curves_in_horsepower_and_logs_are_tried_first():
    auto = load_data("Auto")
    fit = lm("mpg ~ horsepower", auto)
    table = fit.check().table
    assert list(table.index) == [*SIX, "response", "grouped_rows", "missing_data"]
    assert table.verdict["nonlinearity"] == "problem"
    assert "horsepower" in table.finding["nonlinearity"]
    assert remedied(fit, auto, "nonlinearity").formula == "log(mpg) ~ log(horsepower)"


def test_limit_and_rating_are_collinear():
    credit = load_data("Credit")
    fit = lm("Balance ~ Limit + Rating", credit)
    table = check(fit).table
    expected = variance_inflation_factor(credit[["Limit", "Rating"]].assign(one=1.0).to_numpy(), 0)
    assert table.verdict["collinearity"] == "problem"
    assert table.finding["collinearity"].startswith("Limit overlaps")  # ISLR, table 3.11
    assert f"(VIF {expected:.0f})" in table.finding["collinearity"]
    assert remedied(fit, credit, "collinearity").formula == "Balance ~ Rating"


def test_sound_models_have_no_problem():
    default = check(glm("default ~ balance + student", load_data("Default"), "binomial")).table
    assert with_verdict(default) == []
    assert with_verdict(default, "caution") == ["class_imbalance"]
    assert "333 rows (3.3%)" in default.finding["class_imbalance"]
    carseats = check(lm("Sales ~ Price + ShelveLoc", load_data("Carseats"))).table
    assert set(carseats.verdict) == {"ok"}


def test_the_figures_are_those_of_the_fit():
    fit = lm("Sales ~ Price + ShelveLoc", load_data("Carseats"))
    finding, residuals = check(fit).table.finding, fit.residuals().to_numpy()
    t, distances = fit.rstudent(), fit.cooks_distance()
    assert f"{t.abs().max():.2f}, in row {t.abs().idxmax()}." in finding["outliers"]
    assert f"is {distances.max():.3f}." in finding["influence"]
    lag_1 = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    assert f"{lag_1:.4f}" in finding["correlated_errors"]


def test_powers_and_interactions_are_not_collinearity():
    fit = lm("Sales ~ Price + I(Price^2) + Price * Income", load_data("Carseats"))
    assert fit.vif().VIF.max() > 10
    assert check(fit).table.verdict["collinearity"] == "ok"


def test_overdispersion_is_pearsons_ratio():
    rng = np.random.default_rng(1)
    x = rng.normal(size=300)
    data = {"x": x, "y": rng.negative_binomial(3, 3 / (3 + np.exp(2 + x / 2)))}
    fit = glm("y ~ x", data, "poisson")
    ratio = (fit.residuals(type="pearson") ** 2).sum() / 298
    table = check(fit).table
    assert with_verdict(table) == ["overdispersion"]
    assert f"{ratio:.2f} times" in table.finding["overdispersion"]


def test_cars_vary_more_in_america_than_lda_allows():
    auto = load_data("Auto")
    fit = lda("factor(origin) ~ mpg + weight", auto)
    assert with_verdict(check(fit).table) == ["equal_covariance"]
    assert remedied(fit, auto, "equal_covariance").title == "Quadratic discriminant analysis"


@pytest.mark.parametrize(
    ("model", "options"), [(knn, {"k": 1, "scale": True}), (tree, {"mindev": 0.001})]
)
def test_overfitting_quotes_the_reports_cross_validation(model, options):
    carseats = load_data("Carseats")
    fit = model("Sales ~ Price + Income + Age", carseats, **options)
    table, error = check(fit).table, cv(fit, seed=1).error
    assert table.verdict["overfitting"] == "problem"
    assert f"{error:#.3g} by 10-fold cross-validation" in table.finding["overfitting"]
    assert cv(remedied(fit, carseats, "overfitting"), seed=1).error < error


@pytest.mark.parametrize(
    "method",
    [prcomp, lambda data: kmeans(data, 3, seed=1), lambda data: hclust(dist(data), "average")],
    ids=["prcomp", "kmeans", "hclust"],
)
def test_assaults_swamp_the_other_arrests_until_scaled(method):
    arrests = load_data("USArrests")
    fit = method(arrests)
    table = fit.check().table
    assert with_verdict(table) == ["scaling"]
    share = arrests.Assault.var() / arrests.var().sum()
    assert f"Assault makes up {share:.1%}" in table.finding["scaling"]
    scaled = remedied(fit, arrests, "scaling")
    assert type(scaled) is type(fit)
    assert scaled.check().table.verdict["scaling"] == "ok"


def test_a_selection_is_collinear_only_in_the_columns_it_chose():
    fit = regsubsets("Salary ~ .", load_data("Hitters"))
    table = check(fit).table
    assert "CHits" not in [*fit.coef().index, *table.finding["collinearity"].split()]
    assert "%" not in table.finding["nonlinearity"]  # That would be the full model's figure.


def test_a_row_has_one_studentised_residual_though_the_model_is_curved():
    fit = lm("mpg ~ horsepower", load_data("Auto"))
    t = fit.rstudent()
    assert f"is {t.max():.2f}, in row {t.idxmax()}." in check(fit).table.finding["outliers"]


def test_a_remedy_never_adds_a_term_that_is_there():
    fit = lm("log(wage) ~ ns(age, 4) + education * jobclass + year", load_data("Wage"))
    assert " + " in check(fit).table.remedy["nonlinearity"]


def test_a_levels_only_event_is_not_an_influence_problem():
    # One worker without a diploma earns over 150. Removing him would only cause separation.
    fit = glm("I(wage > 150) ~ year + ns(age, 5) + education", load_data("Wage"), "binomial")
    assert check(fit).table.verdict["influence"] == "ok"


def test_the_largest_vif_is_said_to_allow_for_df_where_the_table_has_a_larger():
    # Balanced, with 8 levels of b: the GVIFs are 8 for a, 2^7 for b and 2^6 × 9 for a:b.
    cells = {"a": [*"pq"] * 24, "b": np.repeat([*"stuvwxyz"], 6)}
    fit = lm("y ~ a * b", {**cells, "y": np.random.default_rng(1).normal(size=48)})
    finding = check(fit).table.finding["collinearity"]
    assert "Allowing for each term's df, the largest VIF is 8.00, for a." in finding

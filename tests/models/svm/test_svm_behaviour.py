"""What SVMs do beyond R's output: signs, units, probabilities, odd data and bad input."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, FormulaError, IslrError, IslrWarning, svm
from islr_py.numerics import platt, support_vectors
from tests.support import assert_matches, dataset

PIMA, IRIS = dataset("Pima.tr"), dataset("iris")
FIT = svm("type ~ glu + bmi + age", PIMA)


@pytest.mark.parametrize("ascending", [True, False])
def test_decision_values_are_positive_for_the_second_level_in_any_row_order(ascending):
    fit = FIT.update(data=PIMA.sort_values("type", ascending=ascending))
    values = fit.predict(PIMA, type="decision")
    assert (values > 0).tolist() == (fit.predict(PIMA) == "Yes").tolist()
    assert_matches(values, FIT.predict(type="decision"), atol=0.01)
    assert_matches(fit.predict_scores(fit.frame_for(PIMA)), values)


def test_a_large_cost_gives_the_maximal_margin_classifier():
    data = {"x": [0, 0, 3, -2, 6], "z": [0, -1, 4, 0, 5], "y": list("aabab")}
    fit = svm("y ~ x + z", data, kernel="linear", cost=1e5, scale=False)
    assert fit.index.tolist() == [0, 2]
    assert fit.margin_width() == pytest.approx(5, rel=1e-6)
    assert_matches(fit.coef(), [-1, 6 / 25, 8 / 25], rtol=1e-6)


@pytest.mark.parametrize("response", ["Species", "I(Sepal.Length > 6)", "Sepal.Length"])
def test_unscaled_coefficients_apply_to_the_raw_data(response):
    fit = svm(f"{response} ~ Petal.Length + Sepal.Width", IRIS, kernel="linear")
    columns = islr.model_matrix("~ Petal.Length + Sepal.Width", IRIS)
    expected = fit.predict(type="decision") if fit.classes else fit.predict()
    assert_matches(columns @ fit.coef(scaled=False).T, expected)


def test_probabilities_do_not_depend_on_the_stream_nor_move_it():
    islr.set_seed(1)
    first, draw = FIT.update().predict(type="prob"), islr.runif(1)
    assert first.equals(FIT.update().predict(type="prob"))
    assert draw == islr.runif(1, seed=1)
    assert (FIT.predict(threshold=0.3) == "Yes").equals(first["Yes"] > 0.3)


@pytest.mark.parametrize("multiclass", ["ovo", "ova"])
def test_probabilities_survive_a_class_with_one_row(multiclass):
    fit = svm("Species ~ .", IRIS[:101], multiclass=multiclass)
    probabilities = fit.predict(type="prob")
    assert_matches(probabilities.sum(axis=1), np.ones(101))
    assert probabilities.idxmax(axis=1)[:100].tolist() == IRIS.Species[:100].tolist()


def test_coupling_recovers_consistent_probabilities():
    p, contests = np.array([0.2, 0.5, 0.3]), np.array([(1, 0), (2, 0), (2, 1)])
    wins = p[contests[:, 0]] / p[contests].sum(axis=1)
    assert_matches(platt.coupled(wins[None], contests)[0], p)


def test_platts_curve_passes_through_the_targets_of_two_groups():
    a, b = platt.platt_curve(np.repeat([-1.0, 2.0], [8, 3]), np.arange(11) >= 8)
    assert_matches(1 / (1 + np.exp(-a - b * np.array([-1, 2]))), [1 / 10, 4 / 5], rtol=1e-6)


def test_a_constant_column_plays_no_part_and_the_rest_are_still_scaled():
    with pytest.warns(IslrWarning, match="constant.*'k'"):
        fit = svm("type ~ glu + bmi + age + k", PIMA.assign(k=0.1), gamma=1 / 3)
    assert_matches(fit.predict(PIMA.assign(k=9), type="decision"), FIT.predict(type="decision"))


def test_class_weights_name_classes_of_any_type():
    expected = FIT.update(class_weights={"Yes": 3}).predict(type="decision")
    logical = FIT.update("I(type == 'Yes') ~ .", class_weights=pd.Series({True: 3, False: 1}))
    assert_matches(logical.predict(type="decision"), expected)
    assert "class.weights = list(`FALSE` = 1, `TRUE` = 3)" in str(logical.r_call)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("I(1 * (type == 'Yes')) ~ glu", {}, "fitting a regression"),
        ("bmi ~ glu + age", {"epsilon": 10}, "no support vectors"),
        ("type ~ glu + bmi", {"kernel": "linear", "scale": False, "cost": 1e6}, "limit of iter"),
    ],
)
def test_hazards_warn_and_the_fit_still_describes_itself(formula, options, message, monkeypatch):
    monkeypatch.setattr(support_vectors, "_MOST_ITERATIONS", 1)
    with pytest.warns(IslrWarning, match=message):
        fit = svm(formula, PIMA, **options)
    assert fit.describe().sections


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: FIT.update(C=3), IslrError, "called cost="),
        (lambda: FIT.update(kernel="rbf"), DataError, "'radial'"),
        (lambda: FIT.update(cost=0), DataError, "cost= must be above 0"),
        (lambda: FIT.update(gamma="scale"), DataError, "gamma="),
        (lambda: FIT.update(scale="FALSE"), DataError, "scale="),
        (lambda: FIT.update(multiclass="ovr"), DataError, "'ova'"),
        (lambda: FIT.update(class_weights={"yes": 2}), DataError, "classes are 'No' and 'Yes'"),
        (lambda: FIT.update(class_weights=[1, 2]), DataError, "must name its classes"),
        (lambda: FIT.update(class_weights={"No": 0}), DataError, "above 0"),
        (lambda: FIT.update("bp ~ .", class_weights="inverse"), DataError, "for classifiers"),
        (lambda: FIT.update(kernel="polynomial", degree=30, scale=False), DataError, "overflows"),
        (lambda: FIT.update(subset="type == 'No'"), DataError, "only one class"),
        (lambda: FIT.update("factor(ped) ~ ."), DataError, "at most 100"),
        (lambda: svm("type ~ 1", PIMA), FormulaError, "at least one predictor"),
        (lambda: svm("bp ~ glu", PIMA[:1]), DataError, "at least 2 rows"),
        (lambda: FIT.predict(type="decision", threshold=0.5), DataError, "threshold="),
        (lambda: islr.coef(FIT), IslrError, "only the linear kernel"),
        (lambda: FIT.margin_width(), IslrError, "linear kernel"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_boundary_plot_has_margins_and_rings_the_support_vectors():
    (chart,) = FIT.charts("boundary", variables=["age", "bmi"])
    layers = {layer.label: layer for layer in chart.layers}
    assert layers["Margins"].levels == [-1, 1]
    assert_matches(layers["Support vector"].x, PIMA.age.iloc[FIT.index])


@pytest.mark.parametrize("multiclass", ["ovo", "ova"])
def test_describing_a_fit_does_not_refit_it(multiclass, monkeypatch):
    fit = svm("Species ~ .", IRIS, kernel="linear", multiclass=multiclass)
    monkeypatch.delattr(platt, "calibrate")
    assert [s.heading for s in fit.describe().sections] == ["The boundary", "Coefficients"]


@pytest.mark.parametrize(("formula", "data"), [("type ~ .", PIMA), ("Species ~ .", IRIS)])
def test_probabilities_do_not_depend_on_the_order_of_the_rows(formula, data):
    fits = [
        svm(formula, rows, tolerance=1e-8) for rows in (data, data.sample(frac=1, random_state=1))
    ]
    assert_matches(*(fit.predict(data, type="prob") for fit in fits), atol=1e-5)


def test_class_weights_follow_a_refit_that_lacks_a_class():
    fit = svm("Species ~ .", IRIS, class_weights={"setosa": 2, "virginica": 5})
    direct = svm("Species ~ .", IRIS[50:], class_weights={"virginica": 5})
    refitted = fit.refit(np.arange(50, 150))
    assert_matches(refitted.predict(type="decision"), direct.predict(type="decision"))


def test_coefs_and_rho_give_the_decision_values():
    fit = svm("type ~ glu + bmi", PIMA, kernel="lin", scale=False, cost=0.01)
    by_hand = PIMA[["glu", "bmi"]].to_numpy() @ fit.sv.T.to_numpy() @ fit.coefs.iloc[:, 0] - fit.rho
    assert_matches(by_hand, fit.predict(type="decision"), atol=1e-8)


def test_rs_requests_for_probabilities_and_decision_values_change_nothing():
    fit = FIT.update(probability=True, decision_values=True)
    assert_matches(fit.predict(type="decision"), FIT.predict(type="decision"))

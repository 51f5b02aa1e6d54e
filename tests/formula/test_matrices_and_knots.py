import pickle

import numpy as np
import pytest

import islr_py as ip
from tests.support import assert_matches, r_results

R = r_results("exercises")
AUTO, WAGE = ip.load_data("Auto"), ip.load_data("Wage")
NAMED = AUTO[["weight", "year", "horsepower"]].astype(float)
NAMED.iloc[2, 1] = np.nan


@pytest.mark.parametrize("formula", R["named"])
@pytest.mark.parametrize(("kind", "x"), [("named", NAMED), ("unnamed", NAMED.to_numpy())])
def test_a_matrix_has_r_s_labels_and_predictions(formula, kind, x):
    fit = ip.lm(formula, {"y": AUTO.mpg, "X": x, "z": AUTO.acceleration})
    fit = pickle.loads(pickle.dumps(fit))
    assert_matches(fit.coef(), R[kind][formula]["coef"])
    new = {"X": x[:5] + 1, "z": AUTO.acceleration[:5]}
    assert_matches(fit.predict(new), R[kind][formula]["predicted"])


def test_a_matrix_is_resampled_and_reported_as_its_columns_are():
    fit, same = (
        ip.lm("y ~ .", {"y": AUTO.mpg, "X": NAMED}),
        ip.lm("y ~ .", NAMED.assign(y=AUTO.mpg)),
    )
    assert ip.cv(fit, seed=1).error == pytest.approx(ip.cv(same, seed=1).error)
    assert_matches(ip.boot(fit, R=5, seed=1).se, ip.boot(same, R=5, seed=1).se)
    assert "Xweight" in ip.report(fit, teach=True).html


def test_a_new_matrix_is_matched_by_name_or_else_in_order():
    fit = ip.lm("y ~ X", {"y": AUTO.mpg, "X": NAMED})
    for x in (NAMED.iloc[:, ::-1], NAMED.to_numpy()):
        assert_matches(fit.predict({"X": x}).dropna(), fit.fitted())
    for x, message in [
        (NAMED.iloc[:, :2], "2 columns in the new data, but 3"),
        (NAMED.to_numpy()[0], "1 column in the new data"),
        (NAMED.rename(columns={"year": "age"}), "no column 'year'"),
        (AUTO[["name", "year", "weight"]], "must hold numbers"),
        (np.ones((2, 3, 4)), "rows and columns"),
    ]:
        with pytest.raises(ip.DataError, match=message):
            fit.predict({"X": x})
    with pytest.raises(ip.DataError, match="only a formula can use"):
        ip.summary({"X": NAMED})


def test_a_later_edit_does_not_reach_a_matrix():
    x = np.array(NAMED, order="F")
    fit = ip.lm("y ~ X", {"y": AUTO.mpg, "X": x})
    x[:] = 0
    assert fit.update().coef().equals(fit.coef())


def test_knots_are_r_s():
    fit = ip.lm("wage ~ bs(age, df = 6) + ns(year, 2)", WAGE)
    for term, expected in R["knots"].items():
        assert_matches(ip.knots(term, WAGE), expected["knots"])
        assert_matches(ip.knots(term, WAGE, boundary=True), expected["Boundary.knots"])
    assert_matches(ip.knots(fit, term="age"), R["knots"]["bs(age, df = 6)"]["knots"])
    for model, message in [(fit, "Name one with term="), (fit.update(". ~ age"), "no bs")]:
        with pytest.raises(ip.DataError, match=message):
            ip.knots(model)


def test_a_matrix_cannot_label_clusters_or_folds():
    fit = ip.lm("y ~ x", {"y": [1, 3, 2, 7], "x": [1, 2, 3, 4], "M": np.eye(4, 2)})
    for call in (lambda: fit.vcov(cluster="M"), lambda: fit.cv(folds="M")):
        with pytest.raises(ip.DataError, match="'M' is a matrix"):
            call()

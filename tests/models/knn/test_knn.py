import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from islr_py import DataError, IslrWarning, knn, load_data
from islr_py.errors import quietly
from tests.models.classifier_cases import r_cases
from tests.support import assert_matches, dataset, r_results

fitted = r_cases(knn)


def test_votes_match_package_class(fitted):
    fit, new, r = fitted
    shares = fit.predict(new, type="prob").to_numpy()
    assert_matches(shares.max(axis=1), r["share"])
    rows, winners = r["winner"]["positions"], r["winner"]["values"]
    assert_matches(shares[rows, winners], r["share"]["values"])
    ours = fit.predict(new).cat.codes.to_numpy()
    assert_matches(shares[np.arange(len(new)), ours], r["share"])


@pytest.mark.parametrize("name", ["Smarket", "Caravan"])
def test_every_vote_in_the_book_s_labs_matches_package_class(name):
    data = load_data(name)
    if name == "Smarket":
        formula, is_test = "Direction ~ Lag1 + Lag2", data.Year == 2005
    else:
        formula, is_test = "Purchase ~ .", np.arange(len(data)) < 1000
        x = data.drop(columns="Purchase")
        data = ((x - x.mean()) / x.std()).assign(Purchase=data.Purchase)
    for k, r in r_results("classifiers")["knn_labs"][name].items():
        shares = knn(formula, data[~is_test], int(k)).predict(data[is_test], type="prob").iloc[:, 1]
        assert np.flatnonzero(shares).tolist() == r["rows"]
        assert_matches(shares[shares > 0], r["shares"])


@pytest.mark.parametrize("r", r_results("classifiers")["near_ties"], ids=lambda r: r["k"])
def test_as_many_near_ties_vote_as_in_package_class(r):
    fit = knn("y ~ x", {"x": r["x"], "y": np.arange(len(r["x"])) == 0}, r["k"])
    assert_matches(fit.predict({"x": [0]}, type="prob").to_numpy().max(), r["share"])


def test_the_order_of_the_rows_does_not_matter(fitted):
    fit, new, _ = fitted
    shuffled = fit.refit(np.random.default_rng(1).permutation(fit.nobs()))
    assert shuffled.predict(new).equals(fit.predict(new))


@pytest.mark.parametrize("k", [1, 7, 300])
@pytest.mark.parametrize("columns", [1, 3, 12])
@pytest.mark.parametrize("stretch", [1, 1e9])
def test_regression_averages_every_row_that_ties(k, columns, stretch):
    rng = np.random.default_rng(columns)
    x, y = rng.integers(0, 3, (350, columns)).astype(float), rng.normal(size=300)
    x[:, 0] *= stretch
    data = pd.DataFrame(x).add_prefix("x")
    squares = cdist(x[300:], x[:300], "sqeuclidean")
    near = squares <= np.sort(squares)[:, [k - 1]] * (1 + 1e-9)
    with quietly():
        fit = knn("y ~ .", data[:300].assign(y=y), k)
    assert_matches(fit.predict(data[300:]), near @ y / near.sum(axis=1))


@pytest.mark.parametrize(("gap", "share"), [(4e-5, 1 / 3), (6e-5, 0)])
def test_a_tie_is_within_one_part_in_ten_thousand_of_the_squared_distance(gap, share):
    fit = knn("y ~ x", {"x": [1, 1 + gap, 0.5, 5], "y": list("abaa")}, 2)
    assert fit.predict({"x": [0]}, type="prob")["b"].item() == pytest.approx(share)


@pytest.mark.parametrize(
    ("x", "y", "winner"),
    [([-2, 1, 9], "aba", "b"), ([-1, 1, 9], "abb", "b"), ([-1, 1], "ba", "a")],
    ids=["nearer", "larger", "first"],
)
def test_a_tied_vote_is_decided_by_rule(x, y, winner):
    assert knn("y ~ x", {"x": x, "y": list(y)}, 2).predict({"x": [0]}).item() == winner


def test_a_constant_column_is_harmless_when_scaled():
    cars = dataset("mtcars").assign(one=0.1)
    plain, padded = (knn(f"mpg ~ wt + hp{more}", cars, 3, scale=True) for more in ("", " + one"))
    assert_matches(padded.fitted(), plain.fitted().to_numpy())


def test_a_dominant_predictor_is_named():
    with pytest.warns(IslrWarning, match="'income' makes up 99.9%.*scale=True"):
        knn("default ~ balance + income", load_data("Default"))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"k": 33}, "more than the 32 training rows"), ({"k": 0}, "k="), ({"scale": "no"}, "scale=")],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(DataError, match=message):
        knn("mpg ~ wt", dataset("mtcars"), **options)

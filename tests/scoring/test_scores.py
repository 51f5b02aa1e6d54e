"""The columns that each model adds to a file."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError
from tests.contract.cases import CASES, carseats

SEATS = carseats().reset_index(drop=True)


@pytest.fixture
def added(tmp_path, score, small_pieces):
    def columns(fit, new=SEATS, **options):
        new.to_parquet(tmp_path / "new.parquet")
        path, _ = score(fit, tmp_path / "new.parquet", "scored.parquet", **options)
        return pd.read_parquet(path).iloc[:, new.shape[1] :]

    return columns


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_model_scores_in_pieces_without_its_rows(case, added):
    fit = case.fit(SEATS)
    new = SEATS.assign(Price=SEATS.Price.mask(SEATS.index < 45))  # A piece with no complete row.
    found, frame = added(fit.without_training(), new), fit.frame_for(new)
    if fit.response.kind == "survival":
        expected = fit.predict(new).to_frame(".fitted")
    else:
        expected = frame.table(fit.response.augmented(fit, frame))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-12, check_categorical=False)
    assert list(added(fit, new.iloc[:0])) == list(found)


def test_intervals_and_choices_are_those_of_predict(added):
    fit = islr.lm("Sales ~ Price + US", SEATS)
    asked = {"interval": "prediction", "level": 0.8, "se_fit": True, "weights": "Age"}
    found = added(fit, **asked)
    assert list(found) == [".fitted", ".lower", ".upper", ".se.fit"]
    np.testing.assert_allclose(found, fit.predict(SEATS, **asked))
    assert list(added(fit, type="terms")) == [".fitted_Price", ".fitted_US"]
    path = islr.lasso("High ~ Price + Age", SEATS, family="binomial", lambda_=[0.1, 0.01])
    found = added(path, s=0.1, threshold=0.45)
    np.testing.assert_allclose(found[".prob_Yes"], path.predict(SEATS, s=0.1, type="response"))
    assert ((found[".fitted"] == "Yes") == (found[".prob_Yes"] > 0.45)).all()


def test_a_classifier_has_limits_for_its_probabilities(added):
    fit = islr.glm("High ~ Price", SEATS, family="binomial")
    found = added(fit, interval="confidence")
    assert list(found) == [".fitted", ".prob_No", ".prob_Yes", ".lower_Yes", ".upper_Yes"]
    expected = fit.predict(SEATS, type="response", interval="confidence")
    np.testing.assert_allclose(found.iloc[:, 2:], expected)
    np.testing.assert_allclose(added(fit, type="link")[".fitted"], fit.predict(SEATS))
    several = islr.multinom("ShelveLoc ~ Sales", SEATS)
    expected = several.predict(SEATS, se_fit=True)["se_fit"]
    np.testing.assert_allclose(added(several, se_fit=True)[".se.fit_Good"], expected["Good"])


def test_components_and_clusters(added):
    numbers = SEATS[["Price", "Age"]]
    pca, groups = islr.prcomp(numbers, scale=True), islr.kmeans(numbers, 3, scale=True, seed=1)
    found = added(pca)
    assert list(found) == [".fittedPC1", ".fittedPC2"]
    np.testing.assert_allclose(found, pca.x)
    assert added(groups)[".cluster"].tolist() == groups.cluster.tolist()
    with pytest.raises(islr.IslrError, match="predict"):
        added(islr.hclust(numbers, scale=True))


def test_a_function_that_looks_across_rows_is_replayed_or_refused(added):
    fit = islr.lm("Sales ~ rank(Price) + I(Age - mean(Age))", SEATS)
    np.testing.assert_allclose(added(fit)[".fitted"], fit.fitted())
    lagged = islr.lm("Sales ~ lag(Price)", SEATS, env={"lag": lambda x: np.roll(x, 1)})
    with pytest.raises(DataError, match=r"^In lag\(Price\).*depends on the other rows"):
        added(lagged)

"""Matrix completion, a forest's test curve, and decision boundaries."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import islr_py as ip
from islr_py.results.charts import Contour, Guide
from tests.support import assert_matches, r_results

ARRESTS = ip.load_data("USArrests")
SCALED = ((ARRESTS - ARRESTS.mean()) / ARRESTS.std()).to_numpy()
GAPS = np.arange(1, 40, 2), np.tile(np.arange(4), 5)
SEATS = ip.load_data("Carseats")
RNG = np.random.default_rng(1)
DRAWN = pd.DataFrame(RNG.normal(size=(300, 2)), columns=["a", "b"])
DRAWN["y"] = np.where(RNG.random(300) < expit(2 * DRAWN.a - 1), "yes", "no")


def with_gaps(matrix):
    matrix = np.array(matrix)
    matrix[GAPS] = np.nan
    return matrix


@pytest.mark.parametrize("rank", [1, 2])
def test_completion_is_the_book_s_algorithm(rank):
    expected = r_results("exercises")["completed"][rank - 1]
    fit = ip.complete_matrix(with_gaps(SCALED), rank, center=False, thresh=1e-16, maxit=9999)
    assert_matches(fit.completed.to_numpy()[GAPS], expected["values"], rtol=1e-4)
    assert_matches(fit.objective.iloc[-1], expected["objective"])


def test_completion_gives_the_figures_of_the_book_s_lab():
    ip.set_seed(15)
    gaps, x = (ip.sample(50, 20), ip.sample(4, 20, replace=True)), SCALED.copy()
    x[gaps] = np.nan
    fit = ip.complete_matrix(x, center=False)
    assert len(fit.objective) == 8
    assert round(np.corrcoef(fit.completed.to_numpy()[gaps], SCALED[gaps])[0, 1], 4) == 0.6535


def test_completion_recovers_a_matrix_of_low_rank_in_its_own_units():
    truth = (RNG.normal(size=(50, 2)) @ RNG.normal(size=(2, 6)) + 5) * 10.0 ** np.arange(6)
    fit = ip.complete_matrix(with_gaps(truth), 2, scale=True, thresh=1e-20)
    assert_matches(fit.completed, truth, rtol=1e-7)
    assert len(fit.tidy()) == 20
    assert "20 missing values" in fit.report().html


def test_completion_says_what_it_cannot_determine():
    for data, rank, message in [
        (SCALED, 4, "at most 3"),
        (ARRESTS.assign(Rape=np.nan), 1, "fewer than 2 values in 'Rape'"),
        (ARRESTS.assign(state="a"), 1, "needs numbers"),
        (ARRESTS.replace(13.2, np.inf), 1, "infinite"),
    ]:
        with pytest.raises(ip.DataError, match=message):
            ip.complete_matrix(data, rank)
    with pytest.warns(ip.IslrWarning, match="not settled"):
        ip.complete_matrix(with_gaps(SCALED), maxit=2)
    with pytest.warns(ip.IslrWarning, match="1 row has fewer"):
        ip.complete_matrix(np.vstack([SCALED, np.full(4, np.nan)]))


@pytest.mark.parametrize("formula", ["Sales ~ Price + ShelveLoc", "ShelveLoc ~ Price + Sales"])
def test_a_forest_s_test_curve_is_the_error_of_smaller_forests(formula):
    train, test = SEATS.iloc[:200], SEATS.iloc[200:]
    large, small = (ip.random_forest(formula, train, ntree=n, seed=1) for n in (40, 25))
    curve = large.test_curve(test)["Test"]
    assert_matches(curve[[25, 40]], [ip.test_error(fit, test) for fit in (small, large)])
    assert_matches(large.charts(test=test)[0].layers[0].y, curve)


def test_boundaries_in_one_predictor_have_their_closed_forms():
    groups = DRAWN.groupby("y").a
    (m0, m1), (n0, n1) = groups.mean(), groups.size()
    variance = (groups.var() * (groups.size() - 1)).sum() / (len(DRAWN) - 2)
    found = ip.decision_boundary(ip.lda("y ~ a", DRAWN))
    assert_matches(found.a, [(m0 + m1) / 2 + variance * np.log(n0 / n1) / (m1 - m0)])
    assert [*found.below, *found.above] == ["no", "yes"]
    logistic = ip.glm("y ~ a", DRAWN, family="binomial")
    assert_matches(logistic.decision_boundary().a, [-np.divide(*logistic.coef())])
    assert ip.decision_boundary(ip.lda("y ~ a", DRAWN, prior=[1e-9, 1 - 1e-9])).empty
    with pytest.raises(ip.DataError, match="Name one predictor"):
        ip.decision_boundary(ip.lda("y ~ a + b", DRAWN))


@pytest.mark.parametrize("model", [ip.lda, ip.svm])
@pytest.mark.parametrize("bayes", ["plogis(2 * a - 1)", lambda rows: expit(2 * rows.a - 1)])
def test_the_bayes_boundary_is_where_the_truth_is_even(model, bayes):
    (line,) = model("y ~ a", DRAWN).charts("boundary", bayes=bayes)
    assert isinstance(line.layers[-1], Guide)
    assert line.layers[-1].x == pytest.approx(0.5)
    assert line.note.endswith(f"{expit(-abs(2 * DRAWN.a - 1)).mean():.1%}")
    edge = model("y ~ a + b", DRAWN).charts("boundary", bayes=bayes)[0].layers[-1]
    assert isinstance(edge, Contour)
    assert ((edge.z > 0) == (edge.x > 0.5)).all()


@pytest.mark.parametrize("bayes", ["a", 0.5, lambda rows: [0.5], lambda rows: rows])
def test_a_truth_that_is_no_probability_is_refused(bayes):
    with pytest.raises(ip.DataError, match="the probability of 'yes'"):
        ip.lda("y ~ a + b", DRAWN).charts("boundary", bayes=bayes)

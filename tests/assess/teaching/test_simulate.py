import numpy as np
import pandas as pd
import pytest
from scipy import stats

import islr_py as ip
from islr_py.errors import NotApplicableError
from tests.support import assert_matches, dataset, r_results

AUTO = dataset("Auto")


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize("name", r_results("simulate"))
def test_draws_are_r_s_and_leave_the_stream_where_r_does(name):
    case = r_results("simulate")[name]
    model, family = (ip.glm, {"family": case["family"]}) if case["family"] else (ip.lm, {})
    fit = model(case["formula"], dataset(case["data"]), weights=case["weights"], **family)
    ip.set_seed(7)
    drawn = ip.simulate(fit, 3)
    assert ip.runif(1)[0] == pytest.approx(case["following"], abs=1e-14)
    assert list(drawn) == ["sim_1", "sim_2", "sim_3"]
    assert drawn.index.equals(fit.fitted().index)
    pd.testing.assert_frame_equal(drawn, fit.simulate(3, seed=7))
    numbers = drawn.apply(lambda y: y.cat.codes if y.dtype == "category" else y)
    assert_matches(numbers, case["draws"], rtol=1e-7)


def test_draws_have_the_type_of_the_response():
    def kind(response, family="binomial"):
        return ip.simulate(ip.glm(f"{response} ~ year", AUTO, family=family)).sim_1.dtype

    assert list(kind('ifelse(mpg > 23, "high", "low")').categories) == ["high", "low"]
    assert kind("I(mpg > 23)") == np.dtype(bool)
    assert kind("as.numeric(mpg > 23)").kind == kind("origin", "poisson").kind == "i"


def gamma(fit, mu, w):
    return stats.gamma(w / fit.dispersion, scale=mu * fit.dispersion / w)


def inverse_gaussian(fit, mu, w):
    return stats.invgauss(mu * fit.dispersion / w, scale=w / fit.dispersion)


@pytest.mark.parametrize(
    ("family", "law"), [("Gamma", gamma), ("inverse.gaussian", inverse_gaussian)]
)
def test_continuous_draws_follow_their_family(family, law):
    fit = ip.glm("mpg ~ weight", AUTO, family=family, link="log", weights="origin")
    drawn = ip.simulate(fit, 50, seed=1).to_numpy().T
    shares = law(fit, fit.fitted().to_numpy(), AUTO.origin.to_numpy()).cdf(drawn)
    assert stats.kstest(shares.ravel(), "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    ("make", "law"),
    [
        (
            lambda: ip.glm("horsepower ~ weight", AUTO, family="poisson"),
            lambda fit, mu: stats.poisson(mu),
        ),
        (
            lambda: ip.glm_nb("horsepower ~ year", AUTO),
            lambda fit, mu: stats.nbinom(fit.theta, fit.theta / (fit.theta + mu)),
        ),
        (
            lambda: ip.glm("cbind(horsepower, 300 - horsepower) ~ weight", AUTO, "binomial"),
            lambda fit, mu: stats.binom(300, mu),
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:Overdispersion")
def test_large_counts_follow_their_family(make, law):
    fit = make()
    drawn, law = ip.simulate(fit, 50, seed=1).to_numpy().T, law(fit, fit.fitted().to_numpy())
    shares = law.cdf(drawn - 1) + np.random.default_rng(1).random(drawn.shape) * law.pmf(drawn)
    assert stats.kstest(shares.ravel(), "uniform").pvalue > 0.01


@pytest.mark.parametrize("model", [ip.lda, ip.multinom, ip.naive_bayes, ip.tree])
def test_classes_are_drawn_with_their_probabilities(model):
    fit = model("ShelveLoc ~ Sales + Price", dataset("Carseats").iloc[:100])
    drawn = ip.simulate(fit, 400, seed=1)
    assert tuple(drawn.sim_1.cat.categories) == fit.classes
    for level, expected in fit.predict(type="prob").items():
        shares = (drawn.to_numpy() == level).mean(axis=1)
        assert (
            abs(shares - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / 400) + 0.005
        ).all()


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: ip.tree("mpg ~ year", AUTO), NotApplicableError, "no distribution.*is boot"),
        (lambda: ip.glm("origin ~ mpg", AUTO, "quasipoisson"), NotApplicableError, "quasi"),
        (lambda: ip.prcomp(AUTO[["mpg", "year"]]), NotApplicableError, "no meaning"),
        (lambda: AUTO, NotApplicableError, "not DataFrame"),
        (lambda: ip.lm("mpg ~ weight", AUTO.iloc[:2]), ip.DataError, "no residual degrees"),
        (
            lambda: ip.glm("I(1 / origin) ~ mpg", AUTO, "binomial", weights="acceleration"),
            ip.DataError,
            "whole number of trials",
        ),
    ],
)
def test_what_has_no_distribution_is_refused(make, error, message):
    with pytest.raises(error, match=message):
        ip.simulate(make())


@pytest.mark.parametrize("nsim", [0, 1.5, "2", 10**7])
def test_nsim_is_checked(nsim):
    with pytest.raises(ip.DataError, match="nsim="):
        ip.simulate(ip.lm("mpg ~ year", AUTO), nsim)

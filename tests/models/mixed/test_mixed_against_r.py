"""lmer and glmer beside tightly converged lme4 and lmerTest."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from tests.support import assert_matches, dataset, lines, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

R = r_results("mixed")
FITS = R["fits"]


def cases(key, differing=()):
    """The fits with this result, less those that docs/differences.md explains."""
    chosen = [k for k, saved in enumerate(FITS) if key in saved and k not in differing]
    return pytest.mark.parametrize("k", chosen, ids=lambda k: f"{k}-{FITS[k]['data']}")


@cache
def fitted(k):
    data, options = dataset(FITS[k]["data"]), dict(FITS[k]["options"])
    if left_out := options.pop("subset", None):
        data = data.drop(index=[-row - 1 for row in left_out])
    model = islr.glmer if "family" in options else islr.lmer
    return model(FITS[k]["formula"], data, **options)


def assert_close(actual, expected, atol=1e-6):
    assert_matches(actual, expected, rtol=1e-4, atol=atol)


@cases("coefficients")
def test_estimates_errors_and_df(k):
    fit, saved = fitted(k), FITS[k]
    assert fit.converged
    assert fit.log_lik() == pytest.approx(saved["log_lik"], abs=1e-6)
    assert_close(fit.summary().coefficients, saved["coefficients"])
    assert list(fit.var_corr()) == saved["groups"]
    assert_close(fit.var_corr().tidy()["sdcor"], saved["sdcor"])
    assert fit.is_singular() == saved["is_singular"]


@cases("modes")
def test_groups_and_rows(k):
    fit, saved = fitted(k), FITS[k]
    assert_close(islr.tidy(islr.ranef(fit))[["estimate", "std.error"]], saved["modes"])
    assert_close(fit.coef()[fit.components[0].group], saved["coef"])
    assert_close(fit.fitted(), saved["fitted"])
    assert_close(fit.residuals(), saved["residuals"])
    assert_close(fit.predict(re_form="NA"), saved["population"])
    assert_close(fit.deviance(), saved["deviance"])
    if not fit.family.is_discrete:  # lme4's leverages for glmer can exceed 1.
        assert_close(fit.hatvalues(), saved["hat"])
        assert_close(fit.cooks_distance(), saved["cooks"])


@cases("r2", differing=[1, 18, 21])
def test_shares_of_the_variance(k):
    assert_close(islr.r2(fitted(k)).iloc[0], FITS[k]["r2"])
    assert_close(islr.icc(fitted(k)).iloc[0], FITS[k]["icc"])


@cases("vif")
def test_vif(k):
    assert_close(fitted(k).vif()["VIF"], FITS[k]["vif"])


@cases("anova")
def test_tests_of_fixed_terms(k):
    fit = fitted(k)
    for type, table in enumerate(FITS[k]["anova"], 1):
        assert_close(fit.anova(type=type)[table["columns"]], table)
    assert_close(fit.drop1(test="Chisq" if fit.family.is_discrete else None), FITS[k]["drop1"])


@pytest.mark.parametrize("saved", r_results("mixed_terms")["fits"], ids=lambda s: s["formula"])
def test_type_2_with_matrices_and_empty_cells(saved):
    fit = islr.lmer(saved["formula"], dataset("Auto"))
    assert_close(fit.anova(type=2), saved["anova"])
    assert_close(fit.drop1(), saved["drop1"])


@cases("ranova", differing=[16])
def test_tests_of_random_terms(k):
    assert_close(islr.ranova(fitted(k)), FITS[k]["ranova"])


def test_profile_intervals():
    """As lme4 prints them. It interpolates its profile, which costs the fifth digit."""
    lower = [14.3813850, 3.8011641, -0.4815008, 22.8982669, 237.6806955, 7.3586533]
    upper = [37.7158318, 8.7533831, 0.6849863, 28.8579965, 265.1295147, 13.5759188]
    assert_close(fitted(0).confint().T, [lower, upper])


def test_a_coefficient_held_at_its_profile_limit_costs_z_squared():
    fit = fitted(20)
    for limit in fit.confint("week").iloc[0]:
        held = fit.update(f". ~ . - week + offset({limit} * week)")
        assert_close(2 * (fit.log_lik() - held.log_lik()), islr.qchisq(0.95, 1))


@cases("summary")
def test_the_summary_prints_as_in_r(k):
    def body(text):
        return lines(str(text).partition("Scaled residuals")[2].partition("Correlation")[0])

    assert body(fitted(k).summary()) == body(FITS[k]["summary"])


def test_fits_are_compared_by_maximum_likelihood():
    slopes, plain = fitted(0), islr.lm("Reaction ~ 1", dataset("sleepstudy"))
    level = slopes.update("Reaction ~ Days + (1 | Subject)")
    for fits in [(slopes, level, plain), (plain, slopes, level)]:
        assert_close(table := islr.anova(*fits), R["compared"]["values"])
        assert "refitted by ML" in str(table)
    assert_close(islr.aic(plain, level)["AIC"], [row[1] for row in R["compared"]["values"][:2]])
    assert islr.aic(slopes, level)["AIC"].tolist() == [slopes.aic(), level.aic()]


def test_tidy_simulate_hypotheses_and_some_effects():
    assert_close(fitted(0).tidy(conf_int=True).iloc[:, 3:], R["tidy"])
    assert_close(islr.simulate(fitted(0), 2, seed=1), R["simulated"])
    plots = fitted(8)
    test = plots.linear_hypothesis(["N0.2cwt = VMarvellous", "VVictory = 0"])
    assert_close([test["Res.Df"].iloc[1], test.statistic, test.p_value], R["contest"][3:])
    assert_close(plots.predict(dataset("oats"), re_form="~ (1 | B)"), R["by_block"])


def simulated_fit(seed, formula, is_binary):
    islr.set_seed(seed)
    g, h = (7 * islr.runif(60) ** 2).astype(int), (4 * islr.runif(60)).astype(int)
    x, z, u = islr.rnorm(60), islr.rnorm(60), islr.rnorm(14) * np.repeat(2 * islr.runif(2) ** 2, 7)
    data = pd.DataFrame({"g": g, "h": h, "x": x, "z": z})
    data["y"] = x + u[g] + u[g + 7] * x + islr.rnorm(60)
    return islr.glmer(formula, data, "binomial") if is_binary else islr.lmer(formula, data)


def test_no_simulated_fit_ends_worse_than_lme4s():
    gains = []
    for seed, saved in enumerate(R["simulations"], 1):
        fit = simulated_fit(seed, saved["formula"], saved["is_binary"])
        assert fit.converged
        gains.append(fit.log_lik() - saved["log_lik"])
    assert min(gains) > -1e-6
    assert np.median(gains) < 1e-6

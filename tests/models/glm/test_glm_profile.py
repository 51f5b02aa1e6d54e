"""Profile limits of small, nearly separated samples, against a direct search of the likelihood."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from islr_py import glm
from islr_py.errors import quietly

# Each link is the quantile function of a distribution.
LATENT = {"probit": stats.norm, "cloglog": stats.gumbel_l, "cauchit": stats.cauchy}


def lowest_deviance(fit, link, column, value):
    x, is_event = fit.model_matrix().to_numpy(), fit.y.to_numpy() == 1
    others, held = np.delete(x, column, axis=1), value * x[:, column]

    def deviance_and_gradient(coefficients):
        eta, latent = others @ coefficients + held, LATENT[link]
        logs = np.where(is_event, latent.logcdf(eta), latent.logsf(eta))
        slopes = np.where(is_event, 1, -1) * np.exp(latent.logpdf(eta) - logs)
        return -2 * logs.sum(), -2 * slopes @ others

    estimates = fit.coef().to_numpy()
    in_proportion = np.delete(estimates, column) * abs(value / estimates[column])
    starts = [in_proportion, 0 * in_proportion]
    if link == "cauchit":
        starts += list(np.random.default_rng(1).normal(0, abs(value), (6, len(in_proportion))))
    with np.errstate(all="ignore"):
        return np.nanmin(
            [optimize.minimize(deviance_and_gradient, s, jac=True).fun for s in starts]
        )


@pytest.mark.parametrize(
    ("link", "seed"),
    [("probit", 454), ("probit", 34), ("cloglog", 467), ("cauchit", 4), ("cauchit", 5)],
)
def test_every_limit_is_infinite_or_on_the_profile(link, seed):
    generator = np.random.default_rng(seed)
    data = pd.DataFrame(generator.normal(size=(30, 3)), columns=list("abc"))
    data["y"] = 3 * data.sum(axis=1) + generator.logistic(size=30) > 0
    with quietly():
        fit = glm("y ~ .", data, "binomial", link=link)
    limits = fit.confint().to_numpy()
    assert not np.isnan(limits).any()
    assert np.isinf(limits).any() == (fit.separation is not None)
    for column, side in np.argwhere(np.isfinite(limits)):
        rise = lowest_deviance(fit, link, column, limits[column, side]) - fit.deviance()
        assert rise == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-3)

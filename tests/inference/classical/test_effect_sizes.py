"""Effect sizes against their definitions, and their intervals against simulated coverage."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import islr_py as islr
from tests.inference.classical.examples import CALLS, NAMES, run

X, Y = NAMES["x"], NAMES["y"]


def size(call, **names):
    return run(call, **names).effect_size().iloc[0].to_numpy()


def test_cohens_d_has_limits_that_put_t_in_each_tail():
    d, *limits = size("t_test(x, y, var_equal=True, conf_level=0.9)")
    assert d == pytest.approx(
        (X.mean() - Y.mean()) / math.sqrt((X.var(ddof=1) + Y.var(ddof=1)) / 2)
    )

    def below(limit):
        """T = (Z + δ√12) / √(χ² / 46)."""
        shape = stats.chi2(46)
        return integrate.fixed_quad(
            lambda v: stats.norm.cdf((d * np.sqrt(v / 46) - limit) * 12**0.5) * shape.pdf(v),
            0,
            200,
            n=200,
        )[0]

    assert list(map(below, limits)) == pytest.approx([0.95, 0.05], abs=1e-8)


def test_cramers_v_has_limits_that_put_chi_squared_in_each_tail():
    table, k = np.array([[30, 10, 12], [14, 25, 20]]), np.arange(200)
    v, *limits = size("chisq_test(table)", table=table)
    assert v == pytest.approx(stats.contingency.association(table))
    # The noncentral χ² is a Poisson mixture of central ones.
    tails = [
        stats.poisson.pmf(k, 111 * e**2 / 2) @ stats.chi2.cdf(111 * v**2, 2 + 2 * k) for e in limits
    ]
    assert tails == pytest.approx([0.975, 0.025])


def test_a_perfect_fit_does_not_claim_that_there_is_no_effect():
    assert size("chisq_test([[10, 10], [10, 10]])")[2] > 0.3
    assert size("oneway_test([[1, 2, 3], [3, 2, 1], [2, 1, 3]])")[2] > 0.3


def test_estimates_are_their_definitions():
    fit = islr.lm("len ~ factor(dose)", NAMES["data"])
    eta = size('oneway_test("len ~ dose", data, var_equal=True)')[0]
    assert eta == pytest.approx(fit.summary().r_squared)
    assert size("wilcox_test(x, y)")[0] == pytest.approx(np.sign(X[:, None] - Y).mean())
    assert size("binom_test(3, 4)")[0] == pytest.approx(math.pi / 6)


def normal(rng, *means, sds=(1, 1, 1), n=30):
    return [rng.normal(mean, sd, n) for mean, sd in zip(means, sds, strict=False)]


def bivariate(rng):
    return rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 30).T


PHI = stats.norm.cdf
TRUTHS = {
    "t_test(*d)": (lambda rng: normal(rng, 1, 0, sds=(1, 2)), 1 / 2.5**0.5),
    "var_test(*d)": (lambda rng: normal(rng, 0, 0, sds=(1, 2)), 0.5),
    "levene_test(d)": (lambda rng: [rng.exponential(k, 30) for k in (1, 2)], 0.5),
    "bartlett_test(d)": (lambda rng: normal(rng, 0, 0, 0, sds=(1, 1.5, 2)), 2),
    "oneway_test(d)": (lambda rng: normal(rng, -1, 0, 1), 0.4),
    "wilcox_test(*d, exact=False)": (lambda rng: normal(rng, 1, 0), 2 * PHI(0.5**0.5) - 1),
    "wilcox_test(d[0], exact=False)": (lambda rng: normal(rng, 0.4), 2 * PHI(0.4 * 2**0.5) - 1),
    "ks_test(*d, exact=False)": (lambda rng: normal(rng, 1, 0, n=200), 2 * PHI(0.5) - 1),
    'cor_test(*d, method="spearman")': (bivariate, 6 / math.pi * math.asin(0.3)),
    'cor_test(*d, method="kendall", exact=False)': (bivariate, 2 / math.pi * math.asin(0.6)),
    "prop_test(d, [40, 25])": (lambda rng: rng.binomial([40, 25], [0.75, 0.25]), math.pi / 3),
    "mcnemar_test(d)": (lambda rng: rng.multinomial(80, [0.3, 0.3, 0.1, 0.3]).reshape(2, 2), 3),
}


@pytest.mark.parametrize("call", TRUTHS)
def test_an_interval_holds_the_true_effect(call):
    (draw, truth), repeats = TRUTHS[call], 60
    rng = np.random.default_rng(1)
    found = [run(call, d=draw(rng))._effect(0.8) for _ in range(repeats)]
    covered = np.mean([effect.low <= truth <= effect.high for effect in found])
    assert covered > 0.8 - 2.5 * math.sqrt(0.16 / repeats)
    assert np.median([effect.estimate for effect in found]) == pytest.approx(truth, rel=0.15)
    assert np.median([effect.high - effect.low for effect in found]) < 2 * truth


@pytest.mark.parametrize("call", CALLS)
def test_tidy_adds_the_effect_size(call):
    test = run(call)
    added = islr.tidy(test, effect_size=True)[["effect.size", "effect.low", "effect.high"]]
    np.testing.assert_array_equal(added, islr.effect_size(test))


def test_an_aov_has_each_terms_partial_eta_squared():
    one_way = run('effect_size(oneway_test("len ~ dose", data, var_equal=True), 0.9)')
    np.testing.assert_allclose(run('effect_size(aov("len ~ factor(dose)", data), 0.9)'), one_way)
    fit = run('aov("len ~ supp * factor(dose)", data)')
    *squares, rss = fit.anova()["Sum Sq"]
    assert list(islr.effect_size(fit).estimate) == pytest.approx([s / (s + rss) for s in squares])

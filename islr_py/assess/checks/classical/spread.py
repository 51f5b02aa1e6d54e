"""Unequal spread, in tests that take it to be equal."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from islr_py.arrays import Floats
from islr_py.assess.checks.classical.remedies import finding_of, instead
from islr_py.assess.checks.classical.shape import TIMES_OFF, normality
from islr_py.assess.checks.finding import Finding, at_most_caution
from islr_py.inference.classical.means import anova_f, moments, pooled
from islr_py.inference.classical.ranks import ranked
from islr_py.inference.classical.result import ClassicalTest
from islr_py.inference.classical.study import Study, is_constant
from islr_py.inference.classical.variances import distances
from islr_py.numerics.distributions import f_upper


def _rejection_rates(samples: Sequence[Floats], by_pair: bool) -> Floats:
    """How often a pooled test at 5% would reject at these variances, after Box (1954)."""
    n, _, v = moments(samples)
    variance, df = pooled(samples)
    error_df = (variance * df) ** 2 / ((n - 1) @ v**2)
    rates = []
    for rows in np.transpose(np.triu_indices(len(n), 1)) if by_pair else [np.arange(len(n))]:
        share, own, k = n[rows] / n[rows].sum(), v[rows], len(rows)
        mean = (1 - share) @ own
        own_df = mean**2 / ((1 - 2 * share) @ own**2 + (share @ own) ** 2)
        critical = special.fdtri(k - 1, df, 0.95) * (k - 1) * variance / mean
        rates.append(f_upper(critical, own_df, error_df))
    return np.nan_to_num(rates)


def _levene_p(samples: Sequence[Floats]) -> float:
    k, n = len(samples), sum(map(len, samples))
    return float(f_upper(anova_f(distances(samples)), k - 1, n - k))


def equal_variance(test: ClassicalTest, study: Study) -> Finding | None:
    """Whether pooling these variances would make the test reject too often, or too seldom."""
    if min(map(len, study.samples)) < 3 or all(map(is_constant, study.samples)):
        return None
    is_pairwise, sds = study.call.function == "pairwise_t_test", np.sqrt(moments(study.samples)[2])
    rates, p = _rejection_rates(study.samples, is_pairwise), _levene_p(study.samples)
    rate, verdict = rates.max(), TIMES_OFF.grade(p, rates.max() / 0.05)
    if verdict == "ok" and rates.min() < 0.025:
        rate, verdict = rates.min(), at_most_caution(TIMES_OFF.grade(p, 2))
    remedy = study.call.without("var_equal", "pool_sd")
    remedy = remedy.with_arguments(pool_sd=False) if is_pairwise else remedy
    if study.call.function == "permutation_test":
        remedy = remedy.with_arguments(statistic="t")
    return finding_of(
        "equal_variance",
        verdict,
        remedy if sds.all() or study.call.function in ("t_test", "permutation_test") else None,
        least=sds.min(),
        most=sds.max(),
        rate=float(f"{rate:.2g}"),
        is_pairwise=is_pairwise,
        is_chance=verdict == "ok" and not 0.025 < rate < 0.075,
    )


def equal_spread(test: ClassicalTest, study: Study) -> Finding | None:
    """The same on the ranks, once each sample's median has been taken away."""
    if min(map(len, study.samples)) < 3 or any(map(is_constant, study.samples)):
        return None
    ranks = ranked([sample - np.median(sample) for sample in study.samples])
    (rate,) = _rejection_rates(ranks, False)
    verdict = at_most_caution(TIMES_OFF.grade(_levene_p(ranks), rate / 0.05))
    welch = "t_test" if study.call.function == "wilcox_test" else "oneway_test"
    remedy = instead(study, welch, "alternative", "mu", "conf_level")
    is_safe = verdict != "ok" and not normality(test, study).is_flagged
    return finding_of("equal_spread", verdict, remedy if is_safe else None, rate=round(rate, 2))

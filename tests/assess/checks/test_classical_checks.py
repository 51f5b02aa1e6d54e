"""What ``check`` says of a test: the better test where one is needed, and nothing where not."""

import numpy as np
import pytest

from tests.inference.classical.examples import CALLS, run

rng = np.random.default_rng(2)
bell, skewed = rng.normal(size=500), rng.lognormal(size=500)
NAMES = {
    "bell": bell,
    "skewed": skewed,
    "wild": np.append(bell[:14], 30),
    "few": bell[20:35],
    "wide": 5 * bell[:12],
    "many": bell[100:180],
    "after": bell[20:35] + 0.3 * bell[40:55],
    "rare": np.arange(30) < 2,
    "u": bell[:80] ** 2 + 0.2 * bell[100:180],
    "v": bell[:80],
}


@pytest.mark.parametrize(
    ("call", "name", "remedy"),
    [
        (
            "t_test(wild, few, alternative='less')",
            "normality",
            'wilcox_test(x, y, alternative="less")',
        ),
        ("t_test(wild, mu=1)", "normality", "binom_test("),
        ("t_test(wild, few, paired=True)", "normality", "wilcox_test(x, y, paired=True)"),
        ("t_test(rare, mu=0.2)", "normality", "binom_test([2, 28], p=0.2)"),
        ("t_test(wide, many, var_equal=True)", "equal_variance", "t_test(x, y)"),
        ("t_test(few, after)", "pairing", "t_test(x, y, paired=True)"),
        ("oneway_test([wild, few, many])", "normality", "kruskal_test(x)"),
        ("pairwise_t_test([wide, few, many])", "equal_variance", "pool_sd=False"),
        ("permutation_test(wide, many, B=99)", "equal_variance", 'statistic="t"'),
        ("wilcox_test(wide, many)", "equal_spread", "t_test(x, y)"),
        ("wilcox_test(skewed, mu=1)", "symmetry", "binom_test("),
        ("var_test(skewed, bell)", "normal_tails", "levene_test([x, y])"),
        ("levene_test([skewed, 2 * skewed], center='mean')", "centre", "levene_test(x)"),
        ("ks_test(few, 'pnorm', few.mean(), few.std())", "fixed_parameters", "shapiro_test(x)"),
        ("ks_test(bell.round(), skewed.round())", "ties", "exact=True"),
        ("cor_test(wild, wild + few)", "influence", 'method="spearman"'),
        ("cor_test(v, u)", "linearity", 'lm("y ~ poly(x, 2'),
        ("cor_test(u, v, method='kendall')", "monotonicity", 'lm("x ~ poly(y, 2'),
        ("chisq_test([[3, 1], [1, 3]])", "expected_counts", "fisher_test([[3, 1], [1, 3]])"),
        ("chisq_test([3, 1, 2])", "expected_counts", "simulate_p_value=True"),
        ("prop_test(1, 8, 0.3)", "expected_counts", "binom_test(1, 8, p=0.3)"),
        ("mcnemar_test([[9, 4], [1, 9]])", "expected_counts", "binom_test([4, 1])"),
    ],
)
def test_a_broken_assumption_leads_to_a_test_that_runs_and_is_sound(call, name, remedy):
    checks = run(call, **NAMES).check()
    assert checks.table.verdict[name] in ("caution", "problem")
    assert remedy in checks.advice
    given = run(f"(lambda x, y=None, *_, **__: dict(x=x, y=y))({call.partition('(')[2]}", **NAMES)
    assert "problem" not in set(run(checks.advice, **given).check().table.verdict) or "lm" in remedy


@pytest.mark.parametrize(
    "call",
    [
        *(call for call in CALLS if "B=999" not in call),
        "t_test(skewed)",
        "t_test(skewed[:250], skewed[250:])",
        "t_test(bell[:200], 3 * bell[200:400], var_equal=True)",
        "t_test(sorted(few), sorted(after))",
        "cor_test(v, v + many)",
    ],
)
def test_a_sound_test_is_left_alone(call):
    checks = run(call, **NAMES).check()
    assert set(checks.table.verdict) == {"ok", "not assessed"}
    assert not any(checks.table.remedy)
    assert checks.advice is None

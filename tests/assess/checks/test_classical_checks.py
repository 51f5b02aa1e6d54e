"""What ``check`` says of a test: the better test where one is needed, and nothing where not."""

import numpy as np
import pandas as pd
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
ROWS = pd.DataFrame({"w": np.append(NAMES["wild"], NAMES["few"]), "g": np.arange(30) < 15})


@pytest.mark.parametrize(
    ("call", "name", "remedy"),
    [
        (
            "t_test(wild, few, alternative='less')",
            "normality",
            'wilcox_test(x, y, alternative="less", conf_int=True)',
        ),
        ("t_test(wild, mu=1)", "normality", "binom_test("),
        ("t_test(wild, few, paired=True)", "normality", "wilcox_test(x, y, paired=True"),
        ("t_test(wild + 9)", "normality", "wilcox_test(x, conf_int=True)"),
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
        ("cor_test(wild, wild[::-1] ** 2)", "extreme_values", 'method="spearman"'),
        ("t_test('w ~ 1', data, subset=data.w.notna())", "normality", "binom_test("),
        ("t_test('w ~ g', data, subset=data.w.notna())", "normality", "subset=subset"),
        ("cor_test(pd.Series(v), pd.Series(u, range(80, 160)))", "linearity", "lm("),
        ("cor_test(v, u)", "linearity", 'lm("y ~ poly(x, 2'),
        ("cor_test(u, v, method='kendall')", "monotonicity", 'lm("x ~ poly(y, 2'),
        ("chisq_test([[3, 1], [1, 3]])", "expected_counts", "fisher_test([[3, 1], [1, 3]])"),
        ("chisq_test([3, 1, 2])", "expected_counts", "simulate_p_value=True"),
        ("prop_test(1, 8, 0.3)", "expected_counts", "binom_test(1, 8, p=0.3)"),
        ("mcnemar_test([[9, 4], [1, 9]])", "expected_counts", "binom_test([4, 1])"),
    ],
)
def test_a_broken_assumption_leads_to_a_test_that_runs_and_is_sound(call, name, remedy):
    test = run(call, **NAMES, data=ROWS, pd=pd)
    checks = test.check()
    assert checks.table.verdict[name] in ("caution", "problem")
    assert remedy in checks.advice.replace("test.given.", "")
    better = run(checks.advice, test=test, data=ROWS, x=None, y=None)
    assert "problem" not in set(better.check().table.verdict) or "lm" in remedy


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


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        (
            range(4, 15),
            [5.39, 5.73, 6.08, 6.42, 6.77, 7.11, 7.46, 7.81, 8.15, 12.74, 8.84],
            "to 1.0",
        ),
        (
            [8] * 10 + [19],
            [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 5.56, 7.91, 6.89, 12.5],
            "constant",
        ),
    ],
)
def test_anscombes_stray_pairs_are_not_called_curves(x, y, words):
    table = run("cor_test(x, y)", x=x, y=y).check().table
    assert table.verdict["linearity"] == "ok"
    assert words in table.finding["influence"]


def test_tukeys_comparisons_are_checked_as_their_model_is():
    rows = {"y": np.append(bell[:200], 4 * bell[200:400]), "g": np.repeat(list("abcd"), 100)}
    pairs = run('tukey_hsd(aov("y ~ g", data))', data=rows)
    assert run("check(pairs)", pairs=pairs).table.verdict["nonconstant_variance"] == "problem"
    assert "constant variance" in pairs.report().html

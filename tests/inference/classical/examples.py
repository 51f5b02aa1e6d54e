"""One call of each kind of test, as text, and the names that the calls and their remedies use."""

import warnings

import numpy as np

import islr_py as islr
from tests.support import dataset

rng = np.random.default_rng(1)
NAMES = {
    "data": dataset("ToothGrowth").assign(long=lambda d: d.len > 20),
    "x": (x := rng.normal(10, 2, 24)),
    "y": 0.4 * x + rng.normal(5, 2, 24),
}
CALLS = [
    "t_test(x, mu=9)",
    't_test(x, y, "greater", paired=True)',
    't_test("len ~ supp", data)',
    't_test("len ~ supp", data, var_equal=True, subset="dose < 2")',
    'oneway_test("len ~ dose", data)',
    'oneway_test("len ~ dose", data, var_equal=True)',
    'pairwise_t_test("len ~ dose", data)',
    "var_test(x, y)",
    'bartlett_test("len ~ dose", data)',
    'levene_test("len ~ dose", data)',
    "wilcox_test(x, y, paired=True, conf_int=True)",
    'wilcox_test("len ~ supp", data, exact=False)',
    'kruskal_test("len ~ dose", data)',
    'ks_test(x, "pnorm", 9, sd=2)',
    'ks_test("len ~ supp", data)',
    'shapiro_test("len ~ 1", data)',
    "cor_test(x, y)",
    'cor_test(x, y, method="spearman")',
    'cor_test("~ dose + len", data, method="kendall")',
    'chisq_test("~ supp + long", data)',
    "chisq_test([18, 30, 12], p=[0.2, 0.5, 0.3], simulate_p_value=True, B=99, seed=1)",
    'fisher_test("long ~ supp", data)',
    'fisher_test("long ~ dose", data)',
    "mcnemar_test([[20, 15], [5, 30]])",
    "mcnemar_test([[20, 15, 6], [5, 30, 9], [8, 4, 12]])",
    'prop_test(42, 100, alternative="less")',
    'prop_test("long ~ supp", data)',
    "prop_test([15, 25, 30], [50, 50, 60])",
    "binom_test(7, 20, 0.6)",
    'permutation_test("len ~ supp", data, B=999, seed=1)',
    'permutation_test([1.2, 3.4, -0.5, 2.2, 4.1, 0.7], statistic="median")',
]


def run(call, **names):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", islr.IslrWarning)
        return eval(call, dict(vars(islr)), NAMES | names)

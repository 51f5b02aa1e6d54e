"""The formula and the working of each effect size."""

import math

import numpy as np

from islr_py.assess.teaching.arithmetic import (
    Arithmetic,
    Number,
    function,
    root,
)
from islr_py.assess.teaching.classical.statistics import rank_sum_of
from islr_py.inference.classical.chi_squared import (
    independent_counts,
    pearson_statistic,
)
from islr_py.inference.classical.means import anova_f, moments
from islr_py.inference.classical.ranks import ranked
from islr_py.inference.classical.result import HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.inference.classical.variances import distances


def effect_working(kind: str, test: HypothesisTest, study: Study) -> tuple[str, Arithmetic | None]:
    """The effect size's formula, and its arithmetic unless the statistic's lesson has that."""
    samples, counts = study.independent, study.counts.to_numpy()
    if kind.startswith("t_"):
        n, means, v = moments(samples)
        sd = (
            (test.stderr or 0) / math.sqrt((1 / n).sum())
            if kind == "t_pooled"
            else math.sqrt(v.mean())
        )
        return "d = (estimate − μ₀) / SD", (
            Number(means[0] - means[1:].sum()) - test.null_value
        ) / sd
    if kind in ("anova", "welch_anova", "kruskal"):
        f = anova_f(ranked(samples)) if kind == "kruskal" else test.statistic
        top, error_df = Number(len(samples) - 1) * f, sum(map(len, samples)) - len(samples)
        return "η² = (k − 1) F / ((k − 1) F + n − k)", top / (top + error_df)
    if kind in ("rank_sum", "signed_rank"):
        found, symbol = rank_sum_of(test, study), "W" if samples[1:] else "V"
        return f"r = {symbol} / E − 1", Number(found.statistic) / found.mean - 1
    if kind in ("v", "w"):
        expected = getattr(test, "_expected", independent_counts(counts))
        statistic = Number(pearson_statistic(counts[expected > 0], expected[expected > 0]))
        if kind == "w":
            return "w = √(X² / n)", root(statistic / counts.sum())
        k = min(counts.any(axis=0).sum(), counts.any(axis=1).sum()) - 1
        formula = "V = √(X² / (n × (min(rows, columns) − 1))), with no continuity correction"
        return formula, root(statistic / (Number(counts.sum()) * k))
    if kind == "h":
        a, b = [
            function("2 asin(√{})", lambda p: 2 * np.arcsin(np.sqrt(p)), p)
            for p in (*test._estimates.values(), *test._null_values.values())
        ]
        return "h = 2 asin(√p₁) − 2 asin(√p₂)", a - b
    if kind.endswith(("sd", "spread")):
        away = distances(samples, study.call.keywords.get("center", "median"))
        sizes = (
            [d.mean() for d in away] if kind.endswith("spread") else np.sqrt(moments(samples)[2])
        )
        top, bottom = sizes if len(sizes) == 2 else (max(sizes), min(sizes))
        return "one group's spread / another's", Number(top) / bottom
    if kind == "discordant":
        return "b / c", Number(counts[0, 1]) / counts[1, 0]
    return _OTHER_EFFECTS.get(kind, "the correlation itself"), None


_OTHER_EFFECTS = {
    "odds_ratio": "the value that makes this table likeliest, given its totals: near ad / bc",
    "asymmetry": "√(X² / the number of pairs that differ)",
    **dict.fromkeys(["gap", "normal_gap"], "max |F₁(x) − F₂(x)|"),
}

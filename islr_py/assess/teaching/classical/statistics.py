"""The formula and the working of each test's statistic."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

from islr_py.assess.teaching.arithmetic import (
    ONE,
    Arithmetic,
    Number,
    function,
    line,
    root,
    squared,
    total,
)
from islr_py.inference.classical.chi_squared import (
    ChiSquaredTest,
)
from islr_py.inference.classical.correlation import kendall_parts
from islr_py.inference.classical.means import moments, pooled, sums_of_squares
from islr_py.inference.classical.null import Density
from islr_py.inference.classical.ranks import RankSum, ranked
from islr_py.inference.classical.result import HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.inference.classical.variances import distances
from islr_py.numerics.fixed_margins import log_probability
from islr_py.results.readable import readable

_MOST_TERMS = 8
# A formula, and its lines of working.
Working = tuple[str, Sequence[str | None]]


def stated(symbol: str, value: float) -> str:
    """A line with no arithmetic."""
    return f"{symbol} = {readable(float(value), 4)}"


def _sum(terms: Sequence[Arithmetic]) -> Arithmetic:
    """The terms written out, or if they are many, the first few and what the rest come to."""
    if len(terms) <= _MOST_TERMS:
        return total(terms)
    return total([*terms[:3], sum(float(term.redone(17)) for term in terms[3:])])


def _log(operand: Arithmetic | float) -> Arithmetic:
    return function("log({})", np.log, operand)


def _t(test: HypothesisTest, study: Study) -> Working:
    (n, _, v), se, df = moments(study.independent), test.stderr or 0, test.parameter
    mean, s = "d̄" if study.is_paired else "x̄", Number(math.sqrt(v[0]))
    formula = f"t = ({mean} − μ₀) / SE, where SE = s / √n, with n − 1 df"
    lines = [line("SE", s / root(n[0]), se)]
    if len(n) == 2:
        shares = [Number(v[k]) / n[k] for k in (0, 1)]
        parts = total([squared(shares[k]) / (n[k] - 1) for k in (0, 1)])
        formula = "t = (x̄₁ − x̄₂ − μ₀) / SE, where SE = √(s₁² / n₁ + s₂² / n₂)"
        lines = [
            line("SE", root(total(shares)), se),
            line("df", squared(total(shares)) / parts, df),
        ]
    if test._declared("explain")[0].statistic == "t_pooled":
        formula = "t = (x̄₁ − x̄₂ − μ₀) / SE, where SE = √(s² × (1 / n₁ + 1 / n₂))"
        variance = se**2 / (1 / n).sum()
        lines = [line("s²", Number(variance * df) / df, variance)]
        lines += [line("SE", root(Number(variance) * (ONE / n[0] + ONE / n[1])), se)]
    return formula, [*lines, line("t", _departure(test) / se, test.statistic)]


def _departure(test: HypothesisTest) -> Arithmetic:
    """The mean, or the difference in means, less its null value."""
    first, *others = test._estimates.values()
    return (Number(first) - others[0] if others else Number(first)) - float(test.null_value)


def _anova(test: HypothesisTest, study: Study) -> Working:
    samples = study.samples
    if study.call.function == "levene_test":
        samples = distances(samples, study.call.keywords.get("center", "median"))
    (between, within), (df, error_df) = sums_of_squares(samples), test.parameters.values()
    f = (Number(between) / df) / (Number(within) / error_df)
    return "F = (between SS / (k − 1)) / (within SS / (n − k))", [line("F", f, test.statistic)]


def _welch_anova(test: HypothesisTest, study: Study) -> Working:
    (n, means, v), k = moments(study.samples), len(study.samples)
    w = n / v
    between, a = w @ (means - w @ means / w.sum()) ** 2, ((1 - w / w.sum()) ** 2 / (n - 1)).sum()
    f = (Number(between) / (k - 1)) / (ONE + Number(2) * (k - 2) * a / (k**2 - 1))
    return (
        "F = (Σ w (x̄ − m)² / (k − 1)) / (1 + 2 (k − 2) A / (k² − 1))\n"
        "w = n / s², m = Σ w x̄ / Σ w, A = Σ (1 − w / Σ w)² / (n − 1)",
        [line("F", f, test.statistic)],
    )


def _variance_ratio(test: HypothesisTest, study: Study) -> Working:
    first, second = moments(study.samples)[2]
    return "F = s₁² / s₂² / r₀", [
        line("F", Number(first) / second / test.null_value, test.statistic)
    ]


def _bartlett(test: HypothesisTest, study: Study) -> Working:
    (n, _, v), (variance, df) = moments(study.samples), pooled(study.samples)
    c = 1 + ((1 / (n - 1)).sum() - 1 / df) / (3 * (len(n) - 1))
    terms = [Number(m - 1) * _log(Number(variance) / own) for m, own in zip(n, v, strict=True)]
    return (
        "K² = Σ (nᵢ − 1) log(s² / sᵢ²) / C\nC = 1 + (Σ 1 / (nᵢ − 1) − 1 / (n − k)) / (3 (k − 1))",
        [line("K²", _sum(terms) / c, test.statistic)],
    )


def rank_sum_of(test: HypothesisTest, study: Study) -> RankSum:
    """W or V, ranked as the test ranked it."""
    digits = study.call.keywords.get("digits_rank", math.inf)
    return RankSum.of(study.independent, test.null_value or 0, int(digits) if digits < 99 else None)


def _wilcoxon(test: HypothesisTest, study: Study) -> Working:
    found, symbol = rank_sum_of(test, study), test.statistic_name
    n = Number(found.sizes[0])
    formula = "V = Σ ranks above the null value, and E = n (n + 1) / 4"
    lines = [f"V = {test.statistic:,.12g}", line("E", n * (n + 1) / 4, found.mean)]
    if symbol == "W":
        formula, least = "W = R₁ − n₁ (n₁ + 1) / 2, and E = n₁ n₂ / 2", n * (n + 1) / 2
        lines = [line("W", Number(test.statistic + least.redone(17)) - least, test.statistic)]
        lines += [line("E", n * found.sizes[1] / 2, found.mean)]
    if isinstance(test._null, Density):
        z, gap = test._null.observed, Number(test.statistic) - found.mean
        shift = round(test.statistic - found.mean - z * found.sd, 1)
        gap = gap - shift if shift > 0 else gap + -shift if shift else gap
        formula += f"\nz = ({symbol} − E{' ± ½' * bool(shift)}) / SD"
        lines += [line("z", gap / found.sd, z)]
    return formula, lines


def _kruskal(test: HypothesisTest, study: Study) -> Working:
    (between, within), n = sums_of_squares(ranked(study.samples)), sum(map(len, study.samples))
    h = (Number(n) - 1) * between / (between + within)
    return "H = (n − 1) × between SS / total SS, of the ranks", [line("H", h, test.statistic)]


def _ks(test: HypothesisTest, study: Study) -> Working:
    gap = {"two.sided": "|F₁(x) − F₂(x)|", "greater": "(F₁(x) − F₂(x))", "less": "(F₂(x) − F₁(x))"}
    worked = stated("D", test.statistic)
    if len(study.samples) == 2:
        at = np.concatenate(study.samples)
        below = [np.searchsorted(np.sort(sample), at, "right") for sample in study.samples]
        sizes = [len(sample) for sample in study.samples]
        gaps = below[0] / sizes[0] - below[1] / sizes[1]
        k = {"two.sided": np.abs(gaps), "greater": gaps, "less": -gaps}[study.alternative].argmax()
        high, low = [Number(below[j][k]) / sizes[j] for j in (0, 1)][:: 1 if gaps[k] > 0 else -1]
        worked = f"{stated('x', at[k])}\n{line('D', high - low, test.statistic)}"
    return f"D = max {gap[study.alternative]}", [worked]


def _shapiro(test: HypothesisTest, study: Study) -> Working:
    squares = float(study.values.var() * len(study.values))
    w = squared(math.sqrt(test.statistic * squares)) / squares
    return "W = (Σ aᵢ x₍ᵢ₎)² / Σ (xᵢ − x̄)²", [line("W", w, test.statistic)]


def _r(samples: Sequence[Any]) -> Arithmetic:
    (xx, xy), (_, yy) = np.cov(*samples) * (len(samples[0]) - 1)
    return Number(xy) / root(Number(xx) * yy)


def _pearson(test: HypothesisTest, study: Study) -> Working:
    t = Number(test.estimate) * root(test.parameter) / root(ONE - squared(test.estimate))
    return (
        "r = Σ (xᵢ − x̄)(yᵢ − ȳ) / √(Σ (xᵢ − x̄)² × Σ (yᵢ − ȳ)²)\nt = r √(n − 2) / √(1 − r²)",
        [line("r", _r(study.samples), test.estimate), line("t", t, test.statistic)],
    )


def _spearman(test: HypothesisTest, study: Study) -> Working:
    n, ranks = Number(len(study.values)), [ranked([sample])[0] for sample in study.samples]
    lines = [line("ρ", _r(ranks), test.estimate)]
    lines += [line("S", (ONE - test.estimate) * n * (squared(n) - 1) / 6, test.statistic)]
    formula = "ρ = the correlation of the ranks, and S = (1 − ρ) n (n² − 1) / 6"
    if isinstance(test._null, Density):
        t = Number(test.estimate) * root(n - 2) / root(ONE - squared(test.estimate))
        formula += "\nt = ρ √(n − 2) / √(1 − ρ²)"
        lines += [line("t", t, test._null.observed)]
    return formula, lines


def _kendall(test: HypothesisTest, study: Study) -> Working:
    tau, score, variance = kendall_parts(*study.samples)
    pairs = score / tau if tau else math.comb(len(study.values), 2)
    formula, lines = "τ = (C − D) / pairs", [line("τ", Number(score) / pairs, tau)]
    if test.statistic_name == "T":
        return f"{formula}, and T = C", [
            *lines,
            line("T", (Number(pairs) + score) / 2, test.statistic),
        ]
    z = Number(round(test.statistic * math.sqrt(variance))) / math.sqrt(variance)
    return f"{formula}, and z = (C − D) / SD", [*lines, line("z", z, test.statistic)]


def _chi_squared(test: ChiSquaredTest, study: Study) -> Working:
    cells, c = zip(test._counts.flat, test._expected.flat, strict=True), test._correction
    terms = [
        squared(Number(max(o, e)) - min(o, e) - c if c else Number(o) - e) / e for o, e in cells
    ]
    formula = "X² = Σ (|O − E| − c)² / E" if c else "X² = Σ (O − E)² / E"
    if test._declared("explain")[0].claim == "association":
        formula += ", where E = row total × column total / n"
    lines = [line("X²", _sum(terms), test.statistic)]
    if study.alternative != "two.sided" and test._null:
        formula += "\nz = √X², with the sign of the difference"
        lines.append(stated("z", test._null.observed))
    return formula, lines


def _mcnemar(test: ChiSquaredTest, study: Study) -> Working:
    upper, is_corrected = np.triu_indices(len(test._counts), 1), bool(test._correction)
    pairs = zip(test._counts[upper], test._counts.T[upper], strict=True)
    terms = [
        squared(Number(max(b, c)) - min(b, c) - 1 if is_corrected else Number(b) - c)
        / (Number(b) + c)
        for b, c in pairs
        if b + c
    ]
    formula = "X² = (|b − c| − 1)² / (b + c)" if is_corrected else "X² = Σ (b − c)² / (b + c)"
    return formula, [line("X²", _sum(terms), test.statistic)]


def _fisher(test: HypothesisTest, study: Study) -> Working:
    table = study.counts.to_numpy().astype(np.intp)
    chance = readable(math.exp(log_probability(table)), 4)
    if table.size <= _MOST_TERMS:
        top = " ".join(f"{k}!" for k in (*table.sum(axis=1), *table.sum(axis=0)))
        chance = f"{top} / ({' '.join(f'{k}!' for k in (table.sum(), *table.flat))}) = {chance}"
    formula = "With no association, P(table) = product of totals! / (n! × product of cells!)"
    return formula, [f"P(this table) = {chance}"]


def _binomial(test: HypothesisTest, study: Study) -> Working:
    x, n, p = int(test.statistic), int(test.parameter), test.null_value
    worked = f"C({n}, {x}) × {readable(p, 6)}^{x} × {readable(1 - p, 6)}^{n - x}"
    chance = readable(float(scipy.stats.binom.pmf(x, n, p)), 4)
    return "P(X = x) = C(n, x) p₀^x (1 − p₀)^(n − x)", [f"P(X = {x}) = {worked} = {chance}"]


def _permutation(test: HypothesisTest, study: Study) -> Working:
    formula = f"T = the {test.statistic_name}{', less μ₀' * bool(test.null_value)}"
    return formula, [stated("T", test.statistic)]


STATISTICS: dict[str, Callable[[Any, Study], Working]] = {
    **dict.fromkeys(["t_one", "t_paired", "t_pooled", "t_welch"], _t),
    **dict.fromkeys(["anova", "levene"], _anova),
    **dict.fromkeys(["signed_rank", "rank_sum"], _wilcoxon),
    **dict.fromkeys(["ks_one", "ks_two"], _ks),
    **{
        worked.__name__[1:]: worked
        for worked in (
            *(_welch_anova, _variance_ratio, _bartlett, _kruskal, _shapiro, _pearson, _spearman),
            *(_kendall, _chi_squared, _mcnemar, _fisher, _binomial, _permutation),
        )
    },
}

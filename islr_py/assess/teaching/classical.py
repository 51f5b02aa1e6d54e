"""A classical test, worked out: its statistic, p-value, interval and effect size."""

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
from islr_py.inference.classical import phrases
from islr_py.inference.classical.chi_squared import (
    ChiSquaredTest,
    independent_counts,
    pearson_statistic,
)
from islr_py.inference.classical.correlation import kendall_parts
from islr_py.inference.classical.means import anova_f, moments, pooled, sums_of_squares, welch_parts
from islr_py.inference.classical.null import Density
from islr_py.inference.classical.pairwise import PairwiseTTest
from islr_py.inference.classical.ranks import RankSum, ranked
from islr_py.inference.classical.result import ClassicalTest, HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.inference.classical.variances import distances
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.fixed_margins import log_probability
from islr_py.results.document import Lesson, Prose
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_TERMS = 8
# A formula, and its lines of working.
Working = tuple[str, Sequence[str | None]]


def lessons_on(test: ClassicalTest) -> dict[str, Lesson]:
    """The lessons, by the names that ``what=`` takes."""
    if (kind := test._kind) is None or (study := test._study) is None:
        return {}
    if isinstance(test, PairwiseTTest):
        return _of_pairs(test)
    assert isinstance(test, HypothesisTest)
    words = {
        "is_corrected": bool(getattr(test, "_correction", 0)),
        "is_two": len(study.independent) == 2,
    }
    meaning = say(f"tests.statistic.{kind.statistic}", **words)
    with np.errstate(all="ignore"):
        working = _STATISTICS[kind.statistic](test, study)
    lessons = {
        "statistic": _lesson(say("tests.lesson.statistic"), working, meaning),
        "p_value": _p_value(test),
    }
    if test.conf_int and not np.isnan(test.conf_int).any():
        lessons["conf_int"] = _interval(test, study, *test.conf_int)
    ((name, effect),) = test._effects(study.level).items()
    formula, arithmetic = _effect(effect.kind, test, study)
    worked = line(name, arithmetic, effect.estimate) if arithmetic else None
    working = formula, [worked or _value(name, effect.estimate)]
    return lessons | {
        "effect_size": _lesson(name, working, say(f"tests.effect.{effect.kind}.meaning"))
    }


def _lesson(name: Prose | str, working: Working, meaning: Prose) -> Lesson:
    return Lesson(str(name), working[0], "\n".join(filter(None, working[1])), meaning)


def _value(symbol: str, value: float) -> str:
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
    (between, a), k = welch_parts(study.samples), len(study.samples)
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


def _rank_sum(test: HypothesisTest, study: Study) -> RankSum:
    digits = study.call.keywords.get("digits_rank", math.inf)
    return RankSum.of(study.independent, test.null_value or 0, int(digits) if digits < 99 else None)


def _wilcoxon(test: HypothesisTest, study: Study) -> Working:
    found, symbol = _rank_sum(test, study), test.statistic_name
    n = Number(found.sizes[0])
    formula = "V = Σ ranks above the null value, and E = n (n + 1) / 4"
    lines = [_value("V", test.statistic), line("E", n * (n + 1) / 4, found.mean)]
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
    worked = _value("D", test.statistic)
    if len(study.samples) == 2:
        at = np.concatenate(study.samples)
        below = [np.searchsorted(np.sort(sample), at, "right") for sample in study.samples]
        sizes = [len(sample) for sample in study.samples]
        gaps = below[0] / sizes[0] - below[1] / sizes[1]
        k = {"two.sided": np.abs(gaps), "greater": gaps, "less": -gaps}[study.alternative].argmax()
        high, low = [Number(below[j][k]) / sizes[j] for j in (0, 1)][:: 1 if gaps[k] > 0 else -1]
        worked = f"{_value('x', at[k])}\n{line('D', high - low, test.statistic)}"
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
    return "ρ = the correlation of the ranks, and S = (1 − ρ) n (n² − 1) / 6", lines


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
        lines.append(_value("z", test._null.observed))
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
    return formula, [_value("T", test.statistic)]


_STATISTICS: dict[str, Callable[[Any, Study], Working]] = {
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


def _p_value(test: HypothesisTest) -> Lesson:
    null = test._null
    assert null is not None
    seen = readable(float(null.observed), 4)
    below, above = (f"P({null.symbol} {sign} {seen})" for sign in "≤≥")
    smaller = below if null.is_low else above
    rarer = "P(a result no more likely than this one)"
    chance = {"less": below, "greater": above, "rarer": rarer}.get(null.side, f"2 × {smaller}")
    if null.side == "two.sided" and test._declared("explain")[0].statistic == "permutation":
        chance = f"P(|{null.symbol}| ≥ {seen.lstrip('−')})"
    p = f"= {readable(test.p_value)}" if test.p_value > 1e-300 else f"< {readable(1e-300)}"
    p = "= 1, at most" if test.p_value == 1 and chance.startswith("2") else p
    is_simulated = (
        test._declared("explain")[0].statistic in ("shapiro", "fisher")
        and "simulated" not in test.method
    )
    name = "statistic's distribution under that hypothesis" if is_simulated else null.name
    working = (
        "p-value = P(a result at least this extreme, if H₀ is true)",
        [f"p-value = {chance} {p}"],
    )
    meaning = say("tests.lesson.p_value.meaning", distribution=name)
    return _lesson(say("tests.lesson.p_value.name"), working, meaning)


def _interval(test: HypothesisTest, study: Study, low: float, high: float) -> Lesson:
    level, kind = test.conf_level, test._declared("explain")[0]
    formula = _INTERVALS.get(kind.quantity if kind.statistic != "binomial" else "", _BY_TESTING)
    lines: list[str | None] = [f"from {readable(low, 4)} to {readable(high, 4)}"]
    if test.stderr:
        t = t_multiplier(
            level if study.alternative == "two.sided" else 2 * level - 1, test.parameter
        )
        estimate, margin = Number(phrases.point_estimate(test) or 0), Number(t) * test.stderr
        formula = "estimate ± t* × SE, where t* is a quantile of the t distribution"
        lines = [line("lower", estimate - margin, low), line("upper", estimate + margin, high)]
    words = {"level": level, "quantity": phrases.quantity(test), "is_exact": test._is_exact}
    name, meaning = (say(f"tests.lesson.interval.{part}", **words) for part in ("name", "meaning"))
    return _lesson(name, (formula, lines), meaning)


_BY_TESTING = "every null value that neither one-sided test would reject"
_INTERVALS = {
    "variance_ratio": "(s₁² / s₂²) / F*, at the upper and the lower quantile F*",
    "correlation": "tanh(atanh(r) ± z* / √(n − 3))",
    "proportions": "p₁ − p₂ ± z* √(p₁ (1 − p₁) / n₁ + p₂ (1 − p₂) / n₂), plus any correction",
}


def _effect(kind: str, test: HypothesisTest, study: Study) -> tuple[str, Arithmetic | None]:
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
        found, symbol = _rank_sum(test, study), "W" if samples[1:] else "V"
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


def _of_pairs(test: PairwiseTTest) -> dict[str, Lesson]:
    table = test.tidy()
    at = int(np.argmin([each.p_value for each in test.tests.values()]))
    (a, b), clearest = list(test.tests.items())[at]
    words = {"pair": f"{a} − {b}", "n": len(table), "method": test.p_adjust_method}
    name, meaning = (
        say(f"tests.lesson.adjustment.{part}", **words) for part in ("name", "meaning")
    )
    working: Working = (
        "adjusted p-value = p_adjust(all the p-values)",
        [_value("adjusted p-value", table["p.value"][at])],
    )
    if test.p_adjust_method in ("holm", "bonferroni") and table["p.value"][at] < 1:
        worked = line(
            "adjusted p-value", Number(len(table)) * clearest.p_value, table["p.value"][at]
        )
        working = "adjusted p-value = m × the smallest of m p-values", [worked]
    return lessons_on(clearest) | {"p_adjust": _lesson(name, working, meaning)}

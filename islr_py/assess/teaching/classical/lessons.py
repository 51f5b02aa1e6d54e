"""A classical test's lessons: its statistic, p-value, interval and effect size."""

import math

import numpy as np

from islr_py.assess.teaching.arithmetic import (
    Number,
    line,
    root,
)
from islr_py.assess.teaching.classical.effect_sizes import effect_working
from islr_py.assess.teaching.classical.statistics import STATISTICS, Working, stated
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.classical import phrases
from islr_py.inference.classical.pairwise import PairwiseTTest
from islr_py.inference.classical.result import ClassicalTest, HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.inference.effects.tukey_hsd import TukeyHSD
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.simultaneous import tukey_multiplier
from islr_py.results.document import Lesson, Prose
from islr_py.results.readable import p_phrase, readable
from islr_py.results.wording import say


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
        working = STATISTICS[kind.statistic](test, study)
    lessons = {
        "statistic": _lesson(say("tests.lesson.statistic"), working, meaning),
        "p_value": _p_value(test),
    }
    if test.conf_int and not np.isnan(test.conf_int).any():
        lessons["conf_int"] = _interval(test, study, *test.conf_int)
    ((name, effect),) = test._effects(study.level).items()
    formula, arithmetic = effect_working(effect.kind, test, study)
    worked = line(name, arithmetic, effect.estimate) if arithmetic else None
    working = formula, [worked or stated(name, effect.estimate)]
    return lessons | {
        "effect_size": _lesson(name, working, say(f"tests.effect.{effect.kind}.meaning"))
    }


def _lesson(name: Prose | str, working: Working, meaning: Prose) -> Lesson:
    return Lesson(str(name), working[0], "\n".join(filter(None, working[1])), meaning)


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
        and not test._estimates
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
    tests = (
        "neither one-sided test would" if study.alternative == "two.sided" else "the test would not"
    )
    by_testing = f"every null value that {tests} reject"
    formula = _INTERVALS.get(kind.quantity if kind.statistic != "binomial" else "", by_testing)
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


_INTERVALS = {
    "variance_ratio": "(s₁² / s₂²) / F*, at the upper and the lower quantile F*",
    "correlation": "tanh(atanh(r) ± z* / √(n − 3))",
    "proportions": "p₁ − p₂ ± z* √(p₁ (1 − p₁) / n₁ + p₂ (1 − p₂) / n₂), plus any correction",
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
        [stated("adjusted p-value", table["p.value"][at])],
    )
    if test.p_adjust_method in ("holm", "bonferroni") and table["p.value"][at] < 1:
        worked = line(
            "adjusted p-value", Number(len(table)) * clearest.p_value, table["p.value"][at]
        )
        working = "adjusted p-value = m × the smallest of m p-values", [worked]
    return lessons_on(clearest) | {"p_adjust": _lesson(name, working, meaning)}


def tukey_lessons(result: TukeyHSD) -> dict[str, Lesson]:
    """For each term, its clearest pair: the studentized range, its p-value, and the interval."""
    lessons, fit = {}, result.fit
    for term, table in result.tables.items():
        if (rows := table.dropna()).empty:
            continue
        at = int((rows["diff"].abs() / (rows["upr"] - rows["lwr"])).to_numpy().argmax())
        gap, low, high, p = rows.iloc[at]
        k = math.isqrt(2 * len(table)) + 1
        df = float(result._df[term][table.notna().all(axis=1)][at])
        multiplier = tukey_multiplier(result.conf_level, k, df)
        se, formula = (high - gap) / multiplier, "q = √2 × |difference| / SE"
        lines: list[str | None] = [stated("SE", se)]
        if has_least_squares(fit) and not result._estimates.method:
            s, formula = fit.sigma(), f"SE = s × √(1 / n₁ + 1 / n₂)\n{formula}"
            lines = [line("SE", Number(s) * root((se / s) ** 2), se)]
        q, margin = math.sqrt(2) * abs(gap) / se, Number(multiplier * math.sqrt(2)) * se / root(2)
        lines += [line("q", root(2) * abs(gap) / se, q)]
        lines += [f"p-value = P(Q ≥ {readable(q, 4)}) {p_phrase(p).removeprefix('p ')}"]
        lines += [
            line("lower", Number(gap) - margin, low),
            line("upper", Number(gap) + margin, high),
        ]
        shown = round(df, 1) if df % 1 else int(df)
        name = say("tests.lesson.tukey.name", pair=rows.index[at], term=term)
        meaning = say("tests.lesson.tukey.meaning", k=k, df=shown, level=result.conf_level)
        lessons[term] = _lesson(name, (f"{formula}\ndifference ± q* × SE / √2", lines), meaning)
    return lessons

"""The assumptions of the classical tests. A remedy is the call of a better test."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy
from scipy import special

from islr_py.arrays import Floats
from islr_py.assess.checks.finding import Finding, RemedyKind, Sizes, at_most_caution, not_assessed
from islr_py.assess.checks.result import Checks
from islr_py.core.model_info import Topic
from islr_py.inference.classical import data_charts
from islr_py.inference.classical.chi_squared import LEAST_EXPECTED, ChiSquaredTest
from islr_py.inference.classical.distribution_fit import MOST_FOR_SHAPIRO, shapiro
from islr_py.inference.classical.effect_sizes import clopper_pearson
from islr_py.inference.classical.means import anova_f, moments, pooled
from islr_py.inference.classical.null import Density
from islr_py.inference.classical.ranks import ranked
from islr_py.inference.classical.result import ClassicalTest, HypothesisTest
from islr_py.inference.classical.study import Study, is_constant
from islr_py.inference.classical.variances import distances
from islr_py.numerics.distributions import f_upper, t_two_sided
from islr_py.numerics.fixed_margins import fisher_p_value
from islr_py.results.code import Code, PythonCall, python_value
from islr_py.results.document import Grade, Name, Prose
from islr_py.results.wording import say

_FEW_VALUES = 15
# The skewness of a sample's mean. Cochran's rule for a t interval asks for under 0.2.
_SKEW_OF_MEAN = Sizes(0.3, 0.55)
# In a large sample, only a value that outweighs all the rest is a reason to give up the mean.
_MANY_VALUES, _ONE_VALUE_RULES = 100, Sizes(0.6, 0.8)
# How many times too often, or too seldom, a test rejects; or its statistic's variance is off.
_TIMES_OFF = Sizes(1.5, 2)
_PICTURES = {
    **dict.fromkeys(["normality", "normal_tails", "centre"], data_charts.quantiles),
    **dict.fromkeys(["equal_variance", "equal_spread", "symmetry"], data_charts.boxes),
    **dict.fromkeys(["linearity", "monotonicity"], data_charts.scatter),
}


def check_test(test: ClassicalTest) -> Checks:
    """A finding for each assumption that the test declares, and that applies to its data."""
    kind, study = test._declared("check")
    findings: dict[str, Finding] = {}
    for name in kind.assumes:
        with np.errstate(all="ignore"):
            found = _CHECKS[name](test, study)
        if found and name in _PICTURES:
            found = replace(found, charts=partial(_PICTURES[name], study))
            if not found.is_flagged and max(map(len, study.samples)) < _FEW_VALUES:
                found = replace(found, text=Prose(found.text, " ", say("tests.check.too_few")))
        findings |= {name: found} if found else {}
    is_paired = study.is_paired or kind.statistic == "mcnemar"
    findings["independence"] = not_assessed(
        say("tests.check.independence.text", is_paired=is_paired)
    )
    topics = {
        name: Topic(*(str(say(f"tests.check.{name}.{part}")) for part in Topic._fields))
        for name in findings
    }
    return Checks(model=test.title, _subject=test.subject, _findings=findings, _topics=topics)


def _found(name: str, verdict: Grade, remedy: PythonCall | None = None, **values: Any) -> Finding:
    text = say(f"tests.check.{name}.text", is_flagged=verdict != "ok", **values)
    advice = "" if verdict == "ok" or remedy is None else str(remedy)
    return Finding(verdict, text, advice, kind=RemedyKind.MODEL)


def _instead(study: Study, function: str, *kept: str, **options: Any) -> PythonCall:
    """Another test of the same data, with those of the user's options that it shares."""
    given = study.call.keywords
    shared = {name: given[name] for name in (*kept, "subset") if name in given}
    return PythonCall(function, study.call.leading, shared | options)


def _sign_test(study: Study) -> PythonCall:
    gaps = study.values - study.call.keywords.get("mu", 0)
    counts = [int((gaps > 0).sum()), max(int((gaps != 0).sum()), 1)]
    return replace(_instead(study, "binom_test", "alternative").without("subset"), leading=counts)


def _shape(values: Floats) -> tuple[float, float, float]:
    """Skewness, excess kurtosis, and the p-value of a test of normality."""
    if len(values) < 4 or is_constant(values):
        return 0.0, 0.0, 1.0
    z = (values - values.mean()) / values.std()
    p = shapiro(z)[1] if len(z) <= MOST_FOR_SHAPIRO else scipy.stats.jarque_bera(z).pvalue
    return float((z**3).mean()), float((z**4).mean() - 3), float(p)


def _normality(test: ClassicalTest, study: Study) -> Finding:
    """What matters is the shape of each mean: skewness / √n, and kurtosis / n."""
    samples, graded = study.independent, []
    if study.group and "paired" in study.call.keywords:
        # All pairs of matched groups: each is held against the first.
        samples = [gaps[~np.isnan(gaps)] for gaps in np.subtract(samples[1:], samples[0])]
        labels = [f"{label} − {study.labels[0]}" for label in study.labels[1:]]
    else:
        labels = data_charts.sample_labels(study)
    for sample, label in zip(samples, labels, strict=True):
        (skew, kurtosis, p), n = _shape(sample), len(sample)
        size, p = max(abs(skew) / math.sqrt(n), kurtosis / n), p * len(samples)
        verdict = (_SKEW_OF_MEAN if n < _MANY_VALUES else _ONE_VALUE_RULES).grade(p, size)
        graded.append(
            (("ok", "caution", "problem").index(verdict), size, p, skew, label, verdict, n)
        )
    _, size, _, skew, label, verdict, n = max(graded)
    is_binary = len(np.unique(np.concatenate(samples))) == 2 and not study.is_paired
    question, shared = "ranks", ("alternative", "mu", "paired", "conf_level")
    if study.call.function != "t_test":
        remedy = None if "paired" in study.call.keywords else _instead(study, "kruskal_test")
    elif is_binary:
        question, remedy = "", _of_two_values(study)
    elif len(samples) == 2 or (study.is_paired and "mu" not in study.call.keywords):
        remedy = _instead(study, "wilcox_test", *shared)
    else:  # The signed rank test would take the skew for a shift.
        question, remedy = "the median", _sign_test(study)
    name = Prose(Name(study.response), " in ", Name(label)) if study.group else Name(label)
    return _found(
        "normality",
        verdict,
        remedy,
        sample=name,
        n=n,
        skew=skew,
        is_skewed=abs(skew) / math.sqrt(n) > size / 2,
        is_binary=is_binary,
        is_normal=min(row[2] for row in graded) > 0.02,
        changes_question=question if remedy else "",
    )


def _of_two_values(study: Study) -> PythonCall | None:
    """The exact test that the counts of the larger value call for."""
    low, high = np.unique(np.concatenate(study.samples))
    table = [[int((sample == value).sum()) for value in (high, low)] for sample in study.samples]
    mu, sided = (
        study.call.keywords.get("mu", 0),
        _instead(study, "", "alternative").without("subset"),
    )
    if len(table) == 2:
        return None if mu else replace(sided, function="fisher_test", leading=[table])
    exact = replace(sided, function="binom_test", leading=table)
    return exact.with_arguments(p=(mu - low) / (high - low)) if low < mu < high else None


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


def _equal_variance(test: ClassicalTest, study: Study) -> Finding | None:
    if min(map(len, study.samples)) < 3 or all(map(is_constant, study.samples)):
        return None
    is_pairwise, sds = study.call.function == "pairwise_t_test", np.sqrt(moments(study.samples)[2])
    rates, p = _rejection_rates(study.samples, is_pairwise), _levene_p(study.samples)
    rate, verdict = rates.max(), _TIMES_OFF.grade(p, rates.max() / 0.05)
    if verdict == "ok" and rates.min() < 0.025:
        rate, verdict = rates.min(), at_most_caution(_TIMES_OFF.grade(p, 2))
    remedy = study.call.without("var_equal", "pool_sd")
    remedy = remedy.with_arguments(pool_sd=False) if is_pairwise else remedy
    if study.call.function == "permutation_test":
        remedy = remedy.with_arguments(statistic="t")
    return _found(
        "equal_variance",
        verdict,
        remedy if sds.all() or study.call.function in ("t_test", "permutation_test") else None,
        least=sds.min(),
        most=sds.max(),
        rate=float(f"{rate:.2g}"),
        is_pairwise=is_pairwise,
        is_chance=verdict == "ok" and not 0.025 < rate < 0.075,
    )


def _equal_spread(test: ClassicalTest, study: Study) -> Finding | None:
    """The same on the ranks, once each sample's median has been taken away."""
    if min(map(len, study.samples)) < 3 or any(map(is_constant, study.samples)):
        return None
    ranks = ranked([sample - np.median(sample) for sample in study.samples])
    (rate,) = _rejection_rates(ranks, False)
    verdict = at_most_caution(_TIMES_OFF.grade(_levene_p(ranks), rate / 0.05))
    welch = "t_test" if study.call.function == "wilcox_test" else "oneway_test"
    remedy = _instead(study, welch, "alternative", "mu", "conf_level")
    is_safe = verdict != "ok" and not _normality(test, study).is_flagged
    return _found("equal_spread", verdict, remedy if is_safe else None, rate=round(rate, 2))


def _normal_tails(test: ClassicalTest, study: Study) -> Finding:
    """The variance of log s² is 1 + kurtosis / 2 times what the test supposes."""
    n, (_, kurtosis, p) = (
        np.array([len(s) for s in study.samples]),
        np.transpose([_shape(s) for s in study.samples]),
    )
    mean = float(n @ kurtosis / n.sum())
    verdict = _TIMES_OFF.grade(p.min() * len(p), max(1 + mean / 2, 1 / max(1 + mean / 2, 0.01)))
    remedy = None if "ratio" in study.call.keywords else _instead(study, "levene_test")
    if remedy and not study.group:
        remedy = replace(remedy, leading=[study.call.leading])
    return _found(
        "normal_tails", verdict if mean > 0 else at_most_caution(verdict), remedy, kurtosis=mean
    )


def _centre(test: ClassicalTest, study: Study) -> Finding:
    skew, _, p = _shape(data_charts.standardised(study))
    is_median = "center" not in study.call.keywords
    verdict = "ok" if is_median else Sizes(0.7, 1.5).grade(p, abs(skew))
    return _found("centre", verdict, study.call.without("center"), skew=skew, is_median=is_median)


def _symmetry(test: ClassicalTest, study: Study) -> Finding:
    """Miao, Gel and Gastwirth's (2006) comparison of the mean with the median."""
    values = study.values
    mean, median = float(values.mean()), float(np.median(values))
    size = np.divide(abs(mean - median), np.abs(values - median).mean() * math.sqrt(math.pi / 2))
    p = t_two_sided(size * math.sqrt(len(values) / (math.pi / 2 - 1)), math.inf)
    verdict = Sizes(0.15, math.inf).grade(p, size)
    # In a few steps of a scale, the median is too coarse to compare with the mean.
    if (values == median).mean() > 0.1 and len(values) > 10:
        verdict = Sizes(0.7, math.inf).grade(_shape(values)[2], abs(_shape(values)[0]))
    return _found("symmetry", verdict, _sign_test(study), mean=mean, median=median)


def _pairing(test: ClassicalTest, study: Study) -> Finding | None:
    """Mentioned only if two vectors look paired. Sorted ones are correlated anyway."""
    x, y = study.samples
    is_sorted = any((sign * np.diff(each) >= 0).all() for each in (x, y) for sign in (1, -1))
    if study.group or len(x) != len(y) or len(x) < 5 or is_sorted:
        return None
    r, p = _correlation(x, y)
    remedy = study.call.without("var_equal").with_arguments(paired=True)
    return _found("pairing", "caution", remedy, r=r) if r > 0.5 and p < 0.01 else None


def _group_sizes(test: ClassicalTest, study: Study) -> Finding:
    least = min(map(len, study.samples))
    return _found("group_sizes", "caution" if least < 5 else "ok", n=least)


def _ties(test: HypothesisTest, study: Study) -> Finding:
    """A run of m equal values in n is a jump of m / n, and chance gives gaps of about 1 / √n."""
    values = np.concatenate(study.independent)
    most, n = int(np.unique(values, return_counts=True)[1].max()), len(values)
    verdict, is_two = Sizes(0.5, 1).grade(0, (most - 1) / math.sqrt(n)), len(study.independent) == 2
    is_allowed_for = is_two and (
        study.call.keywords.get("exact") or not isinstance(test._null, Density)
    )
    if is_two or study.call.function == "shapiro_test":
        verdict = "caution" if verdict == "problem" and not is_allowed_for else "ok"
    remedy = study.call.with_arguments(exact=True) if is_two and n <= 10_000 else None
    return _found("ties", verdict, remedy, most=most, n=n, is_allowed_for=is_allowed_for)


def _fixed_parameters(test: ClassicalTest, study: Study) -> Finding:
    values, call = study.values, study.call
    given = [v for v in (*call.leading[2:], *call.keywords.values()) if isinstance(v, int | float)]
    mean, sds = values.mean(), [values.std(), values.std(ddof=min(len(values) - 1, 1))]
    own = [v for v in given if np.isclose(v, [mean, 1 / mean, *sds], 1e-4, 0).any()]
    is_scaled = not given and abs(mean) < 1e-9 and np.isclose(sds, 1).any()
    # One round number can equal the mean by chance.
    is_fitted = is_scaled or len(own) > 1 or any(v != round(v, 1) for v in own)
    is_normal = call.leading[1] == "pnorm" and 3 <= len(values) <= MOST_FOR_SHAPIRO
    data = [call.keywords["data"]] if "data" in call.keywords else []
    remedy = replace(_instead(study, "shapiro_test"), leading=[call.leading[0], *data])
    return _found(
        "fixed_parameters", "problem" if is_fitted else "ok", remedy if is_normal else None
    )


def _correlation(x: Floats, y: Floats, lost: int = 2) -> tuple[float, float]:
    if len(x) <= lost + 1 or is_constant(x) or is_constant(y):
        return 0.0, 1.0
    r, df = np.corrcoef(x, y)[0, 1], len(x) - lost
    return float(r), float(t_two_sided(r * np.sqrt(df / (1 - r**2)), df))


def _bend(x: Floats, y: Floats) -> tuple[float, float]:
    """The share of a line's RSS that x² removes, and its p-value."""
    z = (np.column_stack([x, y]) - [x.mean(), y.mean()]) / [x.std(), y.std()]
    basis, both = (
        np.column_stack([np.ones(len(x)), z[:, 0]]),
        np.column_stack([z[:, 0] ** 2, z[:, 1]]),
    )
    left = both - basis @ np.linalg.lstsq(basis, both)[0]
    r, p = (
        _correlation(left[:, 0], left[:, 1], 3) if (left.std(axis=0) > 1e-9).all() else (0.0, 1.0)
    )
    return r**2, p


def _turn(study: Study) -> tuple[Grade, PythonCall | None]:
    """Whether the ranks rise on one side of a parabola's turning point and fall on the other."""
    ranks = [ranked([sample])[0] / len(sample) for sample in study.samples]
    for k in (0, 1):
        x, y = ranks[k], ranks[1 - k]
        if len(np.unique(x)) < 4:
            continue
        _, slope, bend = np.polynomial.polynomial.polyfit(x, y, 2)
        is_left = x < -slope / (2 * bend)
        (a, p), (b, q) = (_correlation(x[side], y[side]) for side in (is_left, ~is_left))
        if a * b < 0 and (verdict := Sizes(0.2, 0.4).grade(max(p, q), min(abs(a), abs(b)))) != "ok":
            return verdict, _parabola(study, k)
    return "ok", None


def _parabola(study: Study, k: int) -> PythonCall:
    """A regression on the kth variable and its square. Orthogonal ones refuse missing values."""
    terms, data = study.terms or ["x", "y"], study.call.leading[1]
    if not study.terms:
        data = Code(python_value(dict(zip(terms, study.call.leading, strict=True)), "data"))
    formula = f"{terms[1 - k]} ~ poly({terms[k]}, 2, raw = TRUE)"
    return replace(_instead(study, "lm"), leading=[formula, data])


def _linearity(test: HypothesisTest, study: Study) -> Finding:
    (x, y), (verdict, remedy) = study.samples, _turn(study)
    share, p, k = max((*_bend(x, y), 0), (*_bend(y, x), 1))
    if not (turns := verdict != "ok"):
        # Beside a weak line, even a slight curve is much of the relationship.
        is_most = share * (1 - test.estimate**2) > test.estimate**2
        verdict = Sizes(0.03 if is_most else 0.15, math.inf).grade(4 * p, share)
        ranks = _instead(study, "cor_test", "alternative", method="spearman")
        remedy = _parabola(study, k) if is_most else ranks
    return _found("linearity", verdict, remedy, share=share, turns=turns)


def _monotonicity(test: ClassicalTest, study: Study) -> Finding:
    return _found("monotonicity", *_turn(study))


def _influence(test: ClassicalTest, study: Study) -> Finding | None:
    """The change in r without each pair, tested by that pair's Mahalanobis distance."""
    x, y = ((sample - sample.mean()) / sample.std() for sample in study.samples)
    n, r = len(x), float(np.mean(x * y))
    if n < 5 or abs(r) > 1 - 1e-12:
        return None
    xy, xx, yy = (total - a * b / (n - 1) for total, a, b in ((r, x, y), (1, x, x), (1, y, y)))
    without = np.where(np.minimum(xx, yy) > 1e-12, xy / np.sqrt(xx * yy), 0)
    at = np.abs(without - r).argmax()
    distance = (x[at] ** 2 - 2 * r * x[at] * y[at] + y[at] ** 2) / (1 - r**2) / (n - 1)
    p = n * max(1 - distance, 0) ** ((n - 3) / 2)
    verdict = Sizes(0.15, 0.3).grade(p, abs(without[at] - r))
    remedy = _instead(study, "cor_test", "alternative", method="spearman")
    return _found("influence", verdict, remedy, r=r, without=float(without[at]))


def _expected_counts(test: HypothesisTest, study: Study) -> Finding:
    """Cochran's rule: none under 1, and at most a fifth under 5."""
    if not (isinstance(test, ChiSquaredTest) and isinstance(test._null, Density)):
        return _found("expected_counts", "ok", is_approximate=False)
    table, expected = study.counts.to_numpy().astype(np.intp), test._expected
    options = {
        k: v for k, v in study.call.keywords.items() if k in ("alternative", "conf_level", "p")
    }
    remedy: PythonCall | None = None
    if study.call.function == "mcnemar_test":
        expected = expected[(expected > 0) & ~np.eye(len(table), dtype=bool)]
        remedy = PythonCall("binom_test", [[table[0, 1], table[1, 0]]]) if len(table) == 2 else None
    elif table.size == 2:
        chance = {"p": float(f"{expected.flat[0] / expected.sum():.12g}")}
        remedy = PythonCall("binom_test", [table.flat[0], table.sum()], options | chance)
    elif table.shape[1] == 1:
        remedy = study.call.with_arguments(simulate_p_value=True)
    elif "p" not in options and expected.min() < LEAST_EXPECTED:
        remedy = _instead(study, "fisher_test", "alternative", "conf_level")
        if max(table.shape) <= 12:
            remedy = PythonCall("fisher_test", [table.tolist()], options)
        elif study.call.function == "prop_test":
            remedy = PythonCall("fisher_test", [Code(table.tolist())])
        if table.size > 4 and fisher_p_value(table, effort=0.05) is None:
            remedy = remedy.with_arguments(simulate_p_value=True)
    small, least = int((expected < LEAST_EXPECTED).sum()), float(expected.min())
    is_bad = least < 1 or (small > expected.size / 5 and least < 4)
    verdict: Grade = "problem" if is_bad else "caution" if small else "ok"
    figures = {"least": least, "small": small, "n": expected.size}
    return _found("expected_counts", verdict, remedy, is_approximate=True, **figures)


def _draws(test: HypothesisTest, study: Study) -> Finding:
    draws, is_exact = study.call.keywords.get("B", 9999), test._is_exact
    low, high = clopper_pearson(max(round(test.p_value * (draws + 1)) - 1, 0), draws, 0.99)
    verdict: Grade = "caution" if low < 0.05 < high and not is_exact and draws < 99_999 else "ok"
    remedy = study.call.with_arguments(B=99_999)
    return _found("draws", verdict, remedy, is_exact=is_exact, low=low, high=high)


_CHECKS: dict[str, Callable[[Any, Study], Finding | None]] = {
    check.__name__[1:]: check
    for check in (
        *(_normality, _equal_variance, _equal_spread, _normal_tails, _centre, _symmetry),
        *(_pairing, _group_sizes, _ties, _fixed_parameters, _linearity, _monotonicity),
        *(_influence, _expected_counts, _draws),
    )
}

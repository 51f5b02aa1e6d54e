"""What two variables do pair by pair: curves, stray pairs, and pairing that was overlooked."""

import math
from dataclasses import replace

import numpy as np
import scipy

from islr_py.arrays import Floats
from islr_py.assess.checks.classical.remedies import finding_of, instead
from islr_py.assess.checks.classical.shape import shape_of
from islr_py.assess.checks.finding import Finding, Sizes
from islr_py.inference.classical.ranks import ranked
from islr_py.inference.classical.result import ClassicalTest, HypothesisTest
from islr_py.inference.classical.study import Study, is_constant
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.code import PythonCall
from islr_py.results.document import Grade

_LEAST_PAIRS = 5


def pairing(test: ClassicalTest, study: Study) -> Finding | None:
    """Mentioned only if two vectors look paired. Sorted ones are correlated anyway."""
    x, y = study.samples
    is_sorted = any((sign * np.diff(each) >= 0).all() for each in (x, y) for sign in (1, -1))
    if study.group or study.n_missing or len(x) != len(y) or len(x) < 5 or is_sorted:
        return None
    r, p = _correlation(x, y)
    remedy = study.call.without("var_equal").with_arguments(paired=True)
    return finding_of("pairing", "caution", remedy, r=r) if r > 0.5 and p < 0.01 else None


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
        data = dict(zip(terms, study.call.leading, strict=True))
    formula = f"{terms[1 - k]} ~ poly({terms[k]}, 2, raw = TRUE)"
    return replace(instead(study, "lm"), leading=[formula, data])


def linearity(test: HypothesisTest, study: Study) -> Finding:
    """A change of direction, or a bend in either variable against the other."""
    (x, y), (verdict, remedy) = study.samples, _turn(study)
    share, p, k = max((*_bend(x, y), 0), (*_bend(y, x), 1))
    if len(x) >= _LEAST_PAIRS:
        # A quadratic also bends to reach one stray pair, which is no curve.
        rest = np.delete(study.samples, _most_influential(x, y)[0], axis=1)
        p = max(p, _bend(rest[k], rest[1 - k])[1])
    if not (turns := verdict != "ok"):
        # Beside a weak line, even a slight curve is much of the relationship.
        is_most = share * (1 - test.estimate**2) > test.estimate**2
        verdict = Sizes(0.03 if is_most else 0.15, math.inf).grade(4 * p, share)
        remedy = _parabola(study, k) if is_most else _by_ranks(study)
    return finding_of("linearity", verdict, remedy, share=share, turns=turns)


def monotonicity(test: ClassicalTest, study: Study) -> Finding:
    """A change of direction, which a rank correlation would miss."""
    return finding_of("monotonicity", *_turn(study))


def _most_influential(x: Floats, y: Floats) -> tuple[int, float]:
    """The position of the pair that moves r most, and r without it."""
    x, y, n = scipy.stats.zscore(x), scipy.stats.zscore(y), len(x)
    r = np.mean(x * y)
    xy, xx, yy = (total - a * b / (n - 1) for total, a, b in ((r, x, y), (1, x, x), (1, y, y)))
    without = np.where(np.minimum(xx, yy) > 1e-12, xy / np.sqrt(xx * yy), np.nan)
    at = int(np.abs(np.nan_to_num(without) - r).argmax())
    return at, float(without[at])


def influence(test: HypothesisTest, study: Study) -> Finding | None:
    """The change in r without each pair, tested by that pair's Mahalanobis distance."""
    n, r = len(study.values), test.estimate
    if n < _LEAST_PAIRS or abs(r) > 1 - 1e-12:
        return None
    at, without = _most_influential(*study.samples)
    x, y = (scipy.stats.zscore(sample)[at] for sample in study.samples)
    distance = (x**2 - 2 * r * x * y + y**2) / (1 - r**2) / (n - 1)
    p = n * max(1 - distance, 0) ** ((n - 3) / 2)
    verdict = Sizes(0.15, 0.3).grade(p, abs(np.nan_to_num(without) - r))
    figures = {"r": r, "without": without, "is_constant": math.isnan(without)}
    return finding_of("influence", verdict, _by_ranks(study), **figures)


def extreme_values(test: ClassicalTest, study: Study) -> Finding | None:
    """Mentioned only if both variables have them, since only then is Fisher's z far out."""
    _, kurtosis, p = np.transpose([shape_of(sample) for sample in study.samples])
    if Sizes(0.2, math.inf).grade(p.max(), kurtosis.min() / len(study.values)) == "ok":
        return None
    return finding_of("extreme_values", "caution", _by_ranks(study))


def _by_ranks(study: Study) -> PythonCall:
    return instead(study, "cor_test", "alternative", method="spearman")

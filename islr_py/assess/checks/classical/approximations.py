"""Whether the null distribution holds: small counts, ties, fitted parameters and few draws."""

import math
from dataclasses import replace

import numpy as np

from islr_py.assess.checks.classical.remedies import finding_of, instead
from islr_py.assess.checks.finding import Finding, Sizes
from islr_py.inference.classical.chi_squared import LEAST_EXPECTED, ChiSquaredTest
from islr_py.inference.classical.distribution_fit import MOST_FOR_SHAPIRO
from islr_py.inference.classical.effect_sizes import clopper_pearson
from islr_py.inference.classical.null import Density
from islr_py.inference.classical.result import ClassicalTest, HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.numerics.fixed_margins import fisher_p_value
from islr_py.results.code import Code, PythonCall
from islr_py.results.document import Grade


def group_sizes(test: ClassicalTest, study: Study) -> Finding:
    """H is nearly χ² with 5 values in each group."""
    least = min(map(len, study.samples))
    return finding_of("group_sizes", "caution" if least < 5 else "ok", n=least)


def ties(test: HypothesisTest, study: Study) -> Finding:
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
    return finding_of("ties", verdict, remedy, most=most, n=n, is_allowed_for=is_allowed_for)


def fixed_parameters(test: ClassicalTest, study: Study) -> Finding:
    """Whether the distribution was given the sample's own mean or SD."""
    values, call = study.values, study.call
    given = [v for v in (*call.leading[2:], *call.keywords.values()) if isinstance(v, int | float)]
    mean, sds = values.mean(), [values.std(), values.std(ddof=min(len(values) - 1, 1))]
    own = [v for v in given if np.isclose(v, [mean, 1 / mean, *sds], 1e-4, 0).any()]
    is_scaled = not given and abs(mean) < 1e-9 and np.isclose(sds, 1).any()
    # One round number can equal the mean by chance.
    is_fitted = is_scaled or len(own) > 1 or any(v != round(v, 1) for v in own)
    is_normal = call.leading[1] == "pnorm" and 3 <= len(values) <= MOST_FOR_SHAPIRO
    data = [call.keywords["data"]] if "data" in call.keywords else []
    remedy = replace(instead(study, "shapiro_test"), leading=[call.leading[0], *data])
    return finding_of(
        "fixed_parameters", "problem" if is_fitted else "ok", remedy if is_normal else None
    )


def expected_counts(test: HypothesisTest, study: Study) -> Finding:
    """Cochran's rule: none under 1, and at most a fifth under 5."""
    if not (isinstance(test, ChiSquaredTest) and isinstance(test._null, Density)):
        return finding_of("expected_counts", "ok", is_approximate=False)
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
        remedy = instead(study, "fisher_test", "alternative", "conf_level")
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
    return finding_of("expected_counts", verdict, remedy, is_approximate=True, **figures)


def draws(test: HypothesisTest, study: Study) -> Finding:
    """Whether more shuffles could put the p-value on the other side of 0.05."""
    n, is_exact = study.call.keywords.get("B", 9999), test._is_exact
    low, high = clopper_pearson(max(round(test.p_value * (n + 1)) - 1, 0), n, 0.99)
    verdict: Grade = "caution" if low < 0.05 < high and not is_exact and n < 99_999 else "ok"
    remedy = study.call.with_arguments(B=99_999)
    return finding_of("draws", verdict, remedy, is_exact=is_exact, low=low, high=high)

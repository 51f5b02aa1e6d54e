"""Run the checks that a classical test declares."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from islr_py.assess.checks.classical.approximations import (
    draws,
    expected_counts,
    fixed_parameters,
    group_sizes,
    ties,
)
from islr_py.assess.checks.classical.scatter import (
    extreme_values,
    influence,
    linearity,
    monotonicity,
    pairing,
)
from islr_py.assess.checks.classical.shape import centre, normal_tails, normality, symmetry
from islr_py.assess.checks.classical.spread import equal_spread, equal_variance
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.assess.checks.result import Checks
from islr_py.core.model_info import Topic
from islr_py.inference.classical import data_charts
from islr_py.inference.classical.result import ClassicalTest
from islr_py.inference.classical.study import Study
from islr_py.results.document import Prose
from islr_py.results.wording import say

_FEW_VALUES = 15
_CHECKS: dict[str, Callable[[Any, Study], Finding | None]] = {
    check.__name__: check
    for check in (
        *(normality, normal_tails, centre, symmetry, equal_variance, equal_spread),
        *(pairing, linearity, monotonicity, influence, extreme_values),
        *(group_sizes, ties, fixed_parameters, expected_counts, draws),
    )
}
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
            is_few = max(map(len, study.samples)) < _FEW_VALUES and name != "centre"
            if is_few and not found.is_flagged:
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

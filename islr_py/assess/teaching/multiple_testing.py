"""Lessons on many tests: why they need adjusting, and the step at which each method stops."""

import numpy as np

from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.inference.multiple_testing.column_tests import MultipleTests
from islr_py.results.readable import readable

_TOPICS = {"bonferroni": "adjust_bonferroni", "holm": "adjust_holm", "BH": "adjust_bh"}


def multiple_testing_lessons(tests: MultipleTests) -> Lessons:
    """The family-wise error rate, then the limits of Bonferroni, Holm and Benjamini-Hochberg."""
    m, level = tests.m, Number(tests.level)
    ordered = np.sort(tests.p_value.dropna().to_numpy())

    def method(name: str, formula: str, lines: list[str | None], shown: list[int]) -> Lessons:
        steps = [{"j": j, "p": readable(float(ordered[j - 1]), 4)} for j in shown]
        words = {"m": m, "rejected": len(tests.rejected(name)), "steps": steps}
        return lesson(name, _TOPICS[name], formula, lines, **words)

    def last_in_and_first_out(name: str) -> list[int]:
        rejected = len(tests.rejected(name))
        return [j for j in (rejected, rejected + 1) if 1 <= j <= m]

    lines = [
        line("FWER", ONE - (ONE - level) ** m, 1 - (1 - tests.level) ** m),
        line("false rejections", Number(m) * level, m * tests.level),
    ]
    formula = "FWER = 1 − (1 − α)^m\nfalse rejections = m α"
    lessons = lesson("FWER", "family_wise_error", formula, lines, m=m)
    lines = [line("limit", level / m, tests.level / m)]
    lessons |= method("bonferroni", "limit = α / m", lines, [])
    shown = last_in_and_first_out("holm")
    lines = [
        line(f"limit {j}", level / (Number(m) + 1 - j), tests.level / (m + 1 - j)) for j in shown
    ]
    lessons |= method("holm", "limit j = α / (m + 1 − j)", lines, shown)
    shown = last_in_and_first_out("BH")
    lines = [line(f"limit {j}", level * j / m, tests.level * j / m) for j in shown]
    return lessons | method("BH", "limit j = q j / m", lines, shown)

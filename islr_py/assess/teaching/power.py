"""Lessons on a power calculation: the standard error that the plan gives, and the power from it."""

import math

from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line, root
from islr_py.inference.power import Power
from islr_py.results.readable import percent


def power_lessons(plan: Power) -> Lessons:
    """The standard error, and how many of them the true difference is."""
    if plan.p1 is not None and plan.p2 is not None:
        p1, p2, difference = Number(plan.p1), Number(plan.p2), abs(plan.p1 - plan.p2)
        se = math.sqrt((plan.p1 * (1 - plan.p1) + plan.p2 * (1 - plan.p2)) / plan.n)
        formula = "SE = √((p₁ (1 − p₁) + p₂ (1 − p₂)) / n)"
        arithmetic = root((p1 * (ONE - p1) + p2 * (ONE - p2)) / plan.n)
    else:
        assert plan.sd is not None
        assert plan.delta is not None
        groups, difference = 2 if plan._design == "two.sample" else 1, plan.delta
        se = plan.sd * math.sqrt(groups / plan.n)
        formula = f"SE = sd × √({groups} / n)"
        arithmetic = Number(plan.sd) * root(Number(groups) / plan.n)
    lessons = lesson("SE", "planned_standard_error", formula, [line("SE", arithmetic, se)])
    lines = [line("shift", Number(difference) / se, difference / se if se else math.inf)]
    words = {"power": percent(plan.power), "level": percent(plan.sig_level)}
    return lessons | lesson("power", "power", "shift = the true difference / SE", lines, **words)

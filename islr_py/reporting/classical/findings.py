"""A test's result in headline figures and in sentences."""

import math
from collections.abc import Sequence

import numpy as np

from islr_py.inference.classical import phrases
from islr_py.inference.classical.result import HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.results.document import Headline, Prose
from islr_py.results.readable import p_text, readable
from islr_py.results.wording import say

_RATIOS = ("sd", "spread", "discordant", "odds_ratio")


def _figures(
    estimate: float, limits: Sequence[float], level: float, is_sound: bool, side: str = "two.sided"
) -> dict[str, str]:
    """An estimate and its interval, with enough digits to tell them apart."""
    margin = min(
        (abs(end - estimate) for end in limits if abs(end - estimate) > 0), default=math.inf
    )
    ratio = abs(estimate) / margin if math.isfinite(estimate) else 1
    digits = min(max(3, 2 + int(math.log10(max(ratio, 1)) + 0.5)), 12)
    value, low, high = (readable(number, digits) for number in (estimate, *limits))
    ends = {"less": f"up to {high}", "greater": f"from {low} up"}.get(side, f"{low} to {high}")
    is_given = is_sound and not np.isnan(limits).any()
    return {"estimate": value, "interval": f"{100 * level:.4g}% CI {ends}" * is_given}


def headlines_of(test: HypothesisTest, study: Study, is_sound: bool) -> list[Headline]:
    """The statistic, the p-value and the effect size."""
    ((name, effect),) = test._effects(study.level).items()
    size = _figures(effect.estimate, effect[2:], study.level, is_sound)
    df = " and ".join(readable(v, 4) for k, v in test.parameters.items() if "df" in k and v > 0)
    statistic = Headline(test.statistic_name, readable(test.statistic, 4), df and f"on {df} df")
    return [
        *[statistic] * bool(test.statistic_name),
        Headline("p-value", p_text(test.p_value), "" if is_sound else "not to be trusted"),
        Headline(name, size["estimate"], size["interval"]),
    ]


def findings_of(test: HypothesisTest, study: Study, is_sound: bool) -> list[Prose]:
    """The estimate; what the test shows; and the effect size, unless that is the estimate."""
    findings, estimate, side = [], phrases.point_estimate(test), study.alternative
    if estimate is not None:
        shown = _figures(estimate, test.conf_int or [math.nan] * 2, test.conf_level, is_sound, side)
        findings.append(say("tests.finding.estimate", quantity=phrases.quantity(test), **shown))
    ((name, effect),) = test._effects(study.level).items()
    size = _figures(effect.estimate, effect[2:], study.level, is_sound)
    alpha = round(1 - study.level, 12)
    is_shown, none = test.p_value <= alpha, 1.0 if effect.kind.endswith(_RATIOS) else 0.0
    is_tendency = test._declared("report")[0].claim != "quantity"
    if is_shown and side == "two.sided" and test._null and test._null_values and is_tendency:
        # A claim of a tendency says which way the data point. S falls as ρ rises.
        side = "less" if test._null.is_low != (test._null.symbol == "S") else "greater"
    if is_sound:
        words = {"claim": phrases.claim(test, side), "p": test.p_value, "alpha": alpha}
        outcome = "shown" if is_shown else "not_shown"
        findings.append(say(f"tests.finding.{outcome}", has_interval=size["interval"], **words))
    if effect.estimate != estimate and not math.isnan(effect.estimate):
        is_comparable = size["interval"] and study.alternative == "two.sided"
        agrees = is_shown != (effect.low <= none <= effect.high) or "ratio" in study.call.keywords
        meaning = say(f"tests.effect.{effect.kind}.meaning")
        words = {"name": name, "meaning": meaning, "disagrees": is_comparable and not agrees}
        findings.append(say("tests.finding.effect", **words, **size))
    return findings

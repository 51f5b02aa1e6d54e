"""One estimate or one test, as a sentence. The words are in ``findings.toml``."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from islr_py.assess.findings.double_differences import DoubleDifference
from islr_py.assess.findings.estimates import Estimate
from islr_py.assess.findings.predictors import Covariate
from islr_py.assess.findings.scales import Scale
from islr_py.data.vectors import Numeric
from islr_py.results.display_names import DisplayNames
from islr_py.results.document import Prose
from islr_py.results.readable import readable
from islr_py.results.wording import say

_SEVERAL_STEPS = 1.5


@dataclass(frozen=True, eq=False)
class Writer:
    """``tags`` say how the figures were made. Each sentence has them, as any may be quoted."""

    scale: Scale
    level: float
    names: DisplayNames
    response: str
    tags: Sequence[Prose]

    def estimate(
        self,
        found: Estimate,
        averaged: Sequence[Covariate],
        held: Sequence[str],
        apart: Covariate | None,
        within: str | None = None,
    ) -> Prose:
        """``apart`` is a predictor held fixed, in which the levels compared do not overlap.

        The rows are compared ``within`` the levels of any long factor.
        """
        scale, comparison = self.scale, found.comparison
        estimate, _, _, p = found.figures
        (size, interval), subject = self._texts(found.figures), scale.subject
        if found.outcome is not None:
            event = f"{self.names.name(self.response)} = {self._class(found.outcome)}"
            subject = say("findings.subject.probability", event=event)
        kind = "difference" if scale.kind == "average" else scale.kind
        is_manifold = scale.kind == "ratio" and estimate >= 2
        word = "against" if kind in ("odds", "hazard") else "as" if is_manifold else "than"
        claim = say(
            f"findings.claim.{'manifold' if is_manifold else kind}",
            subject=scale.event or subject,
            change=self._change(found, word),
            estimate=estimate,
            size=size,
        )
        effect = abs(math.log(estimate or 1e-300) if scale.is_ratio else estimate)
        return _capitalised(
            say(
                "findings.sentence.estimate",
                at=[f"{p.label} = {value.text}" for p, value in comparison.setting.at.items()],
                is_average=scale.kind == "average",
                is_local=scale.is_local,
                claim=claim,
                averaged=[p.label for p in averaged],
                held=held,
                within=within,
                ratio=size if scale.kind == "ratio" and not is_manifold else "",
                interval=None if math.isnan(p) else interval,
                p=p,
                n_pairs=found.n_pairs,
                is_chosen_class=found.outcome is not None,
                tags=self.tags,
                is_step=comparison.reach > _SEVERAL_STEPS,
                is_weak=p >= 1 - self.level,
                is_large=effect * comparison.reach >= scale.large,
                apart=apart and apart.label,
            )
        )

    def test(self, kind: str, p: float, others: Sequence[str], **facts: Any) -> Prose:
        """A test of a whole term."""
        claim = say(f"findings.test.{kind}", subject=self.scale.subject, **facts)
        return _capitalised(
            say("findings.sentence.test", claim=claim, others=others, p=p, tags=self.tags)
        )

    def double_difference(
        self, found: DoubleDifference, held: Sequence[str], within: str | None
    ) -> Prose:
        """How much one predictor's difference, or ratio, changes with the other."""
        (size, interval), (by, change) = self._texts(found.figures), found.switches
        return _capitalised(
            say(
                "findings.sentence.double_difference",
                subject=self.scale.subject,
                is_ratio=self.scale.is_ratio,
                change=[f"{change.label} = {change.off.text}", change.on.text],
                by=[f"{by.label} = {by.on.text}", by.off.text],
                size=size,
                is_fall=found.figures[0] < 0,
                within=within,
                held=held,
                interval=interval,
                p=found.figures[-1],
                is_weak=found.figures[-1] >= 1 - self.level,
                tags=self.tags,
            )
        )

    def _texts(self, figures: Sequence[float]) -> tuple[str, Prose]:
        """An estimate without its sign, and its interval."""
        size, lower, upper = _rounded(figures[:3], self.scale.is_ratio)
        ends = {"low": lower, "high": upper}
        if is_fall := figures[0] < 0:
            ends = {end: text.removeprefix("−") for end, text in ends.items()}
        facts = {"level": f"{100 * self.level:.6g}%", "is_fall": is_fall, "spans": figures[2] > 0}
        return size.removeprefix("−"), say("findings.interval", **facts, **ends)

    def _class(self, label: str) -> str:
        return self.names.level(self.response, label)

    def _change(self, found: Estimate, word: str) -> Prose:
        comparison = found.comparison
        predictor, values = comparison.predictor, comparison.values
        source = predictor.source
        is_time = isinstance(source, Numeric) and (source.kind == "date" or source.is_duration)
        kind: str = "values" if comparison.kind in ("levels", "points") else comparison.kind
        return say(
            f"findings.change.{kind}",
            name=predictor.label,
            high=values[found.high].text,
            low=values[found.low].text,
            word=word,
            size=comparison.size,
            unit="day" if is_time else "unit",
        )


def _rounded(figures: Sequence[float], is_ratio: bool) -> list[str]:
    """An estimate and its limits: to three digits, or enough to tell the limits apart.

    Differences share their decimals, so that one near 0 does not look precise.
    """
    estimate, low, high = figures
    largest = float(np.nanmax(np.abs(figures)))
    gap = abs(estimate - 1) if is_ratio and math.isnan(low) else high - low
    digits = int(np.clip(2 + _power(largest) - _power(gap), 3, 7)) if gap > 0 else 3
    fewer = (0 if is_ratio else _power(largest) - _power(value) for value in figures)
    return [readable(value, max(digits - n, 1)) for value, n in zip(figures, fewer, strict=True)]


def _power(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0


def _capitalised(sentence: Prose) -> Prose:
    pieces = [piece for piece in sentence.pieces if piece != ""]
    first = pieces[0]
    return Prose(first[0].upper() + first[1:] if isinstance(first, str) else first, *pieces[1:])

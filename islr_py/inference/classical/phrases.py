"""What a test estimates and what it claims, in words."""

from typing import Any

import pandas as pd

from islr_py.inference.classical.result import HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.results.document import Name, Prose
from islr_py.results.printing import axis_labels, axis_name
from islr_py.results.readable import readable
from islr_py.results.wording import say


def quantity(test: HypothesisTest) -> Prose:
    """Such as "mean of x", or nothing if the test estimates no one quantity."""
    kind, _ = test._declared("report")
    return say(f"tests.quantity.{kind.quantity}", **_names(test)) if kind.quantity else Prose()


def claim(test: HypothesisTest, side: str) -> Prose:
    """The alternative hypothesis on this side."""
    kind, _ = test._declared("report")
    null = readable(next(iter(test._null_values.values()), 0.0), 6)
    sides = {"quantity": quantity(test), "side": side, "null": null}
    return say(f"tests.claim.{kind.claim}", **_names(test), **sides)


def point_estimate(test: HypothesisTest) -> float | None:
    """The estimate of the ``quantity``: R's one estimate, or the difference of its two."""
    values = list(test._estimates.values())
    return values[0] - sum(values[1:]) if values and str(quantity(test)) else None


def level_name(study: Study, label: str) -> str:
    """A sample's label. One such as 5 or TRUE means nothing without its variable."""
    is_word = label[:1].isalpha() and label not in ("TRUE", "FALSE")
    return label if is_word or not study.group else f"{study.group} = {label}"


def _names(test: HypothesisTest) -> dict[str, Any]:
    _, study = test._declared("report")
    rows, columns = study.counts.axes
    labels = [level_name(study, label) for label in study.labels]
    a, b, *_ = *(labels or [axis_name(rows), axis_name(columns)]), ""
    unnamed = "sample" if study.call.function == "prop_test" else "row"
    if study.call.function == "fisher_test" and axis_name(columns):
        # The same odds ratio, told as glm tells it: of "Yes", against the first level.
        rows, columns = rows[::-1], columns[::-1]
    cells = {
        "rows": _levels(rows[:2], unnamed),
        "outcome": [*_levels(columns[:1], "column"), ""][0],
    }
    return {"a": a, "b": b, "y": study.response, "g": study.group, **cells}


def _levels(axis: pd.Index, unnamed: str) -> list[Prose]:
    if name := axis_name(axis):
        return [Prose(Name(f"{name} = {label}")) for label in axis_labels(axis)]
    return [Prose(unnamed, " ", Name(label)) for label in axis_labels(axis)]

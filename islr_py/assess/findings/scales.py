"""What a model's comparisons are of, and whether they are differences or ratios."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from islr_py.formula.functions import canonical_name
from islr_py.formula.inputs import OFFSET_NAME
from islr_py.formula.survival import EVERY_ROW
from islr_py.formula.syntax import FunctionCall, Node
from islr_py.inference.capabilities import has_counts
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.effects.back_transforms import back_transform_of
from islr_py.results.display_names import DisplayNames
from islr_py.results.document import Prose
from islr_py.results.wording import say

# What counts as large: a ratio, a share of the response's SD, and a change in probability.
_LARGE_RATIO = 1.5
_LARGE_SHARE = 0.5
_LARGE_CHANCE = 0.1
_LINKS_WITH_AN_EDGE = ("inverse", "1/mu^2", "sqrt")


@dataclass(frozen=True)
class Scale:
    """A ``kind`` of comparison of the ``subject``, or of the odds of ``event``, with any ``tag``.

    ``options`` make ``emmeans`` give it. An "average" is a difference from ``avg_comparisons``, for
    a model that is not linear on any scale that a reader could use. ``large`` is the size of a
    large difference, or of the logarithm of a large ratio. A difference ``is_local`` if it is
    between two means on the response's scale, with the other predictors at their average.
    """

    kind: Literal["difference", "ratio", "odds", "hazard", "average"]
    subject: Prose
    large: float
    options: dict[str, Any] = field(default_factory=dict)
    event: Prose | None = None
    is_local: bool = False
    tag: Prose | None = None

    @property
    def is_ratio(self) -> bool:
        """Whether no change is 1, and not 0."""
        return self.kind in ("ratio", "odds", "hazard")


def scale_of(fit: CoefficientModel, names: DisplayNames, has_grid: bool) -> Scale:
    """Only a model that ``has_grid`` can be given to ``emmeans``."""
    response, link, node = fit.response, fit.link_name, fit.design.terms.formula.response
    assert node is not None
    label, is_ordinal = names.variable(node), response.kind == "ordinal"
    event: str | None = response.event and names.name(response.event)
    if response.kind == "binary":
        event = f"{label} = {names.level(response.label, response.class_labels[1])}"
    options: dict[str, Any] = {} if fit.frame.offset is None else {"offset": 0}
    as_ratio, large_ratio = options | {"type": "response"}, float(np.log(_LARGE_RATIO))
    if response.kind == "survival":
        # Beside "the hazard ratio", the event would read as the predictor, so it goes in a tag.
        event = names.condition(response.event or "")
        tag = say("findings.tag.event", event=event) if event != EVERY_ROW else None
        subject = say("findings.subject.hazard", event=None)
        return Scale("hazard", subject, large_ratio, as_ratio, tag=tag)
    # A robust fit, say, follows the bulk of the rows.
    is_mean = fit.can("least_squares") or bool(fit.design.terms.groupings)
    if response.kind == "numeric":
        subject = say("findings.subject.mean", response=label, is_mean=is_mean)
        large = _LARGE_SHARE * float(np.std(fit.observed(fit.frame)))
    else:
        name = "findings.subject.probability" if event else "findings.subject.classes"
        subject, large = say(name, event=event, response=label), _LARGE_CHANCE
    average = Scale("average", subject, large)
    if not has_grid:
        return average
    if link == "logit":
        odds = say("findings.subject.odds", event=event, response=label)
        as_ratio |= {"tran": "logit"} if is_ordinal else {}
        return Scale("odds", subject, large_ratio, as_ratio, odds)
    back = back_transform_of(fit, with_link=True)
    if link and back and back.of_contrasts and back.of_contrasts.header == "ratio":
        if link == "identity":
            logged = names.variable(_under_log(node) or node)
            subject = say("findings.subject.geometric_mean", response=logged, is_mean=is_mean)
        return Scale("ratio", _per_exposure(fit, names, subject, label), large_ratio, as_ratio)
    if link == "identity":
        net = say("findings.subject.net", subject=subject)
        return Scale("difference", net if options else subject, large, options)
    if link and is_ordinal:
        latent = say("findings.subject.latent", response=label)
        return Scale("difference", latent, _LARGE_SHARE, options)
    if link in _LINKS_WITH_AN_EDGE:
        # An average over the rows would move some of them past the edge.
        if back_transform_of(fit, with_link=False) is None:
            return Scale("difference", subject, large, is_local=True)
        return Scale("difference", say("findings.subject.link", response=label), np.inf, options)
    return average


def _per_exposure(fit: CoefficientModel, names: DisplayNames, mean: Prose, label: str) -> Prose:
    """With ``offset(log(n))``, what changes is a rate for each unit of n."""
    if not (offsets := fit.design.offsets):
        return mean
    exposure = _under_log(offsets[0]) if len(offsets) == 1 else None
    if exposure is None or OFFSET_NAME in exposure.names():
        return say("findings.subject.net", subject=mean)
    is_count = has_counts(fit) and fit.response.kind == "numeric"
    facts = {"is_count": is_count, "response": label, "exposure": names.variable(exposure)}
    return say("findings.subject.rate", subject=mean, **facts)


def _under_log(node: Node) -> Node | None:
    """The x of ``log(x)``, even within ``offset(log(x))`` or ``I(100 * log(x))``."""
    if isinstance(node, FunctionCall) and canonical_name(node.function) in ("log", "log2", "log10"):
        return node.children[0]
    inner = [child for child in node.children if child.names()]
    return _under_log(inner[0]) if len(inner) == 1 else None

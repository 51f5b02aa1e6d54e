"""What a coefficient compares, and on what scale, worded to stay true for any term and link."""

import math
from dataclasses import dataclass

from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.sentences import logged_column, natural_step, response_scale
from islr_py.results.document import Name, Prose
from islr_py.results.readable import readable

_LINKS = {
    "identity": "",
    "log": "the log of ",
    "sqrt": "the square root of ",
    "inverse": "the reciprocal of ",
    "1/mu^2": "the inverse square of ",
}


@dataclass(frozen=True)
class Ratio:
    """What ``base`` to the power of a coefficient multiplies, and the name of that factor."""

    name: str
    subject: Prose
    base: float | None = None


@dataclass(frozen=True)
class Reading:
    """How to read one column's coefficient.

    Where ``is_comparison``, ``text`` opens a sentence by naming the two rows compared. Otherwise it
    is a whole sentence on what the coefficient is. ``step`` is a sensible amount of the column,
    which ``step_name`` puts in words.
    """

    text: Prose
    is_comparison: bool = False
    step: float = 1.0
    step_name: str = ""


def predictor_scale(fit: LinearModel) -> Prose:
    """What the linear predictor is: "the log odds of default = Yes"."""
    if not has_family(fit):
        return _mean(fit)
    link = fit.family.link.name
    if link == "logit":
        return Prose("the log odds of ", Name(str(fit.event)))
    return Prose(_LINKS.get(link, f"the {link} of "), _mean(fit))


def ratio_of(fit: LinearModel) -> Ratio | None:
    """The ratio that a coefficient stands for, under a log or logit link or a logged response."""
    if not has_family(fit):
        scale = response_scale(fit.design)
        subject = Prose("the geometric mean of ", *scale.subject.pieces[1:])
        return Ratio("Ratio", subject, scale.log_base) if scale.log_base else None
    link = fit.family.link.name
    if link == "logit":
        return Ratio("Odds ratio", Prose("the odds of ", Name(str(fit.event))))
    kind = "Risk" if fit.event else "Rate" if fit.family.is_discrete else "Mean"
    return Ratio(f"{kind} ratio", _mean(fit)) if link == "log" else None


def reading_of(fit: Fit, column: int, scale: Prose) -> Reading:
    """How to read a column's coefficient, where the linear predictor is ``scale``."""
    frame, design = fit.frame, fit.design
    at_zero = Prose(
        " where every other column",
        ", and the offset," if frame.offset is not None else "",
        " is zero, which may be far from any row.",
    )
    if has_least_squares(fit) and fit.solution.in_dependence()[column]:
        return Reading(
            Prose("It also stands in for an aliased column, so it has no meaning alone.")
        )
    if design.assign[column] < 0:
        if has_family(fit) and fit.has_curves:
            return _unreadable("It is the constant to which the curves are added")
        is_alone = design.width == 1 and frame.offset is None
        return Reading(Prose("It is ", scale, "." if is_alone else at_zero))
    term = design.terms.terms[design.assign[column]]
    label, columns = term[0], design.term_columns[":".join(term)]
    if len(term) > 1:
        return _unreadable(
            "It belongs to an interaction, which lets the relation with ", Name(label),
            " depend on ", Name(":".join(term[1:])),
        )  # fmt: skip
    if has_family(fit) and label in fit.curves:
        return _unreadable("It is only the straight-line part of the curve ", Name(label))
    held = _held_fixed(frame, label)
    if held is None:
        return _unreadable("Its column shares a variable with other terms, and cannot change alone")
    coding, place = design.codings[label], column - int(columns[0])
    if not isinstance(coding, FactorCoding):
        if len(columns) > 1:
            return _unreadable(f"It is one of {len(columns)} that together make up ", Name(label))
        return _slope(frame, label, held)
    if len(columns) == len(coding.levels):
        level = Name(f"{label} = {coding.labels[place]}")
        return Reading(Prose("With no intercept, it is ", scale, " for ", level, at_zero))
    return _level(label, coding, place, held)


def _slope(frame: ModelFrame, label: str, held: Prose) -> Reading:
    values = frame.variables[label]
    assert isinstance(values, Numeric)
    unit = "day" if values.kind == "date" else "unit"
    opening = Prose(f"For a row one {unit} higher in ", Name(label), held)
    if logged := logged_column(frame.design.terms.variables[label]):
        return Reading(opening, True, math.log(1.1, logged[1]), f"10% more {logged[0]}")
    step = natural_step(values.values)
    return Reading(opening, True, step, f"{readable(step, 1)} {unit}s")


def _level(label: str, coding: FactorCoding, place: int, held: Prose) -> Reading:
    if not coding.contrast.is_treatment:
        return _unreadable("It is a contrast among the levels of ", Name(label), ", not one level")
    others = list(coding.labels)
    baseline = others.pop(coding.contrast.baseline(coding.labels))
    level = Name(f"{label} = {others[place]}")
    return Reading(Prose("For a row with ", level, " and not ", Name(baseline), held), True)


def _mean(fit: LinearModel) -> Prose:
    if has_family(fit) and fit.event:
        return Prose("the probability of ", Name(fit.event))
    return Prose("the average of ", Name(fit.design.response))


def _unreadable(*reason: str | Name) -> Reading:
    return Reading(Prose(*reason, ". See the whole pattern in ", Name('plot(fit, "effects")'), "."))


def _held_fixed(frame: ModelFrame, label: str) -> Prose | None:
    """What a comparison in this variable alone assumes; None if no such comparison exists."""
    design = frame.design
    variables = design.terms.variables
    own = set(design.sources_of(variables[label]))
    used = {other for term in design.terms.terms for other in term} - {label}
    nodes = [*(variables[other] for other in used), *design.offsets]
    if own & set(design.sources_of(*nodes)):
        return None
    partners = dict.fromkeys(
        other for term in design.terms.terms if label in term for other in term if other != label
    )
    conditions = [_at_origin(design, partner) for partner in partners]
    if None in conditions:
        return None
    if conditions:
        where = Name(", ".join(map(str, conditions)))
        return Prose(" (only where ", where, ", because of the interaction), all else equal")
    return Prose(", all else equal" if used or frame.offset is not None else "")


def _at_origin(design: Design, label: str) -> str | None:
    """The value at which a variable's columns vanish from an interaction, if there is one."""
    coding = design.codings[label]
    if not isinstance(coding, FactorCoding):
        return f"{label} = 0" if len(coding.endings) == 1 else None
    own = design.term_columns.get(label, ())
    if not coding.contrast.is_treatment or len(own) != len(coding.levels) - 1:
        return None
    return f"{label} = {coding.labels[coding.contrast.baseline(coding.labels)]}"

"""What a coefficient compares, and on what scale, worded to stay true for any term and link."""

import math
from dataclasses import dataclass

import numpy as np

from islr_py.data.vectors import Numeric
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.predictor_grids import logged_column, natural_step
from islr_py.numerics.families import Family
from islr_py.numerics.least_squares import least_squares
from islr_py.results.document import Prose
from islr_py.results.readable import readable
from islr_py.results.wording import say


@dataclass(frozen=True)
class Ratio:
    """``base`` to the power of a coefficient multiplies ``subject``. A ``kind`` is "odds", say."""

    kind: str
    subject: Prose | str
    base: float = math.e


@dataclass(frozen=True)
class CoefficientMeaning:
    """What a model says of one coefficient, in its declaration's ``coefficient_meaning``.

    ``scale`` is what the coefficient, times its column, adds to: "the log odds of ...". One that
    has no column, such as a threshold, has a whole ``sentence`` instead. ``is_regular`` is False
    where the fit is separated or has not converged.
    """

    scale: Prose | str | None = None
    ratio: Ratio | None = None
    sentence: Prose | str | None = None
    is_regular: bool = True


@dataclass(frozen=True)
class Reading:
    """How to read one column's coefficient.

    Where ``is_comparison``, ``text`` opens a sentence by naming the two rows compared. Otherwise it
    is a whole sentence on what the coefficient is. ``step`` is a sensible amount of the column,
    which ``step_name`` puts in words.
    """

    text: Prose | str
    is_comparison: bool = False
    step: float = 1.0
    step_name: str = ""


def meaning_of(fit: CoefficientModel, position: int) -> CoefficientMeaning:
    """What the model declares of this one of its estimates, or else what its link implies."""
    if fit.info and fit.info.coefficient_meaning:
        meaning: CoefficientMeaning = fit.info.coefficient_meaning(fit, position)
        return meaning
    if not has_least_squares(fit):
        return CoefficientMeaning()
    return linear_meaning(fit, fit.family if has_family(fit) else None)


def linear_meaning(fit: CoefficientModel, family: Family | None) -> CoefficientMeaning:
    """The linear predictor, with a ratio under a log or logit link or for a logged response."""
    event = fit.response.event if family else None
    mean = say("lessons.scale.mean", event=event, response=fit.design.response)
    if family is None:
        node = fit.design.terms.formula.response
        if node is None or not (logged := logged_column(node)):
            return CoefficientMeaning(mean)
        subject = say("lessons.scale.geometric_mean", response=logged[0])
        return CoefficientMeaning(mean, Ratio("", subject, logged[1]))
    link = family.link.name
    if link == "logit":
        odds = Ratio("odds", say("lessons.scale.odds", event=event))
        return CoefficientMeaning(say("lessons.scale.log_odds", event=event), odds)
    kind = "risk" if event else "rate" if family.is_discrete else "mean"
    scale = say("lessons.scale.linked", link=link, mean=mean)
    return CoefficientMeaning(scale, Ratio(kind, mean) if link == "log" else None)


def reading_of(fit: CoefficientModel, column: int, scale: Prose | str) -> Reading:
    """How to read a column's coefficient, where the linear predictor is ``scale``."""
    frame, design = fit.frame, fit.design
    origin = {"scale": scale, "has_offset": frame.offset is not None}
    if _overlaps_aliased(fit, column):
        return Reading(say("lessons.reading.aliased"))
    if design.assign[column] < 0:
        if fit.has_curves:
            return _part_of("curves")
        is_alone = design.width == 1 and frame.offset is None
        return Reading(say("lessons.reading.intercept", is_alone=is_alone, **origin))
    term = design.terms.terms[design.assign[column]]
    label, columns = term[0], design.term_columns[":".join(term)]
    if len(term) > 1:
        return _part_of("interaction", term=label, others=":".join(term[1:]))
    if label in fit.curves:
        return _part_of("curve", term=label)
    if (held := _held_fixed(frame, label)) is None:
        return _part_of("variable")
    coding, place = design.codings[label], column - int(columns[0])
    if not isinstance(coding, FactorCoding):
        if len(columns) > 1:
            return _part_of("basis", n=len(columns), term=label)
        return _slope(frame, label, held)
    levels = list(coding.labels)
    if len(columns) == len(levels):
        return Reading(say("lessons.reading.level", term=label, level=levels[place], **origin))
    if not coding.contrast.is_treatment:
        return _part_of("contrasts", term=label)
    first = levels.pop(coding.contrast.baseline(coding.labels))
    compared = {"term": label, "level": levels[place], "baseline": first}
    return Reading(say("lessons.rows_compared.level", held=held, **compared), True)


def _overlaps_aliased(fit: CoefficientModel, column: int) -> bool:
    if has_least_squares(fit):
        return bool(fit.solution.in_dependence()[column])
    if not np.isnan(fit.estimates.values).any():
        return False
    x, intercept = fit.frame.matrix, fit.design.terms.intercept
    solution = least_squares(x, np.zeros(len(x)), fit.frame.weights, intercept=intercept)
    return bool(solution.in_dependence()[column])


def _slope(frame: ModelFrame, label: str, held: Prose) -> Reading:
    values = frame.variables[label]
    assert isinstance(values, Numeric)
    is_date = values.kind == "date"
    opening = say("lessons.rows_compared.slope", term=label, is_date=is_date, held=held)
    if logged := logged_column(frame.design.terms.variables[label]):
        return Reading(opening, True, math.log(1.1, logged[1]), f"10% more {logged[0]}")
    step = natural_step(values.values)
    return Reading(opening, True, step, f"{readable(step, 1)} {'days' if is_date else 'units'}")


def _part_of(whole: str, **values: object) -> Reading:
    return Reading(say("lessons.reading.part", reason=say(f"lessons.part_of.{whole}", **values)))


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
    where, has_others = ", ".join(map(str, conditions)), bool(used) or frame.offset is not None
    return say("lessons.rows_compared.held", where=where, has_others=has_others)


def _at_origin(design: Design, label: str) -> str | None:
    """The value at which a variable's columns vanish from an interaction, if there is one."""
    coding = design.codings[label]
    if not isinstance(coding, FactorCoding):
        return f"{label} = 0" if len(coding.endings) == 1 else None
    own = design.term_columns.get(label, ())
    is_stratum = any(part.node.text == label for part in design.terms.groupings)
    if not coding.contrast.is_treatment or not (is_stratum or len(own) == len(coding.levels) - 1):
        return None
    return f"{label} = {coding.labels[coding.contrast.baseline(coding.labels)]}"

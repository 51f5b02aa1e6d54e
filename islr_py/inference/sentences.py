"""A plain sentence for each term, worded so that it stays true under its transformation.

Only a lone linear or logged column, or a factor's level, gets a size from its coefficient. A curve
is described by its predictions, as is a term within an interaction.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Mask
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.terms import Term
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.curve_shapes import shape_of, typical_values
from islr_py.numerics.distributions import f_or_chi_squared_upper
from islr_py.numerics.least_squares import least_squares
from islr_py.results.document import Prose
from islr_py.results.readable import readable
from islr_py.results.wording import say

_LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
_MOST_CONTRASTS = 2
_MOST_SHAPES = 12
_CLEAR = 0.05
_LARGEST_PERCENTAGE = 200


@dataclass(frozen=True)
class Scale:
    """What a change in the linear predictor does to ``subject``.

    It adds to it; or, with a ``log_base``, it multiplies it by that base to the change's power.
    Under a link such as the probit it does neither, and ``has_sizes`` is False.
    """

    subject: Prose
    log_base: float | None = None
    has_sizes: bool = True

    def change(self, estimate: float, lower: float, upper: float) -> Prose:
        """ "a rise of 2 in y (95% interval: 1 to 3)"."""
        is_manifold, is_rise = self.is_manifold(estimate), estimate >= 0
        values, unit = self._sizes(estimate, lower, upper, as_ratio=is_manifold)
        size, low, high = values if is_rise else -values[[0, 2, 1]]
        name = "terms.change.manifold" if is_manifold else "terms.change.amount"
        figures = {"size": size, "low": low, "high": high, "unit": unit, "is_rise": is_rise}
        is_known = np.isfinite([low, high]).all()
        return say(name, subject=self.subject, has_interval=is_known, **figures)

    def difference(self, level: str, estimates: Floats, as_ratio: bool) -> Prose:
        """ "+2 for b (95% interval: −1 to +5)", from an estimate and its limits."""
        values, unit = self._sizes(*estimates, as_ratio=as_ratio)
        texts = (f"{'+' * (v > 0 and not as_ratio)}{readable(v)}{unit}" for v in values.tolist())
        figures = dict(zip(("size", "low", "high"), texts, strict=True))
        is_known = np.isfinite(values).all()
        return say("terms.change.level", level=level, has_interval=is_known, **figures)

    def is_manifold(self, estimate: float) -> bool:
        """Whether a rise is so large that a percentage would be hard to read."""
        base = self.log_base
        return base is not None and estimate > math.log(_LARGEST_PERCENTAGE / 100 + 1, base)

    def _sizes(self, *values: float, as_ratio: bool) -> tuple[Floats, str]:
        if self.log_base is None:
            return np.array(values), ""
        with np.errstate(over="ignore"):
            if as_ratio:
                return np.power(self.log_base, values), ""
            return 100 * np.expm1(np.array(values) * math.log(self.log_base)), "%"


def response_scale(design: Design) -> Scale:
    """The scale of a least-squares fit: the mean, or the geometric mean of a logged response."""
    node = design.terms.formula.response
    if node is not None and (logged := logged_column(node)):
        return Scale(say("terms.subject.typical", response=logged[0]), logged[1])
    return Scale(say("terms.subject.average", response=design.response))


def term_sentences(
    fit: CoefficientModel, scale: Scale, p_values: pd.Series, intervals: pd.DataFrame
) -> dict[str, Prose]:
    """Sentences by term, the clearest first. ``p_values`` tests each term by its label.

    The fit has one coefficient to a column, and ``intervals`` has a row for each coefficient.
    A term has none if another's says it, as x does for I(x^2).
    """
    design = fit.design
    estimates = np.column_stack([fit.estimates.values, intervals.to_numpy()])
    terms = dict(zip(design.terms.labels, design.terms.terms, strict=True))
    users: dict[str, list[str]] = {}
    for label, term in terms.items():
        for name in _sources(design, term):
            users.setdefault(name, []).append(label)
    is_aliased, sentences = _in_dependence(fit), dict[str, Prose]()
    sentence: Prose | None
    clearest = p_values.reindex(list(terms)).sort_values(kind="stable")
    for label, p in zip(clearest.index, clearest, strict=True):
        term, columns = terms[label], design.term_columns[label]
        kin = list(dict.fromkeys(k for name in _sources(design, term) for k in users[name]))
        names = _sources(design, tuple(part for k in kin for part in terms[k]))
        own, with_shape = (
            estimates[fit.estimates.of_columns(columns)],
            len(sentences) < _MOST_SHAPES,
        )
        if is_aliased[columns].any():
            sentence = say("terms.unsized.aliased", term=label)
        elif len(term) > 1:
            sentence = _interaction(design, term, p)
        elif len(kin) == 1 and (sized := _sized(fit, term[0], own, scale)):
            sentence = Prose(sized, " ", say("terms.sized.doubt", p=p)) if p >= _CLEAR else sized
        elif any(k in sentences and _are_twins(design, terms[k], term) for k in kin):
            continue
        elif len(names) == 1:
            joint = p if len(kin) == 1 else _joint_p_value(fit, kin)
            sentence = _curve(fit, names[0], joint, with_shape)
        else:
            sentence = _entangled(fit, term, names, p, with_shape)
        if sentence is not None:
            sentences[label] = sentence
    return sentences


def curve_shape(fit: Fit, name: str) -> Prose | None:
    """How the prediction moves with one column, as the start of a sentence."""
    response = fit.response
    if response.class_labels:
        event = f"{response.label} = {response.class_labels[-1]}"
        return shape_of(fit, name, say("terms.subject.probability", event=event))
    if (scale := response_scale(fit.design)).log_base:
        return shape_of(fit, name, scale.subject, scale.log_base)
    return shape_of(fit, name, say("terms.subject.predicted", response=response.label))


def natural_step(values: Floats) -> float:
    """A power of ten near a column's spread: one unit can be far outside the data, or invisible."""
    spread = float(values.std())
    # The margin gives a standardised column a step of 1.
    size = 10.0 ** math.floor(math.log10(1.1 * spread)) if spread else 1.0
    return size if (values % 1).any() else max(size, 1.0)


def _in_dependence(fit: CoefficientModel) -> Mask:
    """The columns that are aliased, and those that determine them."""
    if has_least_squares(fit):
        return fit.solution.in_dependence()
    frame, intercept = fit.frame, fit.design.terms.intercept
    solution = least_squares(frame.matrix, np.zeros(len(frame)), frame.weights, intercept=intercept)
    return solution.in_dependence()


def _sources(design: Design, term: Term) -> list[str]:
    return design.sources_of(*(design.terms.variables[label] for label in term))


def _are_twins(design: Design, first: Term, second: Term) -> bool:
    """Whether two main effects are functions of the same columns."""
    return len(first) == len(second) == 1 and _sources(design, first) == _sources(design, second)


def logged_column(node: Node) -> tuple[str, float] | None:
    """The column and the base, if this is the log of one column."""
    match node:
        case FunctionCall(function, ((None, Symbol(name)),)) if (
            canonical_name(function) in _LOG_BASES
        ):
            return name, _LOG_BASES[canonical_name(function)]
    return None


def _sized(fit: CoefficientModel, label: str, estimates: Floats, scale: Scale) -> Prose | None:
    if not scale.has_sizes:
        return None
    design = fit.design
    node, coding = design.terms.variables[label], design.codings[label]
    if isinstance(coding, FactorCoding):
        is_plain = coding.contrast.is_treatment and len(estimates) == len(coding.levels) - 1
        return _levels(label, coding, estimates, scale) if is_plain else None
    values = fit.frame.variables[label]
    assert isinstance(values, Numeric)
    # A one-column basis, such as poly(x, 1), is in units that mean nothing to a reader.
    if values.values.ndim > 1:
        return None
    if logged := logged_column(node):
        change = scale.change(*estimates[0] * math.log(1.1, logged[1]))
        return say("terms.sized.logged", column=logged[0], change=change)
    step, unit = natural_step(values.values), "day" if values.kind == "date" else "unit"
    change = scale.change(*estimates[0] * step)
    if values.values.min() == 0 and np.isin(values.values, (0, 1)).all():
        return say("terms.sized.two_levels", term=label, level=1, baseline=0, change=change)
    return say("terms.sized.numeric", term=label, step=step, unit=unit, change=change)


def _levels(label: str, coding: FactorCoding, estimates: Floats, scale: Scale) -> Prose:
    others = list(coding.labels)
    facts = {"term": label, "baseline": others.pop(coding.contrast.baseline(coding.labels))}
    if len(others) == 1:
        change = scale.change(*estimates[0])
        return say("terms.sized.two_levels", level=others[0], change=change, **facts)
    is_all, as_ratio = len(others) == _MOST_CONTRASTS, scale.is_manifold(estimates[:, 0].max())
    shown = [0, 1] if is_all else np.argsort(estimates[:, 0])[[0, -1]]
    first, second = (scale.difference(others[j], estimates[j], as_ratio) for j in shown)
    parts = {"subject": scale.subject, "first": first, "second": second}
    return say("terms.sized.levels", is_all=is_all, as_ratio=as_ratio, **parts, **facts)


def _interaction(design: Design, term: Term, p: float) -> Prose:
    facts = {"first": term[0], "others": ":".join(term[1:]), "p": p}
    if p < _CLEAR:
        return say("terms.interaction.clear", response=design.response, **facts)
    return say("terms.interaction.unclear", is_tested=not math.isnan(p), **facts)


def _curve(fit: Fit, name: str, p: float, with_shape: bool) -> Prose:
    if with_shape and p < _CLEAR and (shape := curve_shape(fit, name)):
        return say("terms.unsized.shaped", shape=shape, held=[], p=p)
    return _relation(fit.design, name, p, has_plot=True)


def _entangled(fit: Fit, term: Term, names: list[str], p: float, with_shape: bool) -> Prose | None:
    """A term that shares its columns, ``names``, with others, so that its slope says little."""
    own = _sources(fit.design, term)
    if len(own) == 1 and with_shape and p < _CLEAR and (shape := curve_shape(fit, own[0])):
        held = typical_values(fit, [name for name in names if name != own[0]])
        return say("terms.unsized.shaped", shape=shape, held=held, p=p)
    # Within an interaction, an unclear main effect does not mean that the predictor is idle.
    is_within = any(set(term) < set(other) for other in fit.design.terms.terms)
    return None if is_within and not p < _CLEAR else _relation(fit.design, term[0], p)


def _joint_p_value(fit: CoefficientModel, labels: list[str]) -> float:
    """Wald's test that all these terms' coefficients are zero."""
    estimates = fit.estimates
    at = estimates.of_columns(np.concatenate([fit.design.term_columns[k] for k in labels]))
    df = len(at)
    return float(f_or_chi_squared_upper(estimates.joint_statistic(at) / df, df, estimates.df))


def _relation(design: Design, name: str, p: float, has_plot: bool = False) -> Prose:
    if math.isnan(p):
        return say("terms.unsized.untested", term=name)
    if p >= _CLEAR:
        return say("terms.unsized.unclear", term=name, p=p)
    return say("terms.unsized.related", term=name, response=design.response, p=p, has_plot=has_plot)

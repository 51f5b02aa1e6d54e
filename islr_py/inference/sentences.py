"""A plain sentence for each term, worded so that it stays true under its transformation.

Only a lone linear or logged column, or a factor's level, gets a size from its coefficient. A curve
is described by its predictions, as is a term within an interaction.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.vectors import Numeric, level_label
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import Call, Node
from islr_py.formula.syntax import Name as Column
from islr_py.formula.terms import Term
from islr_py.inference.curve_shapes import shape_of, typical_values
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import f_or_chi_squared_upper
from islr_py.results.document import Name, Prose
from islr_py.results.readable import p_phrase, readable

_LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
_MOST_CONTRASTS = 2
_MOST_SHAPES = 12
_CLEAR = 0.05
_LARGEST_PERCENTAGE = 200
_ALIASED = " overlaps exactly with other columns, so it has no effect of its own to report."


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
        if self.log_base is not None and _is_manifold(self.log_base, estimate):
            size, low, high = map(readable, self._ratios(estimate, lower, upper))
            is_known = np.isfinite(self._ratios(lower, upper)).all()
            interval = f" (95% interval: {low} to {high})" * bool(is_known)
            return Prose(f"a {size}-fold rise in ", self.subject, interval)
        values, unit = self._sizes(estimate, lower, upper)
        size, *ends = values if estimate >= 0 else -values[[0, 2, 1]]
        direction, opposite = ("rise", "fall") if estimate >= 0 else ("fall", "rise")
        low, high = (readable(abs(end)) + unit for end in ends)
        span = (
            f"{low} to {high}"
            if ends[0] >= 0
            else f"a {opposite} of {low} to a {direction} of {high}"
        )
        interval = f" (95% interval: {span})" if np.isfinite(ends).all() else ""
        return Prose(f"a {direction} of {readable(size)}{unit} in ", self.subject, interval)

    def difference(self, level: str, estimates: Floats, as_ratio: bool) -> Prose:
        """ "+2 for b (95% interval: −1 to +5)", from an estimate and its limits."""
        values, unit = (self._ratios(*estimates), "") if as_ratio else self._sizes(*estimates)
        size, low, high = (
            f"{'+' * (v > 0 and not as_ratio)}{readable(v)}{unit}" for v in values.tolist()
        )
        interval = f" (95% interval: {low} to {high})" if np.isfinite(values).all() else ""
        return Prose(f"{size} for ", Name(level), interval)

    def _ratios(self, *values: float) -> Floats:
        with np.errstate(over="ignore"):
            return np.power(self.log_base or math.e, values)

    def _sizes(self, *values: float) -> tuple[Floats, str]:
        if self.log_base is None:
            return np.array(values), ""
        with np.errstate(over="ignore"):
            return 100 * np.expm1(np.array(values) * math.log(self.log_base)), "%"


def _is_manifold(log_base: float, estimate: float) -> bool:
    """Whether a rise is so large that a percentage would be hard to read."""
    return bool(estimate > math.log(_LARGEST_PERCENTAGE / 100 + 1, log_base))


def response_scale(design: Design) -> Scale:
    """The scale of a least-squares fit: the mean, or the geometric mean of a logged response."""
    node = design.terms.formula.response
    if node is not None and (logged := logged_column(node)):
        return Scale(Prose("typical ", Name(logged[0])), logged[1])
    return Scale(Prose("average ", Name(design.response)))


def term_sentences(
    fit: LinearModel, scale: Scale, p_values: pd.Series, intervals: pd.DataFrame
) -> dict[str, Prose]:
    """Sentences by term, the clearest first. ``p_values`` tests each term by its label.

    A term has none if another's says it, as x does for I(x^2).
    """
    design = fit.design
    estimates = np.column_stack([fit.solution.coefficients, intervals.to_numpy()])
    terms = dict(zip(design.terms.labels, design.terms.terms, strict=True))
    users: dict[str, list[str]] = {}
    for label, term in terms.items():
        for name in _sources(design, term):
            users.setdefault(name, []).append(label)
    is_aliased, sentences = fit.solution.in_dependence(), dict[str, Prose]()
    sentence: Prose | None
    clearest = p_values.reindex(list(terms)).sort_values(kind="stable")
    for label, p in zip(clearest.index, clearest, strict=True):
        term, columns = terms[label], design.term_columns[label]
        kin = list(dict.fromkeys(k for name in _sources(design, term) for k in users[name]))
        names = _sources(design, tuple(part for k in kin for part in terms[k]))
        if is_aliased[columns].any():
            sentence = Prose(Name(label), _ALIASED)
        elif len(term) > 1:
            sentence = _interaction(design, term, p)
        elif len(kin) == 1 and (sized := _sized(fit, term[0], estimates[columns], scale, p)):
            sentence = sized
        elif any(k in sentences and _are_twins(design, terms[k], term) for k in kin):
            continue
        elif len(names) == 1:
            joint = p if len(kin) == 1 else _joint_p_value(fit, kin)
            sentence = _curve(fit, names[0], joint, len(sentences) < _MOST_SHAPES)
        else:
            sentence = _entangled(fit, term, names, p, len(sentences) < _MOST_SHAPES)
        if sentence is not None:
            sentences[label] = sentence
    return sentences


def curve_shape(fit: LinearModel, name: str) -> Prose | None:
    """How the prediction moves with one column, as the start of a sentence."""
    response = fit.design.terms.formula.response
    if fit.classes is None and response is not None and (logged := logged_column(response)):
        return shape_of(fit, name, response_scale(fit.design).subject, logged[1])
    if fit.classes is None:
        return shape_of(fit, name, Prose("predicted ", Name(fit.design.response)))
    event = f"{fit.design.response} = {level_label(fit.classes[-1])}"
    return shape_of(fit, name, Prose("the probability of ", Name(event)))


def natural_step(values: Floats) -> float:
    """A power of ten near a column's spread: one unit can be far outside the data, or invisible."""
    spread = float(values.std())
    # The margin gives a standardised column a step of 1.
    size = 10.0 ** math.floor(math.log10(1.1 * spread)) if spread else 1.0
    return size if (values % 1).any() else max(size, 1.0)


def _sources(design: Design, term: Term) -> list[str]:
    return design.sources_of(*(design.terms.variables[label] for label in term))


def _are_twins(design: Design, first: Term, second: Term) -> bool:
    """Whether two main effects are functions of the same columns."""
    return len(first) == len(second) == 1 and _sources(design, first) == _sources(design, second)


def logged_column(node: Node) -> tuple[str, float] | None:
    """The column and the base, if this is the log of one column."""
    match node:
        case Call(function, ((None, Column(name)),)) if canonical_name(function) in _LOG_BASES:
            return name, _LOG_BASES[canonical_name(function)]
    return None


def _sized(fit: LinearModel, label: str, estimates: Floats, scale: Scale, p: float) -> Prose | None:
    if not scale.has_sizes:
        return None
    design = fit.design
    node, coding = design.terms.variables[label], design.codings[label]
    if isinstance(coding, FactorCoding):
        is_plain = coding.contrast.is_treatment and len(estimates) == len(coding.levels) - 1
        return Prose(_levels(label, coding, estimates, scale), _doubt(p)) if is_plain else None
    values = fit.frame.variables[label]
    assert isinstance(values, Numeric)
    # A one-column basis, such as poly(x, 1), is in units that mean nothing to a reader.
    if values.values.ndim > 1:
        return None
    if logged := logged_column(node):
        step, size = Prose("A 10% higher ", Name(logged[0])), math.log(1.1, logged[1])
    else:
        size, unit = natural_step(values.values), "day" if values.kind == "date" else "unit"
        amount = unit if size == 1 else f"{readable(size, 1)} {unit}s"
        step = Prose(f"Each extra {amount} of ", Name(label))
        if values.values.min() == 0 and np.isin(values.values, (0, 1)).all():
            step = Prose(Name(f"{label} = 1"), " rather than ", Name("0"))
    return Prose(step, " goes with ", scale.change(*estimates[0] * size), ".", _doubt(p))


def _levels(label: str, coding: FactorCoding, estimates: Floats, scale: Scale) -> Prose:
    others = list(coding.labels)
    baseline = others.pop(coding.contrast.baseline(coding.labels))
    if len(others) == 1:
        contrast = Prose(Name(f"{label} = {others[0]}"), " rather than ", Name(baseline))
        return Prose(contrast, " goes with ", scale.change(*estimates[0]), ".")
    is_all = len(others) == _MOST_CONTRASTS
    shown = [0, 1] if is_all else np.argsort(estimates[:, 0])[[0, -1]]
    as_ratio = scale.log_base is not None and _is_manifold(scale.log_base, estimates[:, 0].max())
    first, second = (scale.difference(others[j], estimates[j], as_ratio) for j in shown)
    reference = Prose("Compared with rows where ", Name(label), " is ", Name(baseline))
    opening = Prose(
        reference, ", the ratio of " if as_ratio else ", the difference in ", scale.subject
    )
    if is_all:
        return Prose(opening, " is ", first, " and ", second, ".")
    return Prose(opening, " runs from ", first, " to ", second, ".")


def _interaction(design: Design, term: Term, p: float) -> Prose:
    first, others = Name(term[0]), Name(":".join(term[1:]))
    if p < _CLEAR:
        return Prose(
            "How ", Name(design.response), " relates to ", first, " depends on ", others,
            f" ({p_phrase(p)}); the effect plots show how.",
        )  # fmt: skip
    return Prose(
        "The data do not show clearly whether the relation with ", first, " depends on ", others,
        _in_brackets(p), ".",
    )  # fmt: skip


def _curve(fit: LinearModel, name: str, p: float, with_shape: bool) -> Prose:
    if with_shape and p < _CLEAR and (shape := curve_shape(fit, name)):
        return Prose(shape, _in_brackets(p), ".")
    ending = ". Its effect plot shows the pattern." if p < _CLEAR else "."
    return Prose(_relation(fit.design, name, p), ending)


def _entangled(
    fit: LinearModel, term: Term, names: list[str], p: float, with_shape: bool
) -> Prose | None:
    """A term that shares its columns, ``names``, with others, so that its slope says little."""
    own = _sources(fit.design, term)
    if len(own) == 1 and with_shape and p < _CLEAR and (shape := curve_shape(fit, own[0])):
        others = typical_values(fit, [name for name in names if name != own[0]])
        return Prose(shape, others, _in_brackets(p), ".")
    # Within an interaction, an unclear main effect does not mean that the predictor is idle.
    is_within = any(set(term) < set(other) for other in fit.design.terms.terms)
    return None if is_within and not p < _CLEAR else Prose(_relation(fit.design, term[0], p), ".")


def _joint_p_value(fit: LinearModel, labels: list[str]) -> float:
    """Wald's test that all these terms' coefficients are zero."""
    columns = np.concatenate([fit.design.term_columns[label] for label in labels])
    df, statistic = len(columns), fit.estimates.joint_statistic(columns)
    return float(f_or_chi_squared_upper(statistic / df, df, fit.test_df))


def _relation(design: Design, name: str, p: float) -> Prose:
    if math.isnan(p):
        return Prose("The contribution of ", Name(name), " cannot be tested")
    if p < _CLEAR:
        return Prose(Name(name), " is related to ", Name(design.response), _in_brackets(p))
    return Prose("The data show no clear contribution from ", Name(name), _in_brackets(p))


def _doubt(p: float) -> str:
    return f" The data cannot tell this from chance ({p_phrase(p)})." if p >= _CLEAR else ""


def _in_brackets(p: float) -> str:
    return "" if math.isnan(p) else f" ({p_phrase(p)})"

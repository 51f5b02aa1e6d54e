"""A plain sentence for each term, worded so that it stays true under its transformation.

Only a lone linear or logged column, or a factor's level, gets a size. Curves and interactions
are sent to their plots, because no single coefficient describes them.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.vectors import Numeric
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.functions import canonical_name
from islr_py.formula.syntax import Call, Node
from islr_py.formula.syntax import Name as Column
from islr_py.formula.terms import Term
from islr_py.models.linear.core import LinearCore
from islr_py.results.document import Name, Prose
from islr_py.results.readable import p_phrase, readable

_LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
_MOST_LEVELS = 4
_CLEAR = 0.05


@dataclass(frozen=True)
class Scale:
    """What a change in the linear predictor does to ``subject``.

    It adds to it; or, with a ``log_base``, it multiplies it by that base to the change's power.
    """

    subject: Prose
    log_base: float | None = None

    def change(self, estimate: float, lower: float, upper: float) -> Prose:
        """ "a rise of 2 in y (95% interval 1 to 3)"."""
        values = np.array([estimate, lower, upper])
        unit = ""
        if self.log_base is not None:
            with np.errstate(over="ignore"):
                values, unit = 100 * np.expm1(values * math.log(self.log_base)), "%"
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


def response_scale(design: Design) -> Scale:
    """The scale of a least-squares fit: the mean, or the geometric mean of a logged response."""
    node = design.terms.formula.response
    if node is not None and (logged := logged_column(node)):
        return Scale(Prose("typical ", Name(logged[0])), logged[1])
    return Scale(Prose("average ", Name(design.response)))


def term_sentences(
    fit: LinearCore, scale: Scale, p_values: pd.Series, intervals: pd.DataFrame
) -> dict[str, Prose]:
    """A sentence for each term, the clearest first. ``p_values`` tests each term by its label."""
    design = fit.design
    estimates = np.column_stack([fit.solution.coefficients, intervals.to_numpy()])
    uses = pd.Series(
        [n for term in design.terms.terms for n in _sources(design, term)]
    ).value_counts()
    by_label = dict(zip(design.terms.labels, design.terms.terms, strict=True))
    sentences = {}
    for label in p_values.reindex(list(by_label)).sort_values(kind="stable").index:
        term, p = by_label[label], float(p_values.get(label, np.nan))
        columns = design.term_columns[label]
        stands_alone = all(uses[name] == 1 for name in _sources(design, term))
        if fit.solution.in_dependence()[columns].any():
            sentences[label] = Prose(
                Name(label),
                " overlaps exactly with other columns, so it has no effect of its own to report.",
            )
        elif len(term) > 1:
            sentences[label] = _interaction(design, term, p)
        elif stands_alone and (sized := _sized(fit, term[0], estimates[columns], scale)):
            sentences[label] = Prose(sized, _doubt(p))
        else:
            sentences[label] = _unsized(design, term, p, stands_alone)
    return sentences


def natural_step(values: Floats) -> float:
    """A power of ten near a column's spread: one unit can be far outside the data, or invisible."""
    spread = float(values.std())
    size = 10.0 ** math.floor(math.log10(spread)) if spread else 1.0
    return size if (values % 1).any() else max(size, 1.0)


def _sources(design: Design, term: Term) -> list[str]:
    return design.sources_of(*(design.terms.variables[label] for label in term))


def logged_column(node: Node) -> tuple[str, float] | None:
    """The column and the base, if this is the log of one column."""
    match node:
        case Call(function, ((None, Column(name)),)) if canonical_name(function) in _LOG_BASES:
            return name, _LOG_BASES[canonical_name(function)]
    return None


def _sized(fit: LinearCore, label: str, estimates: np.ndarray, scale: Scale) -> Prose | None:
    design = fit.design
    node, coding = design.terms.variables[label], design.codings[label]
    if isinstance(coding, FactorCoding):
        is_plain = coding.contrast.is_treatment and len(estimates) == len(coding.levels) - 1
        return _levels(label, coding, estimates, scale) if is_plain else None
    if len(estimates) > 1:
        return None
    if logged := logged_column(node):
        step = Prose("A 10% higher ", Name(logged[0]))
        return Prose(
            step, " goes with ", scale.change(*estimates[0] * math.log(1.1, logged[1])), "."
        )
    values = fit.frame.variables[label]
    assert isinstance(values, Numeric)
    size = natural_step(values.values)
    unit = "day" if values.kind == "date" else "unit"
    amount = f"extra {unit}" if size == 1 else f"extra {readable(size, 1)} {unit}s"
    step = Prose(f"Each {amount} of ", Name(label))
    return Prose(step, " goes with ", scale.change(*estimates[0] * size), ".")


def _levels(label: str, coding: FactorCoding, estimates: np.ndarray, scale: Scale) -> Prose:
    others = list(coding.labels)
    baseline = others.pop(coding.contrast.baseline(coding.labels))
    shown = np.sort(np.argsort(-np.abs(estimates[:, 0]))[:_MOST_LEVELS])
    clauses = [
        Prose("; " if k else "", Name(others[j]), " goes with ", scale.change(*estimates[j]))
        for k, j in enumerate(shown)
    ]
    rest = len(others) - len(shown)
    ending = f". The other {rest:,} differences are smaller." if rest > 1 else "."
    return Prose("Compared with ", Name(f"{label} = {baseline}"), ", ", *clauses, ending)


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


def _unsized(design: Design, term: Term, p: float, stands_alone: bool) -> Prose:
    if p < _CLEAR:
        opening = Prose(Name(term[0]), " is related to ", Name(design.response), _in_brackets(p))
    else:
        opening = Prose("The data show no clear contribution from ", Name(term[0]), _in_brackets(p))
    if not stands_alone:
        return Prose(
            opening,
            ". It shares a variable with other terms, so read them together in the effect plots.",
        )
    return Prose(
        opening, ". Its effect plot shows the pattern, which no single coefficient describes."
    )


def _doubt(p: float) -> str:
    return f" The data cannot tell this from chance ({p_phrase(p)})." if p >= _CLEAR else ""


def _in_brackets(p: float) -> str:
    return "" if math.isnan(p) else f" ({p_phrase(p)})"

"""Terms that a formula might be missing: curves in one predictor, and interactions."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Numeric, number_literal
from islr_py.formula.design import FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.syntax import FunctionCall, Node, quote_name
from islr_py.formula.terms import Term, Terms
from islr_py.numerics.factor_matrix import Regressors
from islr_py.numerics.splines import natural_spline_basis

_MOST_ROWS_KEPT = 5_000
_MOST_INTERACTING = 8
_WIDEST_INTERACTION = 24
_MONOTONE = frozenset({"log", "log2", "log10", "log1p", "sqrt", "np.log", "np.sqrt"})


@dataclass(frozen=True, eq=False)
class TermShape:
    """A term to add. It takes the place of the variables in ``replaces``, in every term.

    ``columns`` gives its values in some rows of the frame. ``searched_df`` charges for a
    threshold that was chosen by looking at the response. A log or a root ``is_rescaling``.
    """

    subject: Term
    term: Term
    columns: Callable[[Ints], Floats]
    replaces: tuple[str, ...] = ()
    searched_df: int = 0
    is_rescaling: bool = False


CONSTANT = TermShape((), ("1",), lambda rows: np.ones((len(rows), 1)))


@dataclass(frozen=True, eq=False)
class Carrier:
    """A number in which the model might curve: ``text`` in a formula, ``values`` in the frame.

    ``variables`` are those of the model that depend on it alone. It ``is_plain`` if it is the only
    one, and ``is_smoothed`` under ``s()`` or ``lo()``. It ``is_partial`` if much of its column is
    unused, so that a spline's own knots would be in the wrong places. If it ``is_time``, a spline
    in it would follow correlated errors and hide them.
    """

    name: str
    text: str
    values: Floats
    variables: tuple[str, ...]
    is_plain: bool
    is_smoothed: bool
    is_partial: bool
    is_time: bool = False

    def polynomial(self, degree: int, rows: Ints) -> TermShape:
        """``poly(x, degree)``."""
        centre, spread = self.values[rows].mean(), self.values[rows].std()
        powers = np.arange(1, degree + 1)
        text = f"poly({self.text}, {degree})"
        return self._shape(text, lambda x: ((x - centre) / spread)[:, None] ** powers, True)

    def spline(self, df: int, rows: Ints) -> TermShape | None:
        """``ns(x, df)``, with the knots spelt out where ties or unused rows would upset them."""
        x = self.values[rows]
        knots, ends = spline_knots(x, df)
        if len(knots) == 0 or self.is_time:
            return None
        text = f"ns({self.text}, {df})"
        if self.is_smoothed:
            # The columns here only add to the old curve, which the new one must also follow.
            text = f"s({self.text}, {2 * df + 4})"
        elif self.is_partial or len(knots) < df - 1:
            gaps = np.diff([ends[0], *knots, ends[1]])
            knots = np.array([_rounded(knot, gaps) for knot in knots])
            text = f"ns({self.text}, knots = c({', '.join(map(number_literal, knots))}))"
        if text in self.variables:
            return None
        return self._shape(text, lambda x: natural_spline_basis(x, knots, ends), True)

    def factor(self) -> TermShape:
        """A mean for each of a few values."""
        others = np.unique(self.values)[1:]
        text = f"factor({quote_name(self.name)})"
        return self._shape(text, lambda x: (x[:, None] == others).astype(np.float64), True)

    def transformations(self) -> Iterator[TermShape]:
        """``log(x)`` and ``sqrt(x)`` beside x, where they exist."""
        if self.is_plain and self.text == quote_name(self.name) and not self.is_time:
            if self.values.min() > 0:
                yield self._rescaling("log", np.log)
            if self.values.min() >= 0:
                yield self._rescaling("sqrt", np.sqrt)

    def step(self, low: float, high: float) -> TermShape:
        """A jump between two neighbouring values."""
        at = _rounded((low + high) / 2, np.array([high - low]))
        text = f"I({self.text} > {number_literal(at)})"
        shape = self._shape(text, lambda x: (x > at).astype(np.float64), False)
        return replace(shape, searched_df=4)

    def hinge(self, knot: float, spread: float) -> TermShape:
        """A change of slope."""
        at = _rounded(knot, np.array([spread / 20]))
        text = f"pmax({self.text}, {number_literal(at)})"
        return replace(self._shape(text, lambda x: np.maximum(x, at), False), searched_df=2)

    def _rescaling(self, function: str, basis: Callable[[Floats], Floats]) -> TermShape:
        """It is harder to read beside x than a quadratic is, so it is charged a little more."""
        shape = self._shape(f"{function}({self.text})", basis, False)
        return replace(shape, searched_df=1, is_rescaling=True)

    def _shape(self, text: str, basis: Callable[[Floats], Floats], replaces: bool) -> TermShape:
        replaced = self.variables if replaces else ()

        def columns(rows: Ints) -> Floats:
            return basis(self.values[rows]).reshape(len(rows), -1)

        # A search asks for the same columns many times. Those of a small table are kept.
        if len(self.values) <= _MOST_ROWS_KEPT:
            whole = cache(partial(columns, np.arange(len(self.values))))
            return TermShape((self.name,), (text,), lambda rows: whole()[rows], replaced)
        return TermShape((self.name,), (text,), columns, replaced)


def spline_knots(x: Floats, df: int) -> tuple[Floats, tuple[float, float]]:
    """The distinct quantiles that lie inside the range, and its ends."""
    low, *inner, high = np.quantile(x, np.linspace(0, 1, df + 1))
    knots = np.unique(inner)
    return knots[(knots > low) & (knots < high)], (low, high)


def carriers(frame: ModelFrame) -> list[Carrier]:
    """Each numeric column behind the terms, and each variable that combines several."""
    design = frame.design
    by_source: dict[str, list[str]] = {}
    for label, node in design.terms.variables.items():
        if label in design.long_terms:
            continue
        sources = design.sources_of(node)
        by_source.setdefault(sources[0] if len(sources) == 1 else label, []).append(label)
    found = (_carrier(frame, name, labels) for name, labels in by_source.items())
    return [carrier for carrier in found if carrier is not None]


def _carrier(frame: ModelFrame, name: str, labels: list[str]) -> Carrier | None:
    nodes = frame.design.terms.variables
    is_smoothed = any(_function(nodes[label]) in frame.design.specials for label in labels)
    first = labels[0]
    is_own = name not in frame.sources or first == quote_name(name)
    is_plain = len(labels) == 1 and (is_own or _function(nodes[first]) in _MONOTONE)
    vector = frame.variables[first] if is_plain else frame.sources.get(name)
    if not isinstance(vector, Numeric) or vector.values.ndim > 1:
        return None
    values = vector.values
    is_inside = (values > values.min()) & (values < values.max())
    if not (np.isfinite(values).all() and is_inside.any()):
        return None
    text = first if is_plain else quote_name(name)
    return Carrier(
        name,
        f"as.numeric({text})" if vector.kind == "date" else text,
        values,
        tuple(label for label in labels if isinstance(frame.variables[label], Numeric)),
        is_plain,
        is_smoothed,
        frame.n_weighted < 0.9 * (frame.positions.max() + 1) or frame.n_missing > len(frame) / 10,
    )


def interactions(frame: ModelFrame, rows: Ints, response: Floats) -> list[TermShape]:
    """The missing products of pairs among the variables most correlated with the response."""
    design = frame.design
    nodes, present = design.terms.variables, {frozenset(term) for term in design.terms.terms}
    blocks = {
        label: design.term_columns[label]
        for label, node in nodes.items()
        if frozenset([label]) in present and _function(node) not in design.specials
        if label not in design.long_terms
    }
    every = np.concatenate([np.empty(0, np.intp), *blocks.values()])
    x = np.asarray(frame.regressors[rows][:, every])
    centres, strength = np.zeros((2, design.width))
    centres[every] = x.mean(axis=0)
    products = np.abs((response - response.mean()) @ x)
    strength[every] = np.nan_to_num(products / x.std(axis=0), posinf=0)
    strongest = sorted(blocks, key=lambda label: -strength[blocks[label]].max())
    chosen = [label for label in blocks if label in strongest[:_MOST_INTERACTING]]

    @cache
    def block(label: str) -> Regressors:
        return frame.regressors[:, blocks[label][0] : blocks[label][-1] + 1]

    def product(pair: Term) -> TermShape:
        def columns(at: Ints) -> Floats:
            a, b = (np.asarray(block(v)[at]) - centres[blocks[v]] for v in pair)
            return np.asarray(a[:, :, None] * b[:, None, :]).reshape(len(at), -1)

        return TermShape(pair, pair, columns)

    return [
        product((a, b))
        for a, b in itertools.combinations(chosen, 2)
        if frozenset([a, b]) not in present
        and len(blocks[a]) * len(blocks[b]) <= _WIDEST_INTERACTION
        and not set(design.sources_of(nodes[a])) & set(design.sources_of(nodes[b]))
    ]


def changed_terms(terms: Terms, shapes: Sequence[TermShape]) -> tuple[list[Term], list[Term]]:
    """The terms that these shapes would remove, and those that they would add."""
    old = terms.terms
    renamed = {label: shape.term[0] for shape in shapes for label in shape.replaces}
    wanted = [*old, *(shape.term for shape in shapes)]
    new = [tuple(dict.fromkeys(renamed.get(label, label) for label in term)) for term in wanted]
    added = [term for term in dict.fromkeys(new) if term not in old]
    return [term for term in old if term not in new], added


def added_width(frame: ModelFrame, shapes: Sequence[TermShape]) -> int:
    """The columns that the shapes would add. A curve in an interaction multiplies them."""
    design, first = frame.design, np.arange(1)
    widths = {
        shape.term[0]: shape.columns(first).shape[1] for shape in shapes if not shape.term[1:]
    }
    for label, coding in design.codings.items():
        widths[label] = (
            len(coding.levels) - 1 if isinstance(coding, FactorCoding) else len(coding.endings)
        )
    removed, added = (
        sum(math.prod(widths[label] for label in term) for term in part)
        for part in changed_terms(design.terms, shapes)
    )
    return added - removed


def _function(node: Node) -> str:
    return node.function if isinstance(node, FunctionCall) else ""


def _rounded(value: float, gaps: Floats) -> float:
    """The value with as few digits as keep it well within the smallest gap."""
    return round(float(value), -math.floor(math.log10(gaps.min() / 2)))

"""The scale on which a model is linear, and the way back from it to the response."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.data.vectors import number_literal
from islr_py.formula.syntax import Constant, FunctionCall, Group, Node, OperatorChain, Symbol
from islr_py.inference.capabilities import has_family, has_random_effects
from islr_py.numerics.links import LINKS

_Inverse = Callable[[Floats], tuple[Floats, Floats]]
_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
_HEADERS = {"binomial": "prob", "poisson": "rate"}


@dataclass(frozen=True)
class BackTransform:
    """``inverse`` gives the response and its slope, which a table heads with ``header``.

    ``of_contrasts`` turns differences into ratios, where the scale is a logarithm.
    """

    name: str
    inverse: _Inverse
    header: str = "response"
    of_contrasts: "BackTransform | None" = None

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            return self.inverse(values)

    def limits(self, values: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """An interval's ends on the response's scale. One that passes 1/0 is endless."""
        middle, slopes = self(values)
        ends = self(lower)[0], self(upper)[0]
        lower, upper = np.where(slopes < 0, ends[::-1], ends)
        return np.where(lower > middle, -np.inf, lower), np.where(upper < middle, np.inf, upper)


def back_transform_of(fit: Fit, *, with_link: bool) -> BackTransform | None:
    """That of the link, of a response such as ``log(y + 1)``, or of both in turn."""
    node = fit.design.terms.formula.response
    written = _written(node, fit) if node and fit.response.kind == "numeric" else None
    if fit.response.kind == "survival":
        return link_transform("log") if with_link else None
    if not (has_family(fit) or has_random_effects(fit)):
        return written
    if not with_link or fit.family.link.name == "identity":
        return written
    link = link_transform(fit.family.link.name)
    if written is None:
        return replace(link, header=_HEADERS.get(fit.family.name.removeprefix("quasi"), "response"))
    return BackTransform(f"{link.name}[{written.name}]", _Chain(link.inverse, written.inverse))


@dataclass(frozen=True)
class _InverseLink:
    name: str

    def __call__(self, eta: Floats) -> tuple[Floats, Floats]:
        link = LINKS[self.name]
        # A limit past the edge of the link's range stands at the edge.
        eta = np.maximum(eta, 0.0) if link.needs_positive else eta
        return link.mean(eta), link.derivative(eta)


@dataclass(frozen=True)
class _Rescaling:
    slope: float
    shift: float = 0.0

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        return self.slope * x + self.shift, np.full(len(x), self.slope)


@dataclass(frozen=True)
class _Chain:
    first: _Inverse
    second: _Inverse

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        middle, slope = self.first(x)
        values, further = self.second(middle)
        return values, slope * further


def _log(x: Floats) -> tuple[Floats, Floats]:
    return np.log(np.maximum(x, 0)), 1 / x


def _squared_sine(x: Floats) -> tuple[Floats, Floats]:
    x = np.clip(x, 0, np.pi / 2)
    return np.sin(x) ** 2, np.sin(2 * x)


def link_transform(name: str) -> BackTransform:
    """The way back from a link's scale."""
    if name == "log":
        return _logarithm(name, math.e)
    odds = BackTransform("log odds ratio", _InverseLink("log"), "odds.ratio")
    return BackTransform(name, _InverseLink(name), of_contrasts=odds if name == "logit" else None)


def power_of(base: float) -> _Inverse:
    """The way back from a logarithm."""
    return _Chain(_Rescaling(math.log(base)), _InverseLink("log"))


def _logarithm(name: str, base: float) -> BackTransform:
    ratios = BackTransform(name, power_of(base), "ratio")
    return BackTransform(name, ratios.inverse, of_contrasts=ratios)


def _number(node: Node) -> float | None:
    is_number = isinstance(node, Constant) and isinstance(node.value, int | float)
    return float(getattr(node, "value", 0)) if is_number else None


def _split(node: Node, operators: str) -> tuple[Node, float] | None:
    """``y + 1``, ``1 + y`` or ``y - 1``, say, as y and the number, with its sign."""
    if not (isinstance(node, OperatorChain) and len(node.rest) == 1):
        return None
    operator, second = node.rest[0]
    if operator in operators and (constant := _number(second)):
        return node.first, -constant if operator == "-" else constant
    constant = _number(node.first)
    return (second, constant) if constant and operator == operators[0] else None


def _written(node: Node, fit: Fit) -> BackTransform | None:
    if isinstance(node, Group) or (isinstance(node, FunctionCall) and node.function == "I"):
        return _written(node.children[0], fit)
    if (product := _split(node, "*")) and (inner := _written(product[0], fit)):
        name, undo = f"{number_literal(product[1])}*{inner.name}", _Rescaling(1 / product[1])
        ratio = inner.of_contrasts
        ratio = ratio and BackTransform(name, _Chain(undo, ratio.inverse), ratio.header)
        return BackTransform(name, _Chain(undo, inner.inverse), of_contrasts=ratio)
    if not isinstance(node, FunctionCall) or not (plain := _function(node, fit)):
        return None
    if node.function == "scale" or not (total := _split(node.children[0], "+-")):
        return plain
    name = f"{plain.name}(mu {'+' if total[1] > 0 else '-'} {number_literal(abs(total[1]))})"
    return BackTransform(name, _Chain(plain.inverse, _Rescaling(1, -total[1])))


def _function(call: FunctionCall, fit: Fit) -> BackTransform | None:
    name, (argument, *others) = call.function, call.children
    if name == "log" and others and (base := _number(others[0])):
        return _logarithm(f"log{number_literal(base)}", base)
    if name == "scale" and isinstance(argument, Symbol) and name not in fit.design.env:
        centre, spread = (float(part[0]) for part in fit.design.learnt[call.text])
        return BackTransform(f"scale({centre:.3g}, {spread:.3g})", _Rescaling(spread, centre))
    if others:
        return None
    if name in _BASES:
        return _logarithm(name, _BASES[name])
    if name == "asin" and isinstance(argument, FunctionCall) and argument.function == "sqrt":
        return BackTransform("asin(sqrt(mu))", _squared_sine)
    return {
        "sqrt": link_transform("sqrt"),
        "qlogis": link_transform("logit"),
        "log1p": BackTransform(name, _Chain(_InverseLink("log"), _Rescaling(1, -1))),
        "exp": BackTransform(name, _log),
    }.get(name)

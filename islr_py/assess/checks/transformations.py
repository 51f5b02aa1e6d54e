"""Other scales for a regression: a power of the response, logs of predictors, or another link.

Powers are compared by Box and Cox's (1964) likelihood. A change is offered only if it mends
something, and does so about as well as more terms would.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import remedies
from islr_py.assess.checks.correlated_errors import Sequencing
from islr_py.assess.checks.curvature import constant_gain, criterion
from islr_py.assess.checks.diagnosis import Diagnosis, diagnose
from islr_py.assess.checks.finding import severity
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression, regressors_of
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.syntax import FunctionCall, OperatorChain, Symbol
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.numerics.factor_matrix import Regressors
from islr_py.numerics.links import LINKS

# From the easiest to interpret.
_LADDER = {1.0: "{}", 0.0: "log({})", 0.5: "sqrt({})", -1.0: "I(1/{})", 1 / 3: "I({}^(1/3))"}
_ALREADY_RESCALED = ("log", "log2", "log10", "log1p", "sqrt", "asin", "qlogis", "np.log")
_MOST_ROWS, _MOST_CANDIDATES, _MOST_LOGS = 2_000, 6, 4
# Gains are in -2 log L, on which 3.84 is the 5% point for one parameter.
_CHANCE, _CLEAR = 3.84, 8.0
_NEARLY_BEST, _MOST_OF_THE_WAY = 0.15, 0.6
_LARGE_PER_ROW, _VAST_PER_ROW = 0.1, 0.7
_SKEWED = 1.0
# A response whose values differ so many times over is worth a try even if nothing seems wrong.
_WIDE = 10


@dataclass(frozen=True, eq=False)
class Transformation:
    """``left`` is the new response, and ``after`` is what would still be wrong."""

    left: str
    remedy: str
    power: float
    logged: Sequence[str]
    after: Diagnosis


def skewness(values: Floats) -> float:
    """m₃ / m₂^(3/2)."""
    centred = values - values.mean()
    squares = centred * centred
    return float(squares @ centred / len(values) / squares.mean() ** 1.5)


def better_scale(
    fit: Fit, before: Diagnosis, sequencing: Sequencing, is_skewed: bool
) -> Transformation | None:
    """The plainest transformation that is nearly the best, if it is worth making."""
    whole, has_faults = before.own.model, before.burden or is_skewed
    is_wide = whole.family == GAUSSIAN and whole.y.max() > _WIDE * whole.y.min() > 0
    if not has_least_squares(fit) or not (has_faults or is_wide):
        return None
    model = whole.take(whole.sample(_MOST_ROWS))
    if constant_gain(model):
        return None  # On another scale, zero is somewhere else.
    if fit.has_curves:
        # The curves stay as they are, up to a multiple.
        model = replace(model.with_columns(model.offset), offset=0 * model.offset)
        model = replace(model, extra_leverage=None)
    scales = _Scales(fit.frame, model, _powers(fit, whole))
    prices = _loggable(fit.frame, model, sequencing) if has_faults and not fit.has_curves else {}
    least = _CLEAR if has_faults else 2 * _CLEAR
    choices = [choice for choice in scales.choices(prices) if scales.gain(*choice) >= least]
    if not choices:
        return None
    if len(model) < len(whole):
        before = diagnose(fit.frame, model, sequencing)

    def tried(power: float, logged: tuple[str, ...]) -> Diagnosis:
        return diagnose(_with_logs(fit.frame, logged), scales.model(power, logged), sequencing)

    (power, logged), after = choices[0], tried(*choices[0])
    # Another power is harder to read than the log, so it must clear what the log leaves.
    if after.burden and choices[1:] and (other := tried(*choices[1])).burden == 0:
        (power, logged), after = choices[1], other
    if not _is_mended(before, after, scales.gain(power, logged) / len(model), is_skewed):
        return None
    # A root or an inverse is for the response's own faults. A curve alone is plainer as a term.
    is_called_for = is_skewed or before.own.verdict("nonconstant_variance") != "ok"
    if power not in (0, 1) and (after.curve_verdict == "problem" or not is_called_for):
        return None
    odd = np.union1d(before.own.rows.discordant, after.own.rows.discordant)
    clean = _Scales(fit.frame, model.without(odd), scales.powers)
    # Any power that shrinks a few gross errors gains by that alone.
    needed = _VAST_PER_ROW * len(model) if _rows_persist(before, after) else _CHANCE
    if clean.gain(power, logged) < needed:
        return None
    # Terms may do better, if they leave the spread even.
    is_uneven = power != 1 and before.remaining("nonconstant_variance") == "problem"
    rescaled = _with_terms(after, odd) - 2 * _log_jacobian(clean.base, power)
    if not is_uneven and rescaled > _with_terms(before, odd) + _CHANCE:
        return None
    return _written(fit, power, logged, after)


def _is_mended(before: Diagnosis, after: Diagnosis, gain_per_row: float, is_skewed: bool) -> bool:
    """Whether fewer faults are left; or, for a large gain, as many but milder."""
    is_large = gain_per_row >= _LARGE_PER_ROW
    if severity(after.curve_verdict) > severity(before.curve_verdict) and not is_large:
        return False
    old, new = (
        found.burden + (is_skewed and skewness(found.own.model.pearson) > _SKEWED / 2)
        for found in (before, after)
    )
    bends = [found.curve.gain.share if found.curve else 0.0 for found in (before, after)]
    is_milder = is_skewed or new == 0 or bends[1] < 0.7 * bends[0]
    return new < old + (is_large and is_milder)


def _rows_persist(before: Diagnosis, after: Diagnosis) -> bool:
    """Whether the same rows contradict the rest on both scales."""
    rows = [found.evened.rows if found.evened else None for found in (before, after)]
    if rows[0] is None or rows[1] is None or rows[0].verdict != "problem":
        return False
    return bool(np.isin(rows[0].flagged, rows[1].flagged).mean() >= 0.5)


def _with_terms(found: Diagnosis, odd: Ints) -> float:
    """BIC with any missing terms added, and without the ``odd`` rows."""
    curve = found.curve if found.curve_verdict != "ok" else None
    model = (curve.model if curve else found.own.model).without(odd)
    return criterion(model, curve.shapes if curve else [], model)


class _Scales:
    """One regression under any power and any logs."""

    def __init__(self, frame: ModelFrame, base: Regression, powers: Sequence[float]) -> None:
        self.frame, self.base, self.powers = frame.take(base.rows), base, powers
        self._columns = cache(self._columns_with)
        self.misfit = cache(self._misfit)

    def _columns_with(self, logged: tuple[str, ...]) -> Regressors:
        return regressors_of(_with_logs(self.frame, logged)) if logged else self.base.x

    def model(self, power: float, logged: tuple[str, ...]) -> Regression:
        y = self.base.y if power == 1 else _powered(self.base.y, power)
        return replace(self.base, x=self._columns(logged), y=y)

    def _misfit(self, power: float, logged: tuple[str, ...]) -> float:
        """-2 log L, up to a constant."""
        model = self.model(power, logged)
        return criterion(model, [], model) - 2 * _log_jacobian(self.base, power)

    def gain(self, power: float, logged: tuple[str, ...]) -> float:
        """The fall in -2 log L."""
        return self.misfit(1.0, ()) - self.misfit(power, logged)

    def choices(self, prices: dict[str, float]) -> list[tuple[float, tuple[str, ...]]]:
        """The log, if it goes most of the way; and the plainest power that is nearly the best."""
        logs = {power: self._logs_for(power, prices) for power in self.powers}
        gains = {p: self.gain(p, logs[p]) - self.gain(1.0, logs[1.0]) for p in self.powers}
        best = max(gains.values())
        if best < 1.5 * _CHANCE:
            return [(1.0, logs[1.0])]
        enough = best - max(_CHANCE, _NEARLY_BEST * best)
        powers = [0.0] if gains.get(0.0, 0) >= _MOST_OF_THE_WAY * best else []
        powers.append(next(p for p in self.powers[1:] if gains[p] >= enough))
        return [(power, logs[power]) for power in dict.fromkeys(powers)]

    def _logs_for(self, power: float, prices: dict[str, float]) -> tuple[str, ...]:
        """Logs are added while each is worth its price."""
        logged: tuple[str, ...] = ()
        while len(logged) < min(_MOST_LOGS, len(prices)):
            trials = {(*logged, name): prices[name] for name in prices if name not in logged}
            best = min(trials, key=lambda trial: self.misfit(power, trial) + trials[trial])
            if self.misfit(power, best) + trials[best] >= self.misfit(power, logged):
                break
            logged = best
        every = tuple(prices)
        # Logs throughout make a power law, which is easier to read than a mixture.
        if power == 0 and logged and len(every) == len(self.frame.design.predictors) == 2:
            return every if self.misfit(0.0, every) < self.misfit(0.0, logged) + 2 else logged
        return logged


def _powered(y: Floats, power: float) -> Floats:
    return np.log(y) if power == 0 else y**power / power


def _log_jacobian(model: Regression, power: float) -> float:
    """(λ - 1) Σ log y. A zero is taken as half the smallest other value."""
    if power == 1:
        return 0.0
    y = model.y
    return (power - 1) * float(model.freedom @ np.log(np.maximum(y, y[y > 0].min() / 2)))


def _powers(fit: Fit, model: Regression) -> list[float]:
    """The rungs of the ladder that this response can take, beginning with 1."""
    node = fit.design.terms.formula.response
    is_rescaled = isinstance(node, FunctionCall) and node.function in _ALREADY_RESCALED
    if model.family != GAUSSIAN or fit.frame.offset is not None or is_rescaled:
        return [1.0]
    lowest = model.y.min()
    return [p for p in _LADDER if p == 1 or lowest > 0 or (lowest == 0 and p > 0)]


def _loggable(frame: ModelFrame, model: Regression, sequencing: Sequencing) -> dict[str, float]:
    """The positive columns that enter as they are, each with the gain that its log must bring."""
    design, skews = frame.design, {}
    nodes = design.terms.variables
    for label, node in nodes.items():
        vector, name = frame.variables[label], getattr(node, "name", None)
        is_plain = isinstance(node, Symbol) and sum(name in n.names() for n in nodes.values()) == 1
        if is_plain and isinstance(vector, Numeric) and vector.kind == "number":
            x = vector.values[model.rows]
            is_open = x.ndim == 1 and vector.values.min() > 0 and len(np.unique(x)) > 2
            if is_open and not sequencing.is_time(vector.values):
                skews[label] = skewness(x)
    kept = sorted(skews, key=lambda label: -skews[label])[:_MOST_CANDIDATES]
    usual = max(2, len(model) / 50)
    return {k: usual if skews[k] > _SKEWED / 2 else 3 * usual for k in skews if k in kept}


def _with_logs(frame: ModelFrame, logged: Sequence[str]) -> ModelFrame:
    """The frame with these variables' logs under their old labels."""
    old = {label: v for label, v in frame.variables.items() if isinstance(v, Numeric)}
    new = {label: Numeric(np.log(old[label].values)) for label in logged}
    return replace(frame, variables={**frame.variables, **new}) if new else frame


def _written(fit: Fit, power: float, logged: Sequence[str], after: Diagnosis) -> Transformation:
    terms = fit.design.terms
    is_sum = isinstance(terms.formula.response, OperatorChain) and power in (-1, 1 / 3)
    left = _LADDER[power].format(f"({fit.design.response})" if is_sum else fit.design.response)
    every = [tuple(f"log({v})" if v in logged else v for v in term) for term in terms.terms]
    old, new = (
        [t for t in terms.terms if t not in every],
        [t for t in every if t not in terms.terms],
    )
    formula = left + replace(terms, terms=tuple(every)).text.removeprefix(fit.design.response)
    if logged and len(terms.terms) <= 2 * _MOST_LOGS:
        remedy = remedies.updated(formula, **dict.fromkeys(remedies.tied_to_columns(fit)))
    else:
        remedy = remedies.with_terms(fit, old, new, "." if power == 1 else left)
    return Transformation(left, remedy, power, logged, after)


def better_link(fit: Fit, found: Diagnosis) -> str | None:
    """The remedy of another link, if that straightens the mean and has the better BIC."""
    curve = found.curve
    if curve is None or curve.verdict != "problem":
        return None
    model = curve.clean
    to_beat = criterion(curve.search.applied(model, curve.shapes), curve.shapes, model)
    for remedy, relinked in _other_links(fit, model):
        try:
            if criterion(relinked, [], model) < to_beat and curve.search.is_straight(relinked):
                return remedy
        except DataError:
            continue
    return None


def _other_links(fit: Fit, model: Regression) -> Iterator[tuple[str, Regression]]:
    if not has_family(fit) or fit.has_curves or fit.frame.offset is not None:
        return
    family = fit.family
    restated = {"family": family.name} if remedies.takes(fit, "family") else {}
    for name in family.links[:3]:
        is_plain = name != "inverse" or name == family.links[0]
        if is_plain and name != family.link.name and not remedies.tied_to_columns(fit):
            relinked = replace(model, family=replace(family, link=LINKS[name]), start=None)
            yield remedies.updated(None, **restated, link=name), relinked

"""Searching for what the mean function misses, and for the terms that would repair it.

Every curve, interaction and a spline in the fitted values gets a score test, which for least
squares is the exact F test. Bonferroni's adjustment is shared unequally among the three kinds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import candidate_terms
from islr_py.assess.checks.candidate_terms import Carrier, TermShape, carriers, spline_knots
from islr_py.assess.checks.finding import Sizes
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.numerics.factor_matrix import FactorMatrix
from islr_py.numerics.splines import natural_spline_basis
from islr_py.results.document import Grade

_TESTED_DF = (4, 8, 16)
_TRIED_DF = (3, 4, 5, 6, 8, 10, 12, 16)
_ROWS_PER_DF = 7
_MANY_CARRIERS = 30
_FEWEST_DF_LEFT = 3
_NEW_DIRECTION = 1e-10
_MOST_REPAIRS = 3
# A trend for each of many levels would follow correlated errors, as a spline in time would.
_MOST_TRENDS = 3
_ROWS_PER_NEW_COLUMN, _MOST_NEW_COLUMNS = 8, 30
_FINALISTS = 3
_FEW_VALUES = 4
_SECOND_CURVE = 0.1
_FEWEST_BEYOND_A_STEP = 5


@dataclass(frozen=True, eq=False)
class Gain:
    """What a shape would take off the deviance. ``multiplicity`` adjusts its p-value."""

    shape: TermShape
    drop: float
    df: int
    share: float
    p: float
    multiplicity: float = 1.0

    @property
    def adjusted_p(self) -> float:
        """Bonferroni's p-value."""
        return min(self.p * self.multiplicity, 1.0)


def sizes_for(model: Regression) -> Sizes:
    """Shares of the deviance. Most of a binary response's is noise that no model could remove."""
    return Sizes(0.003, 0.02) if model.is_binary else Sizes(0.01, 0.05)


def new_directions(model: Regression, columns: Floats) -> Floats:
    """An orthonormal basis of what the weighted columns add to the model."""
    weighted = columns * np.sqrt(model.working_weights)[:, None]
    lengths = np.linalg.norm(weighted, axis=0)
    weighted /= np.where(lengths > 0, lengths, 1)
    weighted = model.span.left_of(weighted)
    squares, axes = np.linalg.eigh(np.nan_to_num(weighted.T @ weighted))
    is_new = squares > _NEW_DIRECTION
    return np.asarray(weighted @ (axes[:, is_new] / np.sqrt(squares[is_new])))


def p_value(model: Regression, drop: float, df: int, dispersion: float) -> float:
    """An F test of a fall in deviance; a chi-squared test where the dispersion is known."""
    if model.is_binary:
        # Small levels fit their own rows too well, which inflates every gain by this much.
        return float(chi_squared_upper(drop / dispersion * model.n_free / len(model), df))
    return float(f_upper(drop / df / dispersion, df, model.df - df))


def score_test(model: Regression, shape: TermShape) -> Gain | None:
    """The shape's gain in one least-squares step; None if it adds nothing or leaves too little."""
    directions = new_directions(model, shape.columns(model.rows))
    df = directions.shape[1]
    if df == 0 or model.df - df < _FEWEST_DF_LEFT:
        return None
    drop, total = float(np.sum((model.scores @ directions) ** 2)), model.scores @ model.scores
    left = 1.0 if model.is_binary else max((total - drop) / (model.df - df), model.least_dispersion)
    return Gain(shape, drop, df, drop / model.deviance, p_value(model, drop, df, left))


def constant_gain(model: Regression) -> Gain | None:
    """What an intercept would gain; None if the model has one, or columns that add up to one."""
    return None if model.intercept else score_test(model, candidate_terms.CONSTANT)


@dataclass(frozen=True, eq=False)
class CurveSearch:
    """The shapes that are tested for one fit."""

    frame: ModelFrame
    carriers: Sequence[Carrier]
    curves: Sequence[TermShape]
    products: Sequence[TermShape]

    @classmethod
    def of(
        cls,
        frame: ModelFrame,
        model: Regression,
        is_time: Callable[[Floats], bool],
        with_products: bool,
    ) -> "CurveSearch":
        """Curves with as many degrees of freedom as the rows can bear, and interactions."""
        rows = model.rows
        found = [carrier for carrier in carriers(frame) if np.ptp(carrier.values[rows]) > 0]
        found = [replace(carrier, is_time=is_time(carrier.values)) for carrier in found]
        tested = _TESTED_DF[: 1 if len(found) > _MANY_CARRIERS else None]
        affordable = [df for df in tested if df * _ROWS_PER_DF <= model.information]
        curves = [c.polynomial(2, rows) for c in found if not c.is_smoothed]
        splines = (carrier.spline(df, rows) for carrier in found for df in affordable)
        curves += [spline for spline in splines if spline is not None]
        products = candidate_terms.interactions(frame, rows, model.y) if with_products else []
        times = {label for carrier in found if carrier.is_time for label in carrier.variables}
        products = [
            shape
            for shape in products
            if times.isdisjoint(shape.term) or shape.columns(rows[:1]).shape[1] <= _MOST_TRENDS
        ]
        return cls(frame, found, curves, products)

    def gains(self, model: Regression) -> list[Gain]:
        """Every test, the most significant first."""
        # A level's effect follows its own rows' errors, which bends the index unless it is linear.
        is_fair = model.levels is None or model.family == GAUSSIAN
        has_index = len(self.frame.design.predictors) > 1 and is_fair
        kinds = [(self.curves, 0.65), (self.products, 0.2), (_link_shapes(model) * has_index, 0.15)]
        gains = []
        for shapes, budget in kinds:
            tests = [test for shape in shapes if (test := score_test(model, shape)) is not None]
            gains += [replace(test, multiplicity=len(tests) / budget) for test in tests]
        return sorted(gains, key=lambda gain: (gain.p * gain.multiplicity, -gain.drop))

    def is_straight(self, model: Regression) -> bool:
        """Whether no test would earn a caution."""
        return model.is_exact or not flagged(model, self.gains(model))

    def repair(self, model: Regression) -> list[TermShape]:
        """Shapes added one at a time, each the best by BIC, while a problem is left."""
        chosen: list[TermShape] = []
        current, smooth_curves = model, cache(lambda carrier: list(_curves_of(carrier, model)))
        for _ in range(_MOST_REPAIRS):
            gains = [] if current.is_exact else self.gains(current)
            if chosen and "problem" not in grades(current, gains):
                break
            finalists = self._finalists(current, gains, chosen, smooth_curves, model)
            trials = [[*_keeping(chosen, shape), shape] for shape in finalists]
            fits = [self.applied(model, trial) for trial in trials]
            # A smaller spline in place of a larger one may have a better BIC, but repairs nothing.
            scores = [
                criterion(fit, trial, current) if fit.deviance < current.deviance else np.inf
                for fit, trial in zip(fits, trials, strict=True)
            ]
            if min(scores, default=np.inf) >= (
                criterion(current, chosen, current) if chosen else np.inf
            ):
                break
            best = int(np.argmin(scores))
            chosen, current = trials[best], fits[best]
        return chosen

    def applied(self, model: Regression, shapes: Sequence[TermShape]) -> Regression:
        """The model with these shapes."""
        if not shapes:
            return model
        own = self.frame.design.term_columns
        has_own_columns = model.x.shape[1] == self.frame.design.width and model.intercept
        replaced = [own[v] for s in shapes for v in s.replaces if v in own and has_own_columns]
        added = np.column_stack([shape.columns(model.rows) for shape in shapes])
        return model.with_columns(added, np.concatenate(replaced) if replaced else None)

    def _finalists(
        self,
        model: Regression,
        gains: list[Gain],
        chosen: list[TermShape],
        smooth_curves: Callable[[Carrier], list[TermShape]],
        start: Regression,
    ) -> list[TermShape]:
        """The likeliest repairs, from the subjects of the strongest tests."""
        pointing = [g for g in flagged(model, gains) if g.shape.subject] or gains
        subjects = list(dict.fromkeys(filter(None, (g.shape.subject for g in pointing))))
        subjects = subjects[:_FINALISTS]
        # A log or root beside another curve is hard to read, so it must have much left to explain.
        large = {g.shape.subject for g in flagged(model, gains) if g.share >= _SECOND_CURVE}
        settled = {shape.subject for shape in chosen} - large
        shapes = [shape for shape in self.products if shape.subject in subjects]
        for carrier in self.carriers:
            if (carrier.name,) in subjects:
                is_open = (carrier.name,) not in settled
                shapes += [shape for shape in smooth_curves(carrier) if is_open or shape.replaces]
                shapes += [] if carrier.is_smoothed or carrier.is_time else _breaks(carrier, model)
        tests = [test for shape in shapes if (test := score_test(model, shape)) is not None]
        tests.sort(
            key=lambda t: (
                _misfit(model, t)
                + _price(model) * (t.df + t.shape.searched_df * (not t.shape.is_rescaling))
            )
        )
        bearable = (
            t.shape for t in tests if self._bears(start, [*_keeping(chosen, t.shape), t.shape])
        )
        best = list(islice(bearable, _FINALISTS))
        return best + [alone for shape in best for alone in self._in_place(shape)]

    def _bears(self, model: Regression, shapes: Sequence[TermShape]) -> bool:
        """Whether there are rows enough. One interaction may use more, as in an experiment."""
        width = candidate_terms.added_width(self.frame, shapes)
        if len(shapes) == 1 and len(shapes[0].term) > 1:
            return model.df - width >= len(model) / 4
        return width <= min(max(model.information / _ROWS_PER_NEW_COLUMN, 2), _MOST_NEW_COLUMNS)

    def _in_place(self, shape: TermShape) -> list[TermShape]:
        """A log or root instead of the predictor, and not beside it."""
        if not shape.is_rescaling:
            return []
        own = (c.variables for c in self.carriers if (c.name,) == shape.subject)
        terms = self.frame.design.terms
        return [
            replace(shape, replaces=labels, searched_df=0)
            for labels in own
            if not terms.containing(labels)
        ]


def grades(model: Regression, gains: Sequence[Gain]) -> list[Grade]:
    """What each test would earn."""
    return [sizes_for(model).grade(gain.adjusted_p, gain.share) for gain in gains]


def flagged(model: Regression, gains: Sequence[Gain]) -> list[Gain]:
    """The tests that would earn at least a caution."""
    return [gain for gain, grade in zip(gains, grades(model, gains), strict=True) if grade != "ok"]


def criterion(model: Regression, shapes: Sequence[TermShape], reference: Regression) -> float:
    """BIC, up to a constant. A fixed dispersion is taken from the ``reference``."""
    df = model.rank + sum(shape.searched_df for shape in shapes)
    if reference.is_binary:
        return model.deviance + _price(model) * df
    floor = len(model) * reference.least_dispersion * reference.family.estimates_dispersion
    return model.n_free * float(np.log(max(model.deviance, floor))) + _price(model) * df


def _price(model: Regression) -> float:
    return float(np.log(len(model)))


def _misfit(model: Regression, gain: Gain) -> float:
    if model.is_binary:
        return -gain.drop
    left = 1 - gain.drop / float(model.scores @ model.scores)
    return model.n_free * float(np.log(max(left, 1e-12)))


def _keeping(chosen: list[TermShape], new: TermShape) -> list[TermShape]:
    """A variable can be replaced only once."""
    return [shape for shape in chosen if not set(shape.replaces) & set(new.replaces)]


def _link_shapes(model: Regression) -> list[TermShape]:
    """A spline in the linear predictor, which a wrong link or response scale bends."""
    index = model.eta - model.offset
    knots, ends = spline_knots(index, 3)
    if len(knots) == 0 or np.ptp(index) <= 1e-9 * np.abs(index).max():
        return []
    basis = natural_spline_basis(index, knots, ends)
    return [TermShape((), (), lambda rows: basis[np.searchsorted(model.rows, rows)])]


def _curves_of(carrier: Carrier, model: Regression) -> Iterator[TermShape]:
    rows = model.rows
    n_values = len(np.unique(carrier.values[rows]))
    if n_values <= _FEW_VALUES and carrier.is_plain:
        yield carrier.factor()
        return
    yield from carrier.transformations()
    if not carrier.is_smoothed:
        degrees = (2,) if carrier.is_time else (2, 3)
        yield from (carrier.polynomial(degree, rows) for degree in degrees if degree < n_values)
    for df in _TRIED_DF:
        if df < min(n_values, model.information / 4) and (spline := carrier.spline(df, rows)):
            yield spline


def _breaks(carrier: Carrier, model: Regression) -> Iterator[TermShape]:
    """The best jump, by running sums over every gap, and changes of slope at the deciles."""
    values = carrier.values[model.rows]
    order = np.argsort(values)
    x, roots = values[order], np.sqrt(model.working_weights[order])
    if isinstance(model.x, FactorMatrix):
        # The levels take a like share of every step, so the line alone shows where the best is.
        basis = np.linalg.qr(np.column_stack([roots, roots * (x - x.mean())]))[0]
    else:
        basis = model.span.basis[order]
    explained = np.sum(np.cumsum(basis * roots[:, None], axis=0) ** 2, axis=1)
    lengths = np.cumsum(roots**2)
    left = np.where(lengths - explained > 1e-6 * lengths, lengths - explained, np.inf)
    drops = np.cumsum(roots * model.scores[order]) ** 2 / left
    gaps = np.flatnonzero(np.diff(x) > 0)
    gaps = gaps[(gaps >= _FEWEST_BEYOND_A_STEP) & (gaps < len(x) - _FEWEST_BEYOND_A_STEP)]
    if len(gaps) >= _FEW_VALUES:
        best = gaps[drops[gaps].argmax()]
        yield carrier.step(x[best], x[best + 1])
        knots = np.unique(np.quantile(x, np.linspace(0.1, 0.9, 17)))
        yield from (carrier.hinge(knot, np.ptp(knots) or np.ptp(x)) for knot in knots)

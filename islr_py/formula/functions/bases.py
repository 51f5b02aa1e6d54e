"""Polynomial and spline bases. Their knots and scaling are learnt from the whole column."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from islr_py.arguments import number, whole_number
from islr_py.arrays import Floats
from islr_py.data.vectors import Numeric, Vector
from islr_py.errors import DataError, count
from islr_py.formula import values as read
from islr_py.formula.limits import MAX_DEGREE
from islr_py.formula.values import Site, matrix, recycled
from islr_py.numerics.memory import check_size
from islr_py.numerics.polynomials import orthonormal_polynomials, recurrence
from islr_py.numerics.quantiles import quantiles
from islr_py.numerics.splines import b_spline_basis, natural_spline_basis

_Boundary = tuple[float, float]
# The part of what ``poly`` learns that says whether its last unnamed argument is the degree.
HAS_DEGREE = "has degree"
_MAX_SPLINE_DF = 2_000
_MOST_POLYNOMIAL_ERROR = 1e-6


class Knots(NamedTuple):
    """What ``bs`` and ``ns`` learn."""

    interior: Floats
    boundary: _Boundary


class CubicKnots(NamedTuple):
    """What ``cr`` and ``cc`` learn. Each row of ``constraints`` times a curve's values is 0."""

    knots: Floats
    constraints: Floats | None


class Recurrence(NamedTuple):
    """What ``poly`` learns: Pₖ₊₁ = (z - αₖ) Pₖ - Pₖ₋₁ normₖ / normₖ₋₁, for x scaled to z."""

    centre: float
    spread: float
    alpha: Floats
    norms: Floats


def _poly(
    site: Site, x: Vector, *more: Vector, degree: Vector | None = None, raw: Vector | None = None
) -> Numeric:
    # Learnt, because in one new row every column is as short as a degree.
    if site.learn(lambda: degree is None and bool(more) and len(more[-1]) == 1, HAS_DEGREE):
        degree, more = more[-1], more[:-1]
    order = read.whole(degree, "degree", default=1, most=MAX_DEGREE)
    columns = recycled(*(c for v in (x, *more) for c in np.atleast_2d(read.numbers(v).T)))
    check_size("it", len(x), math.comb(order + len(columns), order) - 1)
    if read.switch(raw, "raw"):
        bases = [column[:, None] ** np.arange(1.0, order + 1) for column in columns]
    else:
        recurrences = site.learn(lambda: [_learn_polynomials(column, order) for column in columns])
        bases = [_polynomials(c, order, r) for c, r in zip(columns, recurrences, strict=True)]
    return matrix(bases[0]) if len(bases) == 1 else _products(bases, order)


def _learn_polynomials(x: Floats, degree: int) -> Recurrence:
    finite = _finite(x)
    require_distinct(len(np.unique(finite)), degree)
    # Centred and scaled, high powers neither overflow nor cancel.
    centre, spread = finite.mean(), np.ptp(finite) / 4
    learnt = Recurrence(centre, spread, *recurrence((finite - centre) / spread, degree))
    basis = _polynomials(finite, degree, learnt)
    require_orthonormal(basis.T @ basis)
    return learnt


def require_distinct(distinct: int, degree: int) -> None:
    """Refuse a degree that so few different values cannot bear."""
    if degree >= distinct:
        raise DataError(
            f"degree {degree} needs more than {degree} distinct values, but there are {distinct}."
        )


def require_orthonormal(products: Floats) -> None:
    """Rounding error builds up in the recurrence. R gives up at a lower degree than this does."""
    errors = np.tril(np.abs(products - np.eye(len(products)))).max(axis=1)
    if not (is_sound := errors <= _MOST_POLYNOMIAL_ERROR).all():
        raise DataError(
            f"these values allow a degree of at most {is_sound.argmin()}: past it, rounding error "
            "spoils the polynomials. Lower the degree, or use ns()."
        )


def _polynomials(x: Floats, degree: int, learnt: Recurrence) -> Floats:
    z = (x - learnt.centre) / learnt.spread
    return orthonormal_polynomials(z, degree, learnt.alpha, learnt.norms)


def _products(bases: list[Floats], degree: int) -> Numeric:
    """Products of the variables' polynomials up to a total degree; the first varies fastest."""
    slots = range(len(bases) + 1)
    choices = itertools.combinations_with_replacement(slots, degree)
    powers = [tuple(choice.count(slot) for slot in slots[1:]) for choice in choices][1:]
    powers.sort(key=lambda power: power[::-1])
    columns = [
        math.prod(basis[:, k - 1] for basis, k in zip(bases, power, strict=True) if k)
        for power in powers
    ]
    return matrix(np.column_stack(columns), [".".join(map(str, power)) for power in powers])


def _ns(
    site: Site,
    x: Vector,
    df: Vector | None = None,
    knots: Vector | None = None,
    intercept: Vector | None = None,
    Boundary_knots: Vector | None = None,
) -> Numeric:
    values = read.column_of_numbers(x)
    has_intercept = read.switch(intercept, "intercept")
    placed = site.learn(lambda: _knots(values, df, knots, Boundary_knots, 1 + has_intercept))
    return matrix(natural_spline_basis(values, *placed, intercept=has_intercept))


def _bs(
    site: Site,
    x: Vector,
    df: Vector | None = None,
    knots: Vector | None = None,
    degree: Vector | None = None,
    intercept: Vector | None = None,
    Boundary_knots: Vector | None = None,
    *,
    include_intercept: Vector | None = None,
    lower_bound: Vector | None = None,
    upper_bound: Vector | None = None,
) -> Numeric:
    values = read.column_of_numbers(x)
    order = read.whole(degree, "degree", default=3, most=MAX_DEGREE)
    has_intercept = read.switch(intercept or include_intercept, "intercept")

    def place() -> Knots:
        ends = Boundary_knots or Numeric(np.array(_bounds(values, lower_bound, upper_bound)))
        return _knots(values, df, knots, ends, order + has_intercept)

    basis = b_spline_basis(values, *site.learn(place), degree=order)
    return matrix(basis if has_intercept else basis[:, 1:])


def _knots(
    x: Floats, df: Vector | None, knots: Vector | None, boundary: Vector | None, free_df: int
) -> Knots:
    """The knots given, or ``df - free_df`` of them at evenly spaced quantiles."""
    ends = np.sort(_bounds(x) if boundary is None else read.column_of_numbers(boundary))
    if len(ends) != 2 or not (np.isfinite(ends).all() and ends[0] < ends[1]):
        raise DataError("a spline needs two different boundary knots, so its values must vary.")
    if knots is not None:
        interior = np.sort(read.column_of_numbers(knots, "knots="))
        if not ((interior > ends[0]) & (interior < ends[1])).all():
            raise DataError(f"knots= must lie between {ends[0]:g} and {ends[1]:g}.")
        whole_number("the number of knots", len(interior), 0, _MAX_SPLINE_DF)
    else:
        wanted = read.whole(df, "df", default=free_df, least=free_df, most=_MAX_SPLINE_DF) - free_df
        check_size("it", len(x), wanted + free_df)
        inside = _finite(x[(x >= ends[0]) & (x <= ends[1])])
        interior = off_the_boundary(quantiles(inside, np.linspace(0, 1, wanted + 2)[1:-1]), ends, x)
    return Knots(interior, (ends[0], ends[1]))


def off_the_boundary(knots: Floats, ends: Floats | _Boundary, x: Floats | None = None) -> Floats:
    """Ties in x can put a quantile on the boundary. R moves it an eighth of the way to the next."""
    for end in ends:
        if (on_end := knots == end).any():
            if on_end.all():
                tied = "many values" if x is None else count(int((x == end).sum()), "value")
                raise DataError(
                    f"{tied} equal {end:g}, which leaves no room for knots at the quantiles. "
                    "Give knots=."
                )
            others = knots[~on_end]
            knots[on_end] += (others[np.abs(others - end).argmin()] - end) / 8
    return knots


def _cubic(
    cyclic: bool,
    site: Site,
    x: Vector,
    df: Vector | None = None,
    knots: Vector | None = None,
    lower_bound: Vector | None = None,
    upper_bound: Vector | None = None,
    constraints: Vector | None = None,
) -> Numeric:
    """patsy's ``cr`` and ``cc``."""
    from formulaic.transforms.cubic_spline import cubic_spline

    values = read.column_of_numbers(x)
    size = None if df is None else read.whole(df, "df", most=_MAX_SPLINE_DF)
    check_size("it", len(values), size or len(knots or ()))

    def learn() -> CubicKnots:
        lower, upper = _bounds(values, lower_bound, upper_bound)
        found: dict[str, Any] = {}
        spline = partial(
            cubic_spline,
            df=size,
            knots=None if knots is None else read.column_of_numbers(knots, "knots="),
            lower_bound=lower,
            upper_bound=upper,
            constraints=read.scalar(constraints, "constraints"),
            cyclic=cyclic,
            _state=found,
        )
        try:
            spline(_finite(values))
        except ValueError as error:
            raise DataError(str(error)) from error
        return CubicKnots(np.array(found["knots"]), found["constraints"])

    known, (placed, constraint) = np.isfinite(values), site.learn(learn)
    state = {"knots": placed, "constraints": constraint}
    ends = {"lower_bound": placed[0], "upper_bound": placed[-1]}
    columns = cubic_spline(np.where(known, values, 0.0), **ends, cyclic=cyclic, _state=state)
    return matrix(np.where(known[:, None], np.column_stack(list(columns.values())), np.nan))


def _bounds(x: Floats, lower: Vector | None = None, upper: Vector | None = None) -> _Boundary:
    finite = _finite(x)
    return (
        number("lower_bound", read.scalar(lower, "lower_bound", finite.min())),
        number("upper_bound", read.scalar(upper, "upper_bound", finite.max())),
    )


def _finite(x: Floats) -> Floats:
    finite = x[np.isfinite(x)]
    if len(finite) == 0:
        raise DataError("there are no usable values.")
    return finite


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "bs": _bs,
    "cc": partial(_cubic, True),
    "cr": partial(_cubic, False),
    "ns": _ns,
    "poly": _poly,
    "polym": _poly,
}

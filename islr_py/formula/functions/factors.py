"""Functions that make, reorder and convert factors, and ``C()`` with its names for contrasts."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arguments import whole_number
from islr_py.arrays import Mask
from islr_py.data.columns import from_numbers
from islr_py.data.text_checks import MAX_LABELS
from islr_py.data.vectors import LONG, Factor, Level, Numeric, Vector, level_label
from islr_py.errors import DataError, listing
from islr_py.formula import values as read
from islr_py.formula.contrasts import Contrast, as_contrast
from islr_py.formula.unseen_values import known_only
from islr_py.formula.values import Site, levels_first, logical, recycled

_IN_R = ("treatment", "sum", "helmert", "poly", "SAS")


def crossed(factors: Sequence[Factor], separator: str, first_varies_fastest: bool) -> Factor:
    """A factor with a level for every combination of levels."""
    sizes = [len(factor.levels) for factor in factors]
    if not 0 < math.prod(sizes) <= MAX_LABELS:
        raise DataError(f"it has {math.prod(sizes):,} combinations; the limit is {MAX_LABELS:,}.")
    step = -1 if first_varies_fastest else 1
    combinations = itertools.product(*(factor.labels for factor in factors[::step]))
    labels = [separator.join(combination[::step]) for combination in combinations]
    if len(set(labels)) < len(labels):
        raise DataError("two combinations get the same label. Choose another sep=.")
    codes = np.array(recycled(*(factor.codes for factor in factors)))
    cells = np.ravel_multi_index(tuple(codes[::step]), sizes[::step], mode="clip")
    return Factor(np.where((codes < 0).any(axis=0), -1, cells), tuple(labels))


def _as_factor(site: Site, x: Vector) -> Factor:
    factor = read.as_factor(x)
    return levels_first(factor, site.learn(lambda: factor.levels))


def make_factor(
    site: Site,
    x: Vector,
    levels: Vector | None = None,
    labels: Vector | None = None,
    exclude: Vector | None = None,
    ordered: Vector | None = None,
) -> Factor:
    """R's ``factor``. The levels found in the training rows are kept."""
    factor = read.as_factor(x)
    if exclude is not None:
        factor = factor.with_levels(_other_than(factor.levels, exclude))
    # R keeps NA as a level unless exclude= has it, as its default does.
    is_null = exclude is None and "exclude" in site.argument_names
    if is_null or (exclude is not None and not exclude.missing().any()):
        factor = _with_missing_level(factor, x.missing())

    def training_levels() -> Sequence[Level]:
        if levels is None:
            return factor.without_unused_levels().levels
        return _other_than(read.elements(levels), exclude)

    wanted = site.learn(training_levels)
    if len(set(wanted)) < len(wanted):
        raise DataError("levels= repeats a level.")
    is_ordered = read.switch(ordered, "ordered", factor.ordered)
    factor = replace(levels_first(factor, wanted), ordered=is_ordered, contrast=None)
    if levels is not None:
        factor = factor.with_levels(wanted)
    elif is_ordered or labels is not None:
        factor = known_only(factor, len(wanted), site.text)
    return factor if labels is None else relabelled(factor, read.elements(labels))


def _ordered(
    site: Site, x: Vector, levels: Vector | None = None, labels: Vector | None = None
) -> Factor:
    return make_factor(site, x, levels, labels, ordered=logical([True]))


def _other_than(levels: Sequence[Level], exclude: Vector | None) -> list[Level]:
    excluded = () if exclude is None else set(map(level_label, read.elements(exclude)))
    return [level for level in levels if level_label(level) not in excluded]


def _with_missing_level(factor: Factor, rows: Mask) -> Factor:
    if not rows.any():
        return factor
    if "NA" in factor.labels:
        raise DataError("a level is already called 'NA', so missing values cannot take that name.")
    codes = np.where(rows, len(factor.levels), factor.codes)
    return replace(factor, codes=codes, levels=(*factor.levels, "NA"))


def relabelled(factor: Factor, labels: list[Level]) -> Factor:
    """The factor under new labels. Equal ones merge, and a single one is numbered."""
    if len(labels) == 1 < len(factor.levels):
        labels = [f"{level_label(labels[0])}{k + 1}" for k in range(len(factor.levels))]
    if len(labels) != len(factor.levels):
        raise DataError(f"labels= has {len(labels)} values for {len(factor.levels)} levels.")
    return replace(factor, levels=tuple(labels)).with_levels(list(dict.fromkeys(labels)))


def _relevel(x: Vector, ref: Vector) -> Factor:
    if isinstance(x, Numeric) or x.ordered:
        raise DataError("it needs an unordered factor. Use factor(x, ordered = FALSE).")
    first = x.levels[_position_of(x, read.scalar(ref, "ref"))]
    return replace(read.as_factor(x), contrast=None).with_levels(
        list(dict.fromkeys([first, *x.levels]))
    )


def _position_of(factor: Factor, reference: Level) -> int:
    """Text names a level. As in R, a number counts levels from 1."""
    if not isinstance(reference, str | bool):
        return whole_number("ref", reference, 1, len(factor.levels)) - 1
    if level_label(reference) not in factor.labels:
        raise DataError(f"{reference!r} is not among the levels {listing(factor.labels, 10)}.")
    return factor.labels.index(level_label(reference))


def _interaction(
    site: Site,
    x: Vector,
    *more: Vector,
    drop: Vector | None = None,
    sep: Vector | None = None,
    lex_order: Vector | None = None,
) -> Factor:
    factors = [read.as_factor(vector) for vector in (x, *more)]
    is_lexical = read.switch(lex_order, "lex.order")
    factor = crossed(
        factors, str(read.scalar(sep, "sep", ".")), first_varies_fastest=not is_lexical
    )
    return make_factor(site, factor) if read.switch(drop, "drop") else factor


def _as_numeric(site: Site, x: Vector) -> Numeric:
    """Text is read as numbers; a true factor gives the positions of its levels, as in R."""
    if isinstance(x, Numeric):
        return Numeric(x.values, names=x.names, integers=x.integers)
    if x.is_text:
        parsed = pd.to_numeric(pd.Series(x.labels, dtype=object), errors="coerce")
        values = np.append(parsed.to_numpy(dtype=np.float64), np.nan)
        exact = values.astype(object)
        for code in np.flatnonzero(np.isfinite(values) & (np.abs(values) >= LONG)).tolist():
            if x.labels[code].strip().lstrip("+-").isdecimal():
                exact[code] = int(x.labels[code])
        return from_numbers(exact).take(x.codes)
    known = site.learn(lambda: x.levels)
    factor = known_only(levels_first(x, known), len(known), site.text)
    return Numeric(factor.positions_from_one())


def _as_integer(site: Site, x: Vector) -> Numeric:
    number = _as_numeric(site, x)
    return Numeric(np.trunc(number.values), integers=number.integers)


def _as_vector(x: Vector) -> Vector:
    if isinstance(x, Factor):
        return read.as_text(x)
    return replace(x, values=x.values.ravel("F"), names=None)


def _with_contrast(
    site: Site,
    object: Vector,
    contr: Vector | None = None,
    how_many: Vector | None = None,
    base: Vector | None = None,
    levels: Vector | None = None,
    contrast: Vector | None = None,
) -> Factor:
    factor = make_factor(site, object, levels)
    chosen = contr if contrast is None else contrast
    if chosen is None:
        coding = Contrast("poly" if factor.ordered else "treatment")
    elif isinstance(chosen, Factor):
        coding = as_contrast(chosen.contrast or read.scalar(chosen, "contr"))
    else:
        coding = as_contrast(chosen.values)
    if base is not None:
        coding = replace(coding, base=read.whole(base, "base") - 1)
    if how_many is not None:
        coding = replace(coding, columns=read.whole(how_many, "how.many"))
    return replace(factor, contrast=coding)


def _carrying(contrast: Contrast) -> Factor:
    """A contrast as a value that C() can be given."""
    return Factor(np.zeros(1, dtype=np.intp), (contrast.scheme,), contrast=contrast)


def _r_contrast(scheme: str, n: Vector, base: Vector | None = None) -> Factor:
    position = None if base is None else read.whole(base, "base") - 1
    return _carrying(Contrast(scheme, base=position, numbered=True))


def _patsy_treatment(reference: Vector | None = None) -> Factor:
    return _carrying(Contrast("treatment", reference=read.scalar(reference, "reference")))


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "addNA": lambda x: _with_missing_level(read.as_factor(x), x.missing()),
    "as.character": read.as_text,
    "as.double": _as_numeric,
    "as.factor": _as_factor,
    "as.integer": _as_integer,
    "as.logical": lambda x: logical(read.numbers(x) != 0, np.isnan(read.numbers(x))),
    "as.numeric": _as_numeric,
    "as.ordered": _ordered,
    "as.vector": _as_vector,
    "droplevels": lambda site, x: make_factor(site, x),
    "factor": make_factor,
    "interaction": _interaction,
    "ordered": _ordered,
    "relevel": _relevel,
    "C": _with_contrast,
    **{f"contr.{scheme}": partial(_r_contrast, scheme) for scheme in _IN_R},
    "Treatment": _patsy_treatment,
    **{s.title(): partial(_carrying, Contrast(s)) for s in ("sum", "helmert", "poly", "diff")},
}

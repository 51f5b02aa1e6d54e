"""``C()``, and R's and patsy's ways of naming the contrasts that it applies."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from islr_py.data.vectors import Factor, Vector
from islr_py.formula.contrasts import Contrast, as_contrast
from islr_py.formula.functions.factors import make_factor
from islr_py.formula.values import Site, scalar, whole

_IN_R = ("treatment", "sum", "helmert", "poly", "SAS")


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
        coding = as_contrast(chosen.contrast or scalar(chosen, "contr"))
    else:
        coding = as_contrast(chosen.values)
    if base is not None:
        coding = replace(coding, base=whole(base, "base") - 1)
    if how_many is not None:
        coding = replace(coding, columns=whole(how_many, "how.many"))
    return replace(factor, contrast=coding)


def _carrying(contrast: Contrast) -> Factor:
    """A contrast as a value that C() can be given."""
    return Factor(np.zeros(1, dtype=np.intp), (contrast.scheme,), contrast=contrast)


def _r_contrast(scheme: str, n: Vector, base: Vector | None = None) -> Factor:
    position = None if base is None else whole(base, "base") - 1
    return _carrying(Contrast(scheme, base=position, numbered=True))


def _patsy_treatment(reference: Vector | None = None) -> Factor:
    return _carrying(Contrast("treatment", reference=scalar(reference, "reference")))


def _patsy_contrast(scheme: str) -> Factor:
    return _carrying(Contrast(scheme))


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    "C": _with_contrast,
    **{f"contr.{scheme}": partial(_r_contrast, scheme) for scheme in _IN_R},
    "Treatment": _patsy_treatment,
    **{s.title(): partial(_patsy_contrast, s) for s in ("sum", "helmert", "poly", "diff")},
}

"""Analysis of deviance of nested additive models."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from islr_py.arguments import matched
from islr_py.errors import DataError, warn
from islr_py.inference.influence import ratio
from islr_py.inference.labelling import numbered_models, numbered_rows
from islr_py.inference.linear_model import LinearCore
from islr_py.inference.nesting import require_nested
from islr_py.models.gam.anova import NO_CURVE
from islr_py.models.gam.smooth_terms import SmoothTerm
from islr_py.models.glm.fit import GlmFit
from islr_py.numerics.distributions import chi_squared_upper, f_or_chi_squared_upper
from islr_py.numerics.families import Family, family_named
from islr_py.results.tables import AnovaTable

if TYPE_CHECKING:
    pass


def comparison_table(fits: Sequence[LinearCore], test: str | None) -> AnovaTable:
    """Each model against the one before, on the dispersion of the largest."""
    if not all(isinstance(fit, LinearCore) for fit in fits):
        raise DataError("anova() compares a gam only with lm, glm and gam fits. Name test=.")
    test = matched("test", test or "Chisq", ["Chisq", "LRT", "F", "none"])
    if len({_family(fit) for fit in fits}) > 1:
        raise DataError("anova() compares only fits of one family and link. Use compare().")
    require_nested(fits)
    _require_nested_curves(fits)
    residual_df, deviance = np.array([[fit.df_residual, fit.deviance()] for fit in fits]).T
    df, gain = (-np.diff(values, prepend=np.nan) for values in (residual_df, deviance))
    tested_df = np.where(np.abs(df) > NO_CURVE, np.abs(df), np.nan)
    if any(term.set_by == "REML" for fit in fits for term in _smooths(fit).values()):
        # REML can leave a curve next to no df, against which any gain would look large.
        tested_df = np.maximum(np.abs(df), 1)
        warn(
            "These p-values ignore that REML chose some smoothness from the same data, so they can "
            "be too small. To test a curve, read its line in summary()."
        )
    largest = fits[int(residual_df.argmin())]
    scaled = ratio(gain * np.sign(df), largest.dispersion)
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviance, "Df": df, "Deviance": gain}
    if test == "F":
        f = scaled / tested_df
        columns |= {"F": f, "Pr(>F)": f_or_chi_squared_upper(f, tested_df, largest.test_df)}
    elif test != "none":
        columns["Pr(>Chi)"] = chi_squared_upper(scaled, tested_df)
    heading = f"Analysis of Deviance Table\n\n{numbered_models(fits)}"
    return AnovaTable.of(numbered_rows(columns), heading)


def _family(fit: LinearCore) -> Family:
    return fit.family if isinstance(fit, GlmFit) else family_named("gaussian")


def _smooths(fit: LinearCore) -> Mapping[str, SmoothTerm]:
    return getattr(fit, "smooths", {})


def _require_nested_curves(fits: Sequence[LinearCore]) -> None:
    """Refuse unless each curve of a model has one at least as flexible in its larger neighbour."""
    for k, pair in enumerate(pairwise(fits), start=1):
        if not any(_curves_lie_within(*order) for order in (pair, pair[::-1])):
            raise DataError(
                f"Models {k} and {k + 1} are not nested: each has a curve or term that the other "
                "cannot follow, so the test would mean nothing. Use compare() or aic()."
            )


def _curves_lie_within(small: LinearCore, large: LinearCore) -> bool:
    def covers(outer: SmoothTerm, inner: SmoothTerm) -> bool:
        wide, narrow = outer.points(large.frame).T, inner.points(small.frame).T
        if not all(any(np.array_equal(x, z) for z in wide) for x in narrow):
            return False
        if outer.df is not None and inner.df is not None:
            return outer.df >= inner.df
        if outer.span is None or inner.span is None or outer.width > inner.width:
            return True
        return outer.span <= inner.span or outer.degree > inner.degree

    has_fewer = small.solution.rank <= large.solution.rank
    outers = _smooths(large).values()
    return has_fewer and all(
        any(covers(o, inner) for o in outers) for inner in _smooths(small).values()
    )

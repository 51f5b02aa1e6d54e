"""Analysis of deviance of nested additive models."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from islr_py.arguments import matched
from islr_py.errors import DataError, warn
from islr_py.inference.anova import steps_table
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.nesting import numbered_models, require_nested
from islr_py.inference.submodels import Submodel
from islr_py.models.gam.anova import NO_CURVE
from islr_py.models.gam.smooth_terms import SmoothTerm
from islr_py.numerics.families import Family, family_named
from islr_py.results.tables import AnovaTable


def comparison_table(fits: Sequence[LinearModel], test: str | None) -> AnovaTable:
    """Each model against the one before, on the dispersion of the largest."""
    if not all(has_least_squares(fit) for fit in fits):
        raise DataError("anova() compares a gam only with lm, glm and gam fits. Name test=.")
    test = matched("test", test or "Chisq", ["Chisq", "LRT", "F", "none"])
    if len({_family(fit) for fit in fits}) > 1:
        raise DataError("anova() compares only fits of one family and link. Use compare().")
    require_nested(fits, [fit.rank for fit in fits])
    _require_nested_curves(fits)
    models = [Submodel(fit.rank, fit.deviance(), fit.df_residual) for fit in fits]
    df = np.abs(np.diff([fit.df_residual for fit in fits], prepend=np.nan))
    tested_df = np.where(df > NO_CURVE, df, np.nan)
    if any(term.set_by == "REML" for fit in fits for term in _smooths(fit).values()):
        # REML can leave a curve next to no df, against which any gain would look large.
        tested_df = np.maximum(df, 1)
        warn(
            "These p-values ignore that REML chose some smoothness from the same data, so they can "
            "be too small. To test a curve, read its line in summary()."
        )
    largest = min(fits, key=lambda fit: fit.df_residual)
    table = steps_table(models, test, largest.dispersion, largest.test_df, tested_df=tested_df)
    return AnovaTable.of(table, f"Analysis of Deviance Table\n\n{numbered_models(fits)}")


def _family(fit: LinearModel) -> Family:
    return fit.family if has_family(fit) else family_named("gaussian")


def _smooths(fit: LinearModel) -> Mapping[str, SmoothTerm]:
    return getattr(fit, "smooths", {})


def _require_nested_curves(fits: Sequence[LinearModel]) -> None:
    """Refuse unless each curve of a model has one at least as flexible in its larger neighbour."""
    for k, pair in enumerate(pairwise(fits), start=1):
        if not any(_curves_lie_within(*order) for order in (pair, pair[::-1])):
            raise DataError(
                f"Models {k} and {k + 1} are not nested: each has a curve or term that the other "
                "cannot follow, so the test would mean nothing. Use compare() or aic()."
            )


def _curves_lie_within(small: LinearModel, large: LinearModel) -> bool:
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

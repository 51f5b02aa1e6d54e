"""Which assumptions each kind of model makes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from islr_py.assess.checks import remedies
from islr_py.assess.checks.prediction import Simpler
from islr_py.assess.checks.stand_ins import own_regression, residual_regression, unshrunk_regression
from islr_py.assess.checks.topics import REGRESSION_CHECKS
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.models.bart.fit import BayesianFit
from islr_py.models.gbm.fit import BoostedFit
from islr_py.models.glm.fit import GlmFit
from islr_py.models.glmnet.fit import PathFit
from islr_py.models.knn.fit import KnnFit
from islr_py.models.lda.fit import LdaFit
from islr_py.models.lm.fit import LinearFit
from islr_py.models.loess.fit import LoessFit
from islr_py.models.multinom.fit import MultinomFit
from islr_py.models.naive_bayes.fit import NaiveBayesFit
from islr_py.models.pcr.fit import ComponentFit
from islr_py.models.qda.fit import QdaFit
from islr_py.models.random_forest.fit import ForestFit
from islr_py.models.regsubsets.fit import SubsetFit
from islr_py.models.smooth_spline.fit import SplineFit
from islr_py.models.svm.fit import SvmFit
from islr_py.models.tree.fit import TreeFit


@dataclass(frozen=True)
class Assumptions:
    """The ``checks`` that apply, and the ``reason`` why the other regression checks do not.

    Every classifier is also checked for overfitting and class imbalance. ``stand_in`` gives the
    regression whose residuals are judged. ``more_flexible`` writes the remedy for a curve where it
    is not a change of formula, and ``simpler`` lists ever simpler settings against overfitting.
    """

    checks: tuple[str, ...] = ()
    reason: str = "This model makes no such assumption."
    stand_in: Callable[[Fit], Regression | str] = residual_regression
    more_flexible: Callable[[Any], str] | None = None
    simpler: Simpler | None = None
    is_regularised: bool = False

    @property
    def judged(self) -> str:
        """What the residuals are of, if not of the fit itself."""
        return "In the full, unshrunk model" if self.stand_in is unshrunk_regression else ""


def _more_neighbours(fit: KnnFit) -> list[dict[str, Any]]:
    return [{"k": k} for k in (2 * fit.k + 3, 4 * fit.k + 11, 8 * fit.k + 27) if k < fit.nobs() / 2]


def _softer_margins(fit: SvmFit) -> list[dict[str, Any]]:
    # Without gamma=, the kernel takes its default width.
    kernel = {} if fit.call.options["gamma"] is None else {"gamma": None}
    return [{"cost": min(fit.cost, 10) / factor, **kernel} for factor in (4, 20, 100)]


def _smaller_trees(fit: TreeFit) -> list[dict[str, Any]]:
    return [{"mindev": max(fit.call.options["mindev"], 0.01) * factor} for factor in (2, 4, 8)]


def _fewer_trees(fit: BoostedFit) -> list[dict[str, Any]]:
    return [{"n_trees": max(fit.n_trees // factor, 1)} for factor in (4, 16)]


def _more_df(fit: SplineFit) -> str:
    n_values = len(np.unique(fit.frame.predictor_matrix))
    others = {name: None for name in ("lambda_", "spar") if fit.call.options.get(name) is not None}
    return remedies.updated(None, df=min(round(2 * fit.df) + 6, n_values - 1), **others)


def _narrower_span(fit: LoessFit) -> str:
    span, width = fit.call.options["span"], len(fit.design.predictors)
    # Twice the coefficients of a local quadratic, so that each neighbourhood can still be fitted.
    narrowest = ((width + 1) * (width + 2) + 2) / fit.nobs()
    return remedies.updated(None, span=float(f"{max(min(span, 1) / 2.5, narrowest):.2g}"))


_ONE_SURFACE = "A smoother has no separate coefficients."
_NO_RESIDUALS = "A classifier has no residuals."
_NO_ERRORS = "This model gives no standard errors, and shrinks or selects its coefficients."
_FLEXIBLE = "This model assumes no form for the mean or the errors."
_SHRUNK = ("nonlinearity", "correlated_errors", "outliers")

ASSUMPTIONS: dict[type[Fit], Assumptions] = {
    LinearFit: Assumptions(REGRESSION_CHECKS, stand_in=own_regression),
    GlmFit: Assumptions(
        (*REGRESSION_CHECKS, "separation", "overdispersion"), stand_in=own_regression
    ),
    MultinomFit: Assumptions(("collinearity", "separation"), _NO_RESIDUALS),
    LdaFit: Assumptions(("collinearity", "equal_covariance"), _NO_RESIDUALS),
    QdaFit: Assumptions(("collinearity",), _NO_RESIDUALS),
    NaiveBayesFit: Assumptions((), _NO_RESIDUALS, is_regularised=True),
    KnnFit: Assumptions(("overfitting", "scaling"), _FLEXIBLE, simpler=_more_neighbours),
    SvmFit: Assumptions(
        ("overfitting", "scaling"), _FLEXIBLE, simpler=_softer_margins, is_regularised=True
    ),
    SubsetFit: Assumptions(REGRESSION_CHECKS, stand_in=unshrunk_regression),
    PathFit: Assumptions(
        (*_SHRUNK, "separation", "scaling"), _NO_ERRORS, unshrunk_regression, is_regularised=True
    ),
    ComponentFit: Assumptions(
        (*_SHRUNK, "scaling"), _NO_ERRORS, unshrunk_regression, is_regularised=True
    ),
    SplineFit: Assumptions(REGRESSION_CHECKS[:-1], _ONE_SURFACE, more_flexible=_more_df),
    LoessFit: Assumptions(REGRESSION_CHECKS[:-1], _ONE_SURFACE, more_flexible=_narrower_span),
    TreeFit: Assumptions(("overfitting",), _FLEXIBLE, simpler=_smaller_trees, is_regularised=True),
    ForestFit: Assumptions(("overfitting",), _FLEXIBLE, is_regularised=True),
    BoostedFit: Assumptions(("overfitting",), _FLEXIBLE, simpler=_fewer_trees, is_regularised=True),
    BayesianFit: Assumptions(
        ("correlated_errors", "nonconstant_variance", "outliers", "overfitting"),
        "A sum of trees assumes no form for the mean.",
        is_regularised=True,
    ),
}


def assumptions_of(fit: Fit) -> Assumptions:
    """The entry for the fit's class or its nearest base. A model not listed assumes nothing."""
    listed = (ASSUMPTIONS[kind] for kind in type(fit).__mro__ if kind in ASSUMPTIONS)
    return next(listed, Assumptions())

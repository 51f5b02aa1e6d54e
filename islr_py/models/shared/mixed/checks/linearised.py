"""A mixed model as weighted least squares with its variances held, which score tests need."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.finding import Doubt, predictors_in
from islr_py.assess.checks.stand_ins import regression_on, with_leverage
from islr_py.assess.checks.working_regression import Regression
from islr_py.errors import IslrError
from islr_py.inference.family_outcome import family_outcome
from islr_py.models.shared.mixed.fit import MixedFit
from islr_py.numerics.mixed_likelihood import fixed_part_left

_DRAWS, _SEED = 40, 19_820_601


class Linearised:
    """``residuals`` are the working residuals within the groups, and ``weights`` their precisions.

    ``left`` has the orthonormal fixed columns ``x``, less what the groups' effects predict of them.
    Arrays have a column for each row of the frame.
    """

    def __init__(self, fit: MixedFit) -> None:
        self.fit, (self.z, self.system, self.weights) = fit, fit._system()
        self.x = fit.solution.whitened(fit.frame.matrix).T
        self.left = fixed_part_left(self.z, self.system, self.x, self.weights)
        self.inverse = np.linalg.inv(self.left * self.weights @ self.x.T)
        self.residuals = self._less_fixed(fit.residuals("working").to_numpy()[None])[0]

    def residuals_of(self, responses: Floats) -> Floats:
        """What the fixed and the random effects would leave of each of these responses."""
        return self._less_fixed(fixed_part_left(self.z, self.system, responses, self.weights))

    def _less_fixed(self, left: Floats) -> Floats:
        return np.asarray(left - (left * self.weights @ self.x.T) @ self.inverse @ self.left)

    @cached_property
    def simulated(self) -> Floats:
        """Residuals of responses drawn from the fit. The groups' effects correlate them."""
        fit, rng, used = self.fit, np.random.default_rng(_SEED), self.weights > 0
        draws = np.zeros((_DRAWS, len(used)))
        draws[:, used] = rng.normal(size=(_DRAWS, used.sum())) / np.sqrt(self.weights[used])
        draws *= fit.residual_sd
        for part in fit.components:
            term = fit.term_of(part)
            effects = rng.normal(size=(_DRAWS, *part.modes.shape)) @ part.root.T
            at = part.positions(term.groups(fit.frame))
            for k, column in enumerate(term.matrix(fit.frame).T):
                draws += effects[:, at, k] * column
        return self.residuals_of(draws)

    @cached_property
    def regression(self) -> Regression:
        """For the shared checks, with the leverage of ``hatvalues``."""
        model = within_groups(self.fit)
        fixed = np.einsum("ji,ji->i", self.left, self.inverse @ self.left)
        leverage = self.weights * (self.system.row_variances(self.z) + fixed)
        shared = leverage[model.rows] / np.bincount(model.rows)[model.rows]
        return with_leverage(model, shared, float(leverage.sum()))

    @cached_property
    def population(self) -> Regression:
        """The same residuals of lmer, about fitted values that have no groups' effects.

        A group's effect holds its rows' own errors, so weights that followed it would bias the fit.
        """
        model, fixed = self.regression, self.fit.linear_predictor(self.fit.frame, [])
        if self.fit.family.is_discrete:
            return model
        return replace(
            model, y=model.y - model.offset + fixed[model.rows], offset=fixed[model.rows]
        )


def within_groups(fit: MixedFit) -> Regression:
    """The fit's own linear predictor, with the groups' effects, as an offset."""
    frame = fit.frame
    model = regression_on(fit, frame, family_outcome(frame, fit.family), fit.family)
    offset = fit.linear_predictor(frame)[model.rows]
    return replace(model, x=model.x[:, :0], offset=offset, intercept=False)


def refitted(fit: MixedFit, formula: str | None = None, **changes: Any) -> MixedFit | None:
    """None if the model is slow to fit, or cannot be fitted so."""
    try:
        return fit.fitted_again(formula, **changes) if fit.is_quick else None
    except IslrError:
        return None


def without(fit: MixedFit, rows: Ints) -> MixedFit | None:
    """The fit without these rows of its frame, if it has the same coefficients."""
    after = refitted(fit, subset=np.delete(fit.frame.positions, rows))
    return after if after and fit.rank and after.design.columns == fit.design.columns else None


def shifts(fit: MixedFit, after: MixedFit) -> Floats:
    """How far each slope moves, in the errors of ``after``: bad rows inflate the fit's own."""
    moved = np.nan_to_num(np.abs(after.fixed - fit.fixed) / after.estimates.standard_errors)
    return np.where((fit.design.assign < 0) & (fit.design.width > 1), 0, moved)


def swayed(fit: MixedFit, after: MixedFit) -> dict[str, Doubt]:
    """The predictors whose slopes move by a standard error."""
    terms = [
        fit.design.terms.terms[k] for k in fit.design.assign[shifts(fit, after) >= 1] if k >= 0
    ]
    return dict.fromkeys(predictors_in(fit, [label for term in terms for label in term]), "rows")

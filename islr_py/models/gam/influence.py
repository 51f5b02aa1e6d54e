"""What each row does to an additive fit."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.inference.glm_residuals import GlmInfluence

if TYPE_CHECKING:
    from islr_py.models.gam.fit import GamFit


class GamInfluence(GlmInfluence):
    """As for a glm, with the leverage of the whole additive fit."""

    fit: "GamFit"

    @cached_property
    def leverage(self) -> Floats:
        """How far each row's fitted value follows its own working response."""
        fit = self.fit
        own = fit.additive.self_influence(fit.frame.matrix, fit.smoothed_points(fit.frame))
        leverage = own[self.rows] * self.root_weights**2
        return np.where(leverage > 1 - 1e-9, 1.0, leverage)

    def whitened_rows(self) -> Floats:
        raise DataError(
            "Robust covariances, dfbetas and added-variable plots need a model without s() or "
            "lo(). Use ns(x, df) in their place."
        )

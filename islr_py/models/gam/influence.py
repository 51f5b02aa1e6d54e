"""What each row does to an additive fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.inference.glm_residuals import GlmInfluence
from islr_py.numerics.local_scoring import Additive


@dataclass(frozen=True, eq=False)
class GamInfluence(GlmInfluence):
    """As for a glm, with the leverage of the whole additive fit."""

    additive: Additive
    points: list[Floats]

    @cached_property
    def leverage(self) -> Floats:
        """How far each row's fitted value follows its own working response."""
        own = self.additive.self_influence(self.frame.matrix, self.points)
        leverage = own[self.rows] * self.root_weights**2
        return np.where(leverage > 1 - 1e-9, 1.0, leverage)

    def whitened_rows(self) -> Floats:
        raise DataError(
            "Robust covariances, dfbetas and added-variable plots need a model without s() or "
            "lo(). Use ns(x, df) in their place."
        )

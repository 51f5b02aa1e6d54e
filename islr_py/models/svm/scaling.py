"""The columns that an SVM sees: e1071's model matrix, with its numeric columns standardised."""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Mask
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame


@dataclass(frozen=True, eq=False)
class Scaling:
    """(x − centre) / spread for each column of ``design``, which has no intercept.

    A constant column has an infinite spread, so that it is 0 in new rows too.
    """

    design: Design
    is_scaled: Mask
    centres: Floats
    spreads: Floats
    response_centre: float = 0.0
    response_spread: float = 1.0

    @classmethod
    def of(cls, frame: ModelFrame, scale: bool, response: Floats | None) -> "Scaling":
        """Learn from the training rows. As in R, a numeric response is scaled if any column is."""
        design = frame.design.with_intercept(False)
        matrix = design.matrix(frame.variables, len(frame), frame.copies)
        is_factor = [
            len(term) == 1 and isinstance(design.codings[term[0]], FactorCoding)
            for term in design.terms.terms
        ]
        is_scaled = ~np.array(is_factor)[design.assign] & scale
        centres = np.where(is_scaled, matrix.mean(axis=0), 0.0)
        spreads = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0, ddof=1), np.inf)
        columns = design, is_scaled, centres, np.where(is_scaled, spreads, 1.0)
        if response is None or not is_scaled.any() or not np.ptp(response):
            return cls(*columns)
        return cls(*columns, float(response.mean()), float(response.std(ddof=1)))

    @property
    def constant_columns(self) -> list[str]:
        """The columns that could not be scaled."""
        return [self.design.columns[at] for at in np.flatnonzero(np.isinf(self.spreads))]

    @property
    def units(self) -> str:
        """What coefficients and margins are measured in, for a reader."""
        return "scaled columns" if self.is_scaled.any() else "data's units"

    def matrix(self, frame: ModelFrame) -> Floats:
        """The scaled columns of any rows."""
        matrix = self.design.matrix(frame.variables, len(frame))
        return np.ascontiguousarray((matrix - self.centres) / self.spreads)

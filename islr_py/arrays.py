"""Names for the array types used throughout, and a quiet division."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]


def ratio(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """Division that gives NaN or infinity in silence, as a perfect fit must."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(numerator, denominator))

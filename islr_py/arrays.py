"""Names for the array types used throughout, and a quiet division."""

import numpy as np
import numpy.typing as npt
from typing_extensions import TypeAliasType

# help() shows these by name. It would spell out a plain alias, in hundreds of characters.
ArrayLike = TypeAliasType("ArrayLike", npt.ArrayLike)
Floats = TypeAliasType("Floats", npt.NDArray[np.float64])
Ints = TypeAliasType("Ints", npt.NDArray[np.intp])
Mask = TypeAliasType("Mask", npt.NDArray[np.bool_])


def ratio(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """Division that gives NaN or infinity in silence, as a perfect fit must."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(numerator, denominator))

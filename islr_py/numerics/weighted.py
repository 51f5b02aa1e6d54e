"""The tables behind sampling with unequal probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError, count


def probabilities(prob: ArrayLike, n: int, needed: int) -> Floats:
    """Weights for n values scaled to sum to one, if at least ``needed`` are above zero."""
    try:
        weights = np.asarray(prob, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError("prob= must hold numbers, one weight for each value.") from error
    if weights.shape != (n,):
        raise DataError(f"prob= must be a vector of {count(n, 'weight')}, one for each value.")
    invalid = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if invalid.size:
        raise DataError(
            f"prob= is {weights[invalid[0]]} at position {invalid[0]}. "
            "Weights must be finite and not negative."
        )
    if np.count_nonzero(weights) < max(1, needed):
        raise DataError(
            f"prob= has {count(int(np.count_nonzero(weights)), 'weight')} above zero; "
            f"this sample needs at least {max(1, needed):,}."
        )
    # Scaling by a power of two is exact, and keeps the sum finite.
    weights = np.ldexp(weights, -np.frexp(weights.max())[1])
    return np.asarray(weights / np.cumsum(weights)[-1])


def descending_order(weights: Floats) -> Ints:
    """Positions from the largest weight to the smallest, by heapsort (Williams, 1964).

    Which of two equal weights comes first decides the draw, and heapsort's order is R's.
    """
    if len(np.unique(weights)) == len(weights):
        return np.argsort(-weights)
    keys, heap = weights.tolist(), list(range(len(weights)))

    def sink(item: int, place: int, end: int) -> None:
        while (child := 2 * place + 1) < end:
            if child + 1 < end and keys[heap[child + 1]] < keys[heap[child]]:
                child += 1
            if keys[item] <= keys[heap[child]]:
                break
            heap[place], place = heap[child], child
        heap[place] = item

    for place in reversed(range(len(heap) // 2)):
        sink(heap[place], place, len(heap))
    for end in reversed(range(1, len(heap))):
        item, heap[end] = heap[end], heap[0]
        sink(item, 0, end)
    return np.array(heap, dtype=np.intp)


def alias_table(weights: Floats) -> tuple[Floats, Ints]:
    """Walker's alias method (Ripley, 1987): n equal cells, each shared by at most two values.

    Cell i gives i with probability ``cutoffs[i]``, and otherwise ``aliases[i]``.
    """
    scaled = weights * len(weights)
    cutoffs, aliases = scaled.tolist(), np.arange(len(weights))
    short, donors = np.flatnonzero(scaled < 1).tolist(), np.flatnonzero(scaled >= 1).tolist()
    # A donor that falls short joins the end of the list being walked.
    for cell in short:
        if not donors:
            break
        aliases[cell] = donor = donors[-1]
        cutoffs[donor] += cutoffs[cell] - 1
        if cutoffs[donor] < 1:
            short.append(donors.pop())
    return np.array(cutoffs), aliases

"""R's random stream: after the same seed, the same draws, and the same state afterwards.

R's default generator is the Mersenne Twister, which numpy also has, so only the seeding and the
use of its 32-bit words differ. An index is drawn by rejection, which takes an unknown number of
words. Each round here asks for only as many candidates as there are values still wanted, so it
works on whole arrays and yet never takes a word that R would have left.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from islr_py.arguments import flag, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError, count

LARGEST_SEED = 2**31 - 1
MOST_DRAWS = 10**9
_LARGEST_POPULATION = 4.5e15
_STATE_WORDS = 624
_SKIPPED_WORDS = 51
_HALF_STEP = 0.5 / (2**32 - 1)
_NORMAL_GRID = 2**27
_STANDARD_NORMAL = NormalDist()
# Above these sizes R changes algorithm, and so changes its draws.
_LARGEST_SHUFFLED_POPULATION = 10**7
_MOST_SEARCHED_VALUES = 200


class RandomStream:
    """The draws that R makes after ``set.seed(seed)``. Without a seed, it picks one at random.

    Examples
    --------
    >>> RandomStream(1).sample(392, 3).tolist()
    [323, 166, 128]
    """

    def __init__(self, seed: int | None = None) -> None:
        self.restart(seed)

    def restart(self, seed: int | None) -> None:
        """Go to the state that R has after ``set.seed(seed)``."""
        seed = secrets.randbelow(LARGEST_SEED) if seed is None else seed
        self.seed = whole_number("seed", seed, -LARGEST_SEED, LARGEST_SEED)
        self.n_drawn = self.n_before_call = 0
        self._peeked: NDArray[np.int64] = np.empty(0, np.int64)
        vars(self).pop("_twister", None)

    @cached_property
    def _twister(self) -> np.random.MT19937:
        """Seeded at the first draw: each replicate has a stream, and few of them use it."""
        word, twister = self.seed, np.random.MT19937(0)
        words = [word := (69069 * word + 1) % 2**32 for _ in range(_SKIPPED_WORDS + _STATE_WORDS)]
        twister.state = {
            "bit_generator": "MT19937",
            "state": {"key": np.array(words[_SKIPPED_WORDS:], np.uint32), "pos": _STATE_WORDS},
        }
        return twister

    def uniform(self, n: int) -> Floats:
        """R's ``runif(n)``: each word over 2³², and never exactly zero."""
        return _to_uniform(self._words(whole_number("n", n, 0, MOST_DRAWS)))

    def normal(self, n: int) -> Floats:
        """R's ``rnorm(n)``: the normal quantile of a uniform that is refined by a second one."""
        pairs = self.uniform(2 * whole_number("n", n, 0, MOST_DRAWS // 2))
        refined = (np.floor(_NORMAL_GRID * pairs[::2]) + pairs[1::2]) / _NORMAL_GRID
        return np.asarray(ndtri(refined))

    def next_uniform(self) -> float:
        """One uniform number, for a method that cannot know how many it will need."""
        if len(self._peeked):
            return int(self._words(1)[0]) / 2**32 or _HALF_STEP
        self.n_drawn += 1
        return self._twister.random_raw() / 2**32 or _HALF_STEP

    def peek(self, n: int) -> Floats:
        """The next n uniform numbers, which stay in the stream."""
        return _to_uniform(self._ahead(n)[:n])

    def next_normal(self) -> float:
        """One normal number, as ``normal`` draws it."""
        coarse = int(_NORMAL_GRID * self.next_uniform())
        return _STANDARD_NORMAL.inv_cdf((coarse + self.next_uniform()) / _NORMAL_GRID)

    def seeds(self, n: int) -> list[int]:
        """Seeds for other generators, drawn as ``sample(2**31 - 1, n, replace=True)``."""
        seeds: list[int] = self.sample(LARGEST_SEED, n, replace=True).tolist()
        return seeds

    def sample(
        self, n: int, size: int | None = None, replace: bool = False, prob: ArrayLike | None = None
    ) -> Ints:
        """R's ``sample.int(n, size, replace, prob)`` minus one. ``size`` defaults to ``n``."""
        n = whole_number("n", n, 0, _LARGEST_POPULATION)
        size = whole_number("size", n if size is None else size, 0, MOST_DRAWS)
        if size and not n:
            raise DataError("There is nothing to sample from.")
        if not flag("replace", replace) and size > n:
            raise DataError(
                f"Cannot draw {size:,} different values from {n:,}. "
                "Lower size=, or pass replace=True."
            )
        if prob is not None:
            weights = probabilities(prob, n, needed=1 if replace else size)
            if replace:
                return self._weighted_with_replacement(weights, size)
            return self._weighted_without_replacement(weights, size)
        if replace:
            return self._indices(n, size)
        if n > _LARGEST_SHUFFLED_POPULATION and size <= n / 2:
            return self._distinct_indices(n, size)
        return self._shuffled(n, size)

    def _words(self, count: int) -> NDArray[np.int64]:
        self.n_drawn += count
        words = self._ahead(count)
        self._peeked = words[count:].copy()
        return words[:count]

    def _ahead(self, count: int) -> NDArray[np.int64]:
        fresh = self._twister.random_raw(max(count - len(self._peeked), 0)).view(np.int64)
        self._peeked = np.concatenate([self._peeked, fresh]) if len(self._peeked) else fresh
        return self._peeked

    def _candidates(self, n: int, count: int) -> NDArray[np.int64]:
        pieces = _words_per_candidate(n)
        return _joined(self._words(count * pieces).reshape(count, pieces), n)

    def _indices(self, n: int, size: int) -> Ints:
        drawn, filled = np.empty(size, dtype=np.intp), 0
        while filled < size:
            candidates = self._candidates(n, size - filled)
            accepted = candidates.compress(candidates < n)
            drawn[filled : filled + len(accepted)] = accepted
            filled += len(accepted)
        return drawn

    def _indices_and_uniforms(self, n: int, size: int) -> tuple[Ints, Floats]:
        """An index, then a uniform, ``size`` times over."""
        pieces = _words_per_candidate(n)
        cells: list[int] = []
        following: list[int] = []
        unread = self._words(0)
        while len(cells) < size:
            fresh = self._words((size - len(cells)) * (pieces + 1) - len(unread))
            words, place = np.concatenate([unread, fresh]), 0
            candidates = _joined(sliding_window_view(words, pieces), n).tolist()
            while place + pieces < len(words):
                if candidates[place] < n:
                    cells.append(candidates[place])
                    following.append(words[place + pieces])
                    place += 1
                place += pieces
            unread = words[place:]
        return np.array(cells, dtype=np.intp), _to_uniform(np.array(following))

    def _distinct_indices(self, n: int, size: int) -> Ints:
        """Draw with replacement, and pass over repeats."""
        seen: dict[int, None] = {}
        while len(seen) < size:
            seen.update(dict.fromkeys(self._indices(n, size - len(seen)).tolist()))
        return np.fromiter(seen, dtype=np.intp, count=size)

    def _shuffled(self, n: int, size: int) -> Ints:
        """Take a value from the pool, and move the pool's last value into its place."""
        # A memoryview reads and writes single items about as fast as a list, in far less memory.
        pool, left = np.arange(n, dtype=np.intp).data, n
        while left > n - size:
            # Candidates keep their number of bits until the pool shrinks to a power of two.
            next_power = 2 ** (left - 1).bit_length() // 2
            for pick in self._candidates(left, left - max(next_power, n - size)).tolist():
                if pick < left:
                    left -= 1
                    pool[pick], pool[left] = pool[left], pool[pick]
        return np.asarray(pool)[left:][::-1].copy()

    def _weighted_with_replacement(self, weights: Floats, size: int) -> Ints:
        n = len(weights)
        if np.count_nonzero(n * weights > 0.1) > _MOST_SEARCHED_VALUES:
            cutoffs, aliases = alias_table(weights)
            cells, uniforms = self._indices_and_uniforms(n, size)
            return np.where(uniforms < cutoffs[cells], cells, aliases[cells])
        order = descending_order(weights)
        return order[np.searchsorted(np.cumsum(weights[order])[:-1], self.uniform(size))]

    def _weighted_without_replacement(self, weights: Floats, size: int) -> Ints:
        order = descending_order(weights)
        left, total = weights[order], 1.0
        drawn = np.empty(size, dtype=np.intp)
        for position, uniform in enumerate(self.uniform(size)):
            pick = np.searchsorted(np.cumsum(left[:-1]), total * uniform)
            drawn[position] = order[pick]
            total -= left[pick]
            order, left = np.delete(order, pick), np.delete(left, pick)
        return drawn


def _to_uniform(words: NDArray[np.int64]) -> Floats:
    return np.maximum(words / 2**32, _HALF_STEP)


def _words_per_candidate(n: int) -> int:
    return (n - 1).bit_length() // 16 + 1


def _joined(words: NDArray[np.int64], n: int) -> NDArray[np.int64]:
    """The top halves of each row's words, joined and cut to as many bits as n - 1 has."""
    joined = words[:, 0] >> 16
    for column in words.T[1:]:
        joined = joined << 16 | column >> 16
    return joined & ((1 << (n - 1).bit_length()) - 1)


_SHARED = RandomStream()
_current = ContextVar("random_stream", default=_SHARED)


def stream(seed: int | None = None) -> RandomStream:
    """A private stream if a seed is given; otherwise the one that ``set_seed`` controls."""
    if seed is not None:
        return RandomStream(seed)
    source = _current.get()
    source.n_before_call = source.n_drawn
    return source


class SharedSeed(int):
    """What ``set_seed`` was given, for a call that came ``skipped`` uniform draws later."""

    skipped = 0


def recorded_seed(seed: int | None) -> int:
    """The seed that repeats a call which has just drawn from ``stream(seed)``."""
    if seed is not None:
        return seed
    source = _current.get()
    shared = SharedSeed(source.seed)
    shared.skipped = source.n_before_call
    return shared


@contextmanager
def using(source: RandomStream) -> Iterator[None]:
    """Make unseeded draws in this thread come from ``source``, as one replicate's should."""
    token = _current.set(source)
    try:
        yield
    finally:
        _current.reset(token)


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

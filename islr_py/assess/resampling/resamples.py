"""The rows of each bootstrap replicate, as ``boot::boot`` draws them.

R draws all n × R indices at once and deals them out in turn, so even the first replicate depends
on nearly the last draw. They are therefore drawn once, in chunks, into a temporary file that
stays in memory while it is small. With strata, R does the same for each stratum in turn.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile

import numpy as np

from islr_py.arrays import Ints
from islr_py.assess.resampling.splits import MOST_CASES_DRAWN
from islr_py.errors import DataError
from islr_py.numerics.random import RandomStream

_MOST_DRAWS = 5 * 10**9  # 20 GB of indices.
_CHUNK_DRAWS = 2_000_000
_BYTES_IN_MEMORY = 2**27


@contextmanager
def resamples(
    n: int, replicates: int, source: RandomStream, strata: Ints | None = None
) -> Iterator[Callable[[int], Ints]]:
    """Draw every replicate, and give a function from a replicate's number to its n rows."""
    if n * replicates > _MOST_DRAWS:
        raise DataError(
            f"R={replicates:,} replicates of {n:,} rows need more than {_MOST_DRAWS:,} draws. "
            "Lower R=."
        )
    kind = np.min_scalar_type(n - 1)
    step = max(1, _CHUNK_DRAWS // replicates)
    chunks = [(start, min(step, n - start)) for start in range(0, n, step)]
    codes = np.zeros(n, np.intp) if strata is None else strata
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts, places = np.cumsum(sizes) - sizes, np.argsort(order)

    def draws(stratum: int, n_rows: int) -> Ints:
        size, total = int(sizes[stratum]), n_rows * replicates
        drawn = source.sample(size, total, replace=True) if size > 1 else np.zeros(total, np.intp)
        return drawn if strata is None else order[starts[stratum] + drawn]

    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
        for start, width in chunks:
            due = np.unique(codes[order[start : start + width]], return_counts=True)
            drawn = np.concatenate([draws(*each).astype(kind) for each in zip(*due, strict=True)])
            file.write(drawn.reshape(width, replicates).T.tobytes())

        def rows_of(replicate: int) -> Ints:
            pieces = []
            for start, width in chunks:
                file.seek((start * replicates + replicate * width) * kind.itemsize)
                pieces.append(file.read(width * kind.itemsize))
            rows = np.frombuffer(b"".join(pieces), kind).astype(np.intp)
            return rows if strata is None else rows[places]

        yield rows_of


@contextmanager
def recounts(
    frequencies: Ints, replicates: int, source: RandomStream, strata: Ints | None = None
) -> Iterator[Callable[[int], Ints]]:
    """As ``resamples`` of a table's cases, giving the number that is drawn from each row."""
    n, n_rows = int(frequencies.sum()), len(frequencies)
    if n > MOST_CASES_DRAWN:
        seed = int(source.sample(2**31 - 1, 1)[0])
        codes = 0 * frequencies if strata is None else strata
        parts = [codes == code for code in np.unique(codes[frequencies > 0])]

        def counts_of(replicate: int) -> Ints:
            random, counts = np.random.default_rng([seed, replicate]), 0 * frequencies
            for rows in parts:
                total = frequencies[rows].sum()
                counts[rows] = random.multinomial(total, frequencies[rows] / total)
            return counts

        yield counts_of
        return
    owners = np.repeat(np.arange(n_rows), frequencies)
    with resamples(n, replicates, source, None if strata is None else strata[owners]) as cases_of:
        yield lambda replicate: np.bincount(owners[cases_of(replicate)], minlength=n_rows)

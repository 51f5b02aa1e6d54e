"""Growing a forest, and what the rows left out of each tree say about it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.errors import is_quiet
from islr_py.models.random_forest.bagged_trees import Bagger, bag
from islr_py.numerics.threads import thread_count
from islr_py.numerics.tree_arrays import Trees
from islr_py.progress import progress_bar

_Value = TypeVar("_Value")

# With so many rows of a batch, or cells of one tree, NumPy takes longer than the Python around it.
_ROWS_A_THREAD, _CELLS_A_THREAD = 10_000, 1_000
_SHUFFLED_CELLS = 500_000
_REUSED_BYTES = 2**24


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees, each column's mean gain in them, and the out-of-bag error after each tree.

    Predictions have a column for each class, or a single one. Errors have a column for all rows,
    then one for each class. A numeric response stays standardised throughout.
    """

    trees: Trees
    mtry: int
    purity_gains: Floats
    errors: Floats

    @property
    def n_classes(self) -> int:
        """How many classes there are: 0 for numbers."""
        return int(self.errors.shape[1]) - 1

    @property
    def n_leaves(self) -> Ints:
        """Each tree's number of leaves."""
        return np.asarray((np.diff(self.trees.starts) + 1) // 2)

    def predict(self, x: Floats) -> Floats:
        """The trees' mean, or the share of their votes for each class."""
        totals = self.trees.totals(x, self.n_classes or 1, are_votes=self.n_classes > 0)
        return totals / len(self.trees)

    def test_errors(self, x: Floats, y: Floats | Ints) -> Floats:
        """As ``errors``, for new rows, which every tree predicts."""
        n_classes, rows, errors = self.n_classes, np.arange(len(x)), []
        totals = np.zeros((len(x), n_classes or 1))
        for size, predicted in enumerate(self.trees.leaf_values(x), 1):
            _add(totals, rows, predicted)
            verdicts = totals.argmax(axis=1) if n_classes else totals[:, 0] / size
            errors.append(_mean_losses(_losses(verdicts, y), y, n_classes))
        return np.array(errors)

    def permutation_losses(
        self,
        rows: tuple[Floats, Floats | Ints, Ints, Floats | None],
        seeds: Ints,
        groups: Sequence[Ints],
        n_jobs: int | None,
    ) -> Floats:
        """The rise in each tree's out-of-bag error as each group of columns is shuffled.

        ``rows`` are the training predictors, response, cases and weights. The result's axes are
        the tree, the group, and the columns of ``errors``.
        """
        x, y, cases, weights = rows

        def rises(t: int) -> Floats:
            rng = np.random.default_rng(seeds[t])
            is_scored = (bag(cases, weights, rng) == 0) & (weights is None or weights > 0)
            left_out = x.T.compress(is_scored, axis=1), y[is_scored]
            return _permutation_rises(
                self.trees.part(t, t + 1), *left_out, self.n_classes, groups, rng
            )

        threads = _threads(len(x) * self.mtry // _CELLS_A_THREAD, n_jobs)
        found = _in_batches(
            lambda trees: rises(trees[0]), len(seeds), 1, threads, "Permuting variables"
        )
        return np.array(list(found))


def grow_forest(bagger: Bagger, seeds: Sequence[int], n_jobs: int | None) -> tuple[Forest, Floats]:
    """Grow a tree from each seed. Also gives each row's out-of-bag prediction."""
    n, n_classes, size = len(bagger.x), bagger.n_classes, bagger.batch_size
    totals, times = np.zeros((1, n, n_classes or 1)), np.zeros((1, n))
    is_counted = True if bagger.weights is None else bagger.weights > 0
    groups = np.column_stack([np.ones(n), bagger.y[:, None] == np.arange(n_classes)])
    parts, gains, errors = [], np.zeros(len(bagger.features)), []
    threads = _threads(n * size // _ROWS_A_THREAD, n_jobs)
    # Once it has freed so large a block, glibc keeps smaller ones for reuse (see mallopt(3)).
    # Otherwise each level's arrays get fresh pages from the system, which takes a third longer.
    np.empty(_REUSED_BYTES, np.uint8)
    grown = _in_batches(
        lambda trees: bagger.grow([seeds[t] for t in trees]),
        len(seeds),
        size,
        threads,
        "Growing trees",
    )
    with np.errstate(invalid="ignore"):
        for trees, gain, is_left_out, predicted in grown:
            votes = predicted[..., None]
            votes = votes == np.arange(n_classes) if n_classes else votes
            totals = totals[-1] + (votes * is_left_out[..., None]).cumsum(axis=0)
            times = times[-1] + is_left_out.cumsum(axis=0)
            verdicts = totals.argmax(axis=2) if n_classes else totals[..., 0] / times
            is_scored = (times > 0) & is_counted
            losses = np.where(is_scored, _losses(verdicts, bagger.y), 0.0)
            errors.append(
                np.einsum("ti,ik->tk", losses, groups) / np.einsum("ti,ik->tk", is_scored, groups)
            )
            parts.append(trees)
            gains += gain
        forest = Forest(Trees.joined(parts), bagger.mtry, gains / len(seeds), np.vstack(errors))
        return forest, totals[-1] / times[-1][:, None]


def _threads(more_kept_busy: int, n_jobs: int | None) -> int:
    """By default, as many as the trees are large enough to keep busy; one within a resampling."""
    if n_jobs is not None:
        return thread_count(n_jobs)
    return 1 if is_quiet() else min(1 + more_kept_busy, thread_count(-1))


def _in_batches(
    work: Callable[[range], _Value], n_trees: int, size: int, n_threads: int, label: str
) -> Iterator[_Value]:
    """The results for each run of trees in order, from threads: NumPy releases Python's lock.

    joblib's dispatch would cost a small tree all that a second thread saves.
    """
    batches = [range(start, min(start + size, n_trees)) for start in range(0, n_trees, size)]
    with ThreadPoolExecutor(n_threads) as pool, progress_bar(n_trees, label) as bar:
        each = pool.map if n_threads > 1 else map
        for batch, value in zip(batches, each(work, batches), strict=True):
            yield value
            bar.update(len(batch))


def _add(totals: Floats, rows: Ints, predicted: Any) -> None:
    if totals.shape[1] == 1:
        totals[:, 0][rows] += predicted
    else:
        totals.ravel()[rows * totals.shape[1] + predicted.astype(np.intp)] += 1


def _losses(predicted: Any, y: Floats | Ints) -> Any:
    return (predicted - y) ** 2 if y.dtype.kind == "f" else predicted != y


def _mean_losses(losses: Floats, y: Any, n_classes: int) -> list[float]:
    """The mean over all rows and then within each class; NaN where there are no rows."""
    sums, counts = [losses.sum()], [len(losses)]
    if n_classes:
        sums += np.bincount(y, losses, n_classes).tolist()
        counts += np.bincount(y, minlength=n_classes).tolist()
    return [total / n if n else np.nan for total, n in zip(sums, counts, strict=True)]


def _permutation_rises(
    tree: Trees,
    table: Floats,
    y: Floats | Ints,
    n_classes: int,
    groups: Sequence[Ints],
    rng: np.random.Generator,
) -> Floats:
    """``table`` has a row for each column. Small shuffled copies go down the tree together."""
    (p, n), rises = table.shape, np.zeros((len(groups), 1 + n_classes))
    is_used = np.bincount(tree.predictors[tree.is_split], minlength=p) > 0
    # The first copy has nothing shuffled.
    used = [-1, *(k for k, columns in enumerate(groups) if is_used[columns].any())]
    step = max(_SHUFFLED_CELLS // max(table.size, 1), 1)
    for start in range(0, len(used), step):
        batch = used[start : start + step]
        copies = np.repeat(table[:, None], len(batch), axis=1)
        for at, k in enumerate(batch):
            if k >= 0:
                copies[groups[k], at] = table[groups[k]].take(rng.permutation(n), axis=1)
        predicted = next(tree.leaf_values(copies.reshape(p, -1).T)).reshape(len(batch), n)
        losses = _losses(predicted, y).astype(np.float64)
        if start == 0:
            before = losses[0]
        for k, after in zip(batch, losses, strict=True):
            if k >= 0:
                rises[k] = _mean_losses(after - before, y, n_classes)
    return np.nan_to_num(rises)

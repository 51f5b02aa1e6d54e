"""Growing a forest, and what the rows left out of each tree say about it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.errors import is_quiet
from islr_py.models.random_forest.bagged_tree import BaggedTree, Bagger
from islr_py.models.shared.split_variables import Positions
from islr_py.numerics.threads import thread_count
from islr_py.progress import progress_bar

_Task = TypeVar("_Task")
_Value = TypeVar("_Value")

# Sorting this many values at each level takes longer than the Python around a tree.
_CELLS_A_THREAD = 1_000


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees, their out-of-bag predictions, and the out-of-bag error after each tree.

    Predictions have a column for each class, or a single one. Errors have a column for all rows,
    then one for each class. A numeric response stays standardised throughout.
    """

    bagger: Bagger
    trees: tuple[BaggedTree, ...]
    out_of_bag: Floats
    errors: Floats

    def predict(self, x: Positions) -> Floats:
        """The trees' mean, or the share of their votes for each class."""
        totals = np.zeros((len(x), self.bagger.n_classes or 1))
        rows = np.arange(len(x))
        for tree in self.trees:
            _add(totals, rows, tree.predict(x))
        return totals / len(self.trees)

    def test_errors(self, x: Positions, y: Floats | Ints) -> Floats:
        """As ``errors``, for new rows, which every tree predicts."""
        n_classes, rows, errors = self.bagger.n_classes, np.arange(len(x)), []
        totals = np.zeros((len(x), n_classes or 1))
        for size, tree in enumerate(self.trees, 1):
            _add(totals, rows, tree.predict(x))
            verdicts = totals.argmax(axis=1) if n_classes else totals[:, 0] / size
            errors.append(_mean_losses(_losses(verdicts, y), y, n_classes))
        return np.array(errors)

    def permutation_losses(self, groups: Sequence[Ints], n_jobs: int | None) -> Floats:
        """The rise in each tree's out-of-bag error as each group of columns is shuffled.

        The axes are the tree, the group, and the columns of ``errors``.
        """
        rises = partial(_permutation_rises, self.bagger, groups)
        each = _each(rises, self.trees, _threads(self.bagger, n_jobs), "Permuting variables")
        return np.array(list(each))


def grow_forest(bagger: Bagger, seeds: Sequence[int], n_jobs: int | None) -> Forest:
    """Grow a tree from each seed, and follow the out-of-bag error as they are added."""
    n, width = len(bagger.x), bagger.n_classes or 1
    totals, times, losses = np.zeros((n, width)), np.zeros(n), np.zeros(n)
    is_counted = True if bagger.weights is None else bagger.weights > 0
    trees, errors = [], []
    grown = _each(bagger.grow, seeds, _threads(bagger, n_jobs), "Growing trees")
    for tree, rows, predicted in grown:
        _add(totals, rows, predicted)
        times[rows] += 1
        so_far = totals.take(rows, axis=0)
        verdicts = so_far.argmax(axis=1) if bagger.n_classes else so_far[:, 0] / times[rows]
        losses[rows] = _losses(verdicts, bagger.y[rows])
        is_scored = (times > 0) & is_counted
        errors.append(_mean_losses(losses[is_scored], bagger.y[is_scored], bagger.n_classes))
        trees.append(tree)
    with np.errstate(invalid="ignore"):
        return Forest(bagger, tuple(trees), totals / times[:, None], np.array(errors))


def _threads(bagger: Bagger, n_jobs: int | None) -> int:
    """By default, as many as the trees are large enough to keep busy; one within a resampling."""
    if n_jobs is not None:
        return thread_count(n_jobs)
    kept_busy = 1 + len(bagger.x) * bagger.mtry // _CELLS_A_THREAD
    return 1 if is_quiet() else min(kept_busy, thread_count(-1))


def _each(
    work: Callable[[_Task], _Value], tasks: Sequence[_Task], n_threads: int, label: str
) -> Iterator[_Value]:
    """The results in order, from threads: scikit-learn's trees release the interpreter's lock.

    joblib's dispatch would cost a small tree all that a second thread saves.
    """
    with ThreadPoolExecutor(n_threads) as pool, progress_bar(len(tasks), label) as bar:
        for value in (pool.map if n_threads > 1 else map)(work, tasks):
            yield value
            bar.update()


def _add(totals: Floats, rows: Ints, predicted: Any) -> None:
    if totals.shape[1] == 1:
        totals[:, 0][rows] += predicted
    else:
        totals.ravel()[rows * totals.shape[1] + predicted] += 1


def _losses(predicted: Any, y: Floats | Ints) -> Any:
    return (predicted - y) ** 2 if y.dtype.kind == "f" else predicted != y


def _mean_losses(losses: Floats, y: Any, n_classes: int) -> list[float]:
    """The mean over all rows and then within each class; NaN where there are no rows."""
    sums, counts = [losses.sum()], [len(losses)]
    if n_classes:
        sums += np.bincount(y, losses, n_classes).tolist()
        counts += np.bincount(y, minlength=n_classes).tolist()
    return [total / n if n else np.nan for total, n in zip(sums, counts, strict=True)]


def _permutation_rises(bagger: Bagger, groups: Sequence[Ints], tree: BaggedTree) -> Floats:
    rng = np.random.default_rng(tree.seed)
    is_scored = bagger.bag(rng) == 0
    if bagger.weights is not None:
        is_scored &= bagger.weights > 0
    x, y = tree.ranked(bagger.x[is_scored]), bagger.y[is_scored]
    before = _losses(tree.predict_ranked(x), y).astype(np.float64)
    is_used = np.isin(np.arange(x.shape[1]), tree.structure.feature)
    rises = np.zeros((len(groups), 1 + bagger.n_classes))
    for k, columns in enumerate(groups):
        if is_used[columns].any():
            kept = x[:, columns]
            x[:, columns] = kept[rng.permutation(len(x))]
            after = _losses(tree.predict_ranked(x), y)
            rises[k] = _mean_losses(after - before, y, bagger.n_classes)
            x[:, columns] = kept
    return np.nan_to_num(rises)

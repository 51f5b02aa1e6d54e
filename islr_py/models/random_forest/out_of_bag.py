"""Growing a forest, and what the rows left out of each tree say about it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.errors import is_quiet
from islr_py.models.random_forest.trees import BaggedTree, Grower
from islr_py.models.shared.single_precision import Positions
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

    grower: Grower
    trees: tuple[BaggedTree, ...]
    out_of_bag: Floats
    errors: Floats

    def predict(self, x: Positions) -> Floats:
        """The trees' mean, or the share of their votes for each class."""
        totals = np.zeros((len(x), self.grower.n_classes or 1))
        rows = np.arange(len(x))
        for tree in self.trees:
            _add(totals, rows, tree.predict(x))
        return totals / len(self.trees)

    def permutation_losses(self, groups: Sequence[Ints], n_jobs: int | None) -> Floats:
        """The rise in each tree's out-of-bag error as each group of columns is shuffled.

        The axes are the tree, the group, and the columns of ``errors``.
        """

        def rises(tree: BaggedTree) -> Floats:
            return _permutation_rises(self.grower, tree, groups)

        return np.array(
            list(_each(rises, self.trees, _threads(self.grower, n_jobs), "Permuting variables"))
        )


def grow_forest(grower: Grower, seeds: Sequence[int], n_jobs: int | None) -> Forest:
    """Grow a tree from each seed, and follow the out-of-bag error as they are added."""
    n, width = len(grower.x), grower.n_classes or 1
    totals, times, losses = np.zeros((n, width)), np.zeros(n), np.zeros(n)
    is_counted = True if grower.weights is None else grower.weights > 0
    trees, errors = [], []
    for tree, rows, predicted in _each(
        grower.grow, seeds, _threads(grower, n_jobs), "Growing trees"
    ):
        _add(totals, rows, predicted)
        times[rows] += 1
        so_far = totals.take(rows, axis=0)
        verdicts = so_far.argmax(axis=1) if grower.n_classes else so_far[:, 0] / times[rows]
        losses[rows] = _losses(verdicts, grower.y[rows])
        is_scored = (times > 0) & is_counted
        errors.append(_mean_losses(losses[is_scored], grower.y[is_scored], grower.n_classes))
        trees.append(tree)
    with np.errstate(invalid="ignore"):
        return Forest(grower, tuple(trees), totals / times[:, None], np.array(errors))


def _threads(grower: Grower, n_jobs: int | None) -> int:
    """By default, as many as the trees are large enough to keep busy; one within a resampling."""
    from joblib import cpu_count

    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)
    return 1 if is_quiet() else min(1 + len(grower.x) * grower.mtry // _CELLS_A_THREAD, cpu_count())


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


def _permutation_rises(grower: Grower, tree: BaggedTree, groups: Sequence[Ints]) -> Floats:
    rng = np.random.default_rng(tree.seed)
    is_scored = grower.bag(rng) == 0
    if grower.weights is not None:
        is_scored &= grower.weights > 0
    x, y = tree.ranked(grower.x[is_scored]), grower.y[is_scored]
    before = _losses(tree.predict_ranked(x), y).astype(np.float64)
    is_used = np.isin(np.arange(x.shape[1]), tree.structure.feature)
    rises = np.zeros((len(groups), 1 + grower.n_classes))
    for k, columns in enumerate(groups):
        if is_used[columns].any():
            kept = x[:, columns]
            x[:, columns] = kept[rng.permutation(len(x))]
            after = _losses(tree.predict_ranked(x), y)
            rises[k] = _mean_losses(after - before, y, grower.n_classes)
            x[:, columns] = kept
    return np.nan_to_num(rises)

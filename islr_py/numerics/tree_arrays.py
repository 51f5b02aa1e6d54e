"""Many trees as a few arrays, down which all rows step together, a level at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from islr_py.arrays import Floats, Ints, Mask

# So many rows, and pairs of a row and a tree, keep the work within the processor's cache.
_ROWS_AT_ONCE, _PAIRS_AT_ONCE = 8_192, 32_768
_STILL_MOVING = 0.6


@dataclass(frozen=True, eq=False)
class Trees:
    """Tree t has the nodes from ``starts[t]``, its root, up to ``starts[t + 1]``.

    A row goes to its node's first child if its value in the node's column is at most the threshold,
    to the second if it is above, and to the third if it is missing. A leaf is its own first child,
    and its threshold is infinite.

    Column ``n_columns + k`` is the factor in column ``factors[k]``, with each level replaced by a
    score. Those scores begin at ``level_scores[score_starts[k]]``.
    """

    n_columns: int
    starts: Ints
    first_children: Ints
    columns: Ints
    thresholds: Floats
    values: Floats
    factors: Ints
    score_starts: Ints
    level_scores: Floats

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def of_splits(
        cls,
        n_columns: int,
        starts: Sequence[int] | Ints,
        order: Ints,
        splits: Ints,
        children: Ints,
        nodes: tuple[Ints, Floats, Floats],
        scorings: Sequence[tuple[int, Floats]],
    ) -> "Trees":
        """From nodes that are numbered in another way, and are to be put in this ``order``.

        ``children`` has the first child of each of the ``splits``, and ``nodes`` the columns,
        thresholds and values. ``scorings`` are factors' columns, each with its levels' scores.
        """
        columns, thresholds, values = (part[order] for part in nodes)
        first_children, places = np.arange(len(order)), np.empty(len(nodes[0]), np.intp)
        places[order] = first_children
        is_split = np.zeros(len(order), dtype=bool)
        first_children[places[splits]], is_split[places[splits]] = places[children], True
        return cls(
            n_columns,
            np.asarray(starts),
            first_children,
            np.where(is_split, columns, 0).astype(np.intp),
            np.where(is_split, thresholds, np.inf),
            np.where(is_split, 0.0, values),
            np.array([column for column, _ in scorings], np.intp),
            np.cumsum([0, *(len(scores) for _, scores in scorings)]),
            np.concatenate([[], *(scores for _, scores in scorings)]),
        )

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> "Trees":
        """The trees of each part in turn."""
        p, sizes = parts[0].n_columns, [len(part.values) for part in parts]

        def chained(name: str) -> Ints:
            return np.concatenate([getattr(part, name) for part in parts])

        def running(name: str) -> Ints:
            return np.concatenate([[0], *(np.diff(getattr(part, name)) for part in parts)]).cumsum()

        def before(counts: Sequence[int]) -> Ints:
            return np.repeat(np.cumsum([0, *counts[:-1]]), sizes)

        columns = chained("columns")
        return cls(
            p,
            running("starts"),
            chained("first_children") + before(sizes),
            columns + (columns >= p) * before([len(part.factors) for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate([part.values for part in parts]),
            chained("factors"),
            running("score_starts"),
            np.concatenate([part.level_scores for part in parts]),
        )

    @property
    def is_split(self) -> Mask:
        """Which nodes have children."""
        return np.asarray(self.first_children != np.arange(len(self.values)))

    @property
    def predictors(self) -> Ints:
        """For each node, the column of the data behind its own."""
        return np.concatenate([np.arange(self.n_columns), self.factors])[self.columns]

    def are_trees(self, branches: int) -> bool:
        """Whether each node but a root has one parent, before it in its tree, and leaves stay."""
        n, splits = len(self.values), np.flatnonzero(self.is_split)
        if self.starts[0] or self.starts[-1] != n or (np.diff(self.starts) < 1).any():
            return False
        children = self.first_children[splits, None] + np.arange(branches)
        ends = self.starts[self.starts.searchsorted(splits, "right")]
        return bool(
            ((children[:, 0] > splits) & (children[:, -1] < ends)).all()
            and np.array_equal(np.sort(np.append(children, self.starts[:-1])), np.arange(n))
            and (self.thresholds[~self.is_split] == np.inf).all()
            and not np.isnan(self.thresholds).any()
        )

    def part(self, start: int, stop: int) -> "Trees":
        """Some of the trees, with only the scored factors that they need."""
        starts, p = self.starts[start : stop + 1], self.n_columns
        nodes = slice(starts[0], starts[-1])
        columns, low, high = self.columns[nodes], 0, 0
        if len(self.factors) and len(scored := columns[columns >= p]):
            low, high = scored.min() - p, scored.max() - p + 1
            columns = columns - (columns >= p) * low
        return replace(
            self,
            starts=starts - starts[0],
            first_children=self.first_children[nodes] - starts[0],
            columns=columns,
            thresholds=self.thresholds[nodes],
            values=self.values[nodes],
            factors=self.factors[low:high],
            score_starts=self.score_starts[low : high + 1],
        )

    def leaf_values(self, x: Floats) -> Iterator[Floats]:
        """For each tree in turn, the value of each row's leaf."""
        (n, p), table = x.shape, np.ascontiguousarray(x.T, np.float64)
        has_missing, step = bool(np.isnan(table).any()), max(_PAIRS_AT_ONCE // max(n, 1), 1)
        for start in range(0, len(self), step):
            part = self.part(start, start + step)
            if (k := len(part.factors)) > len(table) - p:
                table = np.concatenate([table[:p], np.empty((k, n))])
            if k:
                table[p : p + k] = part._scored(table[part.factors], has_missing)
            yield from part.values.take(part._leaves(table, has_missing)).reshape(len(part), n)

    def chosen_values(self, x: Floats, is_chosen: Mask) -> Floats:
        """For each tree and complete row, the value of its leaf if ``is_chosen``, or else 0."""
        table, values = np.ascontiguousarray(x.T, np.float64), np.zeros(is_chosen.shape)
        if len(self.factors):
            table = np.concatenate([table, self._scored(table[self.factors], False)])
        pairs = np.flatnonzero(is_chosen)
        trees = pairs // len(x)
        leaves = self._leaves(table, False, (self.starts.take(trees), pairs - trees * len(x)))
        values.put(pairs, self.values.take(leaves))
        return values

    def totals(self, x: Floats, width: int = 1, *, are_votes: bool = False) -> Floats:
        """Each row's sum over the trees, which add to the ``width`` columns by turns.

        If the leaves' values ``are_votes``, each names the column to which it adds 1.
        """
        totals = np.zeros((width, len(x)))
        for start in range(0, len(x), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            block = np.zeros_like(totals[:, rows], order="C")
            each = np.arange(n := block.shape[1])
            for t, values in enumerate(self.leaf_values(x[rows])):
                if are_votes:
                    block.ravel()[values.astype(np.intp) * n + each] += 1
                else:
                    block[t % width] += values
            totals[:, rows] = block
        return np.ascontiguousarray(totals.T)

    def _scored(self, codes: Floats, has_missing: bool) -> Floats:
        known = np.nan_to_num(codes) if has_missing else codes
        scores = self.level_scores.take(known.astype(np.intp) + self.score_starts[:-1, None])
        return np.where(np.isnan(codes), np.nan, scores) if has_missing else scores

    def _leaves(
        self, table: Floats, has_missing: bool, chosen: tuple[Ints, Ints] | None = None
    ) -> Ints:
        """The leaf of each tree and row, or of ``chosen`` pairs of a root and a row.

        ``table`` has a row for each column.
        """
        n, cells, pairs = table.shape[1], table.ravel(), None
        offsets = self.columns * n
        if chosen is None:
            nodes, rows = self.starts[:-1, None], np.tile(np.arange(n), len(self))
            # At a root all rows read one column, which needs no search.
            values = table[self.columns[nodes[:, 0]]]
        else:
            nodes, rows = chosen
            values = cells.take(offsets.take(nodes) + rows)
        children = self.first_children[nodes]
        while True:
            steps = values > self.thresholds.take(nodes, mode="clip")
            if has_missing:
                steps = steps + 2 * (np.isnan(values) & (children != nodes))
            nodes = (children + steps).ravel()
            children = self.first_children.take(nodes, mode="clip")
            is_moving = children != nodes
            if np.count_nonzero(is_moving) <= _STILL_MOVING * len(nodes):
                if pairs is None:
                    leaves = nodes
                else:
                    leaves[pairs] = nodes
                if not len(kept := np.flatnonzero(is_moving)):
                    return leaves
                pairs = kept if pairs is None else pairs.take(kept)
                nodes, children, rows = nodes.take(kept), children.take(kept), rows.take(kept)
            values = cells.take(offsets.take(nodes, mode="clip") + rows, mode="clip")

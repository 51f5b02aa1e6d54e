"""Tables of counts with given row and column totals: random ones, and Fisher's exact p-value."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from islr_py.arrays import Floats, Ints
from islr_py.numerics.random import RandomStream

# Tables whose probabilities differ by less than this share are equally likely.
TIED = 1e-7
_MOST_STEPS = 40_000_000
_MOST_AT_ONCE = 6_000_000
_STEPS_FOR_A_NODE = 4_000


def random_tables(rows: Ints, columns: Ints, n: int, source: RandomStream) -> Iterator[Ints]:
    """The n tables that R's ``r2dtable`` draws, by the method of Patefield (1981)."""
    uniforms: list[float] = []
    for to_come in range(n, 0, -1):
        left, table = columns.tolist(), []
        for wanted in rows[:-1].tolist():
            pool, row = sum(left), []
            for available in left[:-1]:
                if pool and not uniforms:
                    # Each table takes at least one, so none is drawn and left unused.
                    uniforms = source.uniform(to_come).tolist()[::-1]
                row.append(_hypergeometric(uniforms.pop(), wanted, available, pool) if pool else 0)
                wanted, pool = wanted - row[-1], pool - available
            table.append([*row, wanted])
            left = [total - used for total, used in zip(left, table[-1], strict=True)]
        yield np.array([*table, left])


def _hypergeometric(u: float, drawn: int, marked: int, pool: int) -> int:
    """The count at which the chances, added outwards from the mean, pass u."""
    up = down = int(drawn * (marked / pool) + 0.5)
    rest = pool - marked - drawn
    ways = _log_choose(marked, up) + _log_choose(pool - marked, drawn - up)
    total = above = below = math.exp(ways - _log_choose(pool, drawn))
    last = up
    while total < u and (above or below):
        above *= (marked - up) * (drawn - up) / ((up + 1) * (rest + up + 1))
        if above:
            total, last, up = total + above, up + 1, up + 1
        below *= down * (rest + down) / ((marked - down + 1) * (drawn - down + 1))
        if below and total < u:
            total, last, down = total + below, down - 1, down - 1
    return last


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def log_probability(table: Ints) -> float:
    """log(Π rows! Π columns! / (n! Π cells!))."""
    parts = table.sum(axis=0), table.sum(axis=1), table.sum(), table
    columns, rows, n, cells = (special.gammaln(part + 1).sum() for part in parts)
    return float(rows + columns - n - cells)


def fisher_p_value(table: Ints, effort: float = 1) -> float | None:
    """The chance of a table no more likely than this one; None if it would take too long."""
    try:
        return _Network(table if len(table) <= len(table.T) else table.T, effort).p_value()
    except OverflowError:
        return None


class _Network:
    """The network of Mehta and Patel (1983), in which a table is a path, a column at each step.

    A node is the sorted row totals that remain, as one integer. A path is followed only while its
    likeliest and its least likely ending fall on opposite sides of the observed table.
    """

    def __init__(self, table: Ints, effort: float) -> None:
        rows, self.steps_left = np.sort(table.sum(axis=1)), effort * _MOST_STEPS
        self.columns = np.sort(table.sum(axis=0))[:-1]
        self.limit = log_probability(table) + TIED
        self.shape = tuple((rows + 1).tolist())
        if math.prod(self.shape) >= 2**63 or rows.sum() > _MOST_AT_ONCE:
            raise OverflowError
        self.log_factorial = special.gammaln(np.arange(rows.sum() + 1) + 1)
        self.nodes = [np.array([np.ravel_multi_index(tuple(rows), self.shape)])]
        for stage in range(len(self.columns)):
            # One node foretells the cost of them all, so a hopeless table is refused at once.
            nodes, before = self.nodes[stage], self.steps_left
            self.edges(stage, nodes[len(nodes) // 2])
            if (before - self.steps_left) * len(nodes) > self.steps_left:
                raise OverflowError
            reached = [np.zeros(1, dtype=np.intp)]
            if stage < len(self.columns) - 1:
                reached = [np.unique(self.edges(stage, node)[0]) for node in nodes]
            self.nodes.append(np.unique(np.concatenate(reached)))

    def edges(self, stage: int, node: int) -> tuple[Ints, Floats]:
        """For each way to fill the next column, the node reached and the log of its chance."""
        rows, total = np.array(np.unravel_index(node, self.shape)), self.columns[stage]
        log, is_last = self.log_factorial, stage == len(self.columns) - 1
        wanted, chance = np.array([total]), np.zeros(1)
        left: list[Ints] = []
        for row, later in zip(rows, rows.sum() - rows.cumsum(), strict=True):
            ends = np.maximum(wanted - later, 0), np.minimum(wanted, row) + 1
            source, cell = self.ranges(*ends) if later else (np.arange(len(wanted)), wanted)
            wanted = wanted[source] - cell
            chance = chance[source] + log[row] - log[cell] - log[row - cell]
            left = [] if is_last else [*(earlier[source] for earlier in left), row - cell]
        self.steps_left -= _STEPS_FOR_A_NODE + 2 * len(left) * len(chance)
        chance += log[total] + log[rows.sum() - total] - log[rows.sum()]
        if is_last:
            return np.zeros(len(chance), dtype=np.intp), chance
        return np.asarray(np.ravel_multi_index(tuple(np.sort(left, axis=0)), self.shape)), chance

    def ranges(self, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
        """Each range's members, and which range each came from."""
        sizes = stops - starts
        self.steps_left -= (size := int(sizes.sum()))
        if self.steps_left < 0 or size > _MOST_AT_ONCE:
            raise OverflowError
        source = np.repeat(np.arange(len(sizes)), sizes)
        return source, np.arange(len(source)) + (starts + sizes - sizes.cumsum())[source]

    def p_value(self) -> float:
        bounds = [np.zeros((len(nodes), 2)) for nodes in self.nodes]

        def onward(stage: int, at: int) -> tuple[Ints, Floats, Floats, Floats]:
            reached, chance = self.edges(stage, self.nodes[stage][at])
            child = np.searchsorted(self.nodes[stage + 1], reached)
            least, most = bounds[stage + 1][child].T + chance
            return child, chance, least, most

        for stage in range(len(self.columns) - 1, 0, -1):
            for at in range(len(self.nodes[stage])):
                _, _, least, most = onward(stage, at)
                bounds[stage][at] = least.min(), most.max()
        # A row for each bundle of paths: its node, one path's log chance, and the bundle's chance.
        paths, p = np.array([[0.0, 0.0, 1.0]]), 0.0
        for stage in range(len(self.columns)):
            going_on = []
            for bundle in np.split(paths, np.flatnonzero(np.diff(paths[:, 0])) + 1):
                past, mass = bundle[:, 1], bundle[:, 2]
                child, chance, least, most = onward(stage, int(bundle[0, 0]))
                sure, unsure = (np.searchsorted(past, self.limit - end) for end in (most, least))
                p += np.append(0, mass.cumsum())[sure] @ np.exp(chance)
                edge, k = self.ranges(sure, unsure)
                self.steps_left -= 8 * len(k)  # They are sorted below.
                going_on.append(
                    [child[edge], past[k] + chance[edge], mass[k] * np.exp(chance[edge])]
                )
            paths = _merged(np.hstack(going_on).T)
            if not len(paths):
                break
        return min(float(p), 1.0)


def _merged(paths: Floats) -> Floats:
    """The paths in order of node and chance, with those alike in both made one."""
    paths = paths[np.lexsort((paths[:, 1], paths[:, 0]))]
    starts = np.flatnonzero((np.abs(np.diff(paths[:, :2], axis=0, prepend=-9)) > 1e-10).any(axis=1))
    return np.column_stack([paths[starts, :2], np.add.reduceat(paths[:, 2], starts)])

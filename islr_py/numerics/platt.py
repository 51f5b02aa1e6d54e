"""Class probabilities from a support vector machine's decision values.

Each machine gets a logistic curve (Platt, 1999), fitted to decision values from five-fold
cross-validation. Pairwise probabilities are combined as in libsvm, by Wu, Lin and Weng's method.
"""

import numpy as np
import scipy
from scipy.special import expit

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.random import RandomStream
from islr_py.numerics.support_vectors import REST, Machines, MachineSettings, separate

_FOLDS = 5
_LEAST_PROBABILITY = 1e-7
_CELLS_AT_ONCE = 2_000_000


def calibrate(
    machines: Machines, matrix: Floats, codes: Ints, weights: Floats, cases: Ints
) -> Floats:
    """The intercepts and the slopes of the machines' logistic curves, as two rows.

    Copies of a row share a number in ``cases``, and so a fold.
    """
    curves = []
    for ahead, behind in machines.contests:
        rows = np.flatnonzero((codes == ahead) | (codes == behind) | (behind == REST))
        # Sorted by value, so that the folds do not depend on the order of the rows.
        rows = rows[np.lexsort((codes[rows], *matrix[rows].T))]
        is_positive = codes[rows] == ahead
        values = _held_out_values(
            matrix[rows], is_positive, weights[rows], cases[rows], machines.settings
        )
        curves.append(platt_curve(values, is_positive))
    return np.transpose(curves)


def platt_curve(values: Floats, is_positive: Mask) -> Floats:
    """The a and b ≥ 0 of P = 1 / (1 + exp(−a − b f)) by maximum likelihood.

    The targets are (n₊ + 1) / (n₊ + 2) and 1 / (n₋ + 2), which keeps b finite under separation.
    """
    n_positive, n_negative = is_positive.sum(), (~is_positive).sum()
    targets = np.where(is_positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    centre, spread = values.mean(), values.std() or 1.0
    columns = np.array([np.ones(len(values)), (values - centre) / spread])

    def loss(curve: Floats) -> tuple[float, Floats]:
        logits = curve @ columns
        mean = np.mean(np.logaddexp(0, logits) - targets * logits)
        return float(mean), columns @ (expit(logits) - targets) / len(values)

    bounds, precision = [(None, None), (0, None)], {"ftol": 1e-15, "gtol": 1e-10}
    a, b = scipy.optimize.minimize(loss, np.zeros(2), jac=True, bounds=bounds, options=precision).x
    return np.array([a - b * centre / spread, b / spread])


def probabilities(machines: Machines, curves: Floats, values: Floats) -> Floats:
    """A row for each row of decision values, and a column for each class."""
    wins = np.clip(
        expit(curves[0] + curves[1] * values), _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY
    )
    if machines.contests[0][1] == REST:
        return np.asarray(wins / wins.sum(axis=1, keepdims=True))
    if len(machines.contests) == 1:
        return np.hstack([1 - wins, wins])
    blocks = np.array_split(wins, 1 + 2 * wins.size // _CELLS_AT_ONCE)
    return np.vstack([coupled(block, np.array(machines.contests)) for block in blocks])


def coupled(wins: Floats, contests: Ints) -> Floats:
    """The p that minimises Σ (rⱼᵢ pᵢ − rᵢⱼ pⱼ)² with Σ p = 1, where rᵢⱼ = P(i | i or j)."""
    n, k = len(wins), contests.max() + 1
    ahead, behind = contests.T
    pairwise = np.zeros((n, k, k))
    pairwise[:, ahead, behind], pairwise[:, behind, ahead] = wins, 1 - wins
    system = np.ones((n, k + 1, k + 1))
    system[:, :k, :k] = -pairwise * pairwise.transpose(0, 2, 1)
    system[:, range(k), range(k)] = np.square(pairwise).sum(axis=1)
    system[:, k, k] = 0
    solution = np.linalg.solve(system, np.eye(k + 1)[k])
    return np.maximum(solution[:, :k], 0)


def _held_out_values(
    matrix: Floats, is_positive: Mask, weights: Floats, cases: Ints, settings: MachineSettings
) -> Floats:
    """Each group is dealt evenly into folds, by a fixed shuffle that draws on no user's seed."""
    originals = np.sort(np.unique(cases, return_index=True)[1])
    n = len(originals)
    dealt = originals[np.lexsort((RandomStream(1).uniform(n), is_positive[originals]))]
    by_case = np.empty(cases.max() + 1, dtype=np.intp)
    by_case[cases[dealt]] = np.arange(n) % _FOLDS
    folds, values = by_case[cases], np.empty(len(matrix))
    for fold in range(min(n, _FOLDS)):
        kept = folds != fold
        if np.ptp(is_positive[kept].astype(int)):
            machine = separate(matrix[kept], is_positive[kept], weights[kept], settings)
            values[~kept] = machine.values(matrix[~kept])[:, 0]
        else:
            values[~kept] = 1.0 if is_positive[kept][0] else -1.0
    return values

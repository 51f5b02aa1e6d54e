"""Principal axes, and regression on principal components or partial least squares directions.

scikit-learn's ``PLSRegression`` is not used: it fails when least squares is reached before the last
component, as in a balanced experiment, and returns nonsense when columns are dependent.

Both methods depend on the data only through its cross-products, so a tall [X y] is first reduced
to a triangle. Each component adds one term to the coefficients, so all sizes come from one pass.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.ranking import leading_signs
from islr_py.numerics.threads import one_blas_thread

Directions = Callable[[Floats, Floats, int], Floats]

_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Components:
    """The scores are ``(x - centre) / scale @ projection``, and are uncorrelated.

    ``coefficients`` has the intercept and original-scale slopes for 0, 1, ... components.
    ``x_shares`` and ``y_shares`` are the shares of variance that each component accounts for.
    """

    centre: Floats
    scale: Floats
    projection: Floats
    loadings: Floats
    coefficients: Floats
    x_shares: Floats
    y_shares: Floats

    def predict(self, x: Floats) -> Floats:
        """A column of predictions for each number of components, from 0."""
        return np.asarray(self.coefficients[0] + x @ self.coefficients[1:])


@one_blas_thread()
def regress_on_components(
    x: Floats, y: Floats, directions: Directions, most: int, *, standardise: bool
) -> Components:
    """Fit up to ``most`` components; fewer if the columns run out. Some column must vary."""
    n, p = x.shape
    centre, mean = x.mean(axis=0), y.mean()
    centre = np.where((x == x[0]).all(axis=0), x[0], centre)
    z, response = x - centre, y - mean
    if n > 10 * p:
        compressed = least_squares(z, response).compressed
        z, response = compressed[:, :-1], compressed[:, -1]
    scale = np.sqrt((z**2).sum(axis=0) / (n - 1)) if standardise else np.ones(p)
    scale[scale == 0] = 1.0
    z = z / scale
    projection = directions(z, response, most)
    scores = z @ projection
    squares = (scores**2).sum(axis=0)
    loadings, effects = z.T @ scores / squares, response @ scores / squares
    signs = leading_signs(loadings)
    slopes = np.column_stack([np.zeros(p), np.cumsum(projection * effects, axis=1)])
    slopes /= scale[:, None]
    return Components(
        centre,
        scale,
        projection * signs,
        loadings * signs,
        np.vstack([mean - centre @ slopes, slopes]),
        squares * (loadings**2).sum(axis=0) / (z**2).sum(),
        squares * effects**2 / (float(response @ response) or 1.0),
    )


def principal_directions(z: Floats, y: Floats, most: int) -> Floats:
    """The leading right singular vectors. The response plays no part."""
    _, lengths, vectors = np.linalg.svd(z, full_matrices=False)
    return np.asarray(vectors[lengths > _ROUNDING * lengths[0]][:most].T)


def partial_directions(z: Floats, y: Floats, most: int) -> Floats:
    """Each direction is X'y for what the earlier components leave of X and y (Wold's NIPALS)."""
    projection, loadings = np.zeros((2, z.shape[1], most))
    left, floor = z.copy(), _ROUNDING * np.linalg.norm(z)
    for k in range(most):
        if np.linalg.norm(left) <= floor:
            return projection[:, :k]
        weights = y @ left
        if np.linalg.norm(left @ weights) <= floor * np.linalg.norm(weights):
            # Least squares has been reached, so any remaining direction leaves the fit as it is.
            weights = left[np.abs(left).sum(axis=1).argmax()].copy()
        weights /= np.linalg.norm(weights)
        scores = left @ weights
        loadings[:, k] = scores @ left / (scores @ scores)
        projection[:, k] = weights - projection[:, :k] @ (weights @ loadings[:, :k])
        left -= np.outer(scores, loadings[:, k])
        y = y - scores * (scores @ y / (scores @ scores))
    return np.asarray(projection)


def principal_axes(matrix: Floats) -> tuple[Floats, Floats]:
    """The singular values, and the right singular vectors as columns.

    Nothing larger than the matrix is formed. Each vector's largest entry is positive.
    """
    is_tall = matrix.shape[0] > matrix.shape[1]
    # The triangle has the same axes, and spares the left vectors.
    reduced = _triangle(matrix) if is_tall else matrix
    axes, sizes, _ = np.linalg.svd(reduced.T, full_matrices=False)
    return np.asarray(sizes, dtype=np.float64), axes * leading_signs(axes)


def compact(matrix: Floats) -> Floats:
    """Centred rows at the same distances from each other, in no more columns than rows."""
    centred: Floats = matrix - matrix.mean(axis=0)
    if centred.shape[1] <= len(centred):
        return centred
    return np.ascontiguousarray(_triangle(centred.T).T)


def _triangle(matrix: Floats) -> Floats:
    """R of the QR decomposition, whose columns have the same inner products as the matrix's."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))

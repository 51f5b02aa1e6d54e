"""The check that the classes share one covariance."""

from functools import partial

import numpy as np
from scipy.linalg import eigvalsh

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, Sizes, not_assessed
from islr_py.models.shared.discriminant.fit import Discriminant
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.wording import say

_SD_RATIOS = Sizes(1.5, 2.0)
_SINGULAR = 1e-8


def equal_covariance(fit: Discriminant) -> Finding:
    """Box's M, divided by the relative kurtosis so that long tails do not pass for a difference."""
    groups, x = fit.groups, fit.frame.predictor_matrix
    deviations = fit._deviations
    # An indicator's variance follows its mean, so it differs between classes whenever it is useful.
    is_measured = ~((x == 0) | (x == 1)).all(axis=0)
    whitened = _whitened(deviations[:, is_measured], groups.df)
    p, n_classes, df = whitened.shape[1], len(groups.counts), groups.counts - 1
    if p == 0:
        return not_assessed(say("checks.equal_covariance.no_measurement"))
    if df.min() <= p + 1:
        return not_assessed(say("checks.equal_covariance.too_few"))
    parts = [whitened[fit._codes == code] for code in range(n_classes)]
    covariances = [
        part.T @ part / d + _SINGULAR * np.eye(p) for part, d in zip(parts, df, strict=True)
    ]
    statistic = -float(df @ [np.linalg.slogdet(matrix)[1] for matrix in covariances])
    statistic *= 1 - (np.sum(1 / df) - 1 / df.sum()) * (2 * p**2 + 3 * p - 1) / (
        6 * (p + 1) * (n_classes - 1)
    )
    distances = [
        np.sum(part @ np.linalg.inv(c) * part, axis=1)
        for part, c in zip(parts, covariances, strict=True)
    ]
    kurtosis = max(float(np.mean(np.concatenate(distances) ** 2)) / (p * (p + 2)), 1.0)
    p_value = float(chi_squared_upper(statistic / kurtosis, (n_classes - 1) * p * (p + 1) / 2))
    ratio, wide, narrow = max(
        (float(np.sqrt(eigvalsh(covariances[a], covariances[b])[-1])), a, b)
        for a in range(n_classes)
        for b in range(n_classes)
        if a != b
    )
    verdict, labels = _SD_RATIOS.grade(p_value, ratio), fit.response.class_labels
    ends = {"wide": labels[wide], "narrow": labels[narrow]}
    text = say("checks.equal_covariance.finding", verdict=verdict, ratio=ratio, p=p_value, **ends)
    direction = np.linalg.eig(np.linalg.solve(covariances[narrow], covariances[wide]))
    axis = direction.eigenvectors[:, direction.eigenvalues.real.argmax()].real
    spreads = {
        label: float(np.sqrt(axis @ c @ axis)) for label, c in zip(labels, covariances, strict=True)
    }
    chart = partial(charts.bars, spreads, "SD in that direction, over the pooled SD")
    return Finding(verdict, text, _quadratic(fit, deviations), chart)


def _whitened(deviations: Floats, df: int) -> Floats:
    """The deviations in coordinates where their covariance is the identity."""
    lengths = np.linalg.norm(deviations, axis=0)
    scaled = deviations[:, lengths > 0] / lengths[lengths > 0]
    squares, axes = np.linalg.eigh(scaled.T @ scaled)
    kept = squares > _SINGULAR
    return np.asarray(scaled @ (axes[:, kept] * np.sqrt(df / squares[kept])))


def _quadratic(fit: Discriminant, deviations: Floats) -> str:
    """QDA, if each class has a covariance of full rank; otherwise a model that needs none."""
    codes, width = fit._codes, deviations.shape[1]
    ranks = [_whitened(deviations[codes == code], 1).shape[1] for code in np.unique(codes)]
    if min(ranks) < width:
        return remedies.as_model(fit, "multinom", ("contrasts",))
    prior = {} if fit.call.options["prior"] is None else {"prior": fit.shares.tolist()}
    return remedies.as_model(fit, "qda", ("contrasts",), **prior)

"""Checks on the predictors' columns: their scales, their number and their covariance by class."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg import eigvalsh

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, Sizes, not_assessed, reassurance
from islr_py.core.fit import Fit
from islr_py.data.vectors import level_label
from islr_py.errors import count
from islr_py.models.shared.discriminant.fit import Discriminant
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.document import Grade, Name, Prose
from islr_py.results.readable import p_phrase, percent, readable

_SCALE_RATIOS = Sizes(3.0, 10.0)
_SD_RATIOS = Sizes(1.5, 2.0)
_SINGULAR = 1e-8
CROWDED, _SATURATED = 1 / 3, 0.75


def scaling(x: Floats, names: Sequence[str], is_scaled: bool, remedy: str) -> Finding:
    """Whether a few columns' units decide the distances.

    The ratio is of the SD that typically makes up the distance, √(Σv² / Σv), to the lower quartile
    of the columns' SDs. Indicators count only if there are not two other columns.
    """
    spreads = x.std(axis=0, ddof=1) if len(x) > 1 else np.zeros(x.shape[1])
    varies = np.ptp(x, axis=0) > 0
    if varies.sum() < 2:
        return not_assessed("With one variable, its units do not matter.")
    if is_scaled:
        text = Prose(
            f"The {count(int(varies.sum()), 'column')} are standardised, so units do not matter."
        )
        return Finding("ok", text, remedy)
    is_measured = varies & ~((x == 0) | (x == 1)).all(axis=0)
    compared = spreads[is_measured if is_measured.sum() > 1 else varies]
    variances = (spreads / spreads.max()) ** 2
    typical = spreads.max() * np.sqrt(np.sum(variances**2) / variances.sum())
    narrow = np.quantile(compared, 0.25, method="lower")
    widest = int(spreads.argmax())
    text = Prose(
        Name(names[widest]),
        f" makes up {percent(1 / variances.sum())} of the total variance. Its SD is "
        f"{readable(spreads[widest] / narrow, 2)} times that of ",
        Name(names[int(np.flatnonzero(spreads == narrow)[-1])]),
        ".",
    )
    by_name = {names[int(column)]: float(spreads[column]) for column in np.flatnonzero(varies)}
    chart = partial(charts.ranked_dots, by_name, "Standard deviation")
    return Finding(_SCALE_RATIOS.grade(0.0, float(typical / narrow)), text, remedy, chart)


def dimensionality(fit: Fit, is_regularised: bool) -> Finding:
    """The number of columns against the number of rows, for a fit where they are close."""
    n, p = fit.nobs(), fit.design.width
    sizes = f"There are {count(p, 'column')} for {count(n, 'row')}"
    chart = partial(charts.bars, {"Rows": n, "Columns": p}, "Number")
    if is_regularised:
        text = f"{sizes}, which this model is built for. Judge it only on unseen rows."
        return Finding("ok", Prose(text), remedies.validated(fit), chart)
    verdict: Grade = "problem" if p >= _SATURATED * n else "caution"
    noise = percent(min((p - 1) / max(n - 1, 1), 1))
    text = f"{sizes}: pure noise would give a least-squares R² of {noise}."
    return Finding(verdict, Prose(text), _regularised(fit), chart)


def _regularised(fit: Fit) -> str:
    family = getattr(getattr(fit, "family", None), "name", "gaussian")
    family = "binomial" if fit.classes else family
    is_open = family in ("gaussian", "poisson") or len(fit.classes or ()) == 2
    has_slopes = fit.design.terms.intercept and fit.design.width > 2 and not fit.design.specials
    if not (is_open and has_slopes and fit.nobs() >= 10):
        return remedies.validated(fit)
    options = {} if family == "gaussian" else {"family": family}
    return remedies.as_model(fit, "cv_glmnet", ("weights", "offset"), **options, seed=1)


def equal_covariance(fit: Fit) -> Finding:
    """Box's M, divided by the relative kurtosis so that long tails do not pass for a difference."""
    assert isinstance(fit, Discriminant)
    assert fit.classes is not None
    groups, x = fit.groups, fit.frame.predictor_matrix
    deviations = groups.deviations(fit.frame)
    # An indicator's variance follows its mean, so it differs between classes whenever it is useful.
    is_measured = ~((x == 0) | (x == 1)).all(axis=0)
    whitened = _whitened(deviations[:, is_measured], groups.df)
    p, n_classes, df = whitened.shape[1], len(groups.counts), groups.counts - 1
    if p == 0 or df.min() <= p + 1:
        lack = "has too few rows to estimate its own covariance"
        return not_assessed(f"A class {lack}." if p else "No predictor is a measurement.")
    parts = [whitened[groups.codes == code] for code in range(n_classes)]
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
    verdict, labels = _SD_RATIOS.grade(p_value, ratio), [level_label(c) for c in fit.classes]
    text = Prose(
        reassurance(verdict, len(x), "No difference of consequence."),
        "In the direction where they differ most, ",
        Name(labels[wide]),
        f" has {readable(ratio, 2)} times the SD of ",
        Name(labels[narrow]),
        f" (Box's M, {p_phrase(p_value)}).",
    )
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
    codes, width = fit.groups.codes, deviations.shape[1]
    ranks = [_whitened(deviations[codes == code], 1).shape[1] for code in np.unique(codes)]
    if min(ranks) < width:
        return remedies.as_model(fit, "multinom", ("contrasts",))
    prior = {} if fit.call.options["prior"] is None else {"prior": fit.shares.tolist()}
    return remedies.as_model(fit, "qda", ("contrasts",), **prior)

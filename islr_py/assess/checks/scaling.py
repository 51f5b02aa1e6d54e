"""Checks on the predictors' columns: their scales, their number and their covariance by class."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, Sizes, not_assessed
from islr_py.core.fit import Fit
from islr_py.errors import count
from islr_py.results.document import Grade, Name, Prose
from islr_py.results.readable import percent, readable

_SCALE_RATIOS = Sizes(3.0, 10.0)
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

"""Almost as many columns as rows."""

from functools import partial

from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding
from islr_py.core.fit import Fit
from islr_py.inference.capabilities import has_family
from islr_py.results.document import Grade
from islr_py.results.wording import say

_CROWDED, _SATURATED = 1 / 3, 0.75


def is_crowded(fit: Fit) -> bool:
    """Whether there are fewer than three rows for each column."""
    return fit.design.width > max(_CROWDED * fit.nobs(), 1)


def dimensionality(fit: Fit, is_regularised: bool) -> Finding:
    """The number of columns against the number of rows."""
    n, p = fit.nobs(), fit.design.width
    chart = partial(charts.bars, {"Rows": n, "Columns": p}, "Number")
    if is_regularised:
        text = say("checks.dimensionality.regularised", n=n, p=p)
        return Finding("ok", text, remedies.validated(fit), chart)
    verdict: Grade = "problem" if p >= _SATURATED * n else "caution"
    text = say("checks.dimensionality.finding", n=n, p=p, noise=min((p - 1) / max(n - 1, 1), 1))
    return Finding(verdict if is_crowded(fit) else "ok", text, _regularised(fit), chart)


def _regularised(fit: Fit) -> str:
    family, kind = fit.family.name if has_family(fit) else "gaussian", fit.response.kind
    is_open = kind == "binary" or (kind == "numeric" and family in ("gaussian", "poisson"))
    has_slopes = fit.design.terms.intercept and fit.design.width > 2 and not fit.design.specials
    if not (is_open and has_slopes and fit.nobs() >= 10):
        return remedies.validated(fit)
    family = "binomial" if kind == "binary" else family
    options = {} if family == "gaussian" else {"family": family}
    return remedies.as_model(fit, "cv_glmnet", ("weights", "offset"), **options, seed=1)

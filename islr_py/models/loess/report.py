"""The report of a local regression."""

import numpy as np

from islr_py.models.loess.fit import LoessFit
from islr_py.models.loess.summary import is_robust
from islr_py.models.shared.smoother.report import smoother_description
from islr_py.results.document import Description
from islr_py.results.readable import readable
from islr_py.results.wording import say


def describe(fit: LoessFit) -> Description:
    """The whole report."""
    span, degree = fit._surface.span, fit._surface.degree
    robustness = {"is_robust": is_robust(fit), "ignored": np.sum(fit._surface.robustness == 0)}
    method = say(
        "smoothers.loess", span=span, degree=degree, n_columns=len(fit._divisor), **robustness
    )
    settings = {"Span": readable(span), "Degree": str(degree)}
    if fit._surface.grid is not None:
        settings["Interpolation error"] = f"about {readable(fit.interpolation_error, 1)}"
    return smoother_description(fit, method, settings)

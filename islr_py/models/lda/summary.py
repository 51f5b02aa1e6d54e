"""How a linear discriminant analysis prints."""

import pandas as pd

from islr_py.models.lda.fit import LdaFit
from islr_py.models.shared.discriminant.fit import groups_text
from islr_py.numerics.rounding import round_decimals
from islr_py.results.printing import matrix_text, vector_text


def fit_text(fit: LdaFit) -> str:
    """What MASS prints."""
    parts = [groups_text(fit), f"Coefficients of linear discriminants:\n{matrix_text(fit.scaling)}"]
    if len(trace := fit.proportion_of_trace) > 1:
        rounded = pd.Series(round_decimals(trace, 4), trace.index)
        parts.append(f"Proportion of trace:\n{vector_text(rounded)}")
    return "\n\n".join(parts)

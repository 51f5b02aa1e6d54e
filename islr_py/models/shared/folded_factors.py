"""The few lines that are printed in place of a long factor's coefficients."""

import numpy as np

from islr_py.inference.linear_model import LinearModel
from islr_py.inference.long_factor_tests import FactorTest, factor_test
from islr_py.inference.long_factors import LongFactor, folded_columns, long_factors
from islr_py.results.numbers import format_p_values, format_significant
from islr_py.results.printing import vector_text
from islr_py.results.summary import wrapped
from islr_py.results.wording import say

_DIGITS = 4


def coefficients_text(fit: LinearModel) -> str:
    """The estimates, as R prints them under a fit's call."""
    shown = fit.coef()[~folded_columns(fit.design)]
    values = [vector_text(shown, _DIGITS, gap=2)] if len(shown) else []
    folded = [f"{text}\n"] if (text := folded_text(fit, has_tests=False)) else []
    return "\n".join(["Coefficients:", *values, *folded])


def folded_text(fit: LinearModel, has_tests: bool) -> str:
    """A paragraph on each long factor, and where to find them whole; or nothing."""
    lines = []
    for factor in long_factors(fit.design):
        lines.append(wrapped(str(factor.described(fit.estimates.values, fit.unbounded))))
        if has_tests and (test := _test(fit, factor)):
            lines.append(f"  {_test_text(test)}")
    return "\n".join([*lines, *[str(say("regression.folded.whole"))] * bool(lines)])


def _test(fit: LinearModel, factor: LongFactor) -> FactorTest | None:
    test = factor_test(fit, factor)
    return test if test and np.isfinite(test.p) else None


def _test_text(test: FactorTest) -> str:
    value, p = format_significant(test.statistic, _DIGITS), format_p_values([test.p], _DIGITS)[0]
    if np.isinf(test.error_df):
        return f"Score test of the term: {value} on {test.df} DF,  p-value: {p}"
    return f"F test of the term: {value} on {test.df} and {test.error_df} DF,  p-value: {p}"

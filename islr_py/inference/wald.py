"""Wald tests of linear restrictions on the coefficients, such as ``"a = 2 * b"``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats
from islr_py.errors import DataError, listing
from islr_py.formula.r_source import broken_as_r
from islr_py.inference.covariance import Covariance, chosen_covariance
from islr_py.inference.influence import ratio
from islr_py.inference.linear_model import LinearCore
from islr_py.inference.restrictions import read_restriction, restriction_text
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.results.tables import AnovaTable


class WaldTable(AnovaTable):
    """The table of a linear hypothesis, which also answers as a test."""

    @property
    def statistic(self) -> float:
        """F or chi-squared."""
        return float(self.to_numpy()[-1, -2])

    @property
    def p_value(self) -> float:
        """Its p-value."""
        return float(self.to_numpy()[-1, -1])


def wald_statistic(fit: LinearCore, matrix: Floats, target: Floats, vcov: Covariance) -> float:
    """(Lb - r)' (L V L')⁻¹ (Lb - r), where L's columns are the estimated coefficients."""
    kept = fit.solution.kept
    gap = matrix @ fit.solution.coefficients[kept] - target
    chosen = chosen_covariance(fit, vcov)
    if chosen.method is None:
        root = np.linalg.qr((matrix @ fit.solution.inverse_factor).T).R
        return float(ratio(np.sum(np.linalg.solve(root.T, gap) ** 2), fit.dispersion))
    used = matrix.any(axis=0)
    variance = matrix[:, used] @ chosen.values[np.ix_(kept[used], kept[used])] @ matrix[:, used].T
    scale = np.sqrt(np.abs(np.diag(variance)))
    correlation = ratio(variance, np.outer(scale, scale))
    if not np.isfinite(correlation).all() or np.linalg.matrix_rank(correlation, 1e-12) < len(gap):
        return np.nan
    return float(gap / scale @ np.linalg.solve(correlation, gap / scale))


def hypothesis_table(
    fit: LinearCore,
    hypotheses: str | Sequence[str],
    vcov: Covariance,
    test: str,
    *,
    shows_rss: bool,
) -> WaldTable:
    """The test laid out as ``car::linearHypothesis`` lays it out."""
    texts = list(hypotheses) if pd.api.types.is_list_like(hypotheses) else [hypotheses]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise DataError('Give each hypothesis as text, such as ["a = 0", "b = c"].')
    names = fit.design.columns
    rows = np.array([read_restriction(str(text), names) for text in texts])
    matrix, target = rows[:, :-1], -rows[:, -1]
    if aliased := [names[j] for j in fit.solution.aliased if matrix[:, j].any()]:
        raise DataError(f"{listing(aliased)} is aliased, so it has no estimate to test.")
    if np.linalg.matrix_rank(matrix) < len(matrix):
        raise DataError("One hypothesis follows from the others, or names no coefficient.")
    statistic = wald_statistic(fit, matrix[:, fit.solution.kept], target, vcov)

    q, df = len(matrix), fit.df_residual
    columns = {"Res.Df": [df + q, df], "Df": [np.nan, q]}
    if shows_rss and vcov is None:
        extra = statistic * fit.dispersion
        rss = [fit.deviance() + extra, fit.deviance()]
        columns = {
            "Res.Df": [df + q, df],
            "RSS": rss,
            "Df": [np.nan, q],
            "Sum of Sq": [np.nan, extra],
        }
    if one_of("test", test, ["F", "Chisq"]) == "F":
        tested = {"F": statistic / q, "Pr(>F)": f_upper(statistic / q, q, df)}
    else:
        tested = {"Chisq": statistic, "Pr(>Chisq)": chi_squared_upper(statistic, q)}
    columns |= {name: [np.nan, value] for name, value in tested.items()}
    heading = "\n".join(
        [
            "\nLinear hypothesis test:",
            *(
                restriction_text(row, value, names)
                for row, value in zip(matrix, target, strict=True)
            ),
            f"\nModel 1: restricted model\nModel 2: {broken_as_r(fit.formula)}\n",
            *([] if vcov is None else ["Note: Coefficient covariance matrix supplied.\n"]),
        ]
    )
    return WaldTable.of(pd.DataFrame(columns, index=["1", "2"], dtype=float), heading)

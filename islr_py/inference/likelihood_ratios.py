"""Likelihood ratio tests of nested fits, laid out as the packages MASS and nnet lay them out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from islr_py.arguments import matched
from islr_py.inference.anova import steps_table
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.nesting import require_nested
from islr_py.inference.submodels import Submodel
from islr_py.results.printing import cell_texts, column_arrays, frame_text
from islr_py.results.tables import AnovaTable

_WIDE = ("2 x log-lik.", "df", "Df")


def likelihood_ratios(fits: Sequence[Any], test: str | None) -> tuple[list[Any], pd.DataFrame]:
    """The fits from the smallest up, and 2 (log L - log L of the one before) with its test."""
    matched("test", test or "Chisq", ["Chisq", "LRT"])
    fits[0]._require_alike(fits)
    require_nested(fits, [fit.rank for fit in fits])
    ordered = sorted(fits, key=lambda fit: fit.rank)
    models = [Submodel(fit.rank, -2 * fit.log_lik(), fit.df_residual) for fit in ordered]
    headers = {"Resid. Df": "Resid. df", "Deviance": "LR stat.", "Pr(>Chi)": "Pr(Chi)"}
    return ordered, steps_table(models, "Chisq").rename(columns=headers)


def likelihood_ratio_table(
    fits: Sequence[CoefficientModel],
    test: str | None,
    kind: str,
    figures: Callable[[Any], Mapping[str, float]],
    df_header: str = "Df",
) -> AnovaTable:
    """MASS's table: each model's terms, its own ``figures``, and the test."""
    fits, tests = likelihood_ratios(fits, test)
    rows = [{"Model": fit.formula.partition(" ~ ")[2], **figures(fit)} for fit in fits]
    table = pd.DataFrame(rows, tests.index)
    table["Test"] = ["", *(f"{k} vs {k + 1}" for k in range(1, len(fits)))]
    table[[df_header, "LR stat.", "Pr(Chi)"]] = tests[["Df", "LR stat.", "Pr(Chi)"]]
    heading = f"Likelihood ratio tests of {kind}\n\nResponse: {fits[0].design.response}"
    return _LikelihoodRatioTable.of(table, heading)


class _LikelihoodRatioTable(AnovaTable):
    """MASS prints this table as a data frame with its gaps blank, and some headers wide."""

    _digits = 7

    def _text(self) -> str:
        cells = [cell_texts(values, self._digits, na="") for values in column_arrays(self)]
        labels = [f"   {name}" if name in _WIDE else name for name in self.columns]
        return frame_text(pd.DataFrame(dict(zip(labels, cells, strict=True)), self.index))

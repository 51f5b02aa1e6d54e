"""A subset search as package leaps prints it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.core.summaries import with_missingness
from islr_py.results.printing import matrix_text
from islr_py.results.summary import Printed, with_notes

if TYPE_CHECKING:
    from islr_py.models.regsubsets.fit import SubsetFit

CRITERIA = {"bic": "BIC", "cp": "Cp", "adjr2": "Adjusted R²", "cv": "Cross-validated MSE"}


def heading(fit: "SubsetFit", most_listed: int | None = None) -> str:
    """The call, the candidates unless there are too many to list, and the method."""
    search, names = fit.search, fit.frame.predictor_columns
    positions = np.arange(len(names)) + search.intercept
    inside, free = np.isin(positions, search.forced), np.isin(positions, search.free)
    forced = pd.DataFrame({"Forced in": inside, "Forced out": ~inside & ~free}, list(names))
    method = "'sequential replacement'" if search.method == "seqrep" else search.method
    lines = [
        "Subset selection object",
        f"Call: {fit.r_call}",
        f"{len(names)} Variables {' (and intercept)' if search.intercept else ''}",
        *([matrix_text(forced)] if len(names) <= (most_listed or len(names)) else []),
        f"{search.nbest} subsets of each size up to {fit.sizes[-1]}",
        f"Selection Algorithm: {method}",
    ]
    return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class SubsetSummary(Printed):
    """The models found. Every figure is indexed by the model's ``id``, from 1."""

    _fit: "SubsetFit"

    @property
    def which(self) -> pd.DataFrame:
        """Whether each model has each column."""
        fit = self._fit
        return pd.DataFrame(fit.found.which, fit.criteria.index, fit.design.columns, copy=True)

    @property
    def outmat(self) -> pd.DataFrame:
        """``which`` as it is printed: stars, in rows labelled by size and rank."""
        fit, sizes = self._fit, self._fit.sizes
        ranks = np.arange(len(sizes)) - np.searchsorted(sizes, sizes) + 1
        labels = [f"{size}  ( {rank} )" for size, rank in zip(sizes, ranks, strict=True)]
        stars = np.where(fit.found.which[:, int(fit.search.intercept) :], "*", " ")
        return pd.DataFrame(stars, labels, fit.frame.predictor_columns, dtype=object)

    @property
    def rss(self) -> pd.Series:
        """Σ w (y - Xb)²."""
        return self._fit.criteria["rss"]

    @property
    def rsq(self) -> pd.Series:
        """1 - RSS / TSS."""
        return self._fit.criteria["rsq"]

    @property
    def adjr2(self) -> pd.Series:
        """1 - (RSS / (n - d)) / (TSS / (n - 1)), where d counts the intercept."""
        return self._fit.criteria["adjr2"]

    @property
    def cp(self) -> pd.Series:
        """Mallows' RSS / s² - n + 2 d, where s² comes from the model with every column."""
        return self._fit.criteria["cp"]

    @property
    def bic(self) -> pd.Series:
        """n log(RSS / TSS) + d log(n)."""
        return self._fit.criteria["bic"]

    def __str__(self) -> str:
        text = f"{heading(self._fit)}\n{matrix_text(self.outmat, quote=True)}"
        return with_notes(with_missingness(text, self._fit.frame), self._fit.notes)

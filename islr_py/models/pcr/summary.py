"""``pcr`` and ``plsr`` as R's package pls prints them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from islr_py.core.summaries import missingness_lines, with_missingness
from islr_py.results.printing import matrix_text
from islr_py.results.summary import Printed, with_notes

if TYPE_CHECKING:
    from islr_py.models.pcr.fit import ComponentFit


def printed(fit: "ComponentFit") -> str:
    """The method, any validation, and the call."""
    algorithm = "singular value decomposition" if fit.method == "svdpc" else "kernel"
    lines = [f"{fit.title}, fitted with the {algorithm} algorithm.", *_validation_lines(fit)]
    text = "\n".join([*lines, "Call:", str(fit.r_call)])
    return with_missingness(text, fit.frame)


@dataclass(frozen=True, eq=False, repr=False)
class ComponentSummary(Printed):
    """R's summary of a regression on components."""

    _fit: "ComponentFit"

    @property
    def rmsep(self) -> pd.DataFrame:
        """The root mean squared errors of prediction."""
        return self._fit.rmsep

    @property
    def explained_variance(self) -> pd.DataFrame:
        """The cumulative percentages of variance explained."""
        return self._fit.explained_variance

    def __str__(self) -> str:
        fit = self._fit
        n, p = fit.frame.predictor_matrix.shape
        lines = [
            f"Data: \tX dimension: {n} {p} \n\tY dimension: {n} 1",
            f"Fit method: {fit.method}",
            f"Number of components considered: {fit.ncomp}",
        ]
        if validation := _validation_lines(fit):
            lines += ["\nVALIDATION: RMSEP", *validation, matrix_text(self.rmsep, 4, gap=2), ""]
        lines += ["TRAINING: % variance explained", matrix_text(self.explained_variance, 4, gap=2)]
        lines += missingness_lines(fit.frame)
        return with_notes("\n".join(lines), fit.notes)


def _validation_lines(fit: "ComponentFit") -> list[str]:
    if (folds := fit.foldid) is None:
        return []
    kind = "random " if fit.call.options["foldid"] is None else ""
    kind = "leave-one-out " if folds.max() == len(folds) else kind
    return [f"Cross-validated using {folds.max()} {kind}segments."]

"""The printed text, charts and report of ``pcr`` and ``plsr``."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.errors import count
from islr_py.models.shrinkage.path_chart import path_chart
from islr_py.models.training_figures import r_squared_headline
from islr_py.results.charts import Axis, Chart, Guide, Line
from islr_py.results.document import Block, Headline, Name, Panels, Prose, Section, Tabular
from islr_py.results.printing import matrix_text
from islr_py.results.readable import percent
from islr_py.results.summary import Printed, with_notes

if TYPE_CHECKING:
    from islr_py.models.shrinkage.component_fit import ComponentFit

_SIZES = Axis("Number of components", integers=True)
_MOST_ROWS = 30
_UNEQUAL_SPREADS = 10
_ESTIMATES = {"CV": "Cross-validated", "adjCV": "Bias-corrected", "train": "Training"}


def printed(fit: "ComponentFit") -> str:
    """The method, any validation, and the call."""
    algorithm = "singular value decomposition" if fit.method == "svdpc" else "kernel"
    lines = [f"{fit.title}, fitted with the {algorithm} algorithm.", *_validation_lines(fit)]
    return "\n".join([*lines, "Call:", fit.r_call.splitlines()[-1]])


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
        if missing := fit.frame.n_missing:
            noun = "observation" if missing == 1 else "observations"
            lines.append(f"({missing} {noun} deleted due to missingness)")
        return with_notes("\n".join(lines), fit.notes)


def validation_charts(fit: "ComponentFit", val_type: str = "RMSEP") -> list[Chart]:
    """R's ``validationplot``: "RMSEP", "MSEP" or "R2" against the number of components."""
    errors = (
        fit.rmsep if one_of("val_type", val_type, ["RMSEP", "MSEP", "R2"]) == "RMSEP" else fit.msep
    )
    if val_type == "R2":
        errors = 1 - errors.iloc[:1] / fit.observed(fit.frame).var()
    sizes, has_markers = np.arange(fit.ncomp + 1), fit.ncomp <= _MOST_ROWS
    lines = [
        Line(
            sizes,
            errors.loc[name],
            dash="dashed" if k else "solid",
            markers=has_markers and not k,
            label=_ESTIMATES[name],
            colour=k,
        )
        for k, name in enumerate(errors.index)
    ]
    alt = f"{val_type} against the number of components."
    layers = [*lines, Guide(fit.ncomp_used)]
    return [Chart(fit.design.response, _SIZES, Axis(val_type), layers, alt=alt)]


def variance_charts(fit: "ComponentFit") -> list[Chart]:
    """The cumulative share of the predictors' variance, and of the response's."""
    sizes, shares = np.arange(1, fit.ncomp + 1), fit.explained_variance.to_numpy()
    lines = [
        Line(sizes, shares[k], markers=fit.ncomp <= _MOST_ROWS, label=label, colour=k)
        for k, label in enumerate(["Predictors", fit.design.response])
    ]
    alt = "Variance explained in the training rows against the number of components."
    axis = Axis("% of variance, training rows")
    return [Chart("Variance explained", _SIZES, axis, [*lines, Guide(fit.ncomp_used)], alt=alt)]


def coefficient_charts(fit: "ComponentFit") -> list[Chart]:
    """Each standardised coefficient as components are added."""
    slopes = fit.coef(range(fit.ncomp + 1)).to_numpy()[1:]
    sizes = np.arange(fit.ncomp + 1.0)
    return [path_chart(fit.frame, slopes, sizes, _SIZES, [Guide(fit.ncomp_used)])]


MAKERS: dict[str, Callable[..., list[Chart]]] = {
    "validation": validation_charts,
    "variance": variance_charts,
    "coefficients": coefficient_charts,
}


def headlines(fit: "ComponentFit") -> list[Headline]:
    """The components in use, what they explain, and their validated error."""
    k, is_validated = fit.ncomp_used, fit.foldid is not None
    of_x, of_y = fit.explained_variance.iloc[:, k - 1] / 100
    is_chosen = is_validated and fit.call.options["ncomp"] is None
    how = f"of {fit.ncomp:,}, chosen by cross-validation" if is_chosen else "as fitted"
    return [
        Headline("Components", f"{k:,}", how),
        Headline("Predictors' variance", percent(of_x), "kept by those components"),
        r_squared_headline(of_y),
    ]


def findings(fit: "ComponentFit") -> list[Prose]:
    """What the components keep, and whether the columns' units decide them."""
    k, names = fit.ncomp_used, fit.frame.predictor_columns
    of_x, of_y = fit.explained_variance.iloc[:, k - 1] / 100
    sentences = [
        Prose(
            f"With {count(k, 'component')} of the {count(len(names), 'column')}, the model keeps "
            f"{percent(of_x)} of their variance and accounts for {percent(of_y)} of that of ",
            Name(fit.design.response),
            " in the rows it was fitted to.",
        )
    ]
    spreads = fit.frame.predictor_matrix.std(axis=0)
    if k == len(names):
        sentences.append(Prose("With every component in use, this is plain least squares."))
    elif not fit.call.options["scale"] and spreads.max() > _UNEQUAL_SPREADS * spreads.min():
        lead = "The columns are not scaled, so those with large units, such as "
        widest = Name(names[int(spreads.argmax())])
        sentences.append(Prose(lead, widest, ", dominate. Consider ", Name("scale=True"), "."))
    return sentences


def components_section(fit: "ComponentFit") -> Section:
    """Error, variance and coefficients for each number of components."""
    errors = fit.rmsep.iloc[:, 1:].rename(index=lambda name: f"{_ESTIMATES[name]} RMSEP")
    shares = fit.explained_variance.set_axis(["% of predictors", "% of response"])
    table = pd.concat([shares, errors]).T
    table.index = pd.RangeIndex(1, fit.ncomp + 1, name="Components")
    cut = f" The first {_MOST_ROWS} are shown." if fit.ncomp > _MOST_ROWS else ""
    marked = " The dotted line marks the number in use."
    blocks: list[Block] = [
        Panels(
            [*validation_charts(fit), *variance_charts(fit)],
            Prose("Root mean squared error, and variance explained.", marked),
        ),
        Panels(coefficient_charts(fit), Prose("The coefficients as components are added.", marked)),
        Tabular(table.iloc[:_MOST_ROWS], Prose("Cumulative variance explained, and error.", cut)),
    ]
    return Section("The number of components", blocks)


def _validation_lines(fit: "ComponentFit") -> list[str]:
    if (folds := fit.foldid) is None:
        return []
    kind = "random " if fit.call.options["foldid"] is None else ""
    kind = "leave-one-out " if folds.max() == len(folds) else kind
    return [f"Cross-validated using {folds.max()} {kind}segments."]

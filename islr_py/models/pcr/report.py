"""The report of ``pcr`` and ``plsr``."""

from typing import TYPE_CHECKING

import pandas as pd

from islr_py.errors import count
from islr_py.models.pcr.charts import (
    ESTIMATES,
    coefficient_charts,
    validation_charts,
    variance_charts,
)
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.results.document import Block, Headline, Name, Panels, Prose, Section, Tabular
from islr_py.results.readable import percent

if TYPE_CHECKING:
    from islr_py.models.pcr.fit import ComponentFit

_MOST_ROWS = 30
_UNEQUAL_SPREADS = 10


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
    errors = fit.rmsep.iloc[:, 1:].rename(index=lambda name: f"{ESTIMATES[name]} RMSEP")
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
    return Section("number_of_components", "The number of components", blocks)

"""Where a spline's pieces join."""

import pandas as pd

from islr_py.arguments import flag, known_keywords, one_of
from islr_py.core.fit import Fit
from islr_py.data.frames import Data
from islr_py.errors import DataError, listing
from islr_py.formula.functions.bases import Knots
from islr_py.formula.inputs import Inputs
from islr_py.formula.training import training_frame


@known_keywords
def knots(
    fit: Fit | str, data: Data | None = None, *, term: str | None = None, boundary: bool = False
) -> pd.Series:
    """The interior knots of a ``bs()`` or ``ns()`` term: R's ``attr(bs(x, df=6), "knots")``.

    Parameters
    ----------
    fit : a fitted model, or a term such as ``"bs(age, df=6)"``
    data : table or path
        For a term, the rows from which to place the knots.
    term : str, optional
        If the model has several splines, the one wanted: its label or its variable.
    boundary : bool
        Give the two boundary knots instead.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> knots(lm("wage ~ bs(age, df=6)", load_data("Wage"))).tolist()
    [33.75, 42.0, 51.0]
    """
    boundary = flag("boundary", boundary)
    if isinstance(fit, str) and data is not None:
        inputs = Inputs.of(fit if "~" in fit else f"~ {fit}", data)
        design = training_frame(inputs, needs_response=False).design
    elif isinstance(fit, Fit) and data is None:
        design = fit.design
    else:
        raise DataError(
            'knots() takes a term and its data, as in knots("bs(x, df=6)", data), or a fit. '
            'Name one of a fit\'s splines with term="x".'
        )
    nodes = [part for node in design.terms.variables.values() for part in node.walk()]
    splines = {n.text: n for n in nodes if isinstance(design.learnt.get(n.text), Knots)}
    if not splines:
        raise DataError("There is no bs() or ns() term. A smooth_spline has its own fit.knots.")
    names = {label: [label, *design.sources_of(node)] for label, node in splines.items()}
    one_of("term", term, [None] if term is None else sorted(set().union(*names.values())))
    chosen = [label for label in splines if term is None or term in names[label]]
    if len(chosen) > 1:
        raise DataError(f"The splines are {listing(chosen)}. Name one with term=.")
    found = design.learnt[chosen[0]]
    return pd.Series(
        list(found.boundary if boundary else found.interior), name=chosen[0], dtype=float
    )

"""What ``data=True`` adds: the columns used, the row arguments, and the search that chose a fit."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace as Parts
from typing import Any

import numpy as np

from islr_py.core.fit import Fit
from islr_py.core.procedure import Recipe
from islr_py.core.training import Training
from islr_py.errors import quietly
from islr_py.formula.inputs import Inputs, Unused
from islr_py.formula.training import training_frame
from islr_py.numerics.random import RandomStream, using
from islr_py.saving.facts import ByName, Converted, Facts, Flag, ListOf, Maybe, Record, String
from islr_py.saving.values import ARGUMENTS, TABLE, VALUE

# Another machine or release may stop an iteration a step sooner or later.
_AGREEMENT = 1e-4

_GIVEN: Facts = {
    "formula": String(),
    "subset": VALUE,
    "weights": VALUE,
    "offset": VALUE,
    "contrasts": Maybe(ByName(VALUE)),
    "env": ARGUMENTS,
    "also_uses": ("also_used", ListOf(String())),
}
_SEARCH: Facts = {
    "method": String(["step", "tune"]),
    "start": ("inputs", Record(dict, _GIVEN)),
    "options": ARGUMENTS,
    "settings": ByName(VALUE),
}
_FACTS: Facts = {
    "table": TABLE,
    "is_trimmed": Flag(),
    "factor_contrasts": ByName(VALUE),
    "arguments": Record(dict, _GIVEN),
    "search": Maybe(Record(Recipe, _SEARCH)),
}


def recipe_of(fit: Fit) -> Recipe | None:
    """How to repeat the search that chose a fit, if there was one and a file can hold it."""
    return getattr(fit.procedure, "recipe", None)


def _parts(fit: Fit) -> Parts:
    inputs, recipe = fit.inputs, recipe_of(fit)
    used = {*inputs.columns_in_use(), *(recipe.inputs.columns_in_use() if recipe else ())}
    table = inputs.data[[name for name in inputs.data.columns if name in used]]
    own = {k: v for k, v in inputs.data.attrs.get("r_contrasts", {}).items() if k in used}
    is_trimmed = inputs.is_trimmed or table.shape != inputs.data.shape
    return Parts(
        table=table, is_trimmed=is_trimmed, factor_contrasts=own, arguments=inputs, search=recipe
    )


def _inputs(parts: Parts) -> tuple[Inputs, Recipe | None]:
    if parts.factor_contrasts:
        parts.table.attrs["r_contrasts"] = parts.factor_contrasts

    def of(given: Mapping[str, Any]) -> Inputs:
        unused = Unused(were_dropped=True)
        return Inputs(data=parts.table, **given, unused=unused, is_trimmed=parts.is_trimmed)

    search = parts.search
    return of(parts.arguments), search and search._replace(inputs=of(search.inputs))


# Written from a fit, and read as its Inputs and the Recipe of any search.
ROWS = Converted(Record(Parts, _FACTS), _parts, _inputs)
# The same for a result that is no Fit, and so has no search.
INPUTS = Converted(ROWS, lambda of: Parts(inputs=of.inputs, procedure=None), lambda both: both[0])


def training_of(fit: Fit, inputs: Inputs) -> Training:
    """The stored rows, read as the fit's Design says."""
    design = fit.design
    frame = training_frame(
        inputs,
        specials=design.specials,
        keeps_incomplete=design.keeps_incomplete,
        groupings=design.terms.grouping_kinds,
    )
    return Training(inputs, replace(frame, design=design))


def refitted(fit: Fit, inputs: Inputs) -> Fit | None:
    """The same model fitted to the stored rows; None unless it predicts them as the stored one."""
    with quietly(), using(RandomStream(1)):
        again: Fit = fit.call.again(inputs)
    if again.design.terms.labels != fit.design.terms.labels:
        return None
    stored, found = (each.response.expected(each, again.frame) for each in (fit, again))
    slack = _AGREEMENT * np.nanstd(found) + 1e-9 * np.abs(found)
    # A row with no weight may have no prediction once it is new to the fit.
    return None if (np.abs(stored - found) > slack).any() else again

"""How an unsupervised model stores its variables and, with ``data=True``, its rows."""

from functools import partial
from types import SimpleNamespace as Parts
from typing import Any

import numpy as np
import pandas as pd

from islr_py.data.vectors import Factor
from islr_py.formula.inputs import Inputs
from islr_py.models.shared.unsupervised import reading
from islr_py.models.shared.unsupervised.observations import Observations
from islr_py.saving.design import design_kind
from islr_py.saving.facts import (
    Array,
    Converted,
    Facts,
    Flag,
    ListOf,
    Maybe,
    Record,
    Saving,
    String,
    Whole,
    filled,
    require,
)
from islr_py.saving.rows import INPUTS
from islr_py.saving.withheld_levels import without_unused_levels

_FACTS: Facts = {
    "names": ("columns", ListOf(String(), "variables")),
    "is_unnamed": Flag(),
    "design": Maybe(design_kind(Saving({}))),
    "ranges": Maybe(Array("variables", 2)),
    "centres": ("center", Maybe(Array("variables"))),
    "spreads": ("scale", Maybe(Array("variables", least=0))),
    "n_rows": Whole(2),
    "subset_in_r": ("r_subset", Maybe(String())),
}


def _parts(seen: Observations) -> Parts:
    design = seen.design
    if design and seen.has_rows and any(isinstance(v, Factor) for v in design.sources.values()):
        frame = reading.formula_frame(seen.inputs, seen.positions)
        design = without_unused_levels(design, frame.sources)
    ranges = None if design else list(seen.ranges.values())
    derived = {"n_rows": seen.n_rows, "r_subset": seen.r_subset}
    return Parts(**vars(seen) | derived | {"design": design and (design, None), "ranges": ranges})


def _observations(parts: Parts) -> Any:
    design, names = parts.design, parts.columns
    require((design is None) != (parts.ranges is None), "have either a design or ranges")
    require(names and len({*names}) == len(names), "have distinct names")
    require(not design or design.columns[1:] == names, "have the names that its formula makes")
    require(parts.scale is None or parts.scale.all(), "have spreads above 0")
    ranges = (
        design.ranges
        if design
        else dict(zip(names, map(tuple, parts.ranges.tolist()), strict=True))
    )
    changes = {"columns": pd.Index(names), "ranges": ranges, "notes": ()}
    return filled(Observations)(**vars(parts) | changes)


def _source(fit: Any) -> tuple[Any, Any]:
    seen = fit.observations
    return (seen.design, seen.inputs if seen.has_rows else None) if seen else (None, None)


def with_rows(fit: Any, facts: dict[str, Any]) -> dict[str, Any]:
    """The row facts, with the stored table read as it was at first. Nothing is fitted again."""
    seen, inputs = fit.observations, facts["observations"]
    require((seen is None) == (inputs is None), "have the rows that it was fitted to")
    return facts | {"observations": seen and _with_values(seen, inputs)}


def _with_values(seen: Observations, inputs: Inputs) -> Any:
    positions = reading.chosen_rows(inputs)[0]
    if seen.design is None:
        values = reading.numbers_in(inputs.data[seen.columns])[positions]
    else:
        values = reading.formula_frame(inputs, positions).predictor_matrix
    is_same = values.shape == (len(seen), len(seen.columns)) and np.isfinite(values).all()
    if is_same and seen.center is not None:
        is_same = (abs(values.mean(axis=0) - seen.center) <= 1e-9 * abs(values).max(axis=0)).all()
    require(is_same, "have the rows that it was fitted to, and any function from env= unchanged")
    values.flags.writeable = False
    return filled(Observations)(**vars(seen), inputs=inputs, positions=positions, values=values)


# These name the size "variables".
VARIABLES = Converted(Record(Parts, _FACTS), _parts, _observations)
ROW_FACTS: Facts = {"rows": ("observations", Maybe(INPUTS))}
unsupervised_saving = partial(Saving, row_facts=ROW_FACTS, source=_source, with_rows=with_rows)

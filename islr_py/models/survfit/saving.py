"""How Kaplan-Meier curves and the log-rank test are stored. Neither reads new rows."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from islr_py.core.call import Call
from islr_py.errors import quietly
from islr_py.formula.design import Design
from islr_py.formula.parser import parse_formula
from islr_py.formula.terms import Terms
from islr_py.models.shared.curves.result import time_name
from islr_py.models.survfit.fit import TITLE, survfit
from islr_py.models.survfit.survdiff import survdiff
from islr_py.numerics.kaplan_meier import CONF_TYPES, Curve
from islr_py.numerics.log_rank import LogRank
from islr_py.results.code import Code
from islr_py.results.document import Description
from islr_py.saving.facts import (
    Array,
    ByName,
    Converted,
    Facts,
    Flag,
    ListOf,
    Maybe,
    Real,
    Record,
    Saving,
    String,
    Whole,
    require,
)
from islr_py.saving.rows import INPUTS
from islr_py.saving.values import ARGUMENTS

_BY_TIME: Facts = {
    "times": ("time", Array("times", least=0)),
    "n_risk": Array("times"),
    "n_events": ("n_event", Array("times", least=0)),
    "n_censored": ("n_censor", Array("times", least=0)),
    "survival": ("surv", Array("times", least=0)),
    "standard_errors": ("std_err", Array("times", least=0, finite=False)),
    "cumulative_hazard": ("cumhaz", Array("times", least=0)),
    "hazard_errors": ("std_chaz", Array("times", least=0, finite=False)),
}


_ENTRIES = Converted(Array(2, None, least=0), np.array, tuple)
_CURVE = Record(
    Curve,
    {"n_rows": ("n", Whole()), "is_robust": Flag(), **_BY_TIME, "entries": Maybe(_ENTRIES)},
    {"have its times in order": lambda curve: len(curve.time) and (np.diff(curve.time) > 0).all()},
)
_TEST: Facts = {
    "observed": Array("groups", "strata"),
    "expected": Array("groups", "strata"),
    "covariance": ("variance", Array("groups", "groups")),
    "statistic": Real(),
    "df": Whole(1, "groups"),
}


def _shared(function: Callable[..., Any]) -> Facts:
    def call(formula: str, options: dict[str, Any], r_per_row: dict[str, Code]) -> Call:
        own = Call(function, formula, options, r_per_row, r_per_row)
        own.r()  # This fails now, and not in printing, if the formula or an option is unknown.
        return own

    in_r = ByName(Converted(String(), str, Code), String(["subset", "weights"]))
    return {
        "call": Record(
            call, {"formula": String(), "options": ARGUMENTS, "in_r": ("r_per_row", in_r)}
        ),
        "event": String(),
        "n_rows": ("_nobs", Whole(1)),
        "n_missing": Whole(),
    }


def _presented(fit: Any) -> dict[str, Any]:
    """Only the formula's response is read, to name the time."""
    formula = parse_formula(fit.call.formula)
    design = Design(Terms(formula, (), True, {}, ()), {}, (), {}, {}, {}, {})
    require(time_name(design) and fit._curves and 0 < fit.conf_int < 1, "have curves and a level")
    return {"design": design, "r_call": fit.call.r(), "_heading": Description(TITLE, formula.text)}


def _with_rows(result: Any, facts: dict[str, Any]) -> dict[str, Any]:
    """Work it out again, which also shows that they are its own rows."""
    with quietly():
        again = result.call.again(facts["_rows"])
    stored, found = (each.glance().select_dtypes("number") for each in (result, again))
    is_same = stored.shape == found.shape and np.allclose(stored, found, equal_nan=True)
    require(is_same, "have the rows that it was fitted to, and any function from env= unchanged")
    return {part.name: getattr(again, part.name) for part in fields(again) if part.name != "notes"}


def _has_its_groups(test: Any) -> bool:
    shape = len(test._group_sizes), max(len(test._stratum_sizes), 1)
    has_levels = {*map(len, test._levels.values())} == {shape[0]}
    return has_levels and bool(test._test.observed.shape == shape)


def _tiny_groups(test: Any) -> str:
    is_tiny = min(*test._group_sizes.values(), *test._stratum_sizes.values()) <= 2
    return "the labels and events of groups or strata with only one or two rows" * bool(is_tiny)


_saving = partial(
    Saving,
    row_facts={"rows": ("_rows", Converted(INPUTS, lambda rows: rows.training, lambda own: own))},
    source=lambda result: (None, result.inputs if "_rows" in vars(result) else None),
    with_rows=_with_rows,
)
CURVES = _saving(
    {
        **_shared(survfit),
        "conf_type": String(CONF_TYPES),
        "conf_level": ("conf_int", Real(0)),
        "curves": ("_curves", ByName(_CURVE)),
    },
    _presented,
    keeps_rows="each group's event and censoring times",
)
LOG_RANK = _saving(
    {
        **_shared(survdiff),
        "rho": Real(),
        "groups": ("_group_sizes", ByName(Whole(1))),
        "levels": ("_levels", ByName(ListOf(String()))),
        "strata": ("_stratum_sizes", ByName(Whole(1))),
        "test": ("_test", Record(LogRank, _TEST)),
    },
    rules={"have counts for its groups and strata": _has_its_groups},
    keeps_rows=_tiny_groups,
)

"""``Surv`` and ``strata``, the functions that a survival model adds to its formula."""

from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Numeric, Vector, is_date, level_label
from islr_py.errors import DataError, listing
from islr_py.formula.functions import Function
from islr_py.formula.groups import as_groups, crossed
from islr_py.formula.parser import parse_expression
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.values import Site, column_of_numbers, recycled, scalar, switch

# What the event is called if no time is censored.
EVERY_ROW = "every row"
_STRATA_OPTIONS = ("shortlabel", "sep", "na.group")
# A status with more values than this is more likely a time.
_MOST_CODES = 9


class StrataLabels(NamedTuple):
    """R names the variables unless all ``are_factors``, and pads their labels to ``widths``."""

    are_factors: bool
    widths: tuple[int, ...]


def _surv(
    site: Site,
    time: Vector,
    time2: Vector | None = None,
    event: Vector | None = None,
    type: Vector | None = None,
    origin: Vector | None = None,
) -> Numeric:
    """The columns time and status, or start, stop and status, with a status of 1 for an event.

    The last column is named for what an event is, as in "status = 2".
    """
    if event is None:
        time2, event = None, time2
    if (kind := scalar(type, "type")) not in (None, "right" if time2 is None else "counting"):
        raise DataError(
            f"type={kind!r} does not suit. Write Surv(time, event) or Surv(start, stop, event): "
            "left and interval censoring are not supported."
        )
    zero = 0 if origin is None else _times(origin)
    times = [_times(t) - zero for t in (time, time2) if t is not None]
    status, meaning = (np.ones(1), EVERY_ROW) if event is None else _status(site, event)
    names = ("time",) if time2 is None else ("start", "stop")
    return Numeric(np.column_stack(recycled(*times, status)), names=(*names, meaning))


def _times(time: Vector) -> Floats:
    if is_date(time):
        raise DataError(
            "a time is a date. Give the time since entry, as in as.numeric(end - entry)."
        )
    if isinstance(time, Numeric) and time.kind == "logical":
        raise DataError("a time is True or False. The times come first, and the event last.")
    return column_of_numbers(time, "a time")


def _status(site: Site, event: Vector) -> tuple[Floats, str]:
    """Whether 1 is an event (0/1) or censoring (1/2) is learnt from the whole training column."""
    arguments = _arguments(site)
    named = [node for k, node in arguments if k and "event".startswith(k)]
    node = (named or [node for k, node in arguments if k in (None, "time2")])[-1]
    if isinstance(event, Factor):
        labels = event.without_unused_levels().labels or ("",)
        raise DataError(
            f"{node.text} is {'text' if event.is_text else 'a factor'}: {listing(labels, 5)}. Say "
            f'which value is the event with a condition, such as {node.text} == "{labels[-1]}".'
        )
    values = column_of_numbers(event, "the status")
    if event.kind == "logical":
        return values, f"{node.text} = TRUE" if isinstance(node, Symbol) else node.text
    found = np.unique(values[~np.isnan(values)])
    is_new = site.text in site.learnt
    code = site.learn(lambda: 2 if found.max(initial=0) == 2 else 1)
    if not np.isin(found, (code - 1, code)).all():
        labels = tuple(map(level_label, found.tolist()))
        rule = "a status is 0 (censored) and 1 (event) throughout, or else 1 and 2"
        advice = (
            f"Say which value is the event with a condition, such as {node.text} == {labels[-1]}"
        )
        if is_new:
            rule = f"the model was fitted with {code - 1} for censored and {code} for an event"
            advice = "Code the new rows in the same way"
        elif len(found) > _MOST_CODES:
            advice = "The times come first, and the event last"
        raise DataError(f"{node.text} has the values {listing(labels, 5)}, but {rule}. {advice}.")
    return values - (code - 1), f"{node.text} = {code}"


def _strata(site: Site, *values: Vector) -> Factor:
    """A level for each combination: "F, old" if all are factors, and otherwise "sex=F, age=7"."""
    given = list(zip(_arguments(site), values, strict=True))
    options = {k: value for (k, _), value in given if k in _STRATA_OPTIONS}
    parts = [(k, node, value) for (k, node), value in given if k not in _STRATA_OPTIONS]
    if not parts:
        raise DataError("it needs a variable.")
    if switch(options.get("na.group"), "na.group"):
        raise DataError("na.group= is not supported. Write strata(addNA(x)).")
    factors = [as_groups(value) for _, _, value in parts]
    # R pads all but the first to one width, which new rows must share.
    are_factors, widths = site.learn(
        lambda: StrataLabels(
            all(not k and isinstance(v, Factor) for k, _, v in parts),
            (0, *(max(map(len, f.labels), default=0) for f in factors[1:])),
        )
    )
    if not switch(options.get("shortlabel"), "shortlabel", are_factors):
        factors = [
            Factor(f.codes, tuple(f"{k or node.text}={label:<{width}}" for label in f.labels))
            for (k, node, _), f, width in zip(parts, factors, widths, strict=True)
        ]
    return crossed(factors, str(scalar(options.get("sep"), "sep", ", ")))


def _arguments(site: Site) -> tuple[tuple[str | None, Node], ...]:
    call = parse_expression(site.text)
    assert isinstance(call, FunctionCall)
    return call.arguments


SURVIVAL_FUNCTIONS: dict[str, Function] = {"Surv": _surv, "strata": _strata}

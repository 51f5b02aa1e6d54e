"""Writing remedies: Python expressions that need only the package, ``fit`` and ``data``."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from islr_py.arrays import Ints
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor
from islr_py.formula.terms import Term
from islr_py.results.code import python_value

_BY_COLUMN = ("force_in", "force_out", "penalty_factor", "start")


def literal(value: Any) -> str:
    """A value as Python code, in double quotes unless it holds some."""
    if isinstance(value, str) and '"' in value:
        return repr(value)
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return python_value(value, "value")


def called(function: str, *leading: str, **keywords: Any) -> str:
    """``function(leading, name=value)``, where ``leading`` is code already."""
    written = [f"{name}={literal(value)}" for name, value in keywords.items()]
    return f"{function}({', '.join([*leading, *written])})"


def updated(formula: str | None = None, **changes: Any) -> str:
    """The fit with another formula or other arguments."""
    return called("update", "fit", *([literal(formula)] if formula else []), **changes)


def with_terms(fit: Fit, removed: Sequence[Term], added: Sequence[Term]) -> str:
    """The fit with some terms taken out and others put in, less any argument tied to the old."""
    changes = [f" - {':'.join(term)}" for term in removed]
    changes += [f" + {':'.join(term)}" for term in added]
    stale = [name for name in _BY_COLUMN if fit.call.options.get(name) is not None]
    kept = {v for term in [*fit.design.terms.terms, *added] if term not in removed for v in term}
    if any({name, f"`{name}`"}.isdisjoint(kept) for name in fit.inputs.contrasts or ()):
        stale.append("contrasts")
    return updated(". ~ ." + "".join(dict.fromkeys(changes)), **dict.fromkeys(stale))


def without_variables(fit: Fit, labels: Sequence[str]) -> str:
    """The fit without any term that holds one of these variables."""
    return with_terms(fit, [term for term in fit.design.terms.terms if set(term) & set(labels)], [])


def without_rows(fit: Fit, rows: Ints) -> str:
    """The fit without these rows of its frame: by label where that is plain and exact."""
    frame = fit.frame
    emptied = [
        label
        for label, vector in frame.variables.items()
        if isinstance(vector, Factor) and np.ptp(np.delete(vector.codes, rows)) == 0
    ]
    model = without_variables(fit, emptied) if emptied else "fit"
    labels = frame.index[rows].tolist()
    is_plain = all(type(label) in (int, str) for label in labels)
    if is_plain and frame.index.isin(labels).sum() == len(labels):
        return called("without_rows", model, literal(labels))
    return called("without_rows", model, positions=frame.positions[rows].tolist())


def validated(fit: Fit) -> str:
    """Cross-validation, if there are distinct rows enough for its ten folds."""
    used = fit.frame.positions[fit.frame.weights_or_ones > 0]
    return "cv(fit, seed=1)" if len(np.unique(used)) >= 10 else "summary(fit)"


def as_model(fit: Fit, function: str, takes: Sequence[str] = (), **options: Any) -> str:
    """Another model of the same formula and rows, with any of the arguments that it ``takes``."""
    given = fit.inputs.keywords()
    carried = [
        f"{name}={literal(value) if isinstance(value, str) else f'fit.inputs.{name}'}"
        for name, value in given.items()
        if name in ("subset", "env", *takes)
    ]
    return called(function, "fit.formula", "data", *carried, **options)

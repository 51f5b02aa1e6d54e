"""Writing remedies: Python expressions that need only the package, ``fit`` and ``data``."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from islr_py.arrays import Ints
from islr_py.core.fit import Fit
from islr_py.formula.syntax import quote_name
from islr_py.formula.terms import Term
from islr_py.numerics.families import Family
from islr_py.results.code import python_value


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


def takes(fit: Fit, argument: str) -> bool:
    """Whether the model's function has this argument. One from outside the package may have few."""
    return argument in inspect.signature(fit.call.function).parameters


def tied_to_columns(fit: Fit) -> list[str]:
    """The arguments in use that would not suit another formula."""
    declared = fit.info.assumptions.by_column if fit.info else ()
    return [name for name in declared if fit.call.options.get(name) is not None]


def on_rows(fit: Fit, rows: str) -> str:
    """The fit on some rows, given code for their positions in the data."""
    if takes(fit, "subset"):
        return f"update(fit, subset={rows})"
    return f"update(fit, data=fit.inputs.data.iloc[{rows}])"


def equal_priors(fit: Fit) -> str:
    """The fit with the same prior for every class."""
    n_classes = len(fit.response.class_labels)
    return f"update(fit, prior=[1 / {n_classes}] * {n_classes})"


def formula_change(removed: Sequence[Term], added: Sequence[Term], left: str = ".") -> str:
    """The formula for ``update`` that takes some terms out and puts others in."""
    changes = [f" - {':'.join(term)}" for term in removed]
    changes += [f" + {':'.join(term)}" for term in added]
    return f"{left} ~ .{''.join(dict.fromkeys(changes))}"


def with_terms(fit: Fit, removed: Sequence[Term], added: Sequence[Term], left: str = ".") -> str:
    """The fit with that change, less any argument tied to the old terms."""
    stale = tied_to_columns(fit)
    kept = {v for term in [*fit.design.terms.terms, *added] if term not in removed for v in term}
    if any({name, f"`{name}`"}.isdisjoint(kept) for name in fit.inputs.contrasts or ()):
        stale.append("contrasts")
    return updated(formula_change(removed, added, left), **dict.fromkeys(stale))


def with_factor(fit: Fit, column: str) -> str:
    """The fit with a term for each level of a column of the data."""
    is_number = fit.inputs.data[column].dtype.kind in "iufM"
    return with_terms(
        fit, [], [(f"factor({quote_name(column)})" if is_number else quote_name(column),)]
    )


def without_variables(fit: Fit, labels: Sequence[str]) -> str:
    """The fit without any term that holds one of these variables."""
    return with_terms(fit, [term for term in fit.design.terms.terms if set(term) & set(labels)], [])


def look_at(rows: Ints) -> str:
    """These rows of the frame, with the model's results beside them."""
    return f"augment(fit).iloc[{sorted(rows.tolist())}]"


def with_and_without(fit: Fit, rows: Ints) -> str:
    """The fit beside itself without these rows of its frame: by label, if that is exact."""
    index, rows = fit.frame.index, np.sort(rows)
    labels = index[rows].tolist()
    if all(type(label) in (int, str) for label in labels) and index.isin(labels).sum() == len(rows):
        without = called("without_rows", "fit", literal(labels))
    else:
        without = called("without_rows", "fit", positions=fit.frame.positions[rows].tolist())
    return f'modelsummary({{"All rows": fit, "Without them": {without}}})'


def validated(fit: Fit) -> str:
    """Cross-validation, if there are distinct rows enough for its ten folds."""
    used = fit.frame.positions[fit.frame.weights_or_ones > 0]
    return "cv(fit, seed=1)" if len(np.unique(used)) >= 10 else "summary(fit)"


def family_options(family: Family) -> dict[str, Any]:
    """The arguments that ask for this family, and for its link unless that is the usual one."""
    link = {} if family.link.name == family.links[0] else {"link": family.link.name}
    return {"family": family.name, **link}


def as_model(
    fit: Fit, function: str, kept: Sequence[str] = (), formula: str | None = None, **options: Any
) -> str:
    """Another model of the same rows and, by default, formula, with the arguments ``kept``."""
    given = fit.inputs.keywords()
    carried = [
        f"{name}={literal(value) if isinstance(value, str) else f'fit.inputs.{name}'}"
        for name, value in given.items()
        if name in ("subset", "env", *kept)
    ]
    return called(
        function, literal(formula) if formula else "fit.formula", "data", *carried, **options
    )

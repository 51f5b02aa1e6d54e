"""A fit as the document in its file, and back."""

import inspect
from collections.abc import Mapping
from dataclasses import MISSING, fields, replace
from importlib.metadata import version
from types import SimpleNamespace as Parts
from typing import Any

import numpy as np

from islr_py.core.call import Call
from islr_py.core.fit import Fit
from islr_py.core.model_info import MODELS, Model, model_named
from islr_py.core.result import Result
from islr_py.errors import IslrError, NotApplicableError, RowNote, listing, warn
from islr_py.formula.functions import canonical_name
from islr_py.formula.inputs import Inputs
from islr_py.inference.absorbed_estimates import AbsorbedEstimates
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.effects.grid_facts import Combinations, GridFacts
from islr_py.inference.effects.reference_grid import grid_facts_of
from islr_py.inference.estimates import Estimates
from islr_py.results.code import Code, abridged
from islr_py.saving import rows
from islr_py.saving.archive import UnreadableError, damaged
from islr_py.saving.design import design_kind, env_in_use, learnt_calls
from islr_py.saving.facts import (
    Array,
    ByName,
    FactError,
    Facts,
    FactType,
    Flag,
    ListOf,
    Loading,
    Maybe,
    Real,
    Record,
    Saving,
    String,
    Whole,
    Wholes,
    require,
    within,
)
from islr_py.saving.responses import RESPONSE
from islr_py.saving.searches import SavedSearch
from islr_py.saving.values import ARGUMENTS, VALUE, VECTOR
from islr_py.saving.withheld_levels import (
    withheld_columns,
    without_group_labels,
    without_unused_levels,
)

_PER_ROW = ("subset", "weights", "offset")
_TEXTS = ListOf(String())
_CELL_FACTS: Facts = {
    "predictors": ListOf(String(), "predictors"),
    "codes": Wholes("cells", "predictors", least=-1),
    "counts": Maybe(Array("cells", least=0)),
}
_CELLS = Record(Combinations, _CELL_FACTS)
_GRID: Facts = {
    "means": ByName(VECTOR),
    "values": ByName(VECTOR),
    "spans": ByName(Real(0, finite=False)),
    "nesting": ByName(_CELLS),
    "cells": Maybe(_CELLS),
    "mean_offset": Maybe(Real()),
}
_CALL: Facts = {"options": ARGUMENTS, "arguments": ByName(VALUE), "in_r": ByName(String())}
_ESTIMATES: Facts = {
    "names": ListOf(String(), "estimates"),
    "values": Array("estimates", finite=False),
    "covariance": Maybe(Array("estimates", "estimates", finite=False)),
    "standard_errors": Maybe(Array("estimates", finite=False)),
    "df": Real(finite=False),
}
_HEADER: Facts = {
    "model": String(),
    "variant": Maybe(String()),
    "written_by": String(),
    "functions": _TEXTS,
    "keeps_rows": _TEXTS,
    "notes": _TEXTS,
}


def _shared(saving: Saving) -> Facts:
    """The facts of every fit from a formula."""
    return {
        "call": Record(Parts, _CALL),
        "design": design_kind(saving),
        "response": RESPONSE,
        "n_rows": Whole(1),
        "n_missing": Whole(),
        "is_weighted": Flag(),
        "seed": VALUE,
        "search_notes": Maybe(_TEXTS),
        "estimates": Maybe(Record(Parts, _ESTIMATES)),
        "grid": Record(GridFacts, _GRID, {"describe its predictors": GridFacts.is_sound}),
    }


def written(result: Result, with_rows: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The document, and the user's functions that it names."""
    name, variant, saving = _declared(result)
    header = Parts(model=name, variant=variant, written_by=f"islr_py {version('islr_py')}")
    kept = saving.keeps_rows(result) if callable(saving.keeps_rows) else saving.keeps_rows
    header.keeps_rows, body, given = [*filter(None, [kept])], {}, {}
    design, inputs = saving.source(result)
    if isinstance(result, Fit):
        design, inputs = result.design, result.training and result.inputs
        body["fit"] = Record(Parts, _shared(saving)).write(_shared_parts(result, saving, with_rows))
        given = {**result.call.options}
        if with_rows:
            body["rows"], recipe = rows.ROWS.write(result), rows.recipe_of(result)
            given |= recipe.inputs.env if recipe else {}
    given |= inputs.env if inputs and with_rows else {}
    if design:
        given |= env_in_use(design)
        if any(canonical_name(call.function) == "rank" for call in learnt_calls(design)):
            header.keeps_rows.append("the sorted values that rank() was given")
    # Those on reading a file may name it, or columns that the model does not use.
    left_out = (*(inputs.notes if inputs else ()), rows_note(header.keeps_rows))
    header.notes = [getattr(n, "unnamed", n) for n in result.notes if n not in left_out]
    body["facts"] = Record(dict, saving.facts).write(result)
    if with_rows:
        body["row_facts"] = Record(dict, saving.row_facts).write(result)
    functions = {name: value for name, value in given.items() if callable(value)}
    header.functions = sorted(functions)
    return {"about": Record(Parts, _HEADER).write(header), **body}, functions


def rows_note(kept: Any) -> str:
    """What a user must know before sharing a file whose facts give away rows."""
    return (
        f"This model needs {' and '.join(kept)}, so its file holds them. Share the file only with "
        "those who may see the data."
    )


def _declared(result: Result) -> tuple[str, str | None, Saving]:
    names = [name for name, model in MODELS.items() if model.result_class is type(result)]
    name = result.call.function.__name__ if isinstance(result, Fit) else next(iter(names), "")
    if not names and not isinstance(result, Fit):
        table = ", or tidy(result).to_csv(...)" * hasattr(type(result), "tidy")
        raise NotApplicableError(
            f"save_model() saves a fitted model, and this result ({result.title}) is not one. "
            f'To keep what it found, use report(result, "result.html"){table}.'
        )
    saving = MODELS[name].info.saving if name in MODELS else None
    for variant, (cls, own) in saving.variants.items() if saving else ():
        if cls is type(result):
            return name, variant, own
    if name not in names or saving is None:
        raise NotApplicableError(
            f"save_model() cannot save this result ({result.title}): its model does not say how it "
            'is stored. If you wrote it, see "Saving" on the manual\'s page "Adding a model".'
        )
    return name, None, saving


def _shared_parts(fit: Fit, saving: Saving, with_rows: bool) -> Parts:
    design, options, shared = fit.design, dict(fit.call.options), dict(fit.call.shared)
    withheld = []
    if not with_rows:
        if fit.training:
            withheld = withheld_columns(design, fit.frame.sources)
            design = without_unused_levels(design, fit.frame.sources)
            design = without_group_labels(design, saving.groups_needed)
        # A call shows short arrays in full.
        shared |= {k: Code(k) for k in _PER_ROW if not isinstance(shared.get(k, ""), str)}
        options |= {k: Code(k) for k in saving.row_options if np.ndim(options.get(k, 0))}
        if isinstance(env := shared.get("env"), Mapping):
            used = env_in_use(design)
            kept = {k: v for k, v in env.items() if k in used}
            shared["env"] = kept | {k: Code(k) for k in env if k in design.sources}
            if not shared["env"]:
                del shared["env"]
    offset = shared.get("offset")
    return Parts(
        call=Parts(options=options, arguments=shared, in_r=fit.call.r_per_row),
        design=(design, offset if type(offset) is str else None),
        response=fit.response,
        n_rows=fit._nobs,
        n_missing=fit.n_missing,
        is_weighted=fit._is_weighted,
        seed=fit.seed,
        search_notes=fit.procedure and fit.procedure.notes,
        estimates=_estimates_parts(fit.estimates) if has_coefficients(fit) else None,
        grid=grid_facts_of(fit, withheld),
    )


def _estimates_parts(estimates: Estimates) -> Parts:
    """The covariance of a long factor's levels is too large to store, or even to form."""
    is_long = isinstance(estimates, AbsorbedEstimates)
    return Parts(
        names=estimates.names,
        values=estimates.values,
        covariance=None if is_long else estimates.covariance,
        standard_errors=estimates.standard_errors if is_long else None,
        df=estimates.df,
    )


def restored(document: Any, env: Mapping[str, Any]) -> Any:
    """The fit. Whatever goes wrong on the way is put down to the file."""
    try:
        return _restored(document, env)
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:
        is_ours = isinstance(error, IslrError)
        raise damaged(error if is_ours else f"its facts do not fit together ({error!r})") from error


def _restored(document: Any, env: Mapping[str, Any]) -> Any:
    def read(name: str, kind: FactType, **sizes: int) -> Any:
        with within(name):
            return kind.read(document.get(name), Loading(sizes, functions))

    functions: dict[str, Any] = {}
    require(isinstance(document, dict), "hold named facts")
    require({*document} <= {"about", "fit", "facts", "rows", "row_facts"}, "have only known parts")
    header = read("about", Record(Parts, _HEADER))
    model, saving = _model_named(header.model)
    require(header.variant in (None, *saving.variants), "name a variant that its model has")
    cls, saving = saving.variants.get(header.variant, (model.result_class, saving))
    if lacking := [name for name in header.functions if not callable(env.get(name))]:
        raise UnreadableError(
            f"needs your function {listing(lacking)}, which a file cannot hold. Supply it: "
            f"load_model(path, env={{{lacking[0]!r}: ...}})"
        )
    functions = {name: env[name] for name in header.functions}
    result: Any = object.__new__(cls)
    notes = (*header.notes, *[rows_note(header.keeps_rows)] * bool(header.keeps_rows))
    state, sizes = vars(result), {}
    state.update(notes=notes, _is_loaded=True)
    if isinstance(result, Fit):
        shared = read("fit", Record(Parts, _shared(saving)))
        state.update(_shared_fields(shared, model))
        width, intercept = shared.design.width, shared.design.terms.intercept
        classes = len(shared.response.classes or [0])
        sizes = {"columns": width, "predictor_columns": width - intercept, "classes": classes}
    state.update(read("facts", Record(dict, saving.facts), **sizes))
    state.update(saving.derived(result))
    for part in fields(result):
        if part.default_factory is not MISSING:
            state.setdefault(part.name, part.default_factory())
    with within("facts"):
        for what, holds in saving.rules.items():
            require(holds(result), what)
    row_facts = Record(dict, saving.row_facts)
    if not isinstance(result, Fit):
        require(not {"fit", "rows"} & {*document}, "have only its model's parts")
        if "row_facts" in document:
            own = read("row_facts", row_facts)
            with within("row_facts"):
                state.update(saving.with_rows(result, own))
        return result
    _check_estimates(result, shared.estimates)
    recipe = None
    if "rows" in document:
        inputs, recipe = read("rows", rows.ROWS)
        training = rows.training_of(result, inputs)
        own = read("row_facts", row_facts, **sizes, rows=len(training.frame))
        _attach_rows(result, inputs, {"training": training, **own})
    if shared.search_notes is not None:
        search = result.call, result.r_fitting, shared.search_notes, bool(result.training), recipe
        state["procedure"] = SavedSearch(*search)
    return result


def _model_named(name: str) -> tuple[Model, Saving]:
    if (model := model_named(name)) is None or model.info.saving is None:
        raise UnreadableError(
            f"holds a model, {name[:100]!r}, that is not known here. Upgrade islr_py, or first "
            "import the package that declares that model"
        )
    return model, model.info.saving


def _shared_fields(shared: Parts, model: Model) -> dict[str, Any]:
    call, design = shared.call, shared.design
    takes = inspect.signature(model.function).parameters
    if unknown := sorted({*call.options, *call.arguments} - takes.keys()):
        raise FactError(f"has the unknown argument {listing(unknown)}")
    require(shared.response.label == design.response, "have the response of its formula")
    require({*shared.grid.means, *shared.grid.values} <= {*design.sources}, "describe its inputs")
    arguments = {name: abridged(value, name) for name, value in call.arguments.items()}
    in_r = {name: Code(text) for name, text in call.in_r.items()}
    return {
        "call": Call(model.function, design.terms.formula.source, call.options, arguments, in_r),
        "design": design,
        "response": shared.response,
        "training": None,
        "seed": shared.seed,
        "n_missing": shared.n_missing,
        "grid_facts": shared.grid,
        "_nobs": shared.n_rows,
        "_is_weighted": shared.is_weighted,
    }


def _check_estimates(fit: Fit, stored: Parts | None) -> None:
    """The coefficients are stored for any reader, beside the factors that they follow from."""
    require((stored is not None) == has_coefficients(fit), "have estimates if its model does")
    if stored is not None and has_coefficients(fit):
        own = fit.estimates
        require(tuple(own.names) == stored.names, "name each of its estimates")
        slack = np.nan_to_num(1e-3 * own.standard_errors) + 1e-6 * np.abs(stored.values)
        is_close = (np.abs(own.values - stored.values) <= slack) | np.isnan(stored.values)
        is_same = is_close.all() and (np.isnan(own.values) == np.isnan(stored.values)).all()
        require(is_same, "have estimates that agree with its other facts")


def _attach_rows(fit: Fit, inputs: Inputs, added: dict[str, Any]) -> None:
    """Give a fit its rows. A refit supplies only what is not stored: no estimate changes."""
    known = {*vars(fit), *added}
    lacking = [
        part.name for part in fields(fit) if part.name not in known and part.default is MISSING
    ]
    if lacking:
        if (again := rows.refitted(fit, inputs)) is None:
            warn(
                "The rows in this file no longer give its estimates, so the model is loaded "
                "without them. If it uses a function from env=, check that this has not changed."
            )
            return
        frame = again.frame.with_design(fit.design)
        added["training"] = replace(added["training"], frame=frame)
        added |= {name: getattr(again, name) for name in lacking}
    vars(fit).update(added)
    named = {note.unnamed: note for note in fit.frame.notes if isinstance(note, RowNote)}
    vars(fit)["notes"] = tuple(named.get(note, note) for note in fit.notes)

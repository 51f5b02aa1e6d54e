"""Which of the fits' coefficients and figures a table shows: R's ``coef_map`` and ``*_omit``."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from typing_extensions import TypeAliasType

from islr_py.arguments import as_list
from islr_py.errors import DataError, did_you_mean
from islr_py.formula.design import Design
from islr_py.inference.capabilities import has_least_squares
from islr_py.reporting.papers.coefficients import ShownModel, TabulatedEstimate
from islr_py.results.display_names import DisplayNames, bare_name

CoefMap = TypeAliasType("CoefMap", str | Sequence[str] | Mapping[str, str] | None)


def pattern_of(argument: str, text: object) -> re.Pattern[str] | None:
    """A regular expression, as R's modelsummary takes."""
    if text is None:
        return None
    if not isinstance(text, str) or not text:
        raise DataError(f'{argument}= takes one regular expression, such as "Intercept|AIC".')
    try:
        return re.compile(text)
    except re.error as error:
        raise DataError(
            f"{argument}={text!r} is not a regular expression: {error}. "
            "Put a backslash before a bracket that is part of a name."
        ) from None


def selected(
    models: Sequence[ShownModel], coef_map: CoefMap, omit: re.Pattern[str] | None
) -> tuple[list[ShownModel], dict[str, int]]:
    """The models with only the coefficients wanted, and the place that the map gives to each."""
    wanted = list(coef_map) if isinstance(coef_map, Mapping) else as_list(coef_map or [])
    if not all(isinstance(name, str) for name in wanted):
        raise DataError("coef_map= takes names, or a dict from names to labels.")
    names = {b.term: _names(m.fit.design, b) for m in models for b in m.coefficients}
    known = list(dict.fromkeys(name for each in names.values() for name in each))
    for name in wanted:
        if name not in known:
            raise DataError(
                f"coef_map= names {name!r}, which is no coefficient or term of these models."
                f"{did_you_mean(name, known)}"
            )
    order = {
        term: min(wanted.index(name) for name in own if name in wanted)
        for term, own in names.items()
        if not set(own).isdisjoint(wanted)
    }
    kept = {
        term for term in (names if coef_map is None else order) if not (omit and omit.search(term))
    }
    if not kept:
        raise DataError("coef_map= and coef_omit= leave no coefficient to show.")
    return [
        replace(
            model,
            coefficients=sorted(
                (b for b in model.coefficients if b.term in kept),
                key=lambda b: order.get(b.term, 0),
            ),
            hidden=[b for b in model.coefficients if b.term not in kept],
        )
        for model in models
    ], order


def with_folding(model: ShownModel) -> ShownModel:
    """Fold each long factor that is shown whole, unless that would leave only an intercept."""
    design, shown = model.fit.design, {b.column for b in model.coefficients}
    long = design.long_terms if has_least_squares(model.fit) else ()
    whole = frozenset(term for term in long if shown.issuperset(design.term_columns[term].tolist()))
    folded = replace(model, folded=whole)
    return folded if any(_term(design, b) for b in folded.listed) else model


def hidden_terms(model: ShownModel, labels: DisplayNames) -> list[str]:
    """What the model adjusts for out of sight: a variable, or a term if its variables are shown."""
    design, nodes = model.fit.design, model.fit.design.terms.variables
    shown = {_term(design, b) for b in model.coefficients}
    in_sight = design.sources_of(*(nodes[part] for term in shown for part in term))
    found = []
    for term in filter(None, dict.fromkeys(_term(design, b) for b in model.hidden)):
        sources = design.sources_of(*(nodes[part] for part in term))
        if len(sources) == 1 and sources[0] not in in_sight:
            found.append(labels.name(sources[0]))
        else:
            name = " × ".join(labels.variable(nodes[part]) for part in term)
            found.append(f"the rest of {name}" if term in shown else name)
    return list(dict.fromkeys(found))


def _term(design: Design, b: TabulatedEstimate) -> tuple[str, ...]:
    """Empty for an intercept or a threshold."""
    is_of_term = b.column >= 0 and design.assign[b.column] >= 0
    return tuple(design.terms.terms[design.assign[b.column]]) if is_of_term else ()


def _names(design: Design, b: TabulatedEstimate) -> list[str]:
    """A coefficient answers to its own name and its term's, with or without ``factor()``."""
    term = _term(design, b)
    bare = [bare_name(design.terms.variables[part]) for part in term]
    return [b.term, *filter(None, [":".join(term), ":".join(bare)])]

"""Which row of a table each coefficient belongs in, so that different fits' rows line up."""

from collections import Counter
from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

from islr_py.formula.design import INTERCEPT, ColumnPart, Design, FactorCoding
from islr_py.reporting.papers.coefficients import SMOOTH, ShownModel, TabulatedEstimate
from islr_py.results.display_names import DisplayNames, bare_name

REFERENCE = "ref."
_TRENDS = {".L": "linear trend", ".Q": "quadratic trend", ".C": "cubic trend"}


class Place(NamedTuple):
    """A row, ``key``, within a ``group`` of rows. A group of one plain row has no ``heading``.

    Groups go in order of ``rank``: the intercept, main effects, interactions, and then the rest.
    """

    rank: float
    group: Hashable
    key: Hashable
    label: str
    heading: str = ""


def places(model: ShownModel, labels: DisplayNames) -> list[tuple[Place, TabulatedEstimate]]:
    """Each coefficient's place, with an entry for each reference level before its factor's."""
    design = model.fit.design
    columns = list(design.column_parts())
    references = _references(design, columns)
    placed = []
    seen: Counter[Hashable] = Counter()
    for b in model.listed:
        if b.column < 0:
            placed.append((_extra_place(model, b, labels), b))
            continue
        parts = columns[b.column]
        if b.status == SMOOTH:
            parts = tuple(part._replace(ending="") for part in parts if part.level is None) or parts
        for part in references.get(parts[0].variable, ()) if len(parts) == 1 else ():
            reference = TabulatedEstimate("", b.column, b.outcome, REFERENCE, float("nan"))
            placed.append((_place(design, (part,), labels), reference))
        place = _place(design, parts, labels)
        if b.term not in design.sources:
            place = place._replace(label=labels.name(b.term, place.label))
        # Columns of one name must not take each other's row, though a curve has only one.
        if repeats := seen[b.outcome, place.key] * (b.status != SMOOTH):
            placed.append((place._replace(key=(place.key, repeats)), b))
        else:
            placed.append((place, b))
        seen[b.outcome, place.key] += 1
    return placed


def unshown_references(design: Design, labels: DisplayNames) -> list[str]:
    """The reference level, as "f = a", of each factor that is only in interactions."""
    columns = list(design.column_parts())
    found: dict[str, dict[str, None]] = {}
    for part in (part for parts in columns for part in parts):
        coding, label = design.codings[part.variable], part.variable
        if isinstance(coding, FactorCoding) and label not in design.term_columns and part.level:
            found.setdefault(label, dict.fromkeys(coding.labels)).pop(part.level, None)
    nodes = design.terms.variables
    return [
        f"{labels.variable(nodes[label])} = {labels.level(bare_name(nodes[label]), level)}"
        for label, levels in found.items()
        for level in levels
    ]


def _references(
    design: Design, columns: list[tuple[ColumnPart, ...]]
) -> dict[str, list[ColumnPart]]:
    """For each factor whose main effect is in dummies, the levels that have none."""
    marked: dict[str, set[str]] = {}
    for parts in columns:
        if len(parts) == 1 and parts[0].level is not None:
            marked.setdefault(parts[0].variable, set()).add(parts[0].level)
    return {
        label: [ColumnPart(label, x, x) for x in coding.labels if x not in marked[label]]
        for label, coding in design.codings.items()
        if label in marked and isinstance(coding, FactorCoding)
    }


def _place(design: Design, parts: tuple[ColumnPart, ...], labels: DisplayNames) -> Place:
    if not parts:
        return Place(0, INTERCEPT, INTERCEPT, labels.name(INTERCEPT, "Intercept"))
    variables, keys, names, details = [], [], [], []
    for part in parts:
        node, coding = design.terms.variables[part.variable], design.codings[part.variable]
        name, detail, compared = bare_name(node), part.ending, None
        if part.level is not None:
            detail = labels.level(name, part.level)
        elif isinstance(coding, FactorCoding):
            detail = _contrast_name(coding.contrast.scheme, part.ending)
            # Contrasts of the same name may still compare other things.
            compared = coding.labels, coding.contrast.coding(coding.labels)[0].tobytes()
        variables.append((name, isinstance(coding, FactorCoding)))
        keys.append((name, detail if part.level is None else part.level, compared))
        names.append(labels.variable(node))
        details.append(detail)
    term = labels.name(":".join(part.variable for part in parts), " × ".join(names))
    group, key = frozenset(variables), frozenset(keys)
    if not any(details):
        return Place(len(parts), group, key, term)
    label = " × ".join(detail or name for detail, name in zip(details, names, strict=True))
    return Place(len(parts), group, key, label, term)


def _contrast_name(scheme: str, ending: str) -> str:
    if scheme == "poly":
        return _TRENDS.get(ending, f"trend of degree {ending[1:]}")
    kind = {"sum": "sum ", "helmert": "Helmert ", "diff": "difference "}.get(scheme, "")
    return f"{kind}contrast {ending}".strip()


def _extra_place(model: ShownModel, b: TabulatedEstimate, labels: DisplayNames) -> Place:
    """The place of what multiplies no column of the model matrix."""
    if not model.is_threshold(b):
        rank = 0 if b.term == INTERCEPT else float("inf")
        return Place(rank, b.term, b.term, labels.name(b.term))
    response, node = model.fit.response, model.fit.design.terms.formula.response
    classes, name = response.class_labels, bare_name(node) if node else ""
    cuts = {
        f"{low}|{high}": f"{labels.level(name, low)} | {labels.level(name, high)}"
        for low, high in pairwise(classes)
    }
    label = labels.name(b.term, cuts.get(b.term, b.term))
    return Place(float("inf"), "thresholds", b.term, label, "Thresholds")

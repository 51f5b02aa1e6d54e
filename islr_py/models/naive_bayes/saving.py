"""How naive Bayes is stored: each predictor's distribution within each class."""

from dataclasses import replace
from functools import partial
from typing import Any

from islr_py.formula.design import FactorCoding
from islr_py.models.naive_bayes.conditionals import Floor, Normal, Shares
from islr_py.models.shared.saving import BAYES, tiny_classes
from islr_py.saving.facts import (
    Array,
    Case,
    Facts,
    ListOf,
    OneOf,
    Real,
    Record,
    Saving,
    String,
    Whole,
    Wholes,
)


def _has_each_predictor(fit: Any) -> bool:
    wanted: list[tuple[str, Any]] = []
    for (label,) in fit.design.terms.terms:
        coding = fit.design.codings[label]
        parts = [coding.labels] if isinstance(coding, FactorCoding) else range(len(coding.endings))
        wanted += [(label, part) for part in parts]
    return wanted == [
        (c.variable, c.column) if isinstance(c, Normal) else (c.name, c.levels)
        for c in fit._conditionals
    ]


_NORMAL: Facts = {
    "name": String(),
    "variable": String(),
    "column": Whole(),
    "means": Array("classes"),
    "sds": Array("classes", least=0),
}
_SHARES: Facts = {
    "name": String(),
    "levels": ListOf(String(), "labels"),
    "probabilities": ("shares", Array("classes", "labels", least=0)),
}
_FLOOR = Record(
    Floor, {"threshold": Real(0), "eps": Real(0)}, {"be above 0": lambda f: f.threshold}
)
_CONDITIONAL = OneOf(
    {
        "normal": Case(Normal, Record(partial(Normal, floor=Floor(0, 0)), _NORMAL)),
        "categorical": Case(Shares, Record(partial(Shares, floor=Floor(0, 0)), _SHARES)),
    }
)
SAVING = Saving(
    {
        **BAYES,
        "counts": ("_sizes", Wholes("classes", least=1)),
        "floor": _FLOOR,
        "distributions": ("_conditionals", ListOf(_CONDITIONAL)),
    },
    lambda fit: {"_conditionals": tuple(replace(c, floor=fit.floor) for c in fit._conditionals)},
    {"have a distribution for each predictor": _has_each_predictor},
    keeps_rows=lambda fit: tiny_classes(fit._sizes),
)

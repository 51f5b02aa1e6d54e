"""What is stored of any mixed model: its fixed effects, its variances and its groups' effects."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import SimpleNamespace as Parts
from typing import Any

from islr_py.inference.estimates import Estimates, Satterthwaite
from islr_py.inference.random_terms import VarianceComponent, random_terms
from islr_py.models.shared.saving import QUARTILES, STATISTIC, decomposition
from islr_py.saving.facts import (
    Array,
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
)

_SATTERTHWAITE: Facts = {
    "derivatives": ("slopes", Array("variances", "rank", "rank", finite=False)),
    "covariance": Array("variances", "variances", finite=False),
}
_FIXED: Facts = {
    "values": Array("columns", finite=False),
    "covariance": Array("columns", "columns", finite=False),
    "covariance_root": ("root", Maybe(Array("rank", "rank", finite=False))),
    "df": Real(0, finite=False),
    "satterthwaite": Maybe(Record(Satterthwaite, _SATTERTHWAITE)),
}
_RANDOM: Facts = {
    "position": Whole(),
    "group": String(),
    "name": String(),
    "effects": ("columns", ListOf(String(), "effects")),
    "levels": ListOf(String(), "groups"),
    "covariance_root": ("root", Array("effects", "effects")),
    "rank": Whole(0, "effects+1"),
    "modes": Array("groups", "effects"),
    "sds": Array("groups", "effects", least=0),
}
_VARIANCES = Converted(
    Record(
        Parts, {"fixed": STATISTIC, "random": ListOf(STATISTIC, "terms"), "residual": STATISTIC}
    ),
    lambda parts: Parts(fixed=parts[0], random=parts[1], residual=parts[2]),
    lambda parts: (parts.fixed, list(parts.random), parts.residual),
)
_FACTS: Facts = {
    "qr": ("solution", decomposition()),
    "fixed_effects": ("estimates", Record(partial(Estimates, ()), _FIXED)),
    "random_terms": ("components", ListOf(Record(VarianceComponent, _RANDOM), "terms")),
    "sigma": ("residual_sd", Real(0)),
    "criterion": STATISTIC,
    "converged": Flag(),
    "residual_quartiles": QUARTILES,
    "variance_parts": ("_variance_parts", Maybe(_VARIANCES)),
}


def _has_its_terms(fit: Any) -> bool:
    terms = enumerate(random_terms(fit.design.terms))
    written = [(k, term.group, fit.design.of_effects(term.effects).columns) for k, term in terms]
    return sorted((part.position, part.group, part.columns) for part in fit.components) == written


def mixed_saving(facts: Facts, derived: Callable[[Any], dict[str, Any]]) -> Saving:
    """With a model's own facts. The search's parameters are no estimate, and come from a refit."""

    def fields(fit: Any) -> dict[str, Any]:
        estimates = replace(fit.estimates, names=fit.design.columns)
        return {"estimates": estimates, "fixed": estimates.values, **derived(fit)}

    rules = {
        "have the random terms of its formula": _has_its_terms,
        "have a family": lambda fit: fit.family is not None,
        "estimate each estimable column": lambda fit: [*fit.estimates.kept] == [*fit.solution.kept],
    }
    kept = "its groups' labels and each group's estimated effects"
    return Saving({**_FACTS, **facts}, fields, rules, keeps_rows=kept, groups_needed=["random"])

"""What a reader must be told under a table of models."""

from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from islr_py.core.fit import Fit
from islr_py.core.survival import stratifying
from islr_py.errors import count
from islr_py.formula.design import INTERCEPT
from islr_py.inference.capabilities import has_counts, has_likelihood
from islr_py.reporting.papers.coefficients import ALIASED, SEPARATED, SMOOTH, ShownModel
from islr_py.reporting.papers.selection import hidden_terms
from islr_py.reporting.papers.terms import REFERENCE, unshown_references
from islr_py.results.display_names import DisplayNames
from islr_py.results.document import joined
from islr_py.results.readable import percent

_KEY = {
    REFERENCE: "marks a reference level",
    ALIASED: "marks a term that cannot be told apart from the others",
    SEPARATED: "marks a term that separation leaves with no finite estimate",
    SMOOTH: "marks a fitted curve, which no one coefficient describes",
}


def model_notes(
    models: Sequence[ShownModel], statistics: Sequence[str], level: float, labels: DisplayNames
) -> list[str]:
    """The kinds of model, what stands under each estimate, the covariance, and any cautions."""

    def where(sentence: str, holds: Callable[[ShownModel], object]) -> str:
        return _by_model(models, lambda model: sentence if holds(model) else "")

    letters = " or ".join(sorted({"zt"[m.has_t_tests] for m in models if m.has_errors}))
    names = {
        "std.error": "standard errors",
        "statistic": f"{letters} statistics",
        "p.value": "p-values",
    }
    under = ", then ".join(names[name] for name in statistics if name in names)
    are_errors = under == names["std.error"]
    has_limits, has_ratios = "conf.int" in statistics, [model for model in models if model.ratio]
    baselines = {
        "threshold" if model.fit.response.kind == "ordinal" else "intercept"
        for model in has_ratios
        if model.fit.design.terms.intercept and model.fit.response.kind != "survival"
        if not any(b.term == INTERCEPT or model.is_threshold(b) for b in model.hidden)
    }
    return [
        *_kinds(models, labels),
        *_adjustments(models, labels),
        where(
            "the intercept is for the fixed effects' reference level",
            lambda m: m.folded and any(b.term == INTERCEPT for b in m.coefficients),
        ),
        where("estimates are exponentiated", lambda model: model.ratio),
        f"An exponentiated {' or '.join(sorted(baselines))} is a baseline, not a ratio."
        * bool(baselines),
        f"Parentheses hold {under}." * bool(under and not are_errors),
        f"Brackets hold {percent(level)} confidence intervals." * has_limits,
        _by_model(models, _errors, f"standard errors{', in parentheses,' * are_errors} are "),
        "Those of ratios are by the delta method."
        * ("std.error" in statistics and any(model.has_errors for model in has_ratios)),
        _by_model(models, _intervals, "intervals are ") * has_limits,
        _by_model(models, lambda model: _references(model, labels), "interactions compare with "),
        where(
            "tests use Satterthwaite's degrees of freedom",
            lambda m: m.fit.can("mixed") and m.has_t_tests and not m.covariance,
        ),
        where(
            "effects are for the same random effects, whose SDs are on the link's scale",
            lambda m: m.fit.can("mixed") and has_counts(m.fit),
        ),
        where("estimates are unreliable, as the fit did not converge", lambda m: not m.is_regular),
        where(
            "errors and tests ignore the search that chose the model",
            lambda model: model.fit.procedure and model.has_errors,
        ),
        where(
            "R² is measured about zero, as there is no intercept",
            lambda m: not m.fit.design.terms.intercept and "r.squared" in m.fit.glance(),
        ),
    ]


def word_key(statuses: set[str]) -> str:
    """What the words in the cells stand for."""
    return " ".join(f"“{word}” {meaning}." for word, meaning in _KEY.items() if word in statuses)


def star_key(stars: Mapping[str, float]) -> str:
    """What the marks stand for."""
    return ", ".join(f"{mark} p < {np.format_float_positional(p)}" for mark, p in stars.items())


def comparison_note(models: Sequence[ShownModel], figure: str) -> str:
    """Which of the models that show an AIC or an R² may be compared by it, unless all may."""
    traits = [_traits(model.fit) for model in models]
    groups: dict[Hashable, list[str]] = {}
    for model, trait in zip(models, traits, strict=True):
        groups.setdefault(tuple(trait.values()), []).append(model.name)
    if len(groups) < 2:
        return ""
    differ = [name for name in traits[0] if len({trait[name] for trait in traits}) > 1]
    if "rows" in differ:
        # Other rows bring other values, even of the same response and weights.
        responses = {model.fit.design.response for model in models}
        differ = ["rows", *["response"] * (len(responses) > 1)]
    alike = [_joined(names) for names in groups.values() if len(names) > 1]
    verdict = f"compare {figure} only between {', or between '.join(alike)}"
    return (
        f"The models differ in their {_joined(differ)}, so "
        f"{verdict if alike else f'{figure} cannot be compared between them'}."
    )


def _traits(fit: Fit) -> dict[str, Hashable]:
    """What two likelihoods must share. The order of the rows does not matter."""
    # A density and a probability are on different scales.
    is_discrete = fit.classes is not None or has_counts(fit)
    return {**fit.row_digests(), "kind of likelihood": is_discrete}


def _by_model(
    models: Sequence[ShownModel], phrase: Callable[[ShownModel], str], lead: str = ""
) -> str:
    """A sentence of the phrases, each with the models that it holds for unless that is all."""
    holders: dict[str, list[str]] = {}
    for model in models:
        holders.setdefault(phrase(model), []).append(model.name)
    parts = [
        text if len(holders) == 1 else f"{text} in {_joined(names)}"
        for text, names in holders.items()
        if text
    ]
    sentences = [lead + "; ".join(parts)] if lead and parts else parts
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences)


def _kinds(models: Sequence[ShownModel], labels: DisplayNames) -> list[str]:
    """A kind of model that all share is named once."""
    facts = {model.name: _facts(model.fit, labels) for model in models}
    if len({model.fit.title for model in models}) == 1 < len(set(facts.values())):
        return [f"{models[0].fit.title}.", _by_model(models, lambda model: facts[model.name])]
    return [_by_model(models, lambda m: m.fit.title + f" ({facts[m.name]})" * bool(facts[m.name]))]


def _adjustments(models: Sequence[ShownModel], labels: DisplayNames) -> list[str]:
    """What each model allows for that has no row: terms that were left out, and strata."""
    holders: dict[str, list[str]] = {}
    for model in models:
        holders.setdefault(_joined(hidden_terms(model, labels) or [""]), []).append(model.name)
    unshown = [
        f"Also in {_joined(names) if len(models) > 1 else 'the model'}, but not shown: {terms}."
        for terms, names in holders.items()
        if terms
    ]

    def strata(model: ShownModel) -> str:
        names = [labels.name(name) for name in stratifying(model.fit.design)]
        return f"stratified by {_joined(names)}" if names else ""

    return [*unshown, _by_model(models, strata)]


def _facts(fit: Fit, labels: DisplayNames) -> str:
    facts = ["by REML"] * (has_likelihood(fit) and fit.is_reml)
    if (weights := fit.bare_inputs.weights) is not None:
        facts.append(
            f"weighted by {labels.name(weights)}" if isinstance(weights, str) else "weighted"
        )
        if fit.n_counted is not None:
            facts.append(f"{count(fit.n_counted, 'case')} in {count(fit._nobs, 'row')}")
    if fit.design.offsets:
        facts.append("with an offset")
    if fit.n_missing:
        facts.append(f"{count(fit.n_missing, 'incomplete row')} left out")
    return ", ".join(facts)


def _errors(model: ShownModel) -> str:
    method = model.covariance or ("model-based" if model.has_errors else "not available")
    return f"from {method}" if method.startswith("the ") else method


def _intervals(model: ShownModel) -> str:
    but = " (Wald's for thresholds)" * any(map(model.is_threshold, model.coefficients))
    return f"from the profile likelihood{but}" * model.is_profiled


def _references(model: ShownModel, labels: DisplayNames) -> str:
    levels = unshown_references(model.fit.design, labels)
    return _joined(levels) if levels else ""


def _joined(items: Sequence[str]) -> str:
    return str(joined(items))

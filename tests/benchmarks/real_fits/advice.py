"""What kinds of advice an expression is, judged by running it and comparing with the fit."""

import numpy as np

from islr_py.core.fit import Fit
from tests.benchmarks.check_rates import run_remedy

ALWAYS_HARMFUL = {"fails", "delete_rows", "drop_significant", "too_many_columns"}

# By family, or else by function. Any other model, such as rlm, is its own kind.
_MODELS = {
    **dict.fromkeys(["lm", "gam"], "gaussian"),
    **dict.fromkeys(["glm_nb", "quasipoisson", "quasibinomial"], "dispersed"),
    **dict.fromkeys(["Gamma", "inverse.gaussian"], "gamma"),
    **dict.fromkeys(["glmnet", "cv_glmnet", "ridge", "lasso"], "penalty"),
    **dict.fromkeys(["lmer", "glmer"], "mixed"),
    "polr": "ordinal",
    "multinom": "multinomial",
}
_ERRORS = {"robust": "robust_errors", "Newey-West": "newey_west", "clustered": "clustered"}
_CLEARLY_SIGNIFICANT = 0.01
_CASES_PER_COLUMN = 3


def follow(advice, fit, data):
    """The advice's kinds, and what it returns or raises."""
    if advice is None:
        return {"none"}, None
    try:
        result = run_remedy(advice, fit, data)
    except Exception as error:
        return {"fails"}, error
    kinds = {kind for word, kind in _ERRORS.items() if f"Standard errors: {word}" in str(result)}
    # A summary keeps the fit that it describes.
    if isinstance(new := getattr(result, "_fit", result), Fit):
        kinds |= _model_changes(fit, new) | _term_changes(fit, new) | _harms(fit, new)
    if {"transform_response", "transform_predictors"} <= kinds:
        kinds ^= {"transform_response", "transform_predictors", "transform_both"}
    return kinds or {"look"}, result


def _model(fit):
    name = fit.call.function.__name__
    name = fit.family.name if name in ("glm", "gam") else name
    return _MODELS.get(name, name)


def _link(fit):
    return fit.family.link.name if hasattr(fit, "family") else "identity"


def _weights(fit):
    return np.ones(len(fit.frame)) if fit.frame.weights is None else np.sort(fit.frame.weights)


def _model_changes(old, new):
    if _model(new) != _model(old):
        return {_model(new)}
    found = {
        "link": _link(new) != _link(old),
        "transform_response": new.design.response != old.design.response,
        "weights": new.nobs() == old.nobs() and not np.array_equal(_weights(new), _weights(old)),
    }
    return {kind for kind, is_found in found.items() if is_found}


def _term_changes(old, new):
    """A predictor is transformed if one new column replaces it, and curved if it gains columns."""
    before, after = old.design, new.design
    kinds = set()
    if set(before.predictors) - set(after.predictors):
        kinds.add("drop_predictor")
    if set(after.predictors) - set(before.predictors):
        kinds.add("add_variable")
    if _crossings(after) - _crossings(before):
        kinds.add("interaction")
    for name in set(before.predictors) & set(after.predictors):
        was, now = _main_effects(before, name), _main_effects(after, name)
        if now - was:
            is_replaced = len(now) == len(was) and "s(" not in {column[:2] for column in now}
            kinds.add("transform_predictors" if is_replaced else "curve")
    return kinds


def _sources(design, term):
    return frozenset(design.sources_of(*(design.terms.variables[label] for label in term)))


def _crossings(design):
    return {names for term in design.terms.terms if len(names := _sources(design, term)) > 1}


def _main_effects(design, name):
    own = [i for i, term in enumerate(design.terms.terms) if _sources(design, term) == {name}]
    return {column for column, i in zip(design.columns, design.assign, strict=True) if i in own}


def _harms(old, new):
    has_counts = old.response.weight_means != "precision"
    cases = old.response.case_weights(old.frame).sum() if has_counts else old.nobs()
    # A square or one product is never too much.
    most_columns = max(old.design.width + 2, cases / _CASES_PER_COLUMN)
    found = {
        "delete_rows": new.nobs() < old.nobs() and _model(new) != "rlm",
        "too_many_columns": new.design.width > most_columns,
        "drop_significant": _dropped_p(old, new) < _CLEARLY_SIGNIFICANT,
    }
    return {kind for kind, is_found in found.items() if is_found}


def _dropped_p(old, new):
    """The least p-value, in the old fit, of a term in a variable that the new one lacks."""
    lost = set(old.design.predictors) - set(new.design.sources)
    terms = [":".join(t) for t in old.design.terms.terms if _sources(old.design, t) & lost]
    return old.anova(type=2).loc[terms].iloc[:, -1].min() if terms else 1

"""What is particular to a mixed model, worked out with its own numbers."""

import numpy as np

from islr_py.assess.teaching import arithmetic as maths
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.inference.mixed_model import MixedModel

_CRITERION_DIGITS = 6


def mixed_lessons(fit: MixedModel) -> Lessons:
    """The variances, their shares, shrinkage and REML."""
    return _variances(fit) | _shares(fit) | _shrinkage(fit) | _reml(fit)


def _variances(fit: MixedModel) -> Lessons:
    sds = {
        f"{column} by {part.group}": sd
        for part in fit.components
        for column, sd in zip(part.columns, part.sd, strict=True)
    }
    first = fit.components[0]
    sds |= {} if fit.family.is_discrete else {"the residuals": fit.residual_sd}
    lines = [line(f"variance of {k}", maths.squared(sd), sd**2) for k, sd in sds.items()]
    words = {"column": first.columns[0], "group": first.group, "link": _link(fit)}
    words |= {"reach": 1.96 * first.sd[0]}
    return lesson("variance components", "variance_components", "variance = SD²", lines, **words)


def _shares(fit: MixedModel) -> Lessons:
    fixed, parts, rest = fit.variance_parts()
    between, whole = sum(parts), fixed + sum(parts) + rest
    share = between / (between + rest)
    has_slopes = any(fit.term_of(part).effects.terms for part in fit.components)
    words = {"link": _link(fit), "has_slopes": has_slopes, "has_several": len(fit.n_groups) > 1}
    lines = [line("between", maths.total(parts), between)] if parts[1:] else []
    lines.append(line("ICC", Number(between) / (Number(between) + rest), share))
    formula = "ICC = between / (between + within)"
    lessons = lesson("ICC", "icc", formula, lines, share=share, **words)
    total = maths.total([fixed, between, rest])
    lines = [
        line("marginal R²", Number(fixed) / total, fixed / whole),
        line("conditional R²", (Number(fixed) + between) / total, (fixed + between) / whole),
    ]
    formula = "marginal R² = fixed / total, where total = fixed + between + within"
    formula += "\nconditional R² = (fixed + between) / total"
    return lessons | lesson("R2", "mixed_r_squared", formula, lines, **words)


def _shrinkage(fit: MixedModel) -> Lessons:
    """For the group that is furthest out, in the first term that varies."""
    part = next((part for part in fit.components if part.rank), None)
    if part is None:
        return {}
    term, k = fit.term_of(part), int(np.flatnonzero(part.sd)[-1])
    j, column = int(np.abs(part.modes[:, k]).argmax()), part.columns[k]
    mode, words = part.modes[j, k], {"row": f"{part.group} = {part.levels[j]}", "name": column}
    if fit.family.is_discrete or term.effects.terms:
        fixed = dict(zip(fit.design.columns, np.nan_to_num(fit.fixed), strict=True)).get(column, 0)
        lines = [line("own coefficient", Number(fixed) + mode, fixed + mode)]
        formula = "a group's own coefficient = β̂ + û"
        return lesson("shrinkage", "shrinkage", formula, lines, kept=None, **words)
    is_own, weights = part.positions(term.groups(fit.frame)) == j, fit.prior_weights
    gaps = fit.observed(fit.frame) - fit.linear_predictor(fit.frame) + mode
    n, gap = weights[is_own].sum(), np.average(gaps[is_own], weights=weights[is_own])
    between, within = part.sd[0] ** 2, fit.residual_sd**2
    kept = between / (between + within / n)
    lines = [
        line("k", Number(between) / (Number(between) + Number(within) / n), kept),
        line("û", Number(kept) * gap, mode),
    ]
    size = "n" if fit.frame.weights is None else "Σ w"
    formula = f"û = k × the group's mean gap, where k = between / (between + within / {size})"
    return lesson("shrinkage", "shrinkage", formula, lines, kept=kept, **words)


def _reml(fit: MixedModel) -> Lessons:
    if not fit.is_reml:
        return {}
    likelihood = fit.log_lik()
    misfit = Number(-2) * float(likelihood)
    lines = [line("REML criterion", misfit, fit.criterion, _CRITERION_DIGITS)]
    formula = "REML criterion = −2 log L of what the fixed terms leave"
    lessons = lesson("REML", "reml", formula, lines, p=fit.rank)
    lines = [line("AIC", misfit + Number(2) * likelihood.df, fit.aic(), _CRITERION_DIGITS)]
    return lessons | lesson("AIC", "reml_aic", "AIC = REML criterion + 2 k", lines)


def _link(fit: MixedModel) -> str | None:
    return None if fit.link_name == "identity" else fit.link_name

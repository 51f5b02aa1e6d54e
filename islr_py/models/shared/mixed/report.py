"""A mixed model's headline figures, and what its coefficients mean."""

from dataclasses import replace

from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning, linear_meaning
from islr_py.inference.mixed_model import MixedModel
from islr_py.results.document import Description, Headline, Prose
from islr_py.results.readable import readable
from islr_py.results.wording import say


def describe(fit: MixedModel) -> Description:
    """A report adds the findings, and the section on the groups."""
    fixed, between, rest = fit.variance_shares()
    link, shared = None if fit.link_name == "identity" else fit.link_name, sum(between.values())
    scale, has_terms = f", {link} scale" if link else "", bool(fit.design.terms.terms)
    headlines = [
        Headline("ICC", readable(shared / (1 - fixed)), f"groups' share of what is left{scale}"),
        Headline("Marginal R²", readable(fixed), f"share of variance, fixed terms{scale}"),
        Headline("Conditional R²", readable(fixed + shared), f"with the groups' effects{scale}"),
    ]
    division = say(
        "mixed.report.division",
        response=fit.design.response,
        link=link,
        marginal=fixed if has_terms else None,
        parts=[(group, share / (1 - fixed)) for group, share in between.items()],
        within=rest / (1 - fixed),
        trials=fit.prior_weights[fit.prior_weights > 0].mean() * (fit.response.kind == "trials"),
    )
    settings = {
        "Groups": ", ".join(f"{n:,} of {group}" for group, n in fit.n_groups.items()),
        "Fitted by": "REML" if fit.is_reml else "Laplace's approximation" if link else "ML",
    }
    if fit.stopped_short or fit.unbounded.any():
        return fit.description([], [], [], settings)
    return fit.description(headlines if has_terms else headlines[:1], [division], [], settings)


def coefficient_meaning(fit: MixedModel, position: int) -> CoefficientMeaning:
    """As in lm or glm. Through a link, it is for given random effects, not the population."""
    meaning = linear_meaning(fit, fit.family if fit.family.is_discrete else None)
    if fit.family.is_discrete:
        given = say("lessons.scale.same_effects")
        ratio = meaning.ratio and replace(
            meaning.ratio, subject=Prose(meaning.ratio.subject, " ", given)
        )
        meaning = CoefficientMeaning(Prose(meaning.scale or "", " ", given), ratio)
    return replace(meaning, is_regular=not (fit.stopped_short or fit.unbounded[position]))

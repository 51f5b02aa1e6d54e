"""The call of R's ``glm``, or of a function like it."""

from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.results.code import Code, RCall


def r_code(fit: GeneralisedModel, package: str = "stats") -> RCall:
    """In R the link goes with the family."""
    family, given = fit.family, fit.call.given()
    link = "" if family.link.name == family.links[0] else f'(link = "{family.link.name}")'
    others = {name: value for name, value in given.items() if name not in ("family", "link")}
    return fit.call.r(None, {"family": Code(family.name + link), **others}, package)

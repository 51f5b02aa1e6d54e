"""The call of R's ``gam``."""

from islr_py.formula.r_source import in_r
from islr_py.models.gam.fit import GamFit
from islr_py.models.glm.r_code import r_code as glm_call
from islr_py.results.code import Code, RCall


def r_code(fit: GamFit) -> RCall:
    """R's function cannot choose a term's smoothness, so it is given what REML chose."""
    chosen = [label for label, term in fit.smooths.items() if term.set_by == "REML"]
    added = {label: ("df", f"{fit.df[label]:.3f}") for label in chosen}
    return glm_call(fit, "gam").with_arguments(formula=Code(in_r(fit.design.terms.formula, added)))

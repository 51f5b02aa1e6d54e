"""What the penalty means for the checks."""

from islr_py.assess.checks.finding import Finding
from islr_py.assess.checks.stand_ins import unshrunk_regression
from islr_py.assess.checks.working_regression import Regression
from islr_py.models.glmnet.fit import PathFit
from islr_py.numerics.families import family_named
from islr_py.results.document import Prose
from islr_py.results.wording import say


def unshrunk(fit: PathFit) -> Regression | Prose:
    """The model of the same family, without the penalty."""
    return unshrunk_regression(fit, family_named(fit.penalty.family))


def separation(fit: PathFit) -> Finding | None:
    """For classes and counts, the penalty rules out its harm."""
    if fit.response.kind != "binary" and fit.penalty.family != "poisson":
        return None
    return Finding("ok", say("checks.separation.penalised"), "coef(fit)")

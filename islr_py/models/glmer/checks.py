"""The check that only glmer needs: estimates that are not finite."""

from islr_py.assess.checks.finding import CorrectedErrors, Finding, RemedyKind, named
from islr_py.inference.separation import separating_terms
from islr_py.models.glmer.fit import GlmerFit, _Problem, _pure_groups
from islr_py.results.document import Prose
from islr_py.results.wording import say

# The rows of a group often agree, so more must be separated than in glm.
_FEWEST_SEPARATED = 30


def separation(fit: GlmerFit) -> Finding:
    """By the fixed terms, as in glm; or by the groups, if none of them has both outcomes."""
    problem = _Problem.of(fit.frame, fit.family)
    if notes := _pure_groups(problem):
        return Finding("problem", Prose(notes[0]), errors=CorrectedErrors())
    if (found := problem.separation) is None:
        return Finding("ok", say("checks.separation.none"))
    sides, n = fit.family.sides(problem.outcome.y), int(found.rows.sum())
    terms = separating_terms(fit.frame, fit.solution.kept, found, sides)
    is_problem = n >= _FEWEST_SEPARATED and 2 * n > fit.nobs()
    counts = {"n": fit.nobs(), "n_terms": len(terms), "n_separated": n, "are_cases": False}
    counts["n_undetermined"] = int(found.undetermined.sum())
    text = say("checks.separation.finding", terms=named(terms), is_problem=True, **counts)
    remedy, kind = 'drop1(fit, test="Chisq")', RemedyKind.OTHER
    return Finding("problem" if is_problem else "caution", text, remedy, kind=kind)

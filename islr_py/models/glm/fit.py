"""Generalised linear models by maximum likelihood."""

from typing import Any, ClassVar, Self

from islr_py.arguments import known_keywords, positive, whole_number
from islr_py.arrays import ArrayLike
from islr_py.data.frames import Data
from islr_py.data.partitioned import is_partitioned
from islr_py.formula.inputs import Contrasts, Env, Inputs, PerRow
from islr_py.inference import family_outcome
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.estimates import Covariance
from islr_py.inference.family_outcome import Outcome
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.glm_notes import hazard_notes
from islr_py.inference.separation import separation_in
from islr_py.interface import Call, Training, response_of, training_frame
from islr_py.models.glm.summary import GlmSummary
from islr_py.numerics.families import family_named
from islr_py.numerics.irls import EPSILON, MAXIT, Iterated, Problem, irls
from islr_py.numerics.separation import Separation
from islr_py.out_of_core.generalised import PartitionedGeneralised

_TITLES = {
    ("binomial", "logit"): "Logistic regression",
    ("binomial", "probit"): "Probit regression",
    ("poisson", "log"): "Poisson regression",
}


class GlmFit(GeneralisedModel):
    """A generalised linear model: g(E y) = Xb, plus any offset."""

    _predicts_lazily: ClassVar[bool] = True

    @classmethod
    def of(
        cls, call: Call, training: Training, outcome: Outcome, problem: Problem, result: Iterated
    ) -> Self:
        """The fit at which the iteration stopped."""
        refuse_too_wide(training.frame, result.solution.rank)
        separation = separation_in(problem, result)
        return cls(call=call, **family_fields(training, outcome, problem, result, separation))

    @property
    def title(self) -> str:
        name, link = self.family.name, self.family.link.name
        return _TITLES.get((name, link), f"Generalised linear model ({name}, {link} link)")

    def summary(self, vcov: Covariance = None, *, level: float | None = None) -> GlmSummary:
        """R's summary. ``vcov`` is, say, "HC1" or "~ firm"; ``level`` adds intervals."""
        return GlmSummary(self, vcov, level)


class PartitionedGlmFit(PartitionedGeneralised, GlmFit):
    """The result of ``glm`` on a Dask frame or a folder."""

    in_memory_class = GlmFit


@known_keywords
def glm(
    formula: str,
    data: Data,
    family: str = "gaussian",
    *,
    link: str | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    start: ArrayLike | None = None,
    epsilon: float = EPSILON,
    maxit: int = MAXIT,
    env: Env = None,
) -> GlmFit:
    """Fit a generalised linear model, g(E y) = Xb, by minimising the deviance.

    Parameters
    ----------
    formula : str
        An R formula. A binomial response is two classes, of which the second is modelled; or
        proportions, with the numbers of trials as ``weights``; or ``cbind(successes, failures)``.
    family : str
        "gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian", "quasibinomial" or
        "quasipoisson". R's ``"binomial(link = probit)"`` is understood too.
    link : str, optional
        Such as "probit", "cloglog" or "log". By default, the family's canonical link.
    data, subset, weights, offset, contrasts, env
        As in ``lm``.
    start : array, optional
        Coefficients to start from.
    epsilon, maxit : optional
        Stop when the deviance changes by less than this share, or after this many steps.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> fit = glm("default ~ balance", load_data("Default"), family="binomial")
    >>> coef(fit).round(4)
    (Intercept)   -10.6513
    balance         0.0055
    Name: logit P(default = Yes), dtype: float64
    """
    chosen = family_named(family, link)
    control = checked_control(epsilon, maxit)
    if is_partitioned(data):
        shared = {"subset": subset, "weights": weights, "offset": offset, "contrasts": contrasts}
        options = {"family": family, "link": link, "start": start, **control}
        return PartitionedGlmFit.of_partitions(glm, formula, data, shared | {"env": env}, options)
    inputs = Inputs.of(formula, data, subset, weights, env, offset=offset, contrasts=contrasts)
    frame = training_frame(inputs, copies=1.4)
    outcome = family_outcome.family_outcome(frame, chosen)
    frame = family_outcome.without_empty_trials(frame, outcome)
    refuse_too_wide(frame)
    problem = family_outcome.problem_of(frame, outcome, chosen, control)
    first = None if start is None else family_outcome.starting_values(frame.design, start)
    result = irls(problem, None if first is None else problem.plus_offset(problem.x @ first))
    call = Call.of(glm, inputs, family=family, link=link, start=start, **control)
    return GlmFit.of(call, Training(inputs, frame), outcome, problem, result)


def family_fields(
    training: Training,
    outcome: Outcome,
    problem: Problem,
    result: Iterated,
    separation: Separation | None,
) -> dict[str, Any]:
    """The fields of any GeneralisedModel but its call, with a note of each hazard."""
    frame, family = training.frame, problem.family
    return {
        "training": training,
        "response": response_of(frame, outcome.classes, family=family),
        "notes": tuple(hazard_notes(frame, outcome, family, result, separation)),
        "solution": result.solution,
        "working_weights": result.working_weights,
        "working_residuals": problem.working(result.predictor, result.mean)[0],
        "family": family,
        "outcome": outcome,
        "iterated": result,
        "separation": separation,
    }


def checked_control(epsilon: float, maxit: int) -> dict[str, float]:
    """The stopping rule's arguments, by name."""
    epsilon, maxit = positive("epsilon", epsilon), whole_number("maxit", maxit, 1, 10_000)
    return {"epsilon": epsilon, "maxit": maxit}

"""The result of ``glm``. Its tests, intervals and residuals are those of any family."""

from typing import Self

from islr_py.core.call import Call
from islr_py.core.response import response_of
from islr_py.core.training import Training
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.estimates import Covariance
from islr_py.inference.family_outcome import Outcome
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.separation import separation_in
from islr_py.models.glm.notes import hazard_notes
from islr_py.models.glm.summary import GlmSummary
from islr_py.numerics.families import Binomial
from islr_py.numerics.irls import Iterated, Problem

_TITLES = {
    ("binomial", "logit"): "Logistic regression",
    ("binomial", "probit"): "Probit regression",
    ("poisson", "log"): "Poisson regression",
}


class GlmFit(GeneralisedModel):
    """A generalised linear model: g(E y) = Xb, plus any offset."""

    @classmethod
    def of(
        cls, call: Call, training: Training, outcome: Outcome, problem: Problem, result: Iterated
    ) -> Self:
        """The fit at which the iteration stopped, with a note of each hazard."""
        frame = training.frame
        refuse_too_wide(frame, result.solution.rank)
        separation = separation_in(problem, result)
        return cls(
            call=call,
            training=training,
            response=response_of(
                frame, outcome.classes, is_binomial=isinstance(problem.family, Binomial)
            ),
            notes=tuple(hazard_notes(frame, outcome, problem.family, result, separation)),
            solution=result.solution,
            working_weights=result.working_weights,
            working_residuals=problem.working(result.predictor, result.mean)[0],
            family=problem.family,
            outcome=outcome,
            iterated=result,
            separation=separation,
        )

    @property
    def title(self) -> str:
        name, link = self.family.name, self.family.link.name
        return _TITLES.get((name, link), f"Generalised linear model ({name}, {link} link)")

    def summary(self, vcov: Covariance = None) -> GlmSummary:
        """R's summary. ``vcov`` is a type such as "HC3", or a matrix from ``vcov()``."""
        return GlmSummary(self, vcov)

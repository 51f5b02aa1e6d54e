"""Lessons on prior and posterior probabilities."""

from typing import Protocol

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, total
from islr_py.core.response import Response
from islr_py.formula.frame import ModelFrame
from islr_py.results.printing import label_text

_MOST_LINES = 6


class HasPrior(Protocol):
    """A classifier that applies Bayes' theorem."""

    @property
    def prior(self) -> pd.Series: ...
    @property
    def frame(self) -> ModelFrame: ...
    @property
    def response(self) -> Response: ...
    def predict_probabilities(self, frame: ModelFrame) -> Floats: ...


def prior_lesson(fit: HasPrior) -> Lessons:
    counts = np.bincount(fit.response.observed(fit.frame))
    n, prior = counts.sum(), fit.prior
    given = [] if np.allclose(prior, counts / n) else list(prior.iloc[:_MOST_LINES])
    symbol = "share" if given else "prior"
    lines = [
        line(f"{symbol} of {label_text(level)}", Number(size) / n, size / n)
        for level, size in zip(prior.index[:_MOST_LINES], counts, strict=False)
    ]
    formula = f"{symbol} = rows in the class / all rows"
    return lesson("prior", "prior", formula, lines, response=fit.response.label, given=given)


def posterior_lesson(fit: HasPrior, row: int, name: str) -> Lessons:
    posterior, prior = fit.predict_probabilities(fit.frame)[row], fit.prior.to_numpy()
    if len(prior) > _MOST_LINES or not prior.all():
        return {}
    best, densities = int(posterior.argmax()), posterior / prior
    products = [Number(p) * f for p, f in zip(prior, densities / densities.max(), strict=True)]
    formula = "posterior = prior × density / Σ (prior × density), over the classes"
    lines = [line("posterior", products[best] / total(products), posterior[best])]
    words = {"row": name, "response": fit.response.label, "level": fit.response.class_labels[best]}
    return lesson("posterior", "posterior", formula, lines, **words)

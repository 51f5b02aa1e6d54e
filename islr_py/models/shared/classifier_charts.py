"""What classifiers' plots, reports and lessons show of their predictions."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, total
from islr_py.core.fit import Fit
from islr_py.core.result import ChartMaker
from islr_py.inference import boundary_plots as boundaries
from islr_py.inference.effect_plots import effect_charts, effect_panels
from islr_py.models.shared.priors import BayesClassifier
from islr_py.models.shared.training_error import training_error
from islr_py.results.document import Headline, Section
from islr_py.results.printing import label_text
from islr_py.results.readable import percent

_MOST_LINES = 6


def training_headline(fit: Fit) -> Headline:
    """The training error. A report adds the held-out error and its baseline."""
    return Headline("Training error", percent(training_error(fit)), "misclassified, training rows")


def prediction_makers(fit: Fit) -> dict[str | int, ChartMaker]:
    """Plots of the predictions. The boundary comes first wherever it can be drawn."""
    makers: dict[str, ChartMaker] = {
        "effects": effect_charts,
        "boundary": boundaries.boundary_charts,
    }
    order = reversed(makers) if fit.training and boundaries.has_boundary(fit) else makers
    return {name: partial(makers[name], fit) for name in order}


def prediction_sections(fit: Fit, ranked: Sequence[str] = ()) -> list[Section]:
    """The effect plots, and the boundary in the first two continuous predictors of ``ranked``."""
    known = boundaries.continuous_predictors(fit.frame)
    best_first = dict.fromkeys(name for name in (*ranked, *known) if name in known)
    chosen = list(best_first)[:2]
    blocks = [
        *boundaries.boundary_panels(fit, [n for n in known if n in chosen]),
        *([] if fit.can("coefficients") else effect_panels(fit)),  # Findings bring their own.
    ]
    return [Section("predictions", "What the model predicts", blocks)] if blocks else []


def prior_lesson(fit: BayesClassifier) -> Lessons:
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


def posterior_lesson(fit: BayesClassifier, row: int, name: str) -> Lessons:
    posterior, prior = fit.predict_probabilities(fit.frame)[row], fit.prior.to_numpy()
    if len(prior) > _MOST_LINES or not prior.all():
        return {}
    best, densities = int(posterior.argmax()), posterior / prior
    products = [Number(p) * f for p, f in zip(prior, densities / densities.max(), strict=True)]
    formula = "posterior = πₖ fₖ(x) / Σ π f(x), summed over the classes"
    lines = [line("posterior", products[best] / total(products), posterior[best])]
    words = {"row": name, "response": fit.response.label, "level": fit.response.class_labels[best]}
    return lesson("posterior", "posterior", formula, lines, **words)

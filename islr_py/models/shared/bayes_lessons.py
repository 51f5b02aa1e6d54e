"""Lessons on prior and posterior probabilities."""

from typing import Any

import numpy as np

from islr_py.assess.teaching.arithmetic import (
    Lessons,
    Number,
    lesson,
    line,
    total,
)
from islr_py.data.vectors import level_label
from islr_py.results.document import Name
from islr_py.results.printing import label_text
from islr_py.results.readable import readable

_MOST_LINES = 6


def prior_lesson(fit: Any) -> Lessons:
    counts = np.bincount(fit.observed(fit.frame))
    n, prior = counts.sum(), fit.prior
    is_given = not np.allclose(prior, counts / n)
    symbol = "share" if is_given else "prior"
    given = ", ".join(map(readable, prior.iloc[:_MOST_LINES]))
    return lesson(
        "prior",
        "Prior probabilities",
        f"{symbol} = rows in the class / all rows",
        [
            line(f"{symbol} of {label_text(level)}", Number(size) / n, size / n)
            for level, size in zip(prior.index[:_MOST_LINES], counts, strict=False)
        ],
        "A prior is the chance of each class of ",
        Name(fit.design.response),
        " before any predictor is seen.",
        f" This fit uses the priors that you gave ({given}), not these shares." if is_given else "",
    )


def posterior_lesson(fit: Any, row: int, name: str) -> Lessons:
    assert fit.classes is not None
    posterior, prior = fit.predict_probabilities(fit.frame)[row], fit.prior.to_numpy()
    if len(prior) > _MOST_LINES or not prior.all():
        return {}
    best, densities = int(posterior.argmax()), posterior / prior
    products = [Number(p) * f for p, f in zip(prior, densities / densities.max(), strict=True)]
    return lesson(
        "posterior",
        f"Posterior probability of {name}",
        "posterior = prior × density / Σ (prior × density), over the classes",
        [line("posterior", products[best] / total(products), posterior[best])],
        "Bayes' theorem gives the probability of ",
        Name(f"{fit.design.response} = {level_label(fit.classes[best])}"),
        ", the likeliest class for this row. A density says how usual the row's predictors are "
        "within a class. Only their ratios matter, so the largest is shown as 1.",
    )

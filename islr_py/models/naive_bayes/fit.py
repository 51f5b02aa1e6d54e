"""Naive Bayes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, number, positive
from islr_py.arrays import Floats, Ints
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.data.vectors import Level
from islr_py.errors import FormulaError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, PerRow
from islr_py.interface import Training, class_response, refuse_unused
from islr_py.models.naive_bayes.conditionals import Conditional, Floor, Normal, fitted_conditionals
from islr_py.models.shared import priors
from islr_py.models.shared.priors import BayesClassifier
from islr_py.results.tables import Table


@known_keywords
def naive_bayes(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    laplace: float = 0,
    threshold: float = 0.001,
    eps: float = 0,
    env: Env = None,
) -> "NaiveBayesFit":
    """Classify by naive Bayes: P(class | x) ∝ P(class) Π f(xⱼ | class).

    Each f is a normal density for a numeric predictor, and a table of proportions for a factor.
    A missing value is skipped, in fitting and in prediction, and the rest of its row is used.

    Parameters
    ----------
    formula, data, subset, env
        As for :func:`lm`, without interactions. ``weights`` is refused.
    laplace : float
        Added to the count of each level in each class.
    threshold, eps : float
        A proportion, density or standard deviation of ``eps`` or less is replaced by
        ``threshold``, so that no one predictor rules a class out.

    Returns
    -------
    NaiveBayesFit
        ``.tables`` has each predictor's means and SDs, or proportions, by class. ``.apriori`` has
        the classes' counts, and ``.prior`` their shares.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = naive_bayes("default ~ balance + student", load_data("Default"))
    >>> fit.tables["student"].round(3)
    student     No    Yes
    Y
    No       0.709  0.291
    Yes      0.619  0.381
    """
    floor = Floor(positive("threshold", threshold), number("eps", eps, 0))
    training = Training.of(formula, data, subset, weights, env, keeps_incomplete=True)
    frame = training.frame
    response = class_response(frame, "naive_bayes")
    refuse_unused(frame, "naive_bayes", weights=True)
    priors.require_predictors(frame, "naive_bayes")
    if joint := [term for term in frame.design.terms.terms if len(term) > 1]:
        raise FormulaError(
            f"naive_bayes() treats predictors as independent, so it cannot fit the interaction "
            f"{':'.join(joint[0])}. Join the terms with +, or combine factors with interaction()."
        )
    conditionals = fitted_conditionals(frame, response, number("laplace", laplace, 0), floor)
    options = {"laplace": laplace, "threshold": threshold, "eps": eps}
    notes = _constant_notes(conditionals, response.labels, floor)
    return NaiveBayesFit(
        **training.fields(naive_bayes, options, response.levels, notes),
        shares=priors.prior_shares(None, response),
        _sizes=response.counts(),
        _conditionals=tuple(conditionals),
        floor=floor,
    )


def _constant_notes(
    conditionals: Sequence[Conditional], labels: Sequence[str], floor: Floor
) -> list[str]:
    constant = [c for c in conditionals if isinstance(c, Normal) and not c.sds.all()]
    if not constant:
        return []
    first, *others = constant
    return [
        f"{first.name!r} is constant within class {labels[int(first.sds.argmin())]!r}, so its "
        f"standard deviation there is taken as {floor.threshold:g}, and it can outweigh the other "
        "predictors. Remove it, or make it a factor()."
        + (f" Also constant within a class: {listing(c.name for c in others)}." if others else "")
    ]


class NaiveBayesFit(BayesClassifier):
    """The result of ``naive_bayes``."""

    _sizes: Ints
    _conditionals: tuple[Conditional, ...]
    floor: Floor

    simpler_when_larger = ("laplace",)

    @property
    def apriori(self) -> pd.Series:
        """The number of rows in each class."""
        return pd.Series(self._sizes, self._class_index, name="count", copy=True)

    @property
    def levels(self) -> list[Level]:
        """The classes."""
        return list(self.classes or ())

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """For each predictor, a row for each class: its mean and SD, or its levels' proportions."""
        return {c.name: c.table(self._class_index) for c in self._conditionals}

    def tidy(self) -> pd.DataFrame:
        """A row for each mean, SD and proportion in each class."""
        rows = [
            (name, parameter, level, estimate)
            for name, table in self.tables.items()
            for parameter, column in table.items()
            for level, estimate in column.items()
        ]
        return Table.of(pd.DataFrame(rows, columns=["term", "parameter", "class", "estimate"]))

    def glance(self) -> pd.DataFrame:
        """The training error and the number of rows."""
        return one_row({"training.error": self._training_error, "nobs": self.nobs()})

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        logs = np.zeros((len(frame), len(self._sizes)))
        for conditional in self._conditionals:
            logs += conditional.log_densities(frame)
        return priors.posterior(logs, self.shares)

    @property
    def _class_index(self) -> pd.Index:
        return pd.Index(list(self.classes or ()), name="Y")

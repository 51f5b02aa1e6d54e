"""What linear and quadratic discriminant analysis share: a normal distribution for each class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Classifier
from islr_py.core.response_checks import refuse_unused
from islr_py.core.summaries import one_row, with_missingness
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor, Level
from islr_py.errors import DataError, listing, quietly
from islr_py.formula.frame import ModelFrame
from islr_py.models.shared.classifier_predictors import class_moments, require_predictors, squarable
from islr_py.models.shared.discriminant.class_tests import Sphering, mean_tests
from islr_py.models.shared.discriminant.summary import DiscriminantSummary
from islr_py.models.shared.priors import Prior, checked_prior, posterior, prior_shares
from islr_py.models.shared.training_error import training_error
from islr_py.results.printing import matrix_text, vector_text
from islr_py.results.tables import Table


@dataclass(frozen=True, eq=False)
class Groups:
    """The training rows by class: a row of ``means`` and of ``squares`` about them for each."""

    codes: Ints
    counts: Ints
    means: Floats
    squares: Floats

    @classmethod
    def of(cls, frame: ModelFrame, response: Factor, model: str) -> "Groups":
        """Summarise the classes, refusing what no discriminant analysis can use."""
        refuse_unused(frame, model, weights=True)
        require_predictors(frame, model)
        if len(response) == len(response.levels):
            raise DataError(
                f"Each class of {frame.design.response} has only one row, so the spread within "
                "classes is unknown."
            )
        means, squares = class_moments(frame.predictor_matrix, response)
        if len(constant := np.flatnonzero(~squares.any(axis=0))):
            names = listing(frame.predictor_columns[column] for column in constant)
            raise DataError(
                f"{model}() cannot use {names}: constant within each class of "
                f"{frame.design.response}. Such a predictor gives the class away or says nothing. "
                "Remove it from the formula."
            )
        return cls(response.codes, response.counts(), means, squares)

    @property
    def df(self) -> int:
        """The pooled covariance's divisor, n - K."""
        return len(self.codes) - len(self.counts)

    def deviations(self, frame: ModelFrame) -> Floats:
        """The training rows, less their class's means."""
        return frame.predictor_matrix - self.means[self.codes]


class Discriminant(Classifier):
    """The base of the results of ``lda`` and ``qda``."""

    groups: Groups
    shares: Floats

    @property
    def prior(self) -> pd.Series:
        """Each class's prior probability."""
        return pd.Series(self.shares, self._class_index, name="prior", copy=True)

    @property
    def lev(self) -> list[Level]:
        """The classes."""
        return list(self.classes or ())

    @property
    def N(self) -> int:
        """The number of rows used."""
        return self.nobs()

    @property
    def counts(self) -> pd.Series:
        """The number of rows in each class."""
        return pd.Series(self.groups.counts, self._class_index, name="count", copy=True)

    @property
    def means(self) -> pd.DataFrame:
        """Each class's mean of each column."""
        columns = list(self.frame.predictor_columns)
        return pd.DataFrame(self.groups.means, self._class_index, columns, copy=True)

    @property
    def pooled(self) -> Sphering:
        """The sphering of the pooled within-class covariance."""
        raise NotImplementedError

    @property
    def r_call(self) -> str:
        return f"library(MASS)\n{self._r_text}"

    def __str__(self) -> str:
        call = with_missingness(f"Call:\n{self._r_text}", self.frame)
        return (
            f"{call}\n\nPrior probabilities of groups:\n{vector_text(self.prior)}"
            f"\n\nGroup means:\n{matrix_text(self.means)}"
        )

    def summary(self) -> DiscriminantSummary:
        """What R prints, then tests of the predictors and of equal covariances."""
        return DiscriminantSummary(self)

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
        prior: Prior = None,
    ) -> pd.Series | pd.DataFrame:
        """The class, or with ``type="prob"`` the posteriors. ``prior`` replaces the fit's.

        With two classes, ``threshold`` is the posterior above which the second is chosen.
        """
        return self._under(prior)._prediction(self.frame_for(newdata), type, threshold)

    def mahalanobis(self) -> pd.Series:
        """Each training row's squared distance from its class's mean, (x - μ)'Σ⁻¹(x - μ).

        Σ is pooled for ``lda``, and the class's own for ``qda``.
        """
        return self.frame.series(self._own_distances(), "mahalanobis")

    def tidy(self) -> pd.DataFrame:
        """For each column alone, Wilks' lambda and the F test that the class means are equal."""
        table = mean_tests(self.groups.means, self.groups.squares, self.groups.counts)
        table.columns = pd.Index(["wilks", "statistic", "p.value"])
        table.insert(0, "term", list(self.frame.predictor_columns))
        return Table.of(table)

    def glance(self) -> pd.DataFrame:
        """Wilks' test of all the columns together, and the training error."""
        test = self.summary().wilks
        figures = {
            "wilks": test.statistic if test else np.nan,
            "statistic": test.parameters["F"] if test else np.nan,
            "p.value": test.p_value if test else np.nan,
            "training.error": training_error(self),
            "nobs": self.nobs(),
        }
        return one_row(figures)

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        return posterior(self._log_densities(squarable(frame.predictor_matrix)), self.shares)

    def _under(self, prior: Prior) -> Self:
        """The same distributions, with another prior if one is given."""
        if prior is None:
            return self
        response = Factor(self.groups.codes, self.classes or ())
        with quietly():
            return replace(self, shares=prior_shares(checked_prior(prior, response), response))

    def _log_densities(self, x: Floats) -> Floats:
        """A column for each class, up to a constant in each row."""
        raise NotImplementedError

    def _own_distances(self) -> Floats:
        raise NotImplementedError

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        table = super()._augmented(frame)
        if self.is_training(frame):
            table[".mahalanobis"] = self._own_distances()
        return table

    @property
    def _class_index(self) -> pd.Index:
        return pd.Index(list(self.classes or ()))

    @property
    def _r_text(self) -> str:
        given = self.call.given()
        return self.call.r(None, {**given, "prior": self.shares} if "prior" in given else given)

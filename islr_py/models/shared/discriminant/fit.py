"""What linear and quadratic discriminant analysis share: a normal distribution for each class."""

from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.core.summaries import one_row, with_missingness
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor, Level
from islr_py.formula.frame import ModelFrame
from islr_py.inference.classical.result import HypothesisTest
from islr_py.models.shared import priors
from islr_py.models.shared.discriminant.groups import Groups, Sphering
from islr_py.models.shared.discriminant.summary import (
    DiscriminantSummary,
    box_m,
    box_test,
    mean_tests,
    wilks_test,
)
from islr_py.models.shared.priors import BayesClassifier, Prior
from islr_py.results.code import RCall
from islr_py.results.printing import matrix_text, vector_text
from islr_py.results.tables import Table


class Discriminant(BayesClassifier):
    """The base of the results of ``lda`` and ``qda``."""

    groups: Groups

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
        columns = list(self.groups.columns)
        return pd.DataFrame(self.groups.means, self._class_index, columns, copy=True)

    @property
    def _codes(self) -> Ints:
        return np.asarray(self.observed(self.frame))

    @property
    def _deviations(self) -> Floats:
        return self.groups.deviations(self.frame, self._codes)

    @cached_property
    def _pooled(self) -> Sphering:
        """The sphering of the pooled within-class covariance."""
        return Sphering.of(self._deviations, self.groups.df)

    @property
    def _wilks(self) -> HypothesisTest | None:
        sphered = (self.groups.means - self.groups.means[0]) @ self._pooled.matrix
        return wilks_test(sphered, self.groups.counts, self.formula)

    @cached_property
    def _box_m(self) -> float | None:
        return box_m(self._deviations @ self._pooled.matrix, self._codes)

    @cached_property
    def _column_vifs(self) -> Floats:
        """For each column, its term's variance inflation factor."""
        assign = self.design.assign
        return self.vif()["VIF"].to_numpy()[assign[assign >= 0]]

    def summary(self) -> DiscriminantSummary:
        """What R prints, then tests of the predictors and of equal covariances."""
        m, df = self._box_m, self.groups.counts - 1
        tests = self._wilks, None if m is None else box_test(m, df, self._pooled.rank, self.formula)
        distances = self.mahalanobis() if self.training else None
        return DiscriminantSummary(self, self.groups, self._column_vifs, distances, *tests)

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
        table = mean_tests(self.groups).set_axis(["wilks", "statistic", "p.value"], axis=1)
        return Table.of(table.rename_axis("term").reset_index())

    def glance(self) -> pd.DataFrame:
        """Wilks' test of all the columns together, and the training error."""
        test = self._wilks
        figures = {
            "wilks": test.statistic if test else np.nan,
            "statistic": test.parameters["F"] if test else np.nan,
            "p.value": test.p_value if test else np.nan,
            "training.error": self._training_error,
            "nobs": self.nobs(),
        }
        return one_row(figures)

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        return priors.posterior(
            self._log_densities(priors.squarable(frame.predictor_matrix)), self.shares
        )

    def _under(self, prior: Prior) -> Self:
        """The same distributions, with another prior if one is given."""
        if prior is None:
            return self
        response = Factor(np.arange(len(self.shares)), self.classes or ())
        shares = priors.prior_shares(priors.checked_prior(prior, response), response)
        return self._changed(shares=shares)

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


def r_code(fit: Discriminant) -> RCall:
    """The call of MASS's function, which takes the prior in the order of the classes."""
    call = fit.call.r(package="MASS")
    return call.with_arguments(prior=fit.shares) if "prior" in call.keywords else call


def groups_text(fit: Discriminant) -> str:
    """The call, the priors and the classes' means."""
    call = with_missingness(f"Call:\n{fit.r_call}", fit)
    return (
        f"{call}\n\nPrior probabilities of groups:\n{vector_text(fit.prior)}"
        f"\n\nGroup means:\n{matrix_text(fit.means)}"
    )

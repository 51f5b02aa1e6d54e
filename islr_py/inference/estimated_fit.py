"""What follows from estimates with a covariance: intervals, tests and errors of predictions."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
import scipy
from scipy import special

from islr_py.arguments import flag, one_of, proportion
from islr_py.arrays import Floats, Ints, Mask, ratio
from islr_py.core.fit import Fit
from islr_py.errors import DataError, did_you_mean, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import PerRow
from islr_py.inference.covariance import TYPES, Scores, robust_covariance, type_named
from islr_py.inference.estimates import (
    Covariance,
    Estimates,
    Parm,
    chosen_level,
    column_positions,
    interval_table,
    noted,
    tidied,
)
from islr_py.inference.wald import WaldTable, hypothesis_table
from islr_py.numerics.distributions import t_multiplier


class EstimatedFit(Fit):
    """The part of a CoefficientModel that needs no refit."""

    # As in sandwich::vcovCL, only lm corrects clustered errors for its coefficients.
    cluster_type: ClassVar[str] = "HC0"

    # A real property here would keep a subclass from making it a field.
    if TYPE_CHECKING:

        @property
        def estimates(self) -> Estimates:
            """The coefficients as one vector, with the model's own covariance."""

    def predict_at(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        """The means, or each class's probability, were ``estimates.values`` these coefficients."""
        raise NotImplementedError

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self._expected_at(frame, self.estimates.values)[:, 0]

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        values = self._expected_at(frame, self.estimates.values)
        return np.hstack([1 - values, values]) if values.shape[1] == 1 else values

    def _expected_at(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        """``predict_at`` in the shape of ``response.expected``."""
        values = np.column_stack([self.predict_at(frame, coefficients)])
        return values[:, -1:] if self.response.kind == "binary" else values

    def case_scores(self) -> Floats:
        """For one case of each row used, its log-likelihood's derivatives by ``estimates``."""
        raise DataError(f"{self.title} has no robust covariance. Use boot().")

    def parameters(self, vcov: Covariance = None) -> Estimates:
        """All that a prediction depends on. That is more than ``estimates`` if there are curves."""
        return self.estimates_under(vcov)

    def other_covariance(self, vcov: Covariance) -> Estimates | None:
        """``parameters`` under ``vcov``, or None if that is the model's own covariance."""
        chosen = None if vcov is None else self.parameters(vcov)
        return chosen if chosen and chosen.method else None

    def expected_limits(
        self, frame: ModelFrame, level: float, vcov: Covariance
    ) -> tuple[Floats, Floats]:
        """Confidence limits for ``response.expected``, by the delta method.

        For a probability p they are formed on the logit's scale, where the SE is SE / (p (1 - p)).
        """
        return self._limits_around(*self._expected_with_errors(frame, vcov), level)

    def _covariance_to_predict(
        self, vcov: Covariance, is_plain: bool, interval: str = "none"
    ) -> Estimates | None:
        if vcov is not None and is_plain:
            raise DataError(
                'vcov= does not change a prediction. Add se_fit=True or interval="confidence".'
            )
        other = self.other_covariance(vcov)
        if other is not None and interval == "prediction":
            raise DataError(
                "vcov= cannot correct a prediction interval, which assumes that every row has the "
                'same error variance. Use interval="confidence" for the mean. For a new row, model '
                "the variance with weights= or a transformed response, and leave out vcov=."
            )
        return other

    def _expected_with_errors(
        self, frame: ModelFrame, vcov: Covariance
    ) -> tuple[Floats, Floats, float | Floats]:
        """With their degrees of freedom."""
        each_row = scipy.sparse.identity(len(frame), format="csr")
        centre, gradient = self.averaged_response(frame, each_row)
        parameters = self.parameters(vcov)
        errors, df = parameters.errors_of(gradient), parameters.df_of(gradient)
        shape = centre.shape
        return centre, errors.reshape(shape), np.reshape(df, shape) if np.ndim(df) else df

    def _limits_around(
        self, centre: Floats, errors: Floats, df: float | Floats, level: float
    ) -> tuple[Floats, Floats]:
        margin = t_multiplier(proportion("level", level), df) * errors
        if self.classes is None:
            return centre - margin, centre + margin
        logits, margin = special.logit(centre), ratio(margin, centre * (1 - centre))
        with np.errstate(invalid="ignore"):
            return special.expit(logits - margin), special.expit(logits + margin)

    def averaged_response(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        """``shares @`` the predictions, and a row of derivatives by ``parameters`` for each entry.

        By default these are central differences, a small part of a standard error wide.
        """
        estimates = self.estimates
        averages = shares @ self._expected_at(frame, estimates.values)
        gradient = np.zeros((averages.size, len(estimates.values)))
        # Given the others, so that nearly dependent columns still take small steps.
        covariance = estimates.covariance[np.ix_(estimates.kept, estimates.kept)]
        errors = estimates.standard_errors[estimates.kept]
        precisions = np.diag(np.linalg.pinv(covariance / np.outer(errors, errors), hermitian=True))
        for j, width in zip(estimates.kept, 1e-3 * errors / np.sqrt(precisions), strict=True):
            step = width * (np.arange(len(estimates.values)) == j)
            up, down = (self._expected_at(frame, estimates.values + s) for s in (step, -step))
            gradient[:, j] = np.ravel(shares @ (up - down)) / (2 * width)
        return averages, gradient

    def averaged_link(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        """The same for the linear predictor, with any aliased coefficient taken as 0."""
        raise DataError(f"{self.title} has no single linear predictor to average.")

    def estimable(self, gradient: Floats) -> Mask:
        """Which of these linear functions of ``parameters`` the data can determine."""
        return np.asarray(~gradient[:, np.isnan(self.estimates.values)].any(axis=1))

    @property
    def rank(self) -> int:
        """The number of coefficients estimated."""
        return len(self.estimates.kept)

    @property
    def df_of_means(self) -> float:
        """The degrees of freedom of adjusted means."""
        return self.estimates.df

    @property
    def df_residual(self) -> int:
        """Rows used minus coefficients estimated."""
        return self.nobs() - self.rank

    @property
    def coefficients(self) -> Any:
        """The same as ``coef()``."""
        return self.coef()

    def coef(self) -> Any:
        """The estimates; NaN for a column that earlier ones determine."""
        return pd.Series(self.estimates.values, list(self.estimates.names), copy=True)

    def estimates_under(self, vcov: Covariance) -> Estimates:
        """The estimates under the covariance that a ``vcov=`` argument asks for.

        That is a type, clusters such as ``"~ firm"``, a matrix, or a function of the fit that gives
        one. The result may itself be passed on as ``vcov``, so that it is worked out only once.
        """
        if callable(vcov):
            vcov = vcov(self)
            if vcov is None:
                raise DataError("The function in vcov= must return a covariance matrix, not None.")
        if vcov is None or isinstance(vcov, Estimates):
            return vcov or self.estimates
        if not isinstance(vcov, str):
            return self.estimates.with_supplied(vcov)
        if not vcov or type_named(vcov) in TYPES:
            return self._robust(vcov or None)
        columns = self.bare_inputs.data.columns
        if vcov.lstrip().startswith("~") or vcov in columns:
            return self._robust(None, cluster=vcov)
        hint = did_you_mean(vcov, [*TYPES, *columns])
        if "HAC" in vcov.upper():
            hint = ' For errors that are correlated in time, use "NW".'
        raise DataError(
            f'vcov= must be one of {listing(TYPES, 20)}, clusters such as "~ firm", or a matrix; '
            f"not {vcov!r}.{hint}"
        )

    def vcov(
        self,
        type: str | None = None,
        *,
        cluster: PerRow = None,
        lag: int | None = None,
        prewhite: bool | None = None,
    ) -> pd.DataFrame:
        """The coefficients' covariance: for ``lm`` and ``glm``, dispersion × (X'WX)⁻¹ by default.

        Parameters
        ----------
        type : {"const", "HC0", "HC1", "HC2", "HC3", "NW"}, optional
            HC0 to HC3 allow for non-constant variance. "NW", Newey and West's estimator, also
            allows for correlation between neighbouring rows.
        cluster : column name or array, optional
            Allow for correlation within these groups, as ``sandwich::vcovCL`` does. ``"~ a + b"``,
            or a table of several columns, clusters in each of those ways at once.
        lag, prewhite : optional
            For "NW". As in ``sandwich::NeweyWest``, the lag is chosen from the data and the
            scores are prewhitened, unless you say otherwise.
        """
        if all(value is None for value in (type, cluster, lag, prewhite)):
            return self.estimates.covariance_table()
        return self._robust(type, cluster, lag, prewhite).covariance_table()

    def confint(
        self, parm: Parm = None, level: float = 0.95, *, vcov: Covariance = None
    ) -> pd.DataFrame:
        """Intervals estimate ± t × SE, for all coefficients or those named in ``parm``."""
        estimates, positions = self.estimates_under(vcov), self._positions_of(parm)
        limits = estimates.intervals(level)
        table = interval_table(limits[positions], pd.Index(estimates.names)[positions], level)
        return noted(table, estimates)

    def coefficient_intervals(self, level: float, vcov: Covariance = None) -> pd.DataFrame:
        """``confint``, for a table of the coefficients alone."""
        return self.confint(level=level, vcov=vcov)

    def coefficient_table(self, vcov: Covariance = None) -> pd.DataFrame:
        """Estimate, SE, their ratio and its p-value; all NaN for an aliased column."""
        return self.estimates_under(vcov).tests()

    def tidy(
        self,
        *,
        conf_int: bool = False,
        conf_level: float | None = None,
        level: float | None = None,
        exponentiate: bool = False,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """A row for each coefficient, with broom's columns.

        ``conf_int`` adds the limits of ``confint``, and so does ``level``, which is 0.95 by default
        and is also spelt ``conf_level``. ``exponentiate`` gives exp(b) and its limits.
        """
        estimates, confidence = self.estimates_under(vcov), chosen_level(level, conf_level) or 0.95
        table = self.coefficient_table(estimates)
        table.columns = pd.Index(["estimate", "std.error", "statistic", "p.value"])
        if flag("conf_int", conf_int) or level is not None:
            limits = self.confint(level=confidence, vcov=None if vcov is None else estimates)
            table[["conf.low", "conf.high"]] = np.nan
            table.iloc[self._positions_of(None), -2:] = limits.to_numpy()
        table = self._labelled(table.rename_axis("term").reset_index())
        return tidied(table, self.headed(), exponentiate).with_footer(estimates.note)

    def linear_hypothesis(
        self,
        hypotheses: str | Sequence[str],
        *,
        vcov: Covariance = None,
        test: str | None = None,
        level: float = 0.95,
    ) -> WaldTable:
        """Test ``["a = 0", "b = c"]`` together: X² = (Lb - r)'(LVL')⁻¹(Lb - r), or F = X² / q.

        Each row of L b also gets its estimate, standard error and interval at this ``level``.
        """
        rss, estimates = self._residual_squares, self.estimates_under(vcov)
        return hypothesis_table(
            estimates,
            hypotheses,
            test or ("Chisq" if rss is None and estimates.satterthwaite is None else "F"),
            estimates.df if self.can("mixed") else self.df_residual,
            self.formula,
            rss=rss if vcov is None else None,
            is_supplied=vcov is not None,
            level=level,
            headed=self.headed,
        )

    @property
    def curves(self) -> Collection[str]:
        """The smooth terms, whose coefficients are only their linear parts."""
        return ()

    @property
    def unbounded(self) -> Mask:
        """Which coefficients separation leaves without a finite estimate."""
        return np.zeros(len(self.estimates.names), dtype=bool)

    @property
    def stopped_short(self) -> bool:
        """Whether the fit did not converge, for some reason other than separation."""
        return self._is_unbounded and not self.unbounded.any()

    @property
    def has_robust_errors(self) -> bool:
        """Whether its own errors are a sandwich, which likelihood ratio tests would ignore."""
        return False

    @property
    def link_name(self) -> str | None:
        """The scale of ``averaged_link``, such as "identity" or "logit", if the model has one."""
        return None

    @property
    def has_curves(self) -> bool:
        """Whether the model matrix is less than the whole model."""
        return bool(self.curves)

    @property
    def profiles_intervals(self) -> bool:
        """Whether ``confint`` profiles the likelihood by default."""
        return False

    def headed(self, heading: str = "") -> str:
        """A table's heading, under any line that every table of this fit needs."""
        return heading

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """``tidy``'s table, with any further columns that say which coefficient a row is."""
        return table

    @property
    def _residual_squares(self) -> float | None:
        """The residual sum of squares, if that is what the model minimises."""
        return None

    def _positions_of(self, parm: Parm) -> Ints:
        return column_positions(parm, self.estimates.names)

    @property
    def _is_unbounded(self) -> bool:
        return False

    def _scores(self) -> Scores:
        return Scores.of_likelihood(self.case_scores(), self.estimates, self.frame)

    def _robust(
        self,
        type: str | None,
        cluster: PerRow = None,
        lag: int | None = None,
        prewhite: bool | None = None,
    ) -> Estimates:
        """The estimates under a named type of covariance."""
        if type is None:
            type = self.cluster_type if cluster is not None else "const" if lag is None else "NW"
        type = type_named(type) if isinstance(type, str) else type
        one_of("type", type, TYPES if cluster is None else ("HC0", "HC1"))
        if type != "NW" and (lag is not None or prewhite is not None):
            raise DataError('lag= and prewhite= go with type="NW".')
        if type == "const":
            return self.estimates
        if self._is_unbounded:
            warn(
                "Some coefficients of this fit have no finite estimate, or it did not converge. "
                "Their robust errors can look small, but mean nothing."
            )
        prewhite = prewhite is None or flag("prewhite", prewhite)
        return self._sandwich(type, cluster, lag, prewhite)

    def _sandwich(self, type: str, cluster: PerRow, lag: int | None, prewhite: bool) -> Estimates:
        robust = robust_covariance(self._scores(), self.inputs, type, cluster, lag, prewhite)
        return self.estimates.with_covariance(*robust)

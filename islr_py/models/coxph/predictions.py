"""What a Cox model predicts: relative risks, expected events and the baseline hazard."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, matched
from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.survival import SurvivalResponse, strata_of
from islr_py.data.frames import Data
from islr_py.formula.frame import ModelFrame
from islr_py.formula.unseen_values import known_only
from islr_py.formula.values import levels_first
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance, Estimates, noted, over_all
from islr_py.models.coxph.baseline import BaselineHazard, cumulative_hazard
from islr_py.models.coxph.newton import CoxSolution
from islr_py.numerics.least_squares import LeastSquares
from islr_py.numerics.partial_likelihood import CoxPoint, PartialLikelihood
from islr_py.results.tables import Table

_TYPES = ["lp", "risk", "expected", "survival", "terms"]


class HazardModel(CoefficientModel):
    """The part of a Cox fit that predicts.

    ``centre`` has R's ``means`` of the columns, and ``stratum_centres`` their means in each of the
    ``strata``. ``offset_means`` are the offset's plain and weighted means. If any columns are
    aliased, ``basis`` says how.
    """

    response: SurvivalResponse
    ties: str
    solution: CoxSolution
    robust_covariance: Floats | None
    strata: tuple[str, ...]
    centre: Floats
    stratum_centres: Floats
    offset_means: tuple[float, float]
    basis: LeastSquares | None

    @cached_property
    def model_based(self) -> Estimates:
        """The estimates, with the inverse of the information as their covariance."""
        names, kept = self.design.columns[1:], self.solution.kept
        values = np.full(len(names), np.nan)
        values[kept] = self.solution.values
        covariance = over_all(self.solution.covariance, kept, len(names))
        return Estimates(names, values, covariance, columns=np.arange(1, len(names) + 1))

    @cached_property
    def estimates(self) -> Estimates:
        """The same, under the robust covariance if the fit has one."""
        own, robust = self.model_based, self.robust_covariance
        if robust is None:
            return own
        return replace(own, covariance=over_all(robust, own.kept, len(own.names)))

    @property
    def means(self) -> pd.Series:
        """The reference row: each column's mean, or 0 if it holds only -1, 0 and 1."""
        return pd.Series(self.centre, list(self.estimates.names), copy=True)

    @property
    def link_name(self) -> str:
        return "log"

    def headed(self, heading: str = "") -> str:
        return f"Event: {self.response.event}\n{heading}".removesuffix("\n" * (not heading))

    def predict_at(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        """x'b plus any offset; NaN for a new row that would need an aliased coefficient."""
        # Column by column, so that equal rows get exactly equal risks.
        eta = frame.offset_or_zeros.copy()
        for column, value in zip(
            frame.predictor_matrix.T, np.nan_to_num(coefficients), strict=True
        ):
            eta += value * column
        return np.where(self._is_estimable(frame), eta, np.nan)[:, None]

    def averaged_link(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        gradient = shares @ frame.predictor_matrix
        offset = shares @ frame.offset_or_zeros
        return gradient @ np.nan_to_num(self.estimates.values) + offset, gradient

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str = "lp",
        se_fit: bool = False,
        reference: str | None = None,
        vcov: Covariance = None,
    ) -> pd.Series | pd.DataFrame:
        """One prediction for each row; NaN where a predictor is missing.

        Parameters
        ----------
        type : {"lp", "risk", "expected", "survival", "terms"}
            The linear predictor; its exponential; the expected number of events in the row's own
            time, H; exp(-H); or a column for each term's part in the linear predictor. For H, new
            rows need their time and status. For whole curves, use ``survfit(fit, newdata)``.
        se_fit : bool
            Add standard errors, under ``vcov`` if it is given.
        reference : {"strata", "sample", "zero"}, optional
            The row whose linear predictor is 0: its stratum's means, the fit's ``means``, or all
            zeros. By default the first, unless there are no strata or the type is "terms".
        """
        kind = matched("type", type, _TYPES)
        reference = reference or ("sample" if kind == "terms" else "strata")
        reference = matched("reference", reference, ["strata", "sample", "zero"])
        other = self._covariance_to_predict(vcov, not flag("se_fit", se_fit))
        is_absolute, estimates = kind in ("expected", "survival"), other or self.estimates
        frame = self.frame_for(newdata, with_response=is_absolute)
        if kind == "terms":
            parts = self._by_term(frame, reference, estimates)
            tables = [frame.table(part, list(self.design.terms.labels)) for part in parts]
            return (
                noted(pd.concat(tables, axis=1, keys=["fit", "se_fit"]), other)
                if se_fit
                else tables[0]
            )
        if is_absolute:
            values, errors = self._expected_events(frame, estimates)
        else:
            values, errors = self._relative(frame, reference, estimates)
        if kind in ("risk", "survival"):
            with np.errstate(over="ignore", invalid="ignore"):
                values = np.exp(values if kind == "risk" else -values)
                errors = errors * values
        if not se_fit:
            return frame.series(values)
        return noted(frame.table({"fit": values, "se_fit": errors}), other)

    def fitted(self) -> pd.Series:
        """The linear predictor of the rows used, measured from ``means``."""
        return self.frame.series(self._relative(self.frame, "sample", self.estimates)[0])

    def basehaz(self, *, centered: bool = True) -> pd.DataFrame:
        """The cumulative hazard at each time, for a row at ``means`` or else at zero."""
        x, own = self.centre * flag("centered", centered), self.baseline_hazard
        eta = np.nan_to_num(self.estimates.values) @ x + self.offset_means[1]
        columns = {"hazard": self.hazard_of(own.sums, x, eta, own.stratum)[0], "time": own.time}
        table = pd.DataFrame(columns)
        if self.strata:
            table["strata"] = pd.Categorical.from_codes(own.stratum, pd.Index(self.strata))
        return Table.of(table, self.headed())

    @cached_property
    def baseline_hazard(self) -> BaselineHazard:
        """All that a cumulative hazard needs of the rows."""
        likelihood, kept = self.likelihood_of(self.frame), self.solution.kept
        x = (self.frame.predictor_matrix - self.stratum_centres[likelihood.strata])[:, kept]
        point = likelihood.at(x @ self.solution.values + self.frame.offset_or_zeros)
        return BaselineHazard.of(point, x)

    def hazard_of(
        self, sums: Floats, x: Floats, eta: Any, strata: Any, estimates: Estimates | None = None
    ) -> tuple[Floats, Floats]:
        """The cumulative hazard and its SE, for these columns, linear predictors and strata."""
        kept = self.solution.kept
        centres = self.stratum_centres[strata][..., kept]
        eta = eta - centres @ self.solution.values - self.baseline_hazard.reference[strata]
        covariance = (estimates or self.estimates).covariance[np.ix_(kept, kept)]
        return cumulative_hazard(sums, x[..., kept] - centres, eta, covariance)

    def likelihood_of(self, frame: ModelFrame) -> PartialLikelihood:
        """The partial likelihood of some rows, with this fit's handling of ties."""
        return PartialLikelihood.of(self.observed(frame), frame.weights_or_ones, self.ties)

    def at_estimates(self) -> CoxPoint:
        """The partial likelihood of the rows used, at its maximum."""
        return self.likelihood_of(self.frame).at(self.predict_mean(self.frame))

    def stratum_codes(self, frame: ModelFrame) -> Ints:
        """Each row's position in ``strata``, or -1 if it is missing. A new stratum is refused."""
        if (strata := strata_of(frame)) is None:
            return np.zeros(len(frame), dtype=np.intp)
        name = " + ".join(k.node.text for k in self.design.terms.groupings if k.kind == "strata")
        return known_only(levels_first(strata, self.strata), len(self.strata), name).codes

    def _is_estimable(self, frame: ModelFrame) -> Mask:
        if self.basis is None or self.is_training(frame):
            return np.ones(len(frame), dtype=bool)
        return self.basis.estimable(frame.matrix)

    def _from_reference(self, frame: ModelFrame, reference: str) -> Floats:
        x, is_known = frame.predictor_matrix, self._is_estimable(frame)
        if reference == "strata" and self.strata:
            codes = self.stratum_codes(frame)
            x, is_known = x - self.stratum_centres[codes], is_known & (codes >= 0)
        elif reference != "zero":
            x = x - self.centre
        return np.where(is_known[:, None], x, np.nan)

    def _relative(
        self, frame: ModelFrame, reference: str, estimates: Estimates
    ) -> tuple[Floats, Floats]:
        x = self._from_reference(frame, reference)
        # As in R, only the sample's reference leaves an offset as it is.
        is_centred = reference == "zero" or (reference == "strata" and bool(self.strata))
        offset = frame.offset_or_zeros - self.offset_means[0] * is_centred
        return x @ np.nan_to_num(estimates.values) + offset, estimates.errors_of(x)

    def _by_term(
        self, frame: ModelFrame, reference: str, estimates: Estimates
    ) -> tuple[Floats, Floats]:
        x, owners = self._from_reference(frame, reference), self.design.assign[1:]
        values, errors = np.empty((2, len(frame), len(self.design.terms.terms)))
        for term in range(values.shape[1]):
            part = x * (owners == term)
            values[:, term] = part @ np.nan_to_num(estimates.values)
            errors[:, term] = estimates.errors_of(part)
        return values, errors

    def _expected_events(self, frame: ModelFrame, estimates: Estimates) -> tuple[Floats, Floats]:
        (start, stop, _), strata = self.response.times(frame), self.stratum_codes(frame)
        x, eta = frame.predictor_matrix, np.where(strata < 0, np.nan, self.predict_mean(frame))
        sums = self.baseline_hazard.until(strata, stop)
        values, errors = self.hazard_of(sums, x, eta, strata, estimates)
        if start is not None:
            before = self.baseline_hazard.until(strata, start)
            values = self.hazard_of(sums - before, x, eta, strata)[0]
            # As R documents, the variances of successive intervals are taken to add up.
            with np.errstate(invalid="ignore"):
                errors = np.sqrt(
                    errors**2 - self.hazard_of(before, x, eta, strata, estimates)[1] ** 2
                )
        # Under Efron's method, a row that was among tied events takes only part of their hazard.
        if self.is_training(frame):
            values = np.where(frame.weights_or_ones > 0, self.at_estimates().expected, values)
        return values, errors

"""An analysis of variance with ``Error()`` strata."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats, Mask
from islr_py.core.fit import Fit
from islr_py.core.model_info import Capability
from islr_py.core.summaries import one_row
from islr_py.errors import DataError
from islr_py.formula.contrasts import Contrast
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import PerRow
from islr_py.inference.aliasing import dependence_notes, refuse_too_wide
from islr_py.inference.anova import anova_type, with_verdict
from islr_py.inference.covariance import type_named
from islr_py.inference.estimates import Covariance, Estimates, Parm, Satterthwaite, over_all
from islr_py.interface import CoefficientModel, Training, numeric_response
from islr_py.models.aov.error_term import ErrorTerm
from islr_py.models.aov.sphericity import corrected_tests, sphericity_table, unstructured_covariance
from islr_py.models.aov.stratum import Stratum, split_terms, strata_of
from islr_py.models.aov.terms import partial_eta_squared, refuse_tidy_options
from islr_py.numerics.least_squares import LeastSquares, least_squares
from islr_py.results.code import Code, PythonCall
from islr_py.results.document import Prose
from islr_py.results.tables import AnovaTable, Table
from islr_py.results.wording import say

UNSTRUCTURED = "unstructured"
_WITHOUT_SPHERICITY = "unstructured (sphericity is not assumed)"


def multistratum_fit(training: Training, function: Callable[..., Any]) -> "MultistratumFit":
    """Project the response and the columns on each stratum, and fit each by least squares."""
    frame, design = training.frame, training.frame.design
    y = numeric_response(frame, "aov") - frame.offset_or_zeros
    if frame.weights is not None:
        raise DataError("aov() cannot use weights= with Error(). Use lmer(), which can.")
    refuse_too_wide(frame)
    error = ErrorTerm(frame)
    strata, shares = strata_of(error, frame), error.strata.shares_of_mean()
    solution = least_squares(frame.matrix, y, None, intercept=design.terms.intercept)
    notes, split = dependence_notes(solution, design.columns), split_terms(design, strata)
    has_slopes = any(error.slopes.values())
    cause: Any = (
        "split" if split else "slopes" if has_slopes else "sizes" if shares is None else None
    )
    if error.is_singular:
        notes.append(str(say("aov.notes.singular", is_harmless=cause is None)))
    if any(stratum.variance == 0 for stratum in strata):
        notes.append(str(say("aov.notes.exact", response=design.response)))
    subset = {"subset": s} if isinstance(s := training.inputs.subset, str) else {}
    instead = str(PythonCall("lmer", [error.as_mixed_model, Code("data")], subset))
    if cause in ("split", "sizes"):
        notes.append(f"{say('aov.notes.unbalanced', cause=cause, terms=split)} Use {instead}.")
    return MultistratumFit(
        **training.fields(function, notes=notes),
        strata=strata,
        solution=solution,
        imbalance=cause,
        _split=tuple(split),
        _instead=instead,
        _formula_in_r=error.formula_in_r,
        _shares=None if shares is None else shares[error.strata.dimensions > 0],
        _mean=float(y.mean()),
    )


class MultistratumFit(CoefficientModel):
    """The result of ``aov`` with ``Error()``. ``solution`` is the fit of the terms alone.

    Unless there is an ``imbalance``, each term lies in one stratum. The solution is then the
    generalised least-squares one, with the covariance (X'X)⁻¹ Σ sₖ² X'QₖX (X'X)⁻¹, where Qₖ
    projects on the stratum whose residual mean square is sₖ².
    """

    strata: tuple[Stratum, ...]
    solution: LeastSquares
    imbalance: Literal["split", "sizes", "slopes"] | None
    _split: tuple[str, ...]
    _instead: str
    _formula_in_r: str
    _shares: Floats | None
    _mean: float

    @property
    def title(self) -> str:
        return "Analysis of variance with error strata"

    def can(self, capability: Capability) -> bool:
        return self.imbalance is None and super().can(capability)

    @property
    def cause_of_imbalance(self) -> Prose:
        """Why the strata give no one estimate of each effect."""
        return say("aov.notes.unbalanced", cause=self.imbalance, terms=self._split)

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name != "estimates" or not self.imbalance]

    def require_effects(self, verb: str) -> None:
        if self.imbalance:
            raise DataError(
                f"{verb}() would not be right for this aov. {self.cause_of_imbalance} "
                f"Use {self._instead}."
            )

    def coef(self) -> pd.Series:
        """The coefficients that each stratum estimates, as in R: ``coef(fit)["Within"]``."""
        found = {("(Intercept)", "(Intercept)"): self._mean} if self.design.terms.intercept else {}
        for stratum in self.strata:
            kept, solution = stratum.whole
            labels = [(stratum.name, self.design.columns[j]) for j in kept]
            found |= dict(zip(labels, solution.coefficients[solution.kept], strict=True))
        index = pd.MultiIndex.from_tuples(list(found), names=["stratum", "term"])
        return pd.Series(list(found.values()), index, dtype=np.float64)

    def confint(
        self, parm: Parm = None, level: float = 0.95, *, vcov: Covariance = None
    ) -> pd.DataFrame:
        """Intervals for the whole model's coefficients, with Satterthwaite's df."""
        self.require_effects("confint")
        table = super().confint(parm, level, vcov=vcov)
        return Table.of(table, "The coefficients of the whole model; coef() gives each stratum's")

    def coef_of_refit(self, refit: Any) -> pd.Series:
        return pd.Series(refit.solution.coefficients, list(refit.design.columns))

    def tidy(self, **options: Any) -> pd.DataFrame:
        """A row for each term and residual of each ``stratum``, with broom's columns."""
        refuse_tidy_options(options, "confint(fit)")
        parts = {s.name: AnovaTable(s.table(self.design)).tidy() for s in self.strata}
        table = pd.concat(parts, names=["stratum"]).reset_index(level=0).reset_index(drop=True)
        return Table.of(table)

    def glance(self) -> pd.DataFrame:
        """The residual standard error and df of the last stratum, and the size of the design."""
        figures = {"sigma": np.sqrt(self.strata[-1].variance), "df.residual": self.df_residual}
        return one_row({**figures, "strata": len(self.strata), "nobs": self.nobs()})

    def anova(
        self,
        *others: Fit,
        type: int = 1,
        test: str | None = None,
        vcov: Covariance = None,
        level: float | None = None,
    ) -> AnovaTable:
        """Every term's F test, beside the error of its own stratum. ``type`` is as for ``lm``.

        With ``vcov="unstructured"``, the p-values have Greenhouse and Geisser's correction.
        """
        other = None if others else self.other_covariance(vcov)
        if others or (other and other.method != _WITHOUT_SPHERICITY):
            raise DataError(
                "With Error(), anova() tests the terms of one fit by the errors of its strata. To "
                f"compare models, use {self._instead}."
            )
        one_of("test", test or "F", ["F"])
        kind, design, strata, rows = anova_type(type), self.design, self.strata, {}
        if kind == 3:
            if len(self.solution.aliased):
                raise DataError("Type III tests need every cell to have rows. Use type=2.")
            frame = self.frame.with_design(design.with_contrast(Contrast("sum")))
            design, strata = frame.design, strata_of(ErrorTerm(self.frame), frame)
        tables = {stratum: stratum.table(design, kind) for stratum in strata}
        for label in design.terms.labels:
            places = [stratum for stratum in strata if label in tables[stratum].index]
            for stratum in places:
                df, squares, _, f, p = tables[stratum].to_numpy()[tables[stratum].index == label][0]
                name = f"{label} in {stratum.name}" if len(places) > 1 else label
                rows[name] = df, squares, stratum.df, stratum.df * stratum.variance, f, p
        headers = ["Df", "Sum Sq", "Error Df", "Error SS", "F value", "Pr(>F)"]
        table = pd.DataFrame(rows.values(), list(rows), headers, dtype=np.float64)
        heading = f"Anova Table (Type {'I' * kind} tests)\n\nResponse: {design.response}"
        tests = AnovaTable.of(table, heading)
        if other:
            corrected = corrected_tests(ErrorTerm(self.frame), self.strata, tests)
            tests = AnovaTable.of(corrected, heading).with_footer(
                str(say("aov.unstructured.tests"))
            )
        return with_verdict(tests, level)

    def effect_size(self, level: float | None = None) -> pd.DataFrame:
        """Each term's partial η², SS / (SS + the error SS of its stratum), with limits."""
        return partial_eta_squared(self.anova()[["Df", "Error Df", "F value"]], level)

    def sphericity(self) -> pd.DataFrame:
        """Mauchly's test for each term within subjects, and its p-value corrected by ε.

        The columns are W and its p-value, then Greenhouse and Geisser's ε and Huynh and Feldt's,
        each with the term's p-value (type II) when both its degrees of freedom are multiplied by ε.
        """
        self.require_effects("sphericity")
        return sphericity_table(ErrorTerm(self.frame), self.strata)

    def linear_hypothesis(self, hypotheses: Any, **options: Any) -> Any:
        """Not for this model, whose strata have different errors."""
        raise DataError("With Error(), no one error tests every hypothesis. Use contrast().")

    def drop1(self, *arguments: Any, **options: Any) -> Any:
        """Not for this model."""
        raise DataError("With Error(), drop1() has no one error to use. Use anova(fit, type=2).")

    @cached_property
    def estimates(self) -> Estimates:
        """A coefficient that needs a stratum without residuals has no variance."""
        self.require_effects("vcov")
        assert self._shares is not None
        kept, factor, slopes = self.solution.kept, self.solution.inverse_factor, []
        for stratum, share in zip(self.strata, self._shares, strict=True):
            root = stratum.triangle[:, kept] @ factor @ factor.T
            slopes.append(root.T @ root)
            slopes[-1][:1, :1] += share * self.design.terms.intercept / self.nobs()
        variances, df = np.array([(s.variance, s.df) for s in self.strata]).T
        parts = np.array(slopes)
        covariance = np.tensordot(np.nan_to_num(variances), parts, 1)
        lost = np.diag(parts[df == 0].sum(axis=0)) > 1e-10 * np.diag(parts.sum(axis=0))
        covariance[lost], covariance[:, lost] = np.nan, np.nan
        spread = Satterthwaite(parts[df > 0], np.diag(2 * variances[df > 0] ** 2 / df[df > 0]))
        names, values = self.design.columns, self.solution.coefficients
        covariance, least = over_all(covariance, kept, len(names)), min(df[df > 0], default=0)
        return Estimates(names, values, covariance, least, satterthwaite=spread)

    def estimates_under(self, vcov: Covariance) -> Estimates:
        """Besides a matrix, ``vcov`` may be "unstructured", which does not assume sphericity."""
        return self._robust(vcov) if isinstance(vcov, str) else super().estimates_under(vcov)

    def _robust(
        self,
        type: str | None,
        cluster: PerRow = None,
        lag: int | None = None,
        prewhite: bool | None = None,
    ) -> Estimates:
        own, is_plain = self.estimates, all(value is None for value in (cluster, lag, prewhite))
        if is_plain and type_named(str(type)) == "const":
            return own
        if not (is_plain and type == UNSTRUCTURED):
            raise DataError(str(say("aov.unstructured.only")))
        covariance, df = unstructured_covariance(ErrorTerm(self.frame), self.solution)
        return replace(own.with_covariance(covariance, _WITHOUT_SPHERICITY), df=df)

    @property
    def df_residual(self) -> int:
        """The residual degrees of freedom of the last stratum."""
        return self.strata[-1].df

    @property
    def rank(self) -> int:
        """The number of coefficients estimated."""
        return self.solution.rank

    @property
    def link_name(self) -> str:
        return "identity"

    def predict_mean(self, frame: ModelFrame) -> Floats:
        means = self.solution.predict(frame.matrix) + frame.offset_or_zeros
        return np.where(self.estimable(frame.matrix), means, np.nan)

    def averaged_link(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        means = self.solution.predict(frame.matrix) + frame.offset_or_zeros
        return shares @ means, np.asarray(shares @ frame.matrix)

    def averaged_response(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        return (shares @ self.predict_mean(frame))[:, None], np.asarray(shares @ frame.matrix)

    def estimable(self, gradient: Floats) -> Mask:
        return self.solution.estimable(gradient)

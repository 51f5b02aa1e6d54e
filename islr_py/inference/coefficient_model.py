"""A model with coefficients, and the tests of its terms.

With ``estimates`` it has coef, vcov, confint, tidy, linear_hypothesis and Wald tests of terms.
With ``log_lik`` and ``submodels`` it also has aic, bic, anova, drop1 and add1.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
import pandas as pd

from islr_py.arguments import number, one_of
from islr_py.core.fit import Fit
from islr_py.errors import DataError, NeedsRowsError, NotApplicableError
from islr_py.formula.contrasts import Contrast
from islr_py.formula.design import FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.r_source import broken_as_r
from islr_py.inference import anova, nesting
from islr_py.inference.absorbed_estimates import AbsorbedEstimates
from islr_py.inference.estimated_fit import EstimatedFit
from islr_py.inference.estimates import (
    Covariance,
    LogLikelihood,
)
from islr_py.inference.nesting import Scope
from islr_py.inference.submodels import Submodels, WaldSubmodels
from islr_py.results.tables import AnovaTable, Table

_NOT_ESTIMABLE = "Type III tests need every coefficient to be estimable. Use type=2."
REFITTED_BY_ML = "Fits by REML were refitted by ML, since REML cannot compare fixed effects."


class CoefficientModel(EstimatedFit):
    """The capability "coefficients" and, with the hooks for it, "likelihood"."""

    def submodels(self, frame: ModelFrame) -> Submodels:
        """Refits on some columns of a frame: the fit's own, or one with other terms or codings."""
        raise NotApplicableError(
            f"{self.title} has no likelihood to compare. For Wald tests, use anova(fit, type=2)."
        )

    def _asks_for_profile(self, method: str | None, vcov: Covariance) -> bool:
        """For a ``confint`` that can profile: it does, unless Wald limits or a vcov are asked."""
        usual = "profile" if vcov is None else "wald"
        is_profile = one_of("method", method or usual, ["profile", "wald"]) == "profile"
        if is_profile and vcov is not None:
            raise DataError('vcov= goes with method="wald": a profile uses only the likelihood.')
        if is_profile and self.training is None:
            raise NeedsRowsError('Or use confint(fit, method="wald"), which profiles nothing.')
        return is_profile

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood."""
        raise self.not_applicable("log_lik", "it has no likelihood")

    @property
    def is_reml(self) -> bool:
        """Whether the likelihood is restricted, and so depends on the columns of the matrix."""
        return False

    def by_maximum_likelihood(self) -> Self:
        """The fit whose likelihood compares with those of other models."""
        return self

    @property
    def n_cases(self) -> float:
        """The n in BIC."""
        return self.nobs()

    @overload
    def aic(self, *, k: float = 2) -> float: ...
    @overload
    def aic(self, other: Fit, /, *more: Fit, k: float = 2) -> Table: ...
    def aic(self, *others: Fit, k: float = 2) -> float | Table:
        """-2 log L + k df, where df counts any estimated variance. Several fits give a table."""
        if others:
            return self._criteria(others, "aic", k=k)
        likelihood = self.log_lik()
        return -2 * likelihood + number("k", k) * likelihood.df

    @overload
    def bic(self) -> float: ...
    @overload
    def bic(self, other: Fit, /, *more: Fit) -> Table: ...
    def bic(self, *others: Fit) -> float | Table:
        """-2 log L + log(n) df. Several fits give a table."""
        return self._criteria(others, "bic") if others else self.aic(k=float(np.log(self.n_cases)))

    def anova(
        self,
        *others: Fit,
        type: int = 1,
        test: str | None = None,
        vcov: Covariance = None,
        level: float | None = None,
    ) -> AnovaTable:
        """Tests of the terms, or of this model against other, nested ones.

        Type 1 adds terms in order, type 2 tests each after all that do not contain it, and
        type 3 tests each after all the others, under sum contrasts. For ``lm`` the tests are F
        tests. For ``glm``, type 1 has ``test`` "Chisq" where the dispersion is fixed and "F" where
        it is estimated, or "Rao" or "none". Types 2 and 3 are ``car::Anova``'s, with ``test``
        "LR", "F" or "Wald".

        With ``vcov`` all are Wald tests: "F" where the dispersion is estimated, or "Chisq".
        ``level`` adds a line that names the rows with p < 1 - level.
        """
        kind = anova.anova_type(type)
        fits: list[Any] = [self, *others]
        if others:
            needed: Any = "likelihood" if vcov is None else "coefficients"
            if not all(isinstance(fit, Fit) and fit.can(needed) for fit in fits):
                raise DataError(
                    "anova() compares fits that have a likelihood. Name type= and test=."
                )
            one_of("type", kind, [1])
        if others and vcov is not None:
            table = self._wald_comparison(fits, test, vcov)
        elif vcov is not None:
            table = self._wald_table(kind, test, vcov)
        elif others:
            # A fit with random or smooth terms knows how to compare itself with those without.
            richest = max(fits, key=lambda fit: (fit.can("mixed"), fit.has_curves))
            table = richest.nested_table(fits, test)
        else:
            table = self._sequential_table(test) if kind == 1 else self._marginal_table(kind, test)
        coding = "These tests use sum contrasts for every factor, whatever the fit's own."
        return anova.with_verdict(table.with_footer(coding) if kind == 3 else table, level)

    def drop1(
        self,
        scope: Scope = None,
        *,
        test: str | None = None,
        k: float = 2,
        vcov: Covariance = None,
        level: float | None = None,
    ) -> AnovaTable:
        """The fit without each term in turn. ``test`` is "Chisq"; or "F" or "Rao" if it applies.

        ``vcov`` and ``level`` are as for ``anova``. Wald tests need no refit, so they have no AIC.
        """
        terms = nesting.droppable_terms(self.design.terms, scope)
        choices = [nesting.columns_without(self.design, out) for out in [[], *zip(terms)]]
        if vcov is None:
            refits, note = self.submodels(self.frame), ""
            test = refits.chosen_test(test, "changes")
        else:
            test, refits = self._wald_test(test), self._wald_submodels(self.frame, vcov)
            note = _wald_note([refits])
        table = anova.changes_table(refits, choices, terms, test, k)
        headed = AnovaTable.of(table, self._change_heading("deletions"))
        return anova.with_verdict(headed.with_footer(note), level)

    def add1(
        self, scope: str | Sequence[str], *, test: str | None = None, k: float = 2
    ) -> AnovaTable:
        """The fit with each new term of ``scope``, such as ``"~ . + x + z"``, in turn."""
        frame, terms = nesting.widened_frame(self, scope)
        present = self.design.terms.terms
        choices = [nesting.columns_of(frame.design, [*present, *new]) for new in [[], *zip(terms)]]
        refits = self.submodels(frame)
        table = anova.changes_table(refits, choices, terms, refits.chosen_test(test, "changes"), k)
        return AnovaTable.of(table, self._change_heading("additions"))

    def nested_table(self, fits: Sequence["CoefficientModel"], test: str | None) -> AnovaTable:
        """Each of several nested fits against the one before."""
        self._require_alike(fits)
        nesting.require_nested(fits, [fit.rank for fit in fits])
        models = [fit.submodels(fit.frame) for fit in fits]
        title = f"Analysis of {'Variance' if models[0].of_variance else 'Deviance'} Table"
        heading = self.headed(f"{title}\n\n{nesting.numbered_models(fits)}")
        return AnovaTable.of(anova.comparison_table(models, test), heading)

    @property
    def compared_as(self) -> type:
        """The class whose fits ``anova`` can compare with this one."""
        return type(self)

    def _require_alike(self, fits: Sequence["CoefficientModel"]) -> None:
        if len({fit.compared_as for fit in fits}) > 1:
            names = " and ".join(dict.fromkeys(fit.call.function.__name__ for fit in fits))
            is_glm = {*names.split(" and ")} - {"lm", "aov"} == {"glm"}
            advice = "Fit them all with glm()." if is_glm else ""
            raise DataError(f"anova() cannot compare {names} fits. {advice or 'Use compare().'}")

    def _sequential_table(self, test: str | None) -> AnovaTable:
        refits = self.submodels(self.frame)
        table = anova.sequential_table(refits, refits.chosen_test(test, "sequential"))
        return AnovaTable.of(table, self._sequential_heading)

    @property
    def _sequential_heading(self) -> str:
        return (
            f"Analysis of Deviance Table\n\nResponse: {self.design.response}\n\n"
            "Terms added sequentially (first to last)\n"
        )

    def _marginal_table(self, type: int, test: str | None) -> AnovaTable:
        frame = self._frame_to_test(type)
        refits = self.submodels(frame) if self.can("likelihood") else Submodels(frame)
        test = refits.chosen_test(test or (None if self.can("likelihood") else "Wald"), "marginal")
        title = "Anova Table" if refits.of_variance else "Analysis of Deviance Table"
        heading = f"{title} (Type {'I' * type} tests)\n\nResponse: {self.design.response}"
        if test == "F" and not refits.of_variance:
            heading += "\nError estimate based on Pearson residuals \n"
        with_intercept = refits.of_variance
        if test == "Wald":
            refits = refits.quadratic() or self._wald_submodels(frame, None)
        if type == 3 and refits.whole.rank != self.rank:
            raise DataError(_NOT_ESTIMABLE)
        table = anova.marginal_table(refits, type, test, with_intercept)
        return AnovaTable.of(table, self.headed(heading))

    def _frame_to_test(self, type: int, vcov: Covariance = None) -> ModelFrame:
        if type != 3:
            return self.frame
        unchanged = self._left_as_dummies(vcov)
        frame = self.frame.with_design(self.design.with_contrast(Contrast("sum"), unchanged))
        if np.isnan(self.estimates.values).any() or frame.design.width != self.design.width:
            raise DataError(_NOT_ESTIMABLE)
        return frame

    def _left_as_dummies(self, vcov: Covariance) -> list[str]:
        """The factors that type III tests need not code again: only the intercept would change."""
        if not (isinstance(self.estimates, AbsorbedEstimates) and self.design.terms.intercept):
            return []
        terms, codings = self.design.terms, self.design.codings
        factors = {k: c for k in terms.variables if isinstance(c := codings[k], FactorCoding)}
        crossed = {label for term in terms.terms if term[1:] for label in term}
        alone = [k for k, c in factors.items() if c.contrast.is_treatment and k not in crossed]
        # Wald tests are of the fit's own coefficients, so they need all its columns or none.
        return alone if vcov is None or len(alone) == len(factors) else []

    def _wald_table(self, type: int, test: str | None, vcov: Covariance) -> AnovaTable:
        test, refits = (
            self._wald_test(test),
            self._wald_submodels(self._frame_to_test(type, vcov), vcov),
        )
        if type == 1:
            table = anova.sequential_table(refits, test)
        else:
            table = anova.marginal_table(refits, type, test, self.estimates.columns is None)
        title = f"Analysis of Deviance Table (Type {'I' * type} tests)"
        heading = self.headed(f"{title}\n\nResponse: {self.design.response}")
        return AnovaTable.of(table, heading).with_footer(_wald_note([refits]))

    def _wald_comparison(
        self, fits: Sequence["CoefficientModel"], test: str | None, vcov: Covariance
    ) -> AnovaTable:
        test = self._wald_test(test)
        if len(fits) > 2 and not (isinstance(vcov, str) or callable(vcov)):
            raise DataError(
                "A matrix in vcov= serves only two fits, as the covariance of the larger. For "
                'more, give a type such as "HC3", clusters, or a function of the fit.'
            )
        for fit in fits:
            fit._refuse_curves()
        self._require_alike(fits)
        nesting.require_nested(fits, [fit.rank for fit in fits])
        ordered = (sorted(pair, key=lambda fit: fit.rank) for pair in pairwise(fits))
        pairs = [large._wald_submodels(small.frame, vcov) for small, large in ordered]
        table = anova.wald_comparison_table(pairs, [fit.df_residual for fit in fits], test)
        heading = self.headed(f"Wald test\n\n{nesting.numbered_models(fits)}")
        return AnovaTable.of(table, heading).with_footer(_wald_note(pairs))

    def _wald_test(self, test: str | None) -> str:
        # As in car, "Wald" is a χ² test for every model but lm.
        is_usual = test == "Wald" and self._residual_squares is not None
        return anova.wald_test(None if is_usual else test, bool(np.isfinite(self.estimates.df)))

    def _wald_submodels(self, frame: ModelFrame, vcov: Covariance) -> WaldSubmodels:
        self._refuse_curves()
        estimates = self.estimates_under(vcov)
        # In groups, the estimates have fewer degrees of freedom than the rows.
        test_df = min(self.df_residual, estimates.df)
        return WaldSubmodels(frame, estimates, self.frame, test_df=test_df)

    def _refuse_curves(self) -> None:
        if self.has_curves:
            raise DataError(
                "vcov= needs a model without s() or lo(). Use ns(x, df) in their place."
            )

    def _change_heading(self, changes: str) -> str:
        return self.headed(f"Single term {changes}\n\nModel:\n{broken_as_r(self.formula)}")

    def _criteria(self, others: Sequence[Fit], verb: str, **options: float) -> Table:
        fits: list[Any] = [self, *others]
        if not all(isinstance(fit, Fit) and fit.can("likelihood") for fit in fits):
            raise DataError(
                f"{verb}() takes fits that have a likelihood. For others, use compare()."
            )
        nesting.require_same_rows(fits, verb)
        note = ""
        if needs_refitting(fits):
            fits, note = [fit.by_maximum_likelihood() for fit in fits], REFITTED_BY_ML
        rows = [(fit.log_lik().df, getattr(fit, verb)(**options)) for fit in fits]
        table = pd.DataFrame(rows, [str(k + 1) for k in range(len(fits))], ["df", verb.upper()])
        return Table.of(table, nesting.numbered_models(fits)).with_footer(note)


def needs_refitting(fits: Sequence[CoefficientModel]) -> bool:
    """Whether some likelihoods are restricted, and not all to the same fixed columns."""
    return any(fit.is_reml for fit in fits) and not all(
        fit.is_reml and np.array_equal(fit.frame.matrix, fits[0].frame.matrix) for fit in fits
    )


def _wald_note(tested: Sequence[WaldSubmodels]) -> str:
    methods = dict.fromkeys(refits.estimates.method or "the model's own" for refits in tested)
    return f"Wald tests. Covariance: {'; '.join(methods)}"

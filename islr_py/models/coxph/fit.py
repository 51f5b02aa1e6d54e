"""Cox's proportional hazards regression."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from islr_py.arguments import flag, matched, one_of, proportion, whole_number
from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.cluster_term import keeping_cluster, with_cluster
from islr_py.core.fit import Fit
from islr_py.core.overlap import overlap_notes
from islr_py.core.summaries import one_row
from islr_py.core.survival import SURVIVAL_READING, SurvivalResponse, strata_of
from islr_py.core.vif import inflation_of_estimates
from islr_py.data.frames import Data
from islr_py.errors import DataError, NotApplicableError, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.covariance import Scores
from islr_py.inference.estimates import Covariance, Estimates, noted
from islr_py.inference.nesting import require_nested
from islr_py.interface import (
    LikelihoodSubmodels,
    LogLikelihood,
    Training,
    known_keywords,
)
from islr_py.models.coxph import newton, notes
from islr_py.models.coxph.concordance import Concordance
from islr_py.models.coxph.curves import predicted_curves
from islr_py.models.coxph.predictions import HazardModel
from islr_py.models.coxph.residuals import residuals_of, robust_errors
from islr_py.models.shared.curves.result import SurvivalCurves
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.kaplan_meier import CONF_TYPES
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.partial_likelihood import PartialLikelihood
from islr_py.results.tables import AnovaTable, RatioTable, Table

_NOT_INDEPENDENT = (
    "The partial likelihood takes the rows to be independent cases, which this fit's robust errors "
    "do not. For Wald tests of the terms, use anova(fit, type=2)."
)


@known_keywords
def coxph(
    formula: str,
    data: Data,
    *,
    ties: str = "efron",
    cluster: PerRow = None,
    robust: bool | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    contrasts: Contrasts = None,
    maxit: int = 50,
    env: Env = None,
) -> "CoxFit":
    """Fit a Cox model, with the hazard h(t | x) = h₀(t) exp(x'b), by partial likelihood.

    Parameters
    ----------
    formula : str
        An R formula whose response is ``Surv(time, event)`` or ``Surv(start, stop, event)``. Each
        level of a ``strata(g)`` term has its own h₀.
    ties : {"efron", "breslow"}
        How events at the same time share their risk set.
    cluster : str, array or Series, optional
        Which rows belong together: the same as a ``cluster(id)`` term.
    robust : bool, optional
        Use sandwich errors. By default they are used with clusters, or with weights that are not
        all whole numbers.
    weights : str, array or Series, optional
        The number of cases that each row stands for or, with robust errors, its sampling weight.
    data, subset, contrasts, env
        As for :func:`lm`.
    maxit : int
        The most Newton steps to take.

    Returns
    -------
    CoxFit
        As in R, ``nobs``, ``aic`` and ``bic`` take the number of events as n; ``.n`` counts the
        rows. The summary has ``.coefficients``, ``.conf_int``, ``.concordance``, ``.logtest``,
        ``.waldtest`` and ``.sctest``. ``.unbounded`` marks an infinite estimate, as when a group
        has no events.

    Notes
    -----
    Times that differ only by rounding error count as tied. A row of ``Surv(start, stop, event)`` is
    at risk after ``start``, up to and including ``stop``. If an extreme value spreads x'b over more
    than about 660, the fit stops with a note that it did not converge.

    ``update`` keeps the clusters unless it is given ``cluster=None``. Without clusters, the folds
    of ``cv`` keep together each run of rows in which one starts as the one above stops, as after
    ``surv_split``.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = coxph("Surv(time, status) ~ sex", load_data("BrainCancer"))
    >>> round(float(fit.coef()["sexMale"]), 4)
    0.4077
    """
    if ties == "exact":
        raise DataError('ties="exact" is not supported. The default, "efron", comes close to it.')
    ties, maxit = matched("ties", ties, ["efron", "breslow"]), whole_number("maxit", maxit)
    formula, env = with_cluster(formula, data, cluster, env)
    training = Training.of(
        formula, data, subset, weights, env, contrasts=contrasts, copies=7, **SURVIVAL_READING
    )
    # The baseline hazard is the intercept, whatever the formula says.
    frame = training.frame.with_design(training.frame.design.with_intercept(True))
    response = SurvivalResponse.of(frame, "coxph")
    refuse_too_wide(frame)
    x, w, offset = frame.predictor_matrix, frame.weights_or_ones, frame.offset_or_zeros
    likelihood = PartialLikelihood.of(response.observed(frame), w, ties)
    solution = newton.maximise(likelihood, x, offset, maxit)
    usual = "cluster" in frame.design.terms.grouping_kinds or bool((w % 1).any())
    is_robust = (usual if robust is None else flag("robust", robust)) and len(solution.kept) > 0
    covariance, score = robust_errors(frame, likelihood, solution) if is_robust else (None, np.nan)
    is_aliased = len(solution.kept) < x.shape[1]
    basis = least_squares(frame.matrix, offset, w, intercept=True) if is_aliased else None
    said = notes.fit_notes(frame, solution, basis, is_robust)
    # R weights these means only if there are no start times.
    shares = np.ones(len(x)) if response.has_start else w
    centre = shares @ x / shares.sum()
    centre[[not (column * (np.abs(column) != 1)).any() for column in x.T]] = 0
    options, strata = {"ties": ties, "robust": robust, "maxit": maxit}, strata_of(frame)
    fields: Any = replace(training, frame=frame).fields(coxph, options, response, said)
    return CoxFit(
        **fields,
        ties=ties,
        solution=solution,
        robust_covariance=covariance,
        robust_score_test=score,
        strata=strata.labels if strata else (),
        centre=centre,
        stratum_centres=newton.stratum_means(x, likelihood.strata, w),
        offset_means=(float(offset.mean()), float(np.average(offset, weights=w))),
        basis=basis,
        n=frame.n_weighted,
        nevent=len(likelihood.sets.events),
        n_missing=frame.n_missing,
    )


class CoxFit(HazardModel):
    """The result of ``coxph``, on ``n`` rows with ``nevent`` events."""

    n: int
    nevent: int
    n_missing: int
    robust_score_test: float

    _learnt = ("baseline_hazard", "_concordance")

    @property
    def unbounded(self) -> Mask:
        columns = super().unbounded
        columns[self.solution.kept] = self.solution.unbounded
        return columns

    @property
    def _is_unbounded(self) -> bool:
        return not self.solution.converged or bool(self.solution.unbounded.any())

    def fitted_again(self, formula: str | None = None, **changes: Any) -> Self:
        return super().fitted_again(keeping_cluster(self.design.terms, formula, changes), **changes)

    @property
    def has_robust_errors(self) -> bool:
        return self.robust_covariance is not None

    def require_effects(self, verb: str) -> None:
        if verb.startswith("avg_") or verb == "plot_predictions":
            raise NotApplicableError(
                f"{verb}() does not suit a Cox model, whose predictions depend on the time. For "
                'hazard ratios use findings(fit) or pairs(emmeans(fit, "x", type="response")), and '
                "for survival use survfit(fit, newdata), which plots."
            )

    def nobs(self) -> int:
        """The number of events, as in R. It is the n in BIC."""
        return self.nevent

    def log_lik(self) -> LogLikelihood:
        """The maximised log partial likelihood."""
        return LogLikelihood.of(self.solution.log_lik, self.rank)

    def deviance(self) -> float:
        """-2 log L."""
        return -2 * self.solution.log_lik

    def summary(self, vcov: Covariance = None, *, level: float = 0.95) -> Any:
        """R's summary. ``vcov`` is, say, "~ hospital"; ``level`` is that of the intervals."""
        assert self.views.summary
        return self.views.summary(self, vcov, level)

    def global_tests(self, vcov: Covariance = None) -> pd.DataFrame:
        """The likelihood ratio, score, Wald and robust score tests that every coefficient is 0."""
        own, wald = self.solution, self.estimates_under(vcov).joint_statistic(self.solution.kept)
        ratio = max(2 * (own.log_lik - own.null_log_lik), 0)
        tests = np.array([ratio, own.score_test, wald, self.robust_score_test])
        p_values = chi_squared_upper(tests, self.rank or np.nan)
        columns = {"test": tests, "df": self.rank, "pvalue": p_values}
        return pd.DataFrame(columns, ["log", "sc", "wald", "robust"])

    def hazard_ratios(self, level: float = 0.95, *, vcov: Covariance = None) -> pd.DataFrame:
        """exp(b): the factor on the hazard for one unit of each column, with Wald's limits."""
        chosen = self.estimates_under(vcov)
        table = pd.DataFrame(self.confint(level=level, vcov=chosen), copy=True)
        table.insert(0, "Hazard ratio", chosen.values)
        with np.errstate(over="ignore"):
            return noted(RatioTable.of(pd.DataFrame(np.exp(table)), self.headed()), chosen)

    def concordance(self, newdata: Data | None = None) -> Concordance:
        """Harrell's C within strata, with its standard error, in the rows used or in new ones."""
        if newdata is None:
            return self._concordance
        frame = self.frame_for(newdata, with_response=True)
        rows = self.response.predictions(self, frame)
        if not rows.observed[rows.is_predicted, 2].any():
            raise DataError(f"No complete new row has an event ({self.response.event}).")
        for note in overlap_notes(self.training, newdata, frame):
            warn(note)
        kept = frame.take(np.flatnonzero(rows.is_predicted))
        return Concordance.of(
            kept, self.observed(kept), self.predict_mean(kept), self.response.event
        )

    @cached_property
    def _concordance(self) -> Concordance:
        frame = self.frame
        return Concordance.of(
            frame, self.observed(frame), self.predict_mean(frame), self.response.event
        )

    def residuals(  # type: ignore[override]
        self, type: str = "martingale", *, weighted: bool | None = None
    ) -> pd.Series | pd.DataFrame:
        """Each row's events less those expected, or another type of residual.

        "deviance" makes those more symmetric. "score", "dfbeta" and "dfbetas" have a column for
        each coefficient, and "schoenfeld" and "scaledsch" also have a row for each event, labelled
        by its time. By default only "dfbeta" and "dfbetas" are ``weighted``, as in R.
        """
        return residuals_of(self, type, weighted)

    def survfit(
        self, newdata: Data | None = None, *, conf_type: str = "log", conf_int: float = 0.95
    ) -> SurvivalCurves:
        """The predicted survival curve of each new row, labelled by its name or its values."""
        conf_type = one_of("conf_type", conf_type, CONF_TYPES)
        return predicted_curves(self, newdata, conf_type, proportion("conf_int", conf_int))

    def dfbetas(self) -> pd.DataFrame:
        """About how far each row moves each coefficient, in standard errors."""
        return pd.DataFrame(self.residuals("dfbetas"))

    def case_scores(self) -> Floats:
        return self.residuals("score").to_numpy()

    def vif(self) -> pd.DataFrame:
        """Generalised variance inflation factors, from the estimates' correlations, as in car."""
        groups = {term: columns - 1 for term, columns in self.design.term_columns.items()}
        return inflation_of_estimates(self.estimates.covariance, groups)

    def tidy(self, **options: Any) -> pd.DataFrame:
        """A row for each coefficient. The arguments are as for any model with coefficients.

        As in broom, robust errors are in ``robust.se``, which the tests and intervals then use.
        """
        table = super().tidy(**options)
        if self.robust_covariance is not None and options.get("vcov") is None:
            table.insert(3, "robust.se", table["std.error"])
            table["std.error"] = self.model_based.standard_errors
        return table

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model, with broom's columns."""
        figures: dict[str, float] = {"n": self.n, "nevent": self.nevent}
        for name, row in self.global_tests().iterrows():
            figures |= {f"statistic.{name}": row["test"], f"p.value.{name}": row["pvalue"]}
        figures["r.squared"] = -np.expm1(-figures["statistic.log"] / self.n)
        figures["r.squared.max"] = -np.expm1(2 * self.solution.null_log_lik / self.n)
        found = self._concordance
        figures |= {"concordance": found.concordance, "std.error.concordance": found.se}
        criteria = {"logLik": self.solution.log_lik, "AIC": self.aic(), "BIC": self.bic()}
        return one_row({**figures, **criteria, "nobs": self.nobs()})

    def submodels(self, frame: ModelFrame) -> LikelihoodSubmodels:
        if self.robust_covariance is not None:
            warn(_NOT_INDEPENDENT)
        likelihood = self.likelihood_of(frame)

        def refit(frame: ModelFrame, columns: Ints) -> tuple[float, float]:
            x, maxit = frame.matrix[:, columns[columns > 0]], self.call.options["maxit"]
            solution = newton.maximise(likelihood, x, frame.offset_or_zeros, maxit)
            if not (solution.converged or solution.unbounded.any()):
                warn("A model in this table did not converge, so its test is unreliable.")
            return len(solution.kept), -2 * solution.log_lik

        return LikelihoodSubmodels(frame, refit, len(likelihood.sets.events), shows_deviance=False)

    def nested_table(self, fits: Sequence[Any], test: str | None) -> AnovaTable:
        self._require_alike(fits)
        require_nested(fits, [fit.rank for fit in fits])
        if any(fit.robust_covariance is not None for fit in fits):
            raise DataError(_NOT_INDEPENDENT)
        models = {str(k): (fit.rank, fit.deviance()) for k, fit in enumerate(fits, 1)}
        lines = (
            f" Model {k}: ~ {fit.formula.partition(' ~ ')[2]}" for k, fit in enumerate(fits, 1)
        )
        return self._likelihood_ratios(models, test, "\n".join(lines))

    def _sequential_table(self, test: str | None) -> AnovaTable:
        if self.robust_covariance is not None:
            raise DataError(_NOT_INDEPENDENT)
        refits = self.submodels(self.frame)
        steps = zip(["NULL", *self.design.terms.labels], refits.sequence(), strict=True)
        models = {label: refits.fitted(columns)[:2] for label, columns in steps}
        return self._likelihood_ratios(models, test, "Terms added sequentially (first to last)\n")

    def _likelihood_ratios(
        self, models: dict[str, tuple[float, float]], test: str | None, legend: str
    ) -> AnovaTable:
        """R's table for Cox models, from the rank and the deviance of each."""
        matched("test", test or "Chisq", ["Chisq", "LRT"])
        ranks, deviances = np.array(list(models.values())).T
        df, gain = (np.abs(np.diff(values, prepend=np.nan)) for values in (ranks, deviances))
        p_values = chi_squared_upper(gain, np.where(df > 0, df, np.nan))
        columns = {"loglik": -deviances / 2, "Chisq": gain, "Df": df, "Pr(>|Chi|)": p_values}
        heading = f"Analysis of Deviance Table\n Cox model: response is {self.design.response}"
        return AnovaTable.of(
            pd.DataFrame(columns, list(models)), self.headed(f"{heading}\n{legend}")
        )

    def _marginal_table(self, type: int, test: str | None) -> AnovaTable:
        if self.robust_covariance is None or test not in (None, "Wald"):
            return super()._marginal_table(type, test)
        return self._wald_table(type, None, replace(self.estimates, method="robust"))

    def _require_alike(self, fits: Sequence[Any]) -> None:
        super()._require_alike(fits)
        if len({fit.ties for fit in fits}) > 1:
            raise DataError("Likelihoods with different ties= cannot be compared.")

    def _criteria(self, others: Sequence[Fit], verb: str, **options: float) -> Table:
        self._require_alike([self, *(fit for fit in others if isinstance(fit, CoxFit))])
        return super()._criteria(others, verb, **options)

    def _scores(self) -> Scores:
        return Scores.of_likelihood(self.case_scores(), self.model_based, self.frame)

    def _robust(self, type: str | None, *more: Any, **options: Any) -> Estimates:
        estimates = super()._robust(type, *more, **options)
        if self.robust_covariance is None or estimates is not self.estimates or type is None:
            return estimates
        return replace(self.model_based, method="model-based")

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        values, errors = self._relative(frame, "strata", self.estimates)
        columns = {".fitted": values, ".se.fit": errors}
        if self.is_training(frame):
            columns[".resid"] = self.residuals().to_numpy()
        return frame.table(columns)

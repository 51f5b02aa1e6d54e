"""The verbs that lmer and glmer share."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from islr_py.arguments import as_list, flag, matched, one_of, proportion
from islr_py.arrays import Floats, Ints, ratio
from islr_py.core.summaries import one_row
from islr_py.core.vif import inflation_of
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.syntax import quote_name
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import (
    Covariance,
    LogLikelihood,
    Parm,
    chosen_level,
    column_positions,
    interval_table,
    noted,
    tidied,
)
from islr_py.inference.mean_intervals import mean_limits
from islr_py.inference.mixed_model import MixedModel
from islr_py.inference.submodels import LikelihoodSubmodels, Submodels
from islr_py.models.shared.mixed import comparison
from islr_py.models.shared.mixed.group_effects import GroupTables, RandomEffects
from islr_py.models.shared.mixed.prediction import ReForm, chosen_components, require_groups
from islr_py.models.shared.mixed.summary import MixedSummary, variances_of
from islr_py.models.shared.mixed.variances import VarCorr
from islr_py.numerics.block_elimination import Eliminated, GroupedColumns
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.mixed_likelihood import fixed_part_left
from islr_py.numerics.mixed_profile import MixedProfile
from islr_py.numerics.threads import one_blas_thread
from islr_py.results.tables import AnovaTable, Table

_EFFECTS = ("fixed", "ran_pars", "ran_vals", "ran_coefs")
_TIDY = "effect group level term estimate std.error statistic df p.value conf.low conf.high"


class MixedFit(MixedModel):
    """``optimum`` has the parameters as the search left them, for work that goes on from there."""

    optimum: Floats

    def _system(self) -> tuple[GroupedColumns, Eliminated, Floats]:
        """Z, the factorisation at the optimum, and the weights in it."""
        raise NotImplementedError

    def _profile(self, z: float) -> tuple[MixedProfile, Floats, Floats]:
        """The profile; and a and B: the fixed effects are a + B × its parameters after t."""
        raise NotImplementedError

    def _refitted(self, frame: ModelFrame, columns: Ints) -> tuple[float, float]:
        """The rank and -2 log L of the ML fit with only these fixed columns."""
        raise NotImplementedError

    def _plain_criterion(self) -> float:
        """``criterion`` without any random term."""
        raise NotImplementedError

    def summary(self, vcov: Covariance = None, *, level: float | None = None) -> MixedSummary:
        """R's summary. ``level`` adds intervals that agree with its tests."""
        return MixedSummary(self, vcov, level)

    def fixef(self) -> pd.Series:
        """The fixed effects; NaN for a column that earlier ones determine."""
        return pd.Series(self.fixed, list(self.design.columns), copy=True)

    def ranef(self) -> RandomEffects:
        """Each group's conditional modes and SDs."""
        return RandomEffects.of(self.components)

    def coef(self) -> GroupTables:
        """Each group's own coefficients: the fixed effects plus its random ones."""
        fixed, tables = self.fixef().dropna(), {}
        for group, modes in self.ranef().tables.items():
            summed = modes.T.groupby(level=0, sort=False).sum().T
            names = [*summed.columns.difference(fixed.index, sort=False), *fixed.index]
            tables[group] = summed.reindex(columns=names, fill_value=0) + fixed.reindex(
                names, fill_value=0
            )
        return GroupTables(tables=tables)

    def coef_of_refit(self, refit: Any) -> Any:
        return refit.fixef()

    def with_group_mean(self, column: str, group: str) -> Self:
        """The fit with one more predictor: each ``group``'s mean of a coefficient's ``column``.

        The column's own slope is then the one within the groups. The new predictor, such as
        ``x_mean``, has the slope between the groups less that one. New data need it too.
        """
        one_of("column", column, self.design.columns)
        one_of("group", group, list(self.n_groups))
        name = "_".join([*re.findall(r"\w+", column), "mean"])
        while name in self.inputs.data:
            name += "_"
        means = np.full(len(self.inputs.data), np.nan)
        means[self.frame.positions] = group_means(self, column, group)
        data = self.inputs.data.assign(**{name: means})
        return self.fitted_again(f". ~ . + {quote_name(name)}", data=data)

    def var_corr(self) -> VarCorr:
        """The SDs and correlations of the random effects."""
        return variances_of(self)

    def is_singular(self) -> bool:
        """Whether some variance is 0, or some effects are perfectly correlated."""
        return any(part.is_singular for part in self.components)

    def variance_parts(self) -> tuple[float, list[float], float]:
        return self._variance_parts or super().variance_parts()

    @cached_property
    def _variance_parts(self) -> tuple[float, list[float], float] | None:
        """None if they need a further fit that fails, which must not stop this one being saved."""
        with suppress(DataError):
            return super().variance_parts()
        return None

    def icc(self) -> pd.DataFrame:
        """The random effects' share of the variance: after the fixed effects, and of it all."""
        fixed, parts, rest = self.variance_parts()
        shares = sum(parts) / (sum(parts) + rest + np.array([0, fixed]))
        return one_row(dict(zip(["ICC_adjusted", "ICC_unadjusted"], shares, strict=True)))

    def r2(self) -> pd.DataFrame:
        """Nakagawa's shares of the variance: of all the effects, and of the fixed ones alone."""
        fixed, parts, rest = self.variance_parts()
        shares = np.array([fixed + sum(parts), fixed]) / (fixed + sum(parts) + rest)
        return one_row(dict(zip(["R2_conditional", "R2_marginal"], shares, strict=True)))

    def sigma(self) -> float:
        """The residual SD; 1 for counts and proportions."""
        return self.residual_sd

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood; for a fit by REML, the restricted one."""
        return LogLikelihood.of(-self.criterion / 2, self.rank + len(self.var_corr().parameters()))

    @property
    def df_residual(self) -> int:
        """Rows used minus parameters estimated. No test uses it."""
        return self.nobs() - int(self.log_lik().df)

    def submodels(self, frame: ModelFrame) -> Submodels:
        if self.is_reml:
            warn("REML cannot compare fixed effects, so the models here are fitted by ML.")
        variances = self.log_lik().df - self.rank

        def refit(frame: ModelFrame, columns: Ints) -> tuple[float, float]:
            rank, deviance = self._refitted(frame, columns)
            return rank + variances, deviance

        return LikelihoodSubmodels(frame, refit, frame.n_weighted, shows_deviance=False)

    def nested_table(self, fits: Sequence[CoefficientModel], test: str | None) -> AnovaTable:
        return comparison.comparison_table(fits, test)

    def ranova(self) -> AnovaTable:
        """A likelihood ratio test of each random term, or of each slope within one."""
        return comparison.random_term_table(self, self._plain_criterion)

    def confint(
        self,
        parm: Parm = None,
        level: float = 0.95,
        *,
        method: str | None = None,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """Intervals for the SDs, the correlations and the fixed effects, or those in ``parm``.

        The default "profile" interval holds the values that raise -2 log L by less than z². With
        ``method="Wald"`` it is estimate ± z × SE, for fixed effects only. ``parm`` may also be
        ``"theta_"`` for all the variance components, or ``"beta_"`` for all the fixed effects.
        """
        variances = self.var_corr().parameters()
        labels, z = [p.label for p in variances], t_multiplier(proportion("level", level), np.inf)
        names = [*labels, *self.design.columns]
        sets: dict[str, Parm] = {"theta_": labels, "beta_": self.design.columns}
        positions = column_positions(sets.get(parm, parm) if isinstance(parm, str) else parm, names)
        estimates = self.estimates_under(vcov)
        limits = np.vstack([np.full((len(labels), 2), np.nan), estimates.limits(z)])
        if self._asks_for_profile(method and str(method).lower(), vcov):
            with one_blas_thread():
                profile, origin, basis = self._profile(z)
                for k in positions:
                    if k >= len(labels):
                        if (rows := np.flatnonzero(self.solution.kept == k - len(labels))).size:
                            limits[k] = origin[rows] + profile.of_combination(basis[rows[0]])
                    elif (part := variances[k].component) is None:
                        limits[k] = np.exp(profile.of_combination(np.eye(basis.shape[1])[0]))
                    elif len(effects := variances[k].effects) == 1:
                        limits[k] = profile.of_sd(part.position, *effects)
                    else:
                        limits[k] = profile.of_correlation(part.position, *effects)
        table = interval_table(limits[positions], pd.Index(names)[positions], level)
        return noted(Table.of(table, self.headed()), estimates)

    def coefficient_intervals(self, level: float, vcov: Covariance = None) -> pd.DataFrame:
        return CoefficientModel.confint(self, level=level, vcov=vcov)

    def tidy(
        self,
        effects: str | Sequence[str] = _EFFECTS[:2],
        *,
        conf_int: bool = False,
        conf_level: float | None = None,
        level: float | None = None,
        exponentiate: bool = False,
        vcov: Covariance = None,
        conf_method: str = "Wald",
    ) -> pd.DataFrame:
        """broom.mixed's rows for the ``effects`` "fixed", "ran_pars", "ran_vals" or "ran_coefs".

        The intervals agree with the tests. With ``conf_method="profile"`` they are ``confint``'s,
        and the variance components have them too. Only fixed effects are exponentiated.
        """
        wanted = [one_of("effects", kind, _EFFECTS) for kind in as_list(effects)]
        estimates, variances = self.estimates_under(vcov), self.var_corr().parameters()
        fixed = pd.DataFrame(super().tidy(vcov=estimates))
        if np.isfinite(estimates.df):
            fixed["df"] = estimates.df_of()
        rows = [(p.group, p.term, p.value) for p in variances]
        tables = {
            "fixed": fixed,
            "ran_pars": pd.DataFrame(rows, columns=["group", "term", "estimate"]),
        }
        for kind, result in [("ran_vals", self.ranef), ("ran_coefs", self.coef)]:
            if kind in wanted:
                tables[kind] = pd.DataFrame(result().tidy())
        if flag("conf_int", conf_int) or level is not None:
            ends, level = ["conf.low", "conf.high"], chosen_level(level, conf_level) or 0.95
            fixed[ends], tables["ran_pars"][ends] = estimates.intervals(level), np.nan
            if self._asks_for_profile(str(conf_method).lower(), vcov):
                for kind, parm in [("fixed", "beta_"), ("ran_pars", "theta_")]:
                    if kind in wanted:
                        tables[kind][ends] = self.confint(parm, level).to_numpy()
            if (modes := tables.get("ran_vals")) is not None:
                margins = np.outer(modes["std.error"], [-1, 1]) * t_multiplier(level, np.inf)
                modes[ends] = modes[["estimate"]].to_numpy() + margins
        tables["fixed"] = pd.DataFrame(tidied(fixed, "", exponentiate))
        table = pd.concat([tables[k].assign(effect=k) for k in wanted], ignore_index=True)
        ratios = "The fixed effects are exponentiated, except for std.error and the test"
        shown = Table.of(table.filter(_TIDY.split()), self.headed())
        return shown.with_footer(ratios * exponentiate, estimates.note)

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model, with broom.mixed's columns."""
        figures = {"nobs": self.nobs(), "sigma": self.sigma(), "logLik": float(self.log_lik())}
        figures |= {"AIC": self.aic(), "BIC": self.bic()}
        figures |= {"REMLcrit": self.criterion} if self.is_reml else {"deviance": self.deviance()}
        return one_row(figures | {"df.residual": self.df_residual})

    def deviance(self) -> float:
        """-2 log L. For a fit by REML that is the REML criterion."""
        return self.criterion

    def predict(
        self,
        newdata: Data | None = None,
        *,
        re_form: ReForm = None,
        type: str = "link",
        threshold: float | None = None,
        se_fit: bool = False,
        interval: str | None = None,
        level: float = 0.95,
        vcov: Covariance = None,
    ) -> pd.Series | pd.DataFrame:
        """Predictions, with the columns ``fit``, ``lwr``, ``upr`` and ``se_fit`` as asked for.

        ``re_form`` is None to include every random effect, "NA" or "~0" for none, or a formula such
        as "~ (1 | g)" for some. A new group gets no effect. Errors and a "confidence" interval are
        for the population's mean, and so need ``re_form="NA"``. ``type`` is as for ``glm``.
        """
        by_class = ["class", "prob"] if self.classes is not None else []
        type = matched("type", type, ["link", "response", *by_class])
        interval = matched("interval", interval or "none", ["none", "confidence"])
        is_plain = not flag("se_fit", se_fit) and interval == "none"
        components, frame = chosen_components(self, re_form), self.frame_for(newdata)
        if not is_plain and (components or type in by_class):
            raise DataError(
                "se_fit= and interval= are for the population's mean, so they go with "
                're_form="NA" and type="link" or "response". ranef() has each group\'s SD.'
            )
        if threshold is not None and type != "class":
            raise DataError('threshold= goes with type="class", for a response with two classes.')
        other = self._covariance_to_predict(vcov, is_plain)
        require_groups(self, frame, components)
        if type in by_class:
            return self._changed(components=components)._prediction(frame, type, threshold)
        predictor = self.linear_predictor(frame, components)
        if lost := int(np.isnan(predictor).sum()):
            warn(f"The prediction is NaN for {count(lost, 'row')}, for want of an aliased column.")
        link = self.family.link
        values = link.mean(predictor) if type == "response" else predictor
        if is_plain:
            return frame.series(values)
        estimates = other or self.estimates
        errors = np.where(np.isnan(predictor), np.nan, estimates.errors_of(frame.matrix))
        margin = t_multiplier(proportion("level", level), estimates.df_of(frame.matrix)) * errors
        lower, upper = predictor - margin, predictor + margin
        if type == "response":
            lower, upper = mean_limits(self.family, predictor, margin)
            errors = errors * link.derivative(predictor)
        table = frame.table({"fit": values, "lwr": lower, "upr": upper, "se_fit": errors})
        wanted = ["fit", *["lwr", "upr"] * (interval != "none"), *["se_fit"] * se_fit]
        return noted(table[wanted], other)

    def fitted(self) -> pd.Series:
        """The mean of each row used, with its groups' effects."""
        return self.frame.series(self.predict_mean(self.frame))

    def residuals(self, type: str | None = None) -> pd.Series:
        """The "response", "pearson", "deviance" or "working" residuals, within the groups.

        As in R, the default is "response" for ``lmer`` and "deviance" for ``glmer``.
        """
        usual = "response" if self.family.estimates_dispersion else "deviance"
        type = matched("type", type or usual, ["response", "pearson", "deviance", "working"])
        predictor, y = self.linear_predictor(self.frame), self.observed(self.frame)
        mean = self.family.link.mean(predictor)
        values = self.pearson_residuals() if type == "pearson" else y - mean
        if type == "deviance":
            each = self.prior_weights * self.family.unit_deviance(y, mean)
            values = np.sign(values) * np.sqrt(np.maximum(each, 0))
        elif type == "working":
            values = values / self.family.link.derivative(predictor)
        return self.frame.series(values)

    def hatvalues(self) -> pd.Series:
        """Leverage, through the fixed and the random effects, with the variances held."""
        (z, system, weights), x = self._system(), self.solution.whitened(self.frame.matrix).T
        left = fixed_part_left(z, system, x, weights)
        fixed = np.einsum("ji,ji->i", left, np.linalg.solve(left * weights @ x.T, left))
        return self.frame.series(weights * (system.row_variances(z) + fixed))

    def cooks_distance(self) -> pd.Series:
        """Cook's distance, with the variances held: e² h / (p σ² (1 - h)²)."""
        return self.frame.series(self._cooks_distance(self.hatvalues().to_numpy()))

    def _cooks_distance(self, leverage: Floats) -> Floats:
        scale = self.rank * (self.residual_sd * (1 - leverage)) ** 2
        return ratio(self.pearson_residuals() ** 2 * leverage, scale)

    def vif(self) -> pd.DataFrame:
        """Generalised variance inflation factors, from the covariance of the fixed effects."""
        if self.estimates.root is None:  # Separation leaves no covariance, so judge the columns.
            return inflation_of(
                self.solution, self.design.term_columns, self.design.terms.intercept
            )
        x = np.zeros((self.rank, self.design.width))
        x[:, self.solution.kept] = np.linalg.pinv(self.estimates.root, rtol=0)
        x[:, self.solution.aliased] = x[:, self.solution.kept] @ self.solution.dependence
        solution = least_squares(np.vstack([x, 0 * x[:1]]), np.zeros(self.rank + 1))
        return inflation_of(solution, self.design.term_columns, self.design.terms.intercept)

    def _augmented(self, frame: ModelFrame) -> pd.DataFrame:
        """broom.mixed's columns. ``.fitted`` and ``.fixed`` are on the link's scale."""
        require_groups(self, frame, self.components)
        columns = {".fitted": self.linear_predictor(frame)}
        if self.is_training(frame):
            leverage = self.hatvalues().to_numpy()
            columns |= {".resid": self.residuals().to_numpy(), ".hat": leverage}
            columns[".cooksd"] = self._cooks_distance(leverage)
        columns |= {".fixed": self.linear_predictor(frame, []), ".mu": self.predict_mean(frame)}
        return frame.table(columns)


def group_means(fit: MixedFit, column: str, group: str) -> Floats:
    """For each row used, its group's weighted mean of a column of the model matrix."""
    part = next(part for part in fit.components if part.group == group)
    codes, weights = fit.term_of(part).groups(fit.frame).codes, fit.frame.weights_or_ones
    totals = np.bincount(codes, weights * fit.frame.matrix[:, fit.design.columns.index(column)])
    return np.asarray((totals / np.maximum(np.bincount(codes, weights), 1e-300))[codes])

"""R formulas, R's numbers and diagnostic reports for statistical learning."""

import sys as _sys
import typing as _typing

from islr_py.lazy_names import import_on_first_use as _import_on_first_use
from islr_py.results.console import survive_any_console as _survive_any_console

# Each of these is imported when it is first used, so a program pays only for what it calls.
if _typing.TYPE_CHECKING:
    from islr_py.assess.checks.check import check, variance_weights
    from islr_py.assess.checks.correlated_errors import ordered_rows
    from islr_py.assess.classification.confusion_matrix import confusion
    from islr_py.assess.classification.roc_curves import roc
    from islr_py.assess.findings.findings import findings
    from islr_py.assess.resampling import (
        boot,
        compare,
        cv,
        cv_glm,
        test_error,
        tune,
        validation_split,
    )
    from islr_py.assess.simulation import simulate
    from islr_py.assess.teaching.bias_variance_tradeoff import bias_variance
    from islr_py.assess.teaching.explanation import explain
    from islr_py.assess.teaching.sampling_distributions import sampling_distribution
    from islr_py.data.bundled import describe_data, list_data, load_data
    from islr_py.data.files import read_data
    from islr_py.errors import DataError, FormulaError, IslrError, IslrWarning
    from islr_py.formula.training import model_matrix
    from islr_py.inference.boundary_plots import decision_boundary
    from islr_py.inference.boxcox import boxcox
    from islr_py.inference.classical.chi_squared import chisq_test, mcnemar_test
    from islr_py.inference.classical.correlation import cor_test
    from islr_py.inference.classical.distribution_fit import ks_test, shapiro_test
    from islr_py.inference.classical.fisher import fisher_test
    from islr_py.inference.classical.means import oneway_test, t_test
    from islr_py.inference.classical.pairwise import pairwise_t_test
    from islr_py.inference.classical.permutation import permutation_test
    from islr_py.inference.classical.proportions import binom_test, prop_test
    from islr_py.inference.classical.ranks import kruskal_test, wilcox_test
    from islr_py.inference.classical.result import effect_size
    from islr_py.inference.classical.variances import bartlett_test, levene_test, var_test
    from islr_py.inference.effects.averages import avg_comparisons, avg_predictions, avg_slopes
    from islr_py.inference.effects.contrasts import contrast, regrid
    from islr_py.inference.effects.emmeans import emmeans, emtrends
    from islr_py.inference.effects.pairs import pairs
    from islr_py.inference.effects.prediction_plots import plot_predictions
    from islr_py.inference.effects.tukey_hsd import tukey_hsd
    from islr_py.inference.knots import knots
    from islr_py.inference.multiple_testing import multiple_t_tests
    from islr_py.inference.overlays import abline, lines, points, qqline
    from islr_py.inference.p_adjust import p_adjust
    from islr_py.inference.partial_dependence import partial_dependence
    from islr_py.inference.power import power_prop_test, power_t_test
    from islr_py.models.aov.fit import aov
    from islr_py.models.bart.fit import bart
    from islr_py.models.coxph.fit import coxph
    from islr_py.models.coxph.splitting import surv_split
    from islr_py.models.coxph.zph import cox_zph
    from islr_py.models.dist.distances import as_dist, dist
    from islr_py.models.gam.fit import gam
    from islr_py.models.gbm.fit import gbm
    from islr_py.models.glm.fit import glm
    from islr_py.models.glm_nb.fit import glm_nb
    from islr_py.models.glmer.fit import glmer
    from islr_py.models.glmnet.cross_validation import cv_glmnet
    from islr_py.models.glmnet.fit import glmnet, lasso, ridge
    from islr_py.models.hclust.fit import hclust
    from islr_py.models.kmeans.fit import kmeans
    from islr_py.models.knn.fit import knn
    from islr_py.models.lda.fit import lda
    from islr_py.models.lm.fit import lm
    from islr_py.models.lmer.fit import lmer
    from islr_py.models.loess.fit import loess
    from islr_py.models.multinom.fit import multinom
    from islr_py.models.naive_bayes.fit import naive_bayes
    from islr_py.models.pcr.fit import pcr, plsr
    from islr_py.models.polr.fit import polr
    from islr_py.models.prcomp.completion import complete_matrix
    from islr_py.models.prcomp.fit import prcomp
    from islr_py.models.qda.fit import qda
    from islr_py.models.random_forest.fit import bagging, random_forest
    from islr_py.models.regsubsets.fit import regsubsets
    from islr_py.models.rlm import rlm
    from islr_py.models.smooth_spline.fit import smooth_spline
    from islr_py.models.step.stepwise import step, step_path
    from islr_py.models.survfit.fit import survfit
    from islr_py.models.survfit.survdiff import survdiff
    from islr_py.models.svm.fit import svm
    from islr_py.models.tree.fit import tree
    from islr_py.plots.distribution_plots import barplot, boxplot, hist, qqnorm
    from islr_py.reporting.papers.models import modelsummary
    from islr_py.reporting.papers.samples import table_one
    from islr_py.reporting.report import report
    from islr_py.results.crosstab import table
    from islr_py.results.export import to_latex, to_markdown
    from islr_py.results.wording import set_wording
    from islr_py.saved_models import load_model, save_model
    from islr_py.scoring.predict_file import predict_file

    # isort: off
    # fmt: off
    from islr_py.inference.descriptive import (
        cor, cov, mean, median, prop_table, quantile, scale, sd, var,
    )
    from islr_py.numerics.draws import (
        rbinom, rchisq, rexp, rf, rnorm, rpois, rt, runif, sample, set_seed,
    )
    from islr_py.numerics.probabilities import (
        dbinom, dchisq, dexp, dnorm, dpois, dunif, pbinom, pchisq, pexp, pf, pnorm, ppois, pt,
        punif, qbinom, qchisq, qexp, qf, qnorm, qpois, qt, qunif,
    )
    # Left out of __all__, since users call their tables and dates so.
    from islr_py.numerics.probabilities import df as df, dt as dt
    from islr_py.verbs import (
        add1, aic, anova, augment, bic, biplot, boot_ci, bptest, coef, confint, cooks_distance,
        cutree, cv_tree, deviance, dfbetas, dffits, drop1, dwtest, fitted, glance, hatvalues,
        importance, linear_hypothesis, log_lik, nobs, odds_ratios, outlier_test, plot, predict,
        prune_misclass, prune_tree, rate_ratios, residuals, rstandard, rstudent, screeplot, sigma,
        summary, tidy, update, vcov, vif, without_rows, basehaz, concordance, hazard_ratios,
    )
    from islr_py.verbs import fixef, icc, is_singular, r2, ranef, ranova, var_corr
    # fmt: on

# One literal list: mypy cannot follow `__all__ += other.__all__`.
# fmt: off
__all__ = [
    "DataError", "FormulaError", "IslrError", "IslrWarning", "abline", "add1", "aic", "anova",
    "aov", "as_dist", "augment", "avg_comparisons", "avg_predictions", "avg_slopes", "bagging",
    "barplot", "bart", "bartlett_test", "basehaz", "bias_variance", "bic", "binom_test", "biplot",
    "boot", "boot_ci", "boxcox", "boxplot", "bptest", "check", "chisq_test", "coef", "compare",
    "complete_matrix", "concordance", "confint", "confusion", "contrast", "cooks_distance", "cor",
    "cor_test", "cov", "cox_zph", "coxph", "cutree", "cv", "cv_glm", "cv_glmnet", "cv_tree",
    "dbinom", "dchisq", "decision_boundary", "describe_data", "deviance", "dexp", "dfbetas",
    "dffits", "dist", "dnorm", "dpois", "drop1", "dunif", "dwtest", "effect_size", "emmeans",
    "emtrends", "explain", "findings", "fisher_test", "fitted", "fixef", "gam", "gbm", "glance",
    "glm", "glm_nb", "glmer", "glmnet", "hatvalues", "hazard_ratios", "hclust", "hist", "icc",
    "importance", "is_singular", "kmeans", "knn", "knots", "kruskal_test", "ks_test", "lasso",
    "lda", "levene_test", "linear_hypothesis", "lines", "list_data", "lm", "lmer", "load_data",
    "load_model", "loess", "log_lik", "mcnemar_test", "mean", "median", "model_matrix",
    "modelsummary", "multinom", "multiple_t_tests", "naive_bayes", "nobs", "odds_ratios",
    "oneway_test", "ordered_rows", "outlier_test", "p_adjust", "pairs", "pairwise_t_test",
    "partial_dependence", "pbinom", "pchisq", "pcr", "permutation_test", "pexp", "pf", "plot",
    "plot_predictions", "plsr", "pnorm", "points", "polr", "power_prop_test", "power_t_test",
    "ppois", "prcomp", "predict", "predict_file", "prop_table", "prop_test", "prune_misclass",
    "prune_tree", "pt", "punif", "qbinom", "qchisq", "qda", "qexp", "qf", "qnorm", "qpois",
    "qqline", "qqnorm", "qt", "quantile", "qunif", "r2", "random_forest", "ranef", "ranova",
    "rate_ratios", "rbinom", "rchisq", "read_data", "regrid", "regsubsets", "report", "residuals",
    "rexp", "rf", "ridge", "rlm", "rnorm", "roc", "rpois", "rstandard", "rstudent", "rt", "runif",
    "sample", "sampling_distribution", "save_model", "scale", "screeplot", "sd", "set_seed",
    "set_wording", "shapiro_test", "sigma", "simulate", "smooth_spline", "step", "step_path",
    "summary", "surv_split", "survdiff", "survfit", "svm", "t_test", "table", "table_one",
    "test_error", "tidy", "to_latex", "to_markdown", "tree", "tukey_hsd", "tune", "update",
    "validation_split", "var", "var_corr", "var_test", "variance_weights", "vcov", "vif",
    "wilcox_test", "without_rows",
]
# fmt: on

_import_on_first_use(_sys.modules[__name__])
_survive_any_console(even_unicode=False)

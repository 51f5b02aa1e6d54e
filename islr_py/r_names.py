"""What to tell a user who asks the package for a function by R's name."""

import dis
import re
from collections.abc import Collection
from types import FrameType

# What does the same here, for the names that no rule of spelling would lead to.
SAME = {
    "Anova": "anova(fit, type=2)",
    "coeftest": 'summary(fit, vcov="HC3")',
    "coefci": 'confint(fit, vcov="HC3")',
    "waldtest": 'anova(small, large, test="F", vcov="const")',
    "vcovHC hccm": 'vcov(fit, "HC3")',
    "sandwich": 'vcov(fit, "HC0")',
    "vcovCL": 'vcov(fit, cluster="g")',
    "NeweyWest": 'vcov(fit, "NW")',
    "lm_robust": 'summary(lm(formula, data), vcov="HC2")',
    "lht": 'linear_hypothesis(fit, "x = 0")',
    "durbinWatsonTest dwt": 'dwtest(fit, alternative="two.sided")',
    "coefficients": "coef(fit)",
    "summary.lm": "summary(lm(formula, data))",
    "summary.aov": "summary(aov(formula, data))",
    "cohen.d cohens_d": 'effect_size(t_test(data["x"], data["z"]))',
    "proportions": "prop_table(table(data.g))",
    "resid": "residuals(fit)",
    "fitted.values": "fitted(fit)",
    "stdres": "rstandard(fit)",
    "studres": "rstudent(fit)",
    "df.residual": "fit.df_residual",
    "xtabs ftable CrossTable": 'table(data["g"], data["x"] > 0)',
    "stepAIC": "step(fit)",
    "dropterm": "drop1(fit)",
    "addterm": 'add1(fit, "~ . + z")',
    "lsmeans": 'emmeans(fit, "~ g")',
    "lstrends": 'emtrends(fit, "~ g", var="x")',
    "saveRDS save": 'save_model(fit, "model.islr")',
    "read readRDS load read.csv read.csv2 read.delim read.table read_tsv fread read_parquet "
    "read_excel read_xlsx read_dta read.dta read_sav read.spss read_sas": "read_data(path)",
    "kable": "to_markdown(tidy(fit))",
    "xtable": "to_latex(tidy(fit))",
    "stargazer texreg screenreg msummary tab_model tbl_regression": "modelsummary([small, large])",
    "CreateTableOne tbl_summary table1": 'table_one(data, by="g")',
    "confusionMatrix": "confusion(classifier)",
    "auc": "roc(classifier).auc",
    "varImpPlot": 'plot(forest, "importance")',
    "partialPlot": 'plot(partial_dependence(forest, "x"))',
    "gbart wbart pbart lbart": "bart(formula, data)",
    "validationplot": 'plot(pcr(formula, data, validation="CV"))',
}

# What serves the same end, where nothing here does the same.
NEAREST = {
    "vcovHAC kernHAC": 'vcov(fit, "NW")',
    "lrtest": 'anova(small, large, test="Chisq")',
    "gls": 'summary(fit, vcov="NW")',
    "lme": 'lmer("y ~ x + (1 | g)", data)',
    "geeglm feols": 'summary(fit, vcov="~ g")',
    "ncvTest": "bptest(fit, studentize=False)",
    "extractAIC": "aic(fit)",
    "dfbeta": "dfbetas(fit)",
    "influence influence.measures model.frame fortify": "augment(fit)",
    "influencePlot influenceIndexPlot leveragePlots": "plot(fit, 5)",
    "qqPlot": 'qqnorm(data["x"])',
    "residualPlots residualPlot spreadLevelPlot autoplot": "plot(fit)",
    "boxTidwell resettest gqtest bgtest crPlots gvlma check_model": "check(fit)",
    "powerTransform": "boxcox(fit)",
    "lmrob lmRob lqs ltsreg": 'rlm(formula, data, method="MM")',
    "fligner.test": 'levene_test("y ~ g", data)',
    "independence_test": 'permutation_test(data["x"], data["z"])',
    "model.tables": 'emmeans(fit, "~ g")',
    "pwr.2p.test": "power_prop_test(p1=0.5, p2=0.75, power=0.8)",
    "curve": 'plot(x, dnorm(x), type="l")',
    "density": 'hist(data["x"], freq=False)',
    "stripchart": 'boxplot("y ~ g", data)',
    "mosaicplot spineplot": 'barplot(table(data["g"], data["x"] > 0))',
    "legend": 'plot("y ~ x", data, col="g")',
    "svd eigen": 'prcomp(data, formula="~ x + z")',
    "termplot avPlots allEffects Effect ggpredict visreg emmip interaction.plot": (
        'plot_predictions(fit, ["x", "g"])'
    ),
    "ref_grid": 'emmeans(fit, "~ g")',
    "joint_tests": "anova(fit, type=3)",
    "glht mcp pwpm cld": 'pairs(emmeans(fit, "~ g"))',
    "margins slopes": "avg_slopes(fit)",
    "comparisons": "avg_comparisons(fit)",
    "predictions": "predict(fit, data)",
    "deltaMethod hypotheses": 'linear_hypothesis(fit, "x = 0")',
    "bal.tab ExtractSmd": 'table_one(data, by="g", smd=True)',
    "ggsurvplot survfit2 ggsurvfit": 'plot(survfit("Surv(time, status) ~ g", data), pval=True)',
    "compareCoefs": "modelsummary([small, large])",
    "scatterplotMatrix ggpairs": "pairs(data)",
    "prediction performance": "roc(classifier)",
    "rpart ctree": "tree(formula, data)",
    "prune": "prune_tree(tree(formula, data), best=2)",
    "ranger": "random_forest(formula, data)",
    "gbm.perf": 'plot(gbm(formula, data, cv_folds=5), "error")',
    "xgboost": "gbm(formula, data)",
    "lm.ridge": "ridge(formula, data)",
    "lars": "lasso(formula, data)",
    "leaps bestglm": "regsubsets(formula, data)",
    "lowess locfit": 'loess("y ~ x", data)',
    "princomp": 'prcomp(data, formula="~ x + z")',
    "softImpute imputePCA": 'complete_matrix(data[["x", "y", "z"]], 1)',
    "IQR fivenum": 'quantile(data["x"])',
    "pwr pwr.t.test": "power_t_test(delta=0.5, power=0.8)",
    "qvalue": 'p_adjust([0.01, 0.2], "BH")',
    "ksvm": "svm(formula, data)",
    "knn.cv": 'cv(knn(formula, data), "loo")',
    "train trainControl tune.svm tune.knn": 'tune(knn, formula, data, ranges={"k": [1, 5]})',
    "initial_split train_test_split": "validation_split(data, 0.5)",
    "createDataPartition": 'validation_split(data, 0.5, strata="g")',
    "group_initial_split": 'validation_split(data, 0.5, groups="g")',
    "RMSE rmse postResample": 'test_error(fit, data, loss="rmse")',
    "vfold_cv createFolds fit_resamples": "cv(fit)",
    "resamples": "compare(small, large)",
    "eta_squared etaSquared": "effect_size(aov(formula, data))",
    "aov_ez aov_car aov_4 ezANOVA anova_test": 'aov("y ~ x + Error(g)", data)',
    "mauchly.test": 'check(aov("y ~ x + Error(g)", data))',
    "clm": 'polr("ordered(g) ~ x", data)',
    "attach": "lm(formula, data)",
    "library": 'load_data("Auto")',
}

# These have their meaning within a formula.
IN_FORMULAS = {
    "poly": "poly(x, 2)",
    "ns": "ns(x, df=4)",
    "bs": "bs(x, df=6)",
    "cut": "cut(x, 4)",
    "I": "I(x^2)",
    "offset": "x + offset(z)",
    "contrasts contr.sum": "C(g, sum)",
    "contr.treatment": "C(g, treatment)",
    "contr.helmert": "C(g, helmert)",
    "contr.poly": "C(g, poly)",
}

_ADVICE = {
    name: sentence.format(code)
    for table, sentence in [
        (SAME, "Use {}."),
        (NEAREST, "The nearest is {}."),
        (IN_FORMULAS, "It goes inside a formula, as in lm('y ~ {}', data)."),
        (
            {"factor as.factor": "factor(g)", "relevel": 'relevel(factor(g), "b")'},
            "It goes inside a formula, as in lm('y ~ {}', data). To order a column's levels for "
            'every table and fit, use data["g"] = pandas.Categorical(data["g"], ["b", "a"]).',
        ),
        ({"na.omit drop_na": "dropna()", "complete.cases": "notna().all(axis=1)"}, "Use data.{}."),
        (
            {
                "head": "head()",
                "nrow": "shape[0]",
                "dim": "shape",
                "names colnames": "columns",
                "subset": 'query("x > 0")',
                "aggregate tapply": 'groupby("g")["y"].mean()',
                "write.csv": 'to_csv("data.csv", index=False)',
                "pivot_longer melt": 'melt(id_vars="id")',
            },
            "The table is a pandas DataFrame, so use data.{}.",
        ),
        (
            {"pairwise_survdiff": 'pairs(emmeans(fit, "~ g"))'},
            "The nearest is to fit coxph(), and then call {}.",
        ),
        ({"Surv": "Surv(time, status)"}, "It goes inside a formula, as in coxph('{} ~ x', data)."),
        (
            {"mice pool amelia aregImpute": "check(fit)"},
            "There is no multiple imputation here. A fit uses the complete rows, and {} says how "
            "many were lost and whether they differ.",
        ),
        ({"s": "s(x, 4)", "lo": "lo(x)"}, "It goes inside a formula, as in gam('y ~ {}', data)."),
    ]
    for names, code in table.items()
    for name in names.split()
}


def missing_name(name: str, public: Collection[str], caller: FrameType) -> Exception:
    """The error for a name that the package lacks, which gives ours where there is one.

    ``from islr_py import x`` would replace an AttributeError's message with its own, while
    ``hasattr`` catches nothing else. So the kind of error depends on what the caller is doing.
    """
    advice = "" if name.startswith("_") else _advice(name, public)
    if advice and dis.opname[caller.f_code.co_code[caller.f_lasti]] == "IMPORT_FROM":
        return ImportError(f"cannot import name {name!r} from 'islr_py'. {advice}")
    return AttributeError(f"module 'islr_py' has no attribute {name!r}{advice and '. ' + advice}")


def _advice(name: str, public: Collection[str]) -> str:
    by_spelling = {_folded(known): advice for known, advice in _ADVICE.items()}
    by_spelling |= {_folded(known): f"Here it is spelt {known}." for known in public}
    if advice := _ADVICE.get(name) or by_spelling.get(_folded(name)):
        return advice
    # R's islr_py.set.seed asks only for "set".
    longer = ", ".join(known for known in public if known.startswith(f"{name}_"))
    return longer and f"A dot in R's names is an underscore here: {longer}."


def _folded(name: str) -> str:
    return re.sub("[._]", "", name).lower()

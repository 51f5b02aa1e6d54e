"""What to tell a user who asks for an argument, an attribute or a verb that is not here."""

from collections.abc import Callable, Collection, Sequence

from islr_py.errors import did_you_mean, listing

# Keywords from scikit-learn, statsmodels and R, and the nearest that a function here may have.
_OTHER_SPELLINGS = {
    "C": ("cost",),
    "alpha": ("lambda_", "level"),
    "ccp_alpha": ("k",),
    "class_weight": ("class_weights",),
    "cov_type": ("vcov", "type"),
    "criterion": ("split",),
    "cross": ("k", "nfolds", "cv_folds", "segments"),
    "cv": ("k", "nfolds", "cv_folds", "validation"),
    "decision_function_shape": ("multiclass",),
    "decision_values": ("type",),
    "l1_ratio": ("alpha",),
    "learning_rate": ("shrinkage",),
    "linkage": ("method",),
    "max_depth": ("interaction_depth", "maxnodes", "mindev"),
    "max_features": ("mtry",),
    "max_iter": ("maxit", "iter_max"),
    "max_leaf_nodes": ("maxnodes", "interaction_depth"),
    "metric": ("method",),
    "min_samples_leaf": ("mincut", "n_minobsinnode", "nodesize"),
    "min_samples_split": ("minsize", "nodesize"),
    "n_clusters": ("centers", "k"),
    "n_components": ("ncomp", "rank"),
    "n_estimators": ("ntree", "n_trees"),
    "n_init": ("nstart",),
    "n_neighbors": ("k",),
    "newx": ("newdata",),
    "priors": ("prior",),
    "probability": ("type",),
    "random_state": ("seed",),
    "sample_weight": ("weights",),
    "subsample": ("bag_fraction",),
}


_LEAVE_ONE_OUT = (
    'Fit without it, then call cv(fit.update(prior=fit.prior), "loo"). Its .predictions and '
    ".probabilities are R's $class and $posterior."
)
_CHANGING_EFFECT = (
    "For an effect that changes with time, give each subject a row for each period, and fit "
    "Surv(start, stop, event) ~ x:strata(period)."
)

# Keywords of R's that have no place in one function here.
_NO_PLACE = {
    **{(owner, name): _LEAVE_ONE_OUT for owner in ("lda()", "qda()") for name in ("CV", "cv")},
    ("knn()", "prob"): 'Fit without it, then call predict(fit, test, type="prob").',
    ("multinom()", "trace"): "Leave it out: fitting prints nothing.",
    ("gbm()", "verbose"): "Leave it out: fitting prints nothing.",
    ("table()", "data"): 'Give it the columns, as in table(data[["a", "b"]]).',
    ("summary()", "robust"): 'For robust standard errors, use vcov="HC3".',
    ("multinom()", "Hess"): "Leave it out: summary() and vcov() always work.",
    **{
        (owner, name): "Fit without it, then call fit.test_curve(test) or plot(fit, test=test)."
        for owner in ("random_forest()", "bagging()")
        for name in ("xtest", "ytest")
    },
    **{("hist()", name): "For densities, use freq=False." for name in ("prob", "probability")},
    **{
        ("barplot()", name): "Leave it out: a two-way table always gets a legend."
        for name in ("legend", "legend_text")
    },
    **{
        (function, "id"): 'For rows that belong to one subject, use cluster="id".'
        for function in ("coxph()", "survfit()")
    },
    **{("table_one()", name): "It is called by=." for name in ("strata", "group")},
    **{("table_one()", name): "It is called variables=." for name in ("vars", "include")},
    ("table_one()", "nonnormal"): "It is called median=.",
    **{("table_one()", name): "It is called factors=." for name in ("factorVars", "factor_vars")},
    ("modelsummary()", "coef_rename"): "It is called labels=.",
    ("modelsummary()", "conf_level"): "It is called level=.",
    ("modelsummary()", "fmt"): "It is called digits=.",
    ("modelsummary()", "gof_map"): 'Leave figures out with gof_omit=, as in gof_omit="AIC|R2".',
    **{("modelsummary()", name): "It is called coef_map=." for name in ("keep", "focus")},
    ("avg_comparisons()", "transform"): (
        'For a ratio with an interval made on the log scale, use comparison="lnratio" and then '
        "tidy(result, exponentiate=True)."
    ),
    ("coxph()", "tt"): _CHANGING_EFFECT,
    ("coxph()", "method"): "It is called ties=.",
    ("lmer()", "family"): "For counts or proportions, use glmer().",
    ("glmer()", "nAGQ"): "Leave it out: the fit is by Laplace's approximation, which is nAGQ = 1.",
    **{
        (owner, "control"): "Leave it out: the search is tight, and a note tells if it fails."
        for owner in ("lmer()", "glmer()")
    },
    ("predict()", "allow_new_levels"): "Leave it out: a mixed model always allows new groups.",
    ("ranef()", "condVar"): "Leave it out: ranef(fit).sd has the conditional SDs.",
    **{
        (owner, "ddf"): "Leave it out: lmer() has Satterthwaite's df, and not Kenward and Roger's."
        for owner in ("summary()", "anova()", "drop1()")
    },
    ("anova()", "refit"): "Fits are compared by ML. ranova(fit) tests random terms by REML.",
    ("tune()", "k"): "The number of folds is cross=.",
}

# The models to which R's users give a matrix of predictors first.
_MATRIX_FORMS = ("lda", "qda", "knn", "multinom")

# For each verb that some models lack, the nearest others in order of preference.
_NEAREST_VERBS = {
    verb: nearest.split()
    for verbs, nearest in {
        "coef": "importance tidy",
        "vcov confint linear_hypothesis odds_ratios rate_ratios": "coef importance boot",
        "hazard_ratios basehaz": "coef importance",
        "concordance": "cv",
        "fixef ranef": "coef importance",
        "icc is_singular r2 var_corr": "glance",
        "ranova": "compare cv",
        "anova drop1 add1 step aic bic log_lik deviance": "compare cv",
        "hatvalues rstandard rstudent cooks_distance dffits dfbetas": "residuals augment",
        "bptest dwtest outlier_test": "check",
        "sigma": "glance",
        "residuals": "confusion augment",
        "importance": "coef tidy",
        "prune_tree prune_misclass cv_tree": "cv",
        "predict fitted": "cutree",
        "biplot screeplot": "plot",
        "cutree": "predict",
        "update without_rows nobs vif tidy glance augment": "summary",
        "cv boot boot_ci check explain": "summary",
        "simulate sampling_distribution": "boot",
    }.items()
    for verb in verbs.split()
}


# What users of statsmodels and scikit-learn reach for.
_ELSEWHERE = {
    "params": "coef(fit)",
    "coef_": "coef(fit)",
    "bse": "summary(fit).coefficients",
    "pvalues": "summary(fit).coefficients",
    "conf_int": "confint(fit)",
    "rsquared": "summary(fit).r_squared",
    "resid": "residuals(fit)",
    "fittedvalues": "fitted(fit)",
    "predict_proba": 'predict(fit, newdata, type="prob")',
}

# Other packages' functions for formulas, and what to write in their place.
_IN_A_FORMULA = {
    name: f" {advice}"
    for names, advice in {
        "s": "Smooth terms belong in gam(); here, use ns(x, df).",
        "lo": "Local regression terms belong in gam(); here, use ns(x, df).",
        "rcs rcspline.eval": (
            "A restricted cubic spline is a natural spline: for k knots, use ns(x, df = k - 1). "
            "To place them as rms does, give knots= and Boundary.knots=."
        ),
        "nsk naturalSpline pspline": "For a spline, use ns(x, df).",
        "Surv": (
            "A survival time needs a survival model: coxph(), survfit(), survdiff(), or glmnet() "
            'with family="cox".'
        ),
        "frailty frailty.gamma frailty.gaussian frailty.t": (
            "For rows in groups, use cluster(g) for robust errors, or strata(g) for a baseline "
            "hazard in each."
        ),
        "surv": "Write Surv(), with a capital.",
        "tt": _CHANGING_EFFECT,
        "bSpline": "Use bs(x, df).",
        "lsp lspline": "For a linear spline, use bs(x, knots = c(a, b), degree = 1).",
        "pol": "Use poly(x, 2, raw = TRUE).",
        "te ti t2": "For a surface, use ns(x, df) * ns(z, df), or lo(x, z) in gam().",
        "catg fct_relevel": 'Use factor(g), or relevel(factor(g), "level") for another baseline.',
    }.items()
    for name in names.split()
}

# mgcv's arguments of s().
_OF_SMOOTHS = {
    "by": "For a curve in each group, or one that multiplies a number, use ns(x, df) * g.",
    "k": "In gam(), s(x) chooses its own smoothness, and s(x, df) fixes it.",
    "bs": "In gam(), s(x) is a cubic spline. For a cycle use cc(x, df); for groups, a factor.",
}


def on_function(name: str) -> str:
    """A sentence, with its leading space, on what replaces a function in a formula; or nothing."""
    return _IN_A_FORMULA.get(name, "")


def on_arguments(function: str, keywords: Collection[str | None]) -> str | None:
    """The message for an argument that another package's function of this name has."""
    for keyword, advice in _OF_SMOOTHS.items():
        if function == "s" and keyword in keywords:
            return f"s() has no {keyword}=. {advice}"
    return None


def on_keyword(owner: str, name: str, known: Collection[str]) -> str:
    """The message for an unknown keyword, with the one that was probably meant."""
    if (owner, name) in _NO_PLACE:
        advice = f" {_NO_PLACE[owner, name]}"
    elif name == "na_action":
        advice = " Leave it out: rows with missing values are dropped, and the summary counts them."
    elif ours := [spelling for spelling in _OTHER_SPELLINGS.get(name, ()) if spelling in known]:
        advice = f" The nearest here is called {ours[0]}=."
    else:
        advice = did_you_mean(name, known) or (f" It takes {listing(known, 20)}." if known else "")
    return f"{owner} has no argument {name!r}.{advice}"


def on_matrix(model: str, first: object) -> str | None:
    """The message for a matrix in the formula's place, if R's function would take one."""
    if model not in _MATRIX_FORMS or not hasattr(first, "shape") or isinstance(first, str):
        return None
    return (
        "The formula comes first. Put the predictors and the classes in one table, fit "
        f'{model}("y ~ .", train), then call predict(fit, test).'
    )


def on_positions(
    function: str, names: Sequence[str], given: Sequence[object], keywords: Collection[str]
) -> str | None:
    """The message for arguments in R's order, or for more without names than the function takes."""
    if names[:2] == ["formula", "data"] and len(given) > 1 and isinstance(given[1], str):
        has_table = len(given) > 2 and (hasattr(given[2], "columns") or isinstance(given[2], dict))
        if has_table or "data" in keywords:
            return (
                f"{function}() takes the data second. Give {given[1]!r} after them, with the name "
                'of its argument, as in glm("y ~ x", data, family="binomial").'
            )
    if len(given) <= len(names):
        return None
    if names == ["fits"]:
        return f"{function}() takes its fits in one list, as in {function}([first, second])."
    own = [name for name in names if name != "self"]
    takes = f"only {listing(own)}" if own else "no argument"
    return f"{function}() takes {takes} by position. Give any others by name, as name=value."


def on_attribute(name: str) -> str | None:
    """The message for an attribute that another library's fits have."""
    return f"There is no .{name} here. Try {_ELSEWHERE[name]}." if name in _ELSEWHERE else None


def is_verb(name: str) -> bool:
    """Whether this is a verb that some results have and others lack."""
    return name in _NEAREST_VERBS


def on_verb(verb: str, title: str, reason: str, works: Callable[[str], bool]) -> str:
    """The message for a verb that a result lacks, with the nearest that ``works``."""
    nearest = next(filter(works, _NEAREST_VERBS.get(verb, [])), "summary")
    return (
        f"{verb}() has no meaning for this result ({title}){reason and ': ' + reason}. "
        f"The nearest is {nearest}()."
    )

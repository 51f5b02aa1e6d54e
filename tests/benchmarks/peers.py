"""The Python peers' side of each case. Each imports its own package, which may be missing."""

import numpy as np


def _formula(train):
    return "y ~ " + " + ".join(train.columns.drop("y"))


def _in_order(train, *columns):
    """Estimates and errors in R's order: these packages move the factor's columns."""
    names = list(columns[0].index)
    variables = ["Intercept", *train.columns]
    names.sort(key=lambda name: variables.index(name.partition("[")[0]))
    return np.column_stack([column[names] for column in columns])


def linear_statsmodels(train, test):
    from statsmodels.formula.api import ols

    fit = ols(_formula(train), train).fit()
    return _in_order(train, fit.params, fit.bse)


def linear_pyfixest(train, test):
    from pyfixest import feols

    fit = feols(_formula(train), train, vcov="iid")
    return _in_order(train, fit.coef(), fit.se())


def logistic_statsmodels(train, test):
    from statsmodels.formula.api import logit

    fit = logit(_formula(train), train).fit(disp=False)
    return _in_order(train, fit.params, fit.bse)


def logistic_glum(train, test):
    """The estimates alone, which is glum's default and its fastest."""
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True)
    model.fit(train.drop(columns="y"), train.y)
    estimates = np.append(model.intercept_, model.coef_)
    return np.column_stack([estimates, np.full(len(estimates), np.nan)])


def printed_summary_statsmodels(train, test):
    from statsmodels.formula.api import ols

    fit = ols(_formula(train), train).fit()
    str(fit.summary())
    return _in_order(train, fit.params, fit.bse)


def bootstrap_statsmodels(train, test):
    from statsmodels.formula.api import ols

    samples = np.random.default_rng(1).integers(len(train), size=(1000, len(train)))
    estimates = [ols(_formula(train), train.iloc[rows]).fit().params for rows in samples]
    return np.std(estimates, axis=0, ddof=1)

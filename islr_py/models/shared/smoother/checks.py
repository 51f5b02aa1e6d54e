"""The regression whose residuals are judged for a smoother."""

from islr_py.assess.checks.stand_ins import residual_regression, with_leverage
from islr_py.assess.checks.working_regression import Regression
from islr_py.models.shared.smoother.fit import SmootherFit
from islr_py.results.document import Prose


def smoother_regression(fit: SmootherFit) -> Regression | Prose:
    """The curve as an offset, with the smoother's own leverages."""
    model = residual_regression(fit)
    if isinstance(model, Prose):
        return model
    leverage = fit.hatvalues().to_numpy()
    leverage = leverage[model.rows] if len(leverage) == len(fit.frame) else leverage
    return with_leverage(model, leverage, fit.nobs() - fit.df_residual)

"""Smoothing splines."""

import numpy as np

from islr_py.assess.checks import remedies
from islr_py.assess.checks.topics import ONE_SURFACE, REGRESSION_CHECKS
from islr_py.interface import Assumptions, Flexibility, Views, declare
from islr_py.models.shared.smoother.fit import smoother_regression
from islr_py.models.shared.smoother.report import trace_lesson
from islr_py.models.smooth_spline.fit import SplineFit, smooth_spline
from islr_py.models.smooth_spline.report import CHARTS, describe
from islr_py.models.smooth_spline.saving import SAVING
from islr_py.models.smooth_spline.summary import fit_text, r_code, summarise


def _more_df(fit: SplineFit) -> str:
    n_values = len(np.unique(fit.frame.predictor_matrix))
    others = {name: None for name in ("lambda_", "spar") if fit.call.options.get(name) is not None}
    return remedies.updated(None, df=min(round(2 * fit.df) + 6, n_values - 1), **others)


declare(
    SplineFit,
    {smooth_spline: "a smoothing spline"},
    area="Smoothers",
    responses=["numeric"],
    r_code=r_code,
    assumptions=Assumptions(
        REGRESSION_CHECKS[:-1], ONE_SURFACE, smoother_regression, more_flexible=_more_df
    ),
    views=Views(fit_text, summarise, CHARTS, describe),
    lessons=trace_lesson,
    flexibility=Flexibility("df", [2.5, 4, 6, 8, 10, 13, 17, 22, 30]),
    saving=SAVING,
)

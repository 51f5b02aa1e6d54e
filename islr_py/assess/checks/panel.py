"""Every diagnostic plot of a regression, as one figure."""

import numpy as np

from islr_py.assess.checks.simulated_responses import response_chart
from islr_py.core.fit import Fit
from islr_py.inference import diagnostic_plots as plots
from islr_py.inference.capabilities import has_least_squares
from islr_py.results.charts import Band
from islr_py.results.document import Panels
from islr_py.results.wording import say


def diagnostic_panel(fit: Fit) -> Panels | None:
    """R's four plots and the simulated responses; None for a model without leverage.

    Two classes have binned residuals instead of a plot of the spread, and no simulation: any such
    model with an intercept gives back the observed share of each class.
    """
    if not has_least_squares(fit) or fit.df_residual < 1:
        return None
    with np.errstate(all="ignore"):
        if fit.classes:
            return Panels(fit.charts("diagnostics"), say("report.checks.panel_of_classes"))
        four = fit.charts("diagnostics") if fit.sample_note else plots.MAKERS["diagnostics"](fit)
        charts = [*four, response_chart(fit)]
    has_band, is_simulated = isinstance(charts[1].layers[0], Band), len(charts[-1].layers) > 1
    return Panels(charts, say("report.checks.panel", has_band=has_band, is_simulated=is_simulated))

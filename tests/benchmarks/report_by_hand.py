"""The report that a user of statsmodels would script: ``report_by_hand.py DATA.csv OUTPUT``.

It has the summary, four diagnostic plots and a plot for each predictor, and no checks or findings.
"""

import base64
import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from matplotlib import rc_context
from matplotlib.figure import Figure


def _image(x, y, title):
    figure, svg = Figure((3.25, 2.2), layout="constrained"), io.BytesIO()
    ax = figure.subplots()
    ax.plot(x, y, ".", rasterized=True)
    ax.plot(*sm.nonparametric.lowess(y, x, delta=np.ptp(x) / 100).T)
    ax.set_title(title)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg", dpi=200)
    return f'<img src="data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}">'


def write(data, path):
    predictors = data.drop(columns="y")
    fit = sm.OLS(data["y"], sm.add_constant(predictors)).fit()
    influence = fit.get_influence()
    scaled = influence.resid_studentized_internal
    normal = sm.ProbPlot(scaled)
    plots = [
        (fit.fittedvalues, fit.resid, "Residuals"),
        (normal.theoretical_quantiles, normal.sample_quantiles, "Q-Q"),
        (fit.fittedvalues, np.sqrt(np.abs(scaled)), "Scale and location"),
        (influence.hat_matrix_diag, scaled, "Leverage"),
        *((x, fit.resid + fit.params[name] * x, name) for name, x in predictors.items()),
    ]
    page = fit.summary().as_html() + "".join(_image(*plot) for plot in plots)
    if path.endswith(".pdf"):
        from weasyprint import HTML

        HTML(string=page).write_pdf(path)
    else:
        Path(path).write_text(page, encoding="utf-8")


if __name__ == "__main__":
    write(pd.read_csv(sys.argv[1]), sys.argv[2])

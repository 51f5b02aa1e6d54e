"""Box and Cox's (1964) profile likelihood for a power of the response."""

import numpy as np
import pandas as pd
from scipy.special import boxcox as powered
from scipy.special import chdtri

from islr_py.arguments import known_keywords, proportion
from islr_py.arrays import ArrayLike, Floats
from islr_py.core.fit import Fit
from islr_py.core.result import Result, Views
from islr_py.core.summaries import one_row
from islr_py.errors import DataError, NotApplicableError
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.results.charts import Axis, Chart, Guide, Line
from islr_py.results.code import Code, PythonCall, PythonScript
from islr_py.results.document import Description, Panels, Prose, Section
from islr_py.results.summary import wrapped
from islr_py.results.wording import say


class BoxCox(Result):
    """The log-likelihood ``y`` of each power in ``x``. ``lambda_`` is the best of those powers."""

    formula: str
    x: Floats
    y: Floats
    level: float

    @property
    def title(self) -> str:
        return "Box-Cox transformation"

    @property
    def subject(self) -> str:
        return self.formula

    @property
    def lambda_(self) -> float:
        """The power with the highest likelihood. 0 stands for the log."""
        return float(self.x[self.y.argmax()])

    @property
    def conf_int(self) -> tuple[float, float]:
        """The range of the powers whose log-likelihood is within χ²₁ / 2 of the highest."""
        inside = self.x[self.y >= self._cutoff]
        return float(inside.min()), float(inside.max())

    def tidy(self) -> pd.DataFrame:
        """The best power, and its interval."""
        low, high = self.conf_int
        return one_row({"estimate": self.lambda_, "conf.low": low, "conf.high": high})

    @property
    def _cutoff(self) -> float:
        return float(self.y.max() - chdtri(1, 1 - self.level) / 2)


def _finding(result: BoxCox) -> Prose:
    low, high = result.conf_int
    is_cut = low == result.x.min() or high == result.x.max()
    limits = {"low": low, "high": high, "level": result.level, "is_cut": is_cut}
    return say("checks.boxcox", power=result.lambda_, **limits)


def _text(result: BoxCox) -> str:
    return "\n".join([result.title, result.subject, "", wrapped(str(_finding(result)), "", "")])


def _profile(result: BoxCox) -> list[Chart]:
    layers = [Guide(x=result.lambda_), Guide(y=result._cutoff), Line(result.x, result.y)]
    axes = Axis("Power of the response, λ (0 is the log)"), Axis("Log-likelihood")
    return [Chart("", *axes, layers, alt="The Box-Cox log-likelihood of each power.")]


def _description(result: BoxCox) -> Description:
    panels = Panels(_profile(result), say("checks.boxcox_caption"))
    return Description(
        result.title,
        result.subject,
        findings=[_finding(result)],
        sections=[Section("profile", "Profile likelihood", [panels])],
        python=PythonScript(PythonCall("boxcox", [Code("fit")])),
    )


BoxCox.views = Views(
    _text,
    charts={"profile": _profile},
    report=_description,
)


@known_keywords
def boxcox(fit: Fit, lambda_: ArrayLike | None = None, *, level: float = 0.95) -> BoxCox:
    """Find the power of the response that suits a linear model best, as ``MASS::boxcox`` does.

    For each λ the model is fitted to (y^λ - 1) / λ, or to log y at 0, with y over its geometric
    mean. The log-likelihood is then -n/2 log RSS.

    Parameters
    ----------
    fit : a fit from ``lm``, with a positive response
    lambda_ : array, optional
        The powers to try. By default they run from -2 to 2 in steps of 0.01.
    level : float
        The confidence level of the interval.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> boxcox(lm("mpg ~ weight + year", load_data("Auto"))).conf_int
    (-0.47, -0.16)
    """
    if not isinstance(fit, Fit) or not has_least_squares(fit) or has_family(fit):
        raise NotApplicableError("boxcox() takes a linear model, as lm() gives.")
    if fit.frame.offset is not None:
        raise DataError("boxcox() cannot transform a response that has an offset.")
    try:
        powers = np.arange(-200, 201) / 100 if lambda_ is None else np.sort(np.ravel(lambda_) * 1.0)
    except TypeError:
        powers = np.empty(0)
    if len(powers) == 0 or not np.isfinite(powers).all():
        raise DataError("lambda_= must hold the powers to try, such as [-1, 0, 0.5, 1].")
    rows = fit.influence
    y = fit.observed(fit.frame)[rows.rows]
    if y.min() <= 0:
        raise DataError(
            f"boxcox() needs a positive response, but {fit.design.response} is as low as "
            f"{y.min():g}. For counts or amounts with zeros, try glm() with a log link."
        )
    if np.ptp(y) == 0 or fit.df_residual == 0:
        raise DataError("boxcox() needs residuals, and this fit is exact on every scale.")
    y, basis = y / np.exp(np.log(y).mean()), rows.whitened_rows()

    def log_likelihood(power: float) -> float:
        z = powered(y, power) * rows.root_weights
        return -len(y) / 2 * float(np.log(np.sum((z - basis @ (basis.T @ z)) ** 2)))

    profile = np.array([log_likelihood(power) for power in powers])
    return BoxCox(formula=fit.subject, x=powers, y=profile, level=proportion("level", level))

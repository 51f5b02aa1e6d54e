"""The score test of proportional hazards (Grambsch and Therneau, 1994), and its plot."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import flag, known_keywords, one_of
from islr_py.arrays import Floats, Ints
from islr_py.core.result import ChartMakers, Result, Views
from islr_py.errors import DataError, NotApplicableError
from islr_py.models.coxph.fit import CoxFit
from islr_py.models.coxph.newton import centred, inverse_of, stratum_means
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.partial_likelihood import CoxPoint, PartialLikelihood
from islr_py.results.charts import Axis, Band, Chart, Guide, Layer, Line, Points
from islr_py.results.numbers import format_numbers, format_p_values
from islr_py.results.printing import matrix_text
from islr_py.results.readable import readable
from islr_py.results.summary import with_notes
from islr_py.results.tables import Table

_KNOTS = 4


class HazardsTest(Result):
    """The result of ``cox_zph``. ``table`` has ``chisq``, ``df`` and ``p``, which index it too.

    Each event has its ``time``, that time transformed, ``x``, and a row of ``y``: the scaled
    Schoenfeld residuals, whose mean at a time estimates the term's coefficient then. A term with
    several columns enters as its part in the linear predictor, whose coefficient is 1.
    """

    table: pd.DataFrame
    transform: str
    time: Floats
    x: Floats
    y: pd.DataFrame
    coefficients: pd.Series
    variances: pd.Series
    event: str

    @property
    def title(self) -> str:
        return "Test of proportional hazards"

    def __getitem__(self, column: str) -> pd.Series:
        return self.table[one_of("The column", column, list(self.table.columns))].copy()

    def tidy(self) -> pd.DataFrame:
        """A row for each test."""
        table = self.table.set_axis(["statistic", "df", "p.value"], axis=1)
        return Table.of(table.rename_axis("term").reset_index(), f"Event: {self.event}")


@known_keywords
def cox_zph(
    fit: CoxFit, transform: str | Callable[[Floats], Floats] = "km", *, terms: bool = True
) -> HazardsTest:
    """Test whether each term's coefficient changes with time, as R's ``cox.zph`` does.

    Each is the score test for adding x g(t) to the model, and GLOBAL adds them all. ``plot`` shows
    each coefficient against time: under proportional hazards, the curve is level.

    Parameters
    ----------
    fit : the result of ``coxph``
    transform : {"km", "rank", "identity", "log"} or function
        g(t). The default is 1 less the Kaplan-Meier curve just before t.
    terms : bool
        False tests each column in place of each term.

    Examples
    --------
    >>> from islr_py import coxph, load_data
    >>> fit = coxph("Surv(time, status) ~ sex + ki", load_data("BrainCancer"))
    >>> list(cox_zph(fit)["df"])
    [1, 1, 2]
    """
    if not isinstance(fit, CoxFit):
        raise NotApplicableError(f"cox_zph() takes a fit from coxph(), not {type(fit).__name__}.")
    if not fit.rank:
        raise DataError("The model has no coefficients to test.")
    point, own = fit.at_estimates(), fit.solution
    likelihood, events = point.likelihood, point.likelihood.sets.events
    x = centred(likelihood, fit.frame.predictor_matrix[:, own.kept])
    times, residuals = transformed_times(likelihood, transform), point.schoenfeld(x)
    labels = np.array(fit.design.terms.labels)[fit.design.assign[1:]]
    owners = (labels if flag("terms", terms) else np.array(fit.estimates.names))[own.kept]
    groups = {str(name): np.flatnonzero(owners == name) for name in dict.fromkeys(owners)}
    table = _score_tests(point, x, residuals, times, own.covariance, groups)

    is_single = pd.Series({name: len(at) == 1 for name, at in groups.items()})
    mixing = (owners[:, None] == list(groups)) * np.where(is_single, 1, own.values[:, None])
    slopes = pd.Series(np.where(is_single, own.values @ mixing, 1), list(groups))
    y, variances = _scaled(point, x @ mixing, residuals @ mixing)
    time = likelihood.observed[events, 1]
    notes = ["As in R, these tests take no account of the fit's robust errors."]
    return HazardsTest(
        notes=tuple(notes * (fit.robust_covariance is not None)),
        _quiet_notes=notes,
        table=table,
        transform=transform if isinstance(transform, str) else "function",
        time=time,
        x=times,
        y=pd.DataFrame(y + slopes.to_numpy(), pd.Index(time, name="time"), list(groups)),
        coefficients=slopes,
        variances=pd.Series(variances, list(groups)),
        event=fit.response.event,
    )


def transformed_times(
    likelihood: PartialLikelihood, transform: str | Callable[[Floats], Floats]
) -> Floats:
    """g(t) for each event. As in R, it takes no account of strata or of the weights' sizes."""
    used = np.flatnonzero(likelihood.weights)
    observed, events = likelihood.observed[used], np.searchsorted(used, likelihood.sets.events)
    stop = observed[:, 1]
    values: Floats
    if callable(transform):
        values = np.asarray(transform(stop.copy()), dtype=np.float64)
    elif one_of("transform", transform, ["km", "rank", "identity", "log"]) == "km":
        sets = PartialLikelihood.of(observed * [1, 1, 1, 0], np.ones(len(stop))).sets
        curve = np.cumprod(1 - np.bincount(sets.slot) / sets.at_risk(np.ones(len(stop))))
        values = np.zeros(len(stop))
        values[sets.events] = 1 - np.append(1, curve)[sets.slot]
    elif transform == "rank":
        values = np.asarray(pd.Series(stop).rank())
    else:
        with np.errstate(divide="ignore"):
            values = np.log(stop) if transform == "log" else stop
    if values.shape != stop.shape or not np.isfinite(values[events]).all():
        raise DataError('transform= must give a finite number for each event\'s time. Try "km".')
    if not np.ptp(values[events]):
        raise DataError("Every event is at the same time, so no change with time can be tested.")
    return values[events]


def _score_tests(
    point: CoxPoint,
    x: Floats,
    residuals: Floats,
    times: Floats,
    covariance: Floats,
    groups: dict[str, Ints],
) -> pd.DataFrame:
    """u'V⁻¹u, where u = Σ w g(t) × residual, and V is its information after that on b."""
    g, own = times - times.mean(), point.likelihood
    score, mixed = (g * own.weights[own.sets.events]) @ residuals, point.information(x, g)
    whole = point.information(x, g**2)
    scales = np.sqrt(np.abs(np.diag(whole))) + 1e-150
    variance = (whole - mixed @ covariance @ mixed) / np.outer(scales, scales)
    rows = {}
    for name, at in [*groups.items(), ("GLOBAL", np.arange(len(score)))]:
        # A column that varies at only one event time says nothing about a trend.
        sizes, axes = np.linalg.eigh(variance[np.ix_(at, at)])
        parts = ((score / scales)[at] @ axes)[sizes > 1e-10] ** 2 / sizes[sizes > 1e-10]
        rows[name] = parts.sum() if len(parts) else np.nan, len(parts)
    table = pd.DataFrame(list(rows.values()), list(rows), ["chisq", "df"])
    return table.assign(p=chi_squared_upper(table["chisq"].to_numpy(), table["df"].to_numpy()))


def _scaled(point: CoxPoint, x: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """Residuals over the mean information of an event, and their variances.

    A column has none in a stratum where it is constant, as in an interaction with the strata.
    """
    own = point.likelihood
    varies = (stratum_means(np.abs(x), own.strata, own.weights) > 0)[own.strata[own.sets.events]]
    information = point.information(x) / np.maximum(1.0 * varies.T @ varies, 1)
    scaled = np.full(residuals.shape, np.nan)
    for rows in pd.DataFrame(varies).groupby(list(range(x.shape[1]))).indices.values():
        cells = np.ix_(np.asarray(rows), at := varies[rows[0]])
        scaled[cells] = residuals[cells] @ inverse_of(information[np.ix_(at, at)])
    return scaled, np.diag(inverse_of(information))


def _text(test: HazardsTest) -> str:
    chisq, df, p = test.table.to_numpy().T
    cells = {
        "chisq": format_numbers(chisq, 3),
        "df": format_numbers(df),
        "p": format_p_values(p, 2),
    }
    table = matrix_text(pd.DataFrame(cells, test.table.index), right=True)
    return with_notes(f"Event: {test.event}\n{table}", test.notes).rstrip()


def _chart(test: HazardsTest, term: str) -> Chart:
    """The residuals, with a natural spline through them and two standard errors on each side."""
    is_known = test.y[term].notna().to_numpy()
    x, y, time = test.x[is_known], test.y[term].to_numpy()[is_known], test.time[is_known]
    layers: list[Layer] = [Points(x, y, colour="muted")]
    knots = np.unique(np.quantile(np.unique(x), np.linspace(0, 1, _KNOTS)))
    if len(np.unique(x)) >= _KNOTS:
        spline = scipy.interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
        grid = np.linspace(x.min(), x.max(), 60)
        smoother = spline(grid) @ np.linalg.pinv(spline(x).T @ spline(x))
        curve = smoother @ (y @ spline(x))
        margin = 2 * np.sqrt(test.variances[term] * (smoother * spline(grid)).sum(axis=1))
        layers += [Band(grid, curve - margin, curve + margin), Line(grid, curve)]
    layers.append(Guide(y=float(test.coefficients[term]), dash="dashed", colour="ink"))
    nearest = np.abs(x - np.linspace(x.min(), x.max(), 5)[:, None]).argmin(axis=1)
    ticks = None if test.transform == "identity" else {x[k]: readable(time[k]) for k in nearest}
    alt = f"The coefficient of {term} against time. It is level if the hazards are proportional."
    title = f"{term}: p = {format_p_values([test.table['p'][term]], 2)[0]}".replace("= <", "<")
    axes = Axis(f"Time of the event ({test.event})", ticks), Axis("Coefficient at that time")
    return Chart(title, *axes, layers, alt=alt)


def _charts(test: HazardsTest) -> ChartMakers:
    def drawn(*terms: str) -> list[Chart]:
        return [_chart(test, term) for term in terms]

    terms = list(map(str, test.y))
    return {"all": partial(drawn, *terms), **{term: partial(drawn, term) for term in terms}}


HazardsTest.views = Views(_text, charts=_charts)

"""The bias-variance trade-off, measured on training sets drawn from a known function.

The values of x stay fixed, and every setting sees the same training sets, so that differences
along the curves are not simulation noise.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, positive, whole_number
from islr_py.arrays import ArrayLike, Floats
from islr_py.assess.provenance import Assessment
from islr_py.assess.resampling.grid_search import ParameterGrid
from islr_py.assess.simulation import MOST_SIMULATIONS
from islr_py.core.fit import Fit
from islr_py.core.model_info import MODELS, Flexibility
from islr_py.core.result import ChartMakers
from islr_py.errors import DataError, did_you_mean, quietly
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_expression, parse_formula
from islr_py.formula.rows import per_row
from islr_py.formula.values import column_of_numbers
from islr_py.numerics.memory import check_size
from islr_py.numerics.random import RandomStream, recorded_seed, stream, using
from islr_py.progress import progress_bar
from islr_py.results.charts import Axis, Chart, Guide, Layer, Line
from islr_py.results.code import Code, PythonCall, PythonScript, function_name, without_none
from islr_py.results.document import Block, Description, Headline, Panels, Prose, Section, Tabular
from islr_py.results.printing import frame_text
from islr_py.results.readable import readable
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.tables import Table
from islr_py.results.wording import say

TrueFunction = str | Callable[[Floats], ArrayLike]
_DIGITS = 3
_MOST_CURVES = 15
_WIDE_RANGE = 30


@known_keywords
def bias_variance(
    true_function: TrueFunction,
    model: Callable[..., Any] | None = None,
    ranges: Mapping[str, Sequence[float]] | None = None,
    *,
    formula: str | None = None,
    x: ArrayLike | None = None,
    sigma: float | None = None,
    nsim: int = 50,
    seed: int | None = None,
) -> "BiasVariance":
    """Split a model's test error into squared bias, variance and noise, at each flexibility.

    Each training set is y = f(x) + ε at the same x. Averaged over those x, the expected error on
    new responses is (E ŷ − f)² + Var ŷ + σ².

    Parameters
    ----------
    true_function : str or callable
        f, as an R expression in x or a function of an array.
    model : a model function
        Such as ``lm`` (the default), ``knn`` or ``smooth_spline``.
        Fix other arguments with ``partial``.
    ranges : dict, optional
        One name and its values: an argument of the model, or a name in the formula. ``lm`` (a
        polynomial's degree), ``knn``, ``smooth_spline`` and ``loess`` have defaults.
    formula : str, optional
        In y and x. The default is ``y ~ x``, or ``y ~ poly(x, degree)`` for ``lm``.
    x : array, optional
        The predictor's values. The default is 100 even steps up to 5.
    sigma : float, optional
        The noise's standard deviation. The default is that of f(x), or 1 if f is constant.
    nsim : int
        The number of training sets.
    seed : int, optional
        By default the draws come from the ``set_seed`` stream.

    Notes
    -----
    The noise is adjusted to a mean of exactly 0 at each x and a variance of exactly σ², so chance
    cannot put a true model's training error above its test error. A linear smoother's squared bias
    is then exact. For other models, up to about variance / ``nsim`` is counted as bias.

    Examples
    --------
    >>> result = bias_variance("x^2", ranges={"degree": [1, 2, 8]}, nsim=10, seed=1)
    >>> result.best
    2
    """
    model = import_module("islr_py").lm if model is None else model
    if not callable(model):
        raise DataError("model= must be a model function, such as knn, without quotes or a call.")
    name = getattr(model, "__name__", "model")
    usual = MODELS[name].info.flexibility if name in MODELS else None
    parameter, values = _one_range(ranges, usual)
    text = formula or (usual.formula if usual and usual.parameter == parameter else "y ~ x")
    grid = _grid(model, text, parameter, values)
    points = _points(x)
    truth = _true_values(true_function, points)
    spread = (float(truth.std()) if np.ptp(truth) else 1.0) if sigma is None else sigma
    spread, nsim = positive("sigma", spread), whole_number("nsim", nsim, 2, MOST_SIMULATIONS)
    check_size("The table of predictions", nsim * len(values), len(points))
    source = stream(seed)
    responses = truth + spread * _balanced_noise(nsim, len(points), source)
    with using(source):
        predictions, notes = _predictions(model, text, grid, points, responses)
    seed = recorded_seed(seed)
    written = true_function if isinstance(true_function, str) else Code("true_function")
    shown = without_none(
        ranges={parameter: values}, formula=formula, x=x, sigma=sigma, nsim=nsim, seed=seed
    )
    return BiasVariance(
        notes=notes,
        parameter=parameter,
        sigma=spread,
        seed=seed,
        _subject=f"{name}({text})",
        _function=true_function if isinstance(true_function, str) else "a Python function",
        python_code=PythonScript(
            PythonCall("bias_variance", [written, function_name(model)], shown)
        ),
        _values=tuple(values),
        _x=points,
        _truth=truth,
        _responses=responses,
        _predictions=predictions,
    )


def _balanced_noise(nsim: int, n: int, source: RandomStream) -> Floats:
    """Normal draws, moved to a mean of exactly 0 at each x and a mean square of exactly 1.

    Test error counts the noise as σ². Were the training sets noisier than that by chance, their
    error could come out above it.
    """
    noise = source.normal(nsim * n).reshape(nsim, n)
    noise -= noise.mean(axis=0)
    return np.asarray(noise / np.sqrt(np.mean(noise**2)))


def _one_range(ranges: object, usual: Flexibility | None) -> tuple[str, list[Any]]:
    """The name that sets the flexibility, and its distinct values in ascending order."""
    chosen = {usual.parameter: usual.values} if ranges is None and usual else ranges
    if not isinstance(chosen, Mapping) or len(chosen) != 1:
        raise DataError('ranges= must give one name and its values, such as {"k": [1, 5, 25]}.')
    ((parameter, listed),) = chosen.items()
    values = np.asarray(listed)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "iuf":
        raise DataError(f"ranges= needs a list of numbers for {parameter}.")
    return parameter, np.unique(values).tolist()


def _grid(
    model: Callable[..., Any], formula: str, parameter: str, values: list[Any]
) -> ParameterGrid:
    parsed = parse_formula(formula)
    if parsed.response is None or parsed.response.text != "y":
        raise DataError('formula= must have plain y as its response, as in "y ~ ns(x, df)".')
    in_formula = frozenset(parsed.right.names()) & ({parameter} - {"x", "y"})
    known = inspect.signature(model).parameters
    if not in_formula and parameter not in known:
        raise DataError(
            f"{parameter!r} is neither an argument of the model nor a name in the formula "
            f"{formula!r}.{did_you_mean(str(parameter), known)}"
        )
    return ParameterGrid({parameter: values}, in_formula)


def _points(x: ArrayLike | None) -> Floats:
    points = np.linspace(0.05, 5, 100) if x is None else np.asarray(x)
    is_numeric = points.ndim == 1 and points.dtype.kind in "iuf"
    if not is_numeric or len(points) < 3 or not np.isfinite(points).all():
        raise DataError("x= must be three or more finite numbers, such as np.linspace(0, 1, 50).")
    return np.sort(points).astype(np.float64)


def _true_values(true_function: TrueFunction, x: Floats) -> Floats:
    if isinstance(true_function, str):
        is_constant = "x" not in parse_expression(true_function).names()
        inputs = Inputs.of("~ x", pd.DataFrame({"x": x[:1] if is_constant else x}))
        vector, _ = per_row(true_function, "true_function", inputs)
        values = column_of_numbers(vector, "true_function").squeeze()
    elif callable(true_function):
        values = np.asarray(true_function(x.copy()))
    else:
        raise DataError('true_function must be a function, or an R expression such as "sin(x)".')
    if values.dtype.kind not in "biuf" or values.shape not in ((), x.shape):
        raise DataError("true_function must return one number for each value of x.")
    values = np.broadcast_to(values, x.shape).astype(np.float64)
    if (is_bad := ~np.isfinite(values)).any():
        raise DataError(f"true_function is not finite at x = {x[is_bad][0]:g}. Pass other x=.")
    return values


def _predictions(
    model: Callable[..., Any], formula: str, grid: ParameterGrid, x: Floats, responses: Floats
) -> tuple[Floats, tuple[str, ...]]:
    """Predictions by setting, training set and x; and the first hazard that a fit noted."""
    settings = [grid.keywords(j, None) for j in range(len(grid.candidates))]
    predictions = np.empty((len(settings), *responses.shape))
    notes: tuple[str, ...] = ()
    with progress_bar(len(responses), "Fitting") as bar, quietly():
        for k, y in enumerate(responses):
            data = pd.DataFrame({"x": x, "y": y})
            for j, keywords in enumerate(settings):
                fit = model(formula, data, **keywords)
                if not isinstance(fit, Fit) or fit.response.kind not in ("numeric", "trials"):
                    raise DataError("model= must fit a regression from a formula, as knn does.")
                # As new data, because a forest predicts its own rows out of bag.
                frame = fit.frame_for(data)
                if len(frame) < len(x):
                    raise DataError(f"{formula!r} is missing at some values of x. Pass other x=.")
                predictions[j, k], notes = fit.predict_mean(frame), notes or fit.notes[:1]
            bar.update()
    return predictions, tuple(f"In at least one fit: {note}" for note in notes)


class BiasVariance(Assessment):
    """The result of ``bias_variance``. ``parameter`` names what sets the flexibility."""

    parameter: str
    sigma: float
    _function: str
    _values: tuple[float, ...]
    _x: Floats
    _truth: Floats
    _responses: Floats
    # By setting, training set and x.
    _predictions: Floats

    title = "Bias-variance trade-off"

    @property
    def table(self) -> pd.DataFrame:
        """The mean squared errors at each setting. The first three add up to ``test_error``."""
        predictions = self._predictions
        variance = predictions.var(axis=1).mean(axis=1)
        bias = ((predictions.mean(axis=1) - self._truth) ** 2).mean(axis=1)
        columns = {
            "squared_bias": bias,
            "variance": variance,
            "irreducible": self.sigma**2,
            "test_error": bias + variance + self.sigma**2,
            "training_error": ((predictions - self._responses) ** 2).mean(axis=(1, 2)),
        }
        index = pd.Index(self._values, name=self.parameter)
        return Table.of(pd.DataFrame(columns, index), digits=_DIGITS)

    @property
    def best(self) -> float:
        """The setting with the least test error."""
        return self._values[int(self.table["test_error"].to_numpy().argmin())]

    def __str__(self) -> str:
        table = self.table
        decimals = _DIGITS - int(np.floor(np.log10(table["test_error"].min())))
        rounded = frame_text(table.round(decimals).reset_index(), row_names=False)
        heading, finding = f"{self.title}: {self._subject}", str(self._finding)
        parts = [wrapped(heading), rounded, wrapped(finding, hanging="")]
        return with_notes("\n\n".join(parts), self.notes)

    def describe(self) -> Description:
        bias, variance, noise, error, _ = self.table.to_numpy()[self._values.index(self.best)]
        headlines = [
            Headline("Least test error", readable(error), f"at {self._setting(self.best)}"),
            Headline("Squared bias", readable(bias), "the average fit's error"),
            Headline("Variance", readable(variance), "between training sets"),
            Headline("Irreducible", readable(noise), "the noise, σ²"),
        ]
        sums = Prose("Test error is squared bias plus variance plus the irreducible error.")
        fits = "Fits to different training sets: a shared miss is bias, and spread is variance."
        table = pd.DataFrame(self.table).rename(columns=lambda c: c.replace("_", " ").capitalize())
        blocks: list[Block] = [
            Panels(self.charts("errors"), sums),
            Tabular(table, Prose("Mean squared errors, averaged over x.")),
            Panels(self.charts("fits"), Prose(fits)),
        ]
        facts = {"True function": self._function, "Training sets": f"{len(self._responses):,}"}
        facts["Rows in each"] = f"{len(self._x):,}"
        section = Section("error_against_flexibility", "Error against flexibility", blocks)
        return self.description(facts, headlines, [self._finding], section)

    @property
    def _finding(self) -> Prose:
        return say(
            "simulations.bias_variance",
            n_sets=len(self._responses),
            n_rows=len(self._x),
            sigma=self.sigma,
            best=self._setting(self.best),
            is_at_end=len(self._values) > 1 and self.best in (self._values[0], self._values[-1]),
        )

    @property
    def _is_reversed(self) -> bool:
        """Whether larger values are less flexible, as with k or a penalty."""
        errors = self.table["training_error"].to_numpy()
        return bool(errors[-1] > errors[0])

    def _setting(self, value: float) -> str:
        return f"{self.parameter} = {value:g}"

    def _chart_makers(self) -> ChartMakers:
        return {"errors": self._error_charts, "fits": self._fit_charts}

    def _error_charts(self) -> list[Chart]:
        table, values = self.table, self._values
        layers = [
            Line(values, table["test_error"], markers=True, label="Test error", colour="ink"),
            Line(values, table["squared_bias"], markers=True, label="Squared bias", colour=0),
            Line(values, table["variance"], markers=True, label="Variance", colour=1),
            Line(values, table["training_error"], "dotted", label="Training error", colour="muted"),
            Guide(y=self.sigma**2, dash="dashed", label="Irreducible error"),
        ]
        is_log = values[0] > 0 and values[-1] > _WIDE_RANGE * values[0]
        axis = Axis(
            f"{self.parameter} (more flexible to the right)",
            log=is_log,
            reverse=self._is_reversed,
            integers=not is_log and all(float(value).is_integer() for value in values),
        )
        alt = f"Squared bias, variance and test error against {self.parameter}. {self._finding}"
        return [Chart(self.title, axis, Axis("Mean squared error"), layers, alt=alt)]

    def _fit_charts(self) -> list[Chart]:
        """The stiffest, best and most flexible settings, on one scale so that spreads compare."""
        positions = sorted({0, self._values.index(self.best), len(self._values) - 1})
        drawn = np.append(self._predictions[positions, :_MOST_CURVES], self._truth)
        margin = 0.05 * (np.ptp(drawn) or 1)
        up = Axis("y", limits=(drawn.min() - margin, drawn.max() + margin))
        return [self._fit_chart(at, up) for at in positions[:: -1 if self._is_reversed else 1]]

    def _fit_chart(self, at: int, up: Axis) -> Chart:
        x, fits, title = self._x, self._predictions[at], self._setting(self._values[at])
        layers: list[Layer] = [Line(x, y, thin=True, colour="muted") for y in fits[:_MOST_CURVES]]
        layers += [
            Line(x, fits.mean(axis=0), label="Average fit", colour=0),
            Line(x, self._truth, "dashed", label="Truth", colour="ink"),
        ]
        alt = f"Fits to several training sets at {title}, their average, and the true function."
        return Chart(title, Axis("x"), up, layers, alt=alt)

"""Partial dependence: the average prediction as one or two variables are set to each value."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Fit
from islr_py.core.result import ChartMakers, Result
from islr_py.data.vectors import Factor, Vector
from islr_py.errors import DataError, count
from islr_py.inference import predictor_grids
from islr_py.inference.effect_plots import axis_of, curve_layers
from islr_py.inference.effects.averaged_rows import require_model
from islr_py.numerics.random import RandomStream
from islr_py.progress import progress_bar
from islr_py.results.charts import Axis, Chart, Surface
from islr_py.results.code import Code, PythonCall, PythonScript, without_none
from islr_py.results.document import Description, Headline, Panels, Prose, Section
from islr_py.results.readable import readable
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.tables import Table
from islr_py.results.wording import say

_DEFAULT_POINTS = {1: 51, 2: 21}
_MOST_POINTS = 1000
_DEFAULT_PREDICTIONS = 250_000
_BATCH_ROWS = 20_000
_MOST_CURVES = 6
_MOST_PRINTED_ROWS = 60
# The same rows are sampled every time, and the user's random stream is left alone.
_SAMPLE_SEED = 1


@known_keywords
def partial_dependence(
    fit: Fit, variables: str | Sequence[str], *, points: int | None = None, rows: int | None = None
) -> "PartialDependence":
    """How the mean prediction changes with one or two variables.

    At each of their values v, it is the mean of f(v, xᵢ) over the training rows i.

    f is the prediction on the response's scale; for a classifier, the probability.

    Parameters
    ----------
    fit : Fit
        Any model fitted from a formula.
    variables : str or list of two str
        Columns of the data that the model uses.
    points : int, optional
        Evenly spaced values across a numeric variable's range: by default 51, or 21 for each of
        two variables. A factor takes its levels.
    rows : int, optional
        The most rows to average over; more are sampled, the same way each time. By default, as
        many as 250,000 predictions allow.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("Sales ~ Price + ShelveLoc", load_data("Carseats"))
    >>> partial_dependence(fit, "ShelveLoc").table.round(2)
      ShelveLoc  yhat
    0       Bad  5.44
    1      Good 10.33
    2    Medium  7.30
    """
    require_model(fit, "partial_dependence")
    names = predictor_grids.chosen_predictors(fit.frame, variables)
    if len(names) not in _DEFAULT_POINTS or len(set(names)) < len(names):
        raise DataError(f"variables= must name one predictor or two different ones, not {names}.")
    steps = _DEFAULT_POINTS[len(names)] if points is None else points
    steps = whole_number("points", steps, 2, _MOST_POINTS)
    grids = {name: predictor_grids.grid_of(fit.frame, name, steps) for name in names}
    affordable = max(_DEFAULT_PREDICTIONS // math.prod(map(len, grids.values())), 1)
    sample = _sampled_rows(fit, affordable if rows is None else whole_number("rows", rows))
    return PartialDependence(
        n_rows=len(sample),
        notes=tuple(_grid_notes(fit, grids)),
        _fit=fit,
        _grids=grids,
        _means=_mean_predictions(fit, predictor_grids.crossed(grids), sample),
        _options=without_none(points=points, rows=rows),
    )


class PartialDependence(Result):
    """The result of ``partial_dependence``. ``n_rows`` were averaged over."""

    n_rows: int
    _fit: Fit
    _grids: Mapping[str, Vector]
    _means: Floats
    _options: Mapping[str, int]

    title = "Partial dependence"

    @property
    def table(self) -> pd.DataFrame:
        """The variables' values and ``yhat``; beyond two classes, a ``yhat.`` column for each."""
        cells = predictor_grids.crossed(self._grids)
        grid = pd.DataFrame({name: predictor_grids.as_column(v) for name, v in cells.items()})
        names = [f"yhat.{label}" for label in self._fit.several_classes] or ["yhat"]
        return Table.of(pd.concat([grid, pd.DataFrame(self._means, columns=names)], axis=1))

    def __str__(self) -> str:
        table = self.table
        rest = len(table) - _MOST_PRINTED_ROWS
        more = f"\n... and {count(rest, 'more row')} in .table" if rest > 0 else ""
        heading = wrapped(f"{self._subject}, averaged over {self._rows_text}", hanging="")
        return with_notes(f"{heading}\n\n{table.head(_MOST_PRINTED_ROWS)!r}{more}", self.notes)

    def describe(self) -> Description:
        fitted = self._fit.describe()
        low, high = (f.reduce(self._means, axis=None) for f in (np.fmin, np.fmax))
        names = {"outcome": self._fit.response.outcome, "varied": list(self._grids)}
        span = say("partial_dependence.findings.range", low=low, high=high, **names)
        caption = Prose(f"{self._subject}, averaged over {self._rows_text}.")
        call = PythonCall("partial_dependence", [Code("fit"), list(self._grids)], self._options)
        return Description(
            self.title,
            fitted.subject,
            {"Model": self._fit.title, "Averaged over": self._rows_text},
            [
                Headline("Lowest", readable(low), "average prediction"),
                Headline("Highest", readable(high), "average prediction"),
            ],
            [
                *([] if self._fit.several_classes else [span]),
                say("partial_dependence.findings.caution"),
            ],
            [Section("average_prediction", "Average prediction", [Panels(self.charts(), caption)])],
            self.notes,
            PythonScript(fitted.python, call),
            seed=fitted.seed,
        )

    @property
    def _subject(self) -> str:
        return f"Partial dependence on {' and '.join(self._grids)}: {self._fit.response.outcome}"

    @property
    def _rows_text(self) -> str:
        total = self._fit.frame.n_weighted
        sampled = f"a sample of {self.n_rows:,} of the " if self.n_rows < total else ""
        return sampled + count(total, "row")

    def _chart_makers(self) -> ChartMakers:
        return {"dependence": self._charts}

    def _charts(self) -> list[Chart]:
        outcome, response = self._fit.response.outcome, self._fit.design.response
        if len(self._grids) == 1:
            (name,) = self._grids
            return [self._curves(name, self._means.T, outcome, response, self._fit.several_classes)]
        outcomes = [f"P({response} = {label})" for label in self._fit.several_classes] or [outcome]
        shape = [len(grid) for grid in self._grids.values()]
        return [
            self._pair_chart(means.reshape(shape), label)
            for means, label in zip(self._means.T, outcomes, strict=True)
        ]

    def _pair_chart(self, means: Floats, outcome: str) -> Chart:
        """A curve for each level of a variable that has few; otherwise a heat map."""
        frame, (first, second) = self._fit.frame, self._grids
        for along, by, curves in ((first, second, means.T), (second, first, means)):
            if predictor_grids.is_discrete(frame, by) and len(curves) <= _MOST_CURVES:
                labels = predictor_grids.value_labels(self._grids[by])
                return self._curves(along, curves, outcome, by, labels)
        (x_axis, x), (y_axis, y) = (axis_of(frame, *item) for item in self._grids.items())
        alt = f"Average predicted {outcome} over {first} and {second}."
        surface = Surface(x, y, means.T, label=outcome)
        return Chart(f"{first} and {second}", x_axis, y_axis, [surface], alt=alt)

    def _curves(
        self, name: str, curves: Floats, outcome: str, legend: str, labels: Sequence[str]
    ) -> Chart:
        axis, layers = curve_layers(
            self._fit.frame, name, self._grids[name], labels or [None], curves[:, None]
        )
        alt, title = f"Average predicted {outcome} against {name}.", legend if labels else None
        return Chart(name, axis, Axis(outcome), layers, alt=alt, legend_title=title)


def _grid_notes(fit: Fit, grids: Mapping[str, Vector]) -> list[str]:
    sources = {name: fit.frame.sources[name] for name in grids}
    levels = {n: np.count_nonzero(v.counts()) for n, v in sources.items() if isinstance(v, Factor)}
    return [
        f"{name} has {n:,} levels; only the commonest {len(grids[name])} are shown."
        for name, n in levels.items()
        if n > len(grids[name])
    ]


def _sampled_rows(fit: Fit, most: int) -> Ints:
    rows = np.flatnonzero(fit.frame.weights_or_ones)
    return rows if len(rows) <= most else rows[RandomStream(_SAMPLE_SEED).sample(len(rows), most)]


def _mean_predictions(fit: Fit, cells: Mapping[str, Vector], rows: Ints) -> Floats:
    """A row for each cell; a column for the mean, the second of two classes, or each class."""
    n_cells = len(next(iter(cells.values())))
    per_batch = max(_BATCH_ROWS // len(rows), 1)
    means = []
    with progress_bar(n_cells, "Partial dependence") as bar:
        for start in range(0, n_cells, per_batch):
            batch = np.arange(start, min(start + per_batch, n_cells))
            varied = {name: v.take(np.repeat(batch, len(rows))) for name, v in cells.items()}
            frame = predictor_grids.typical_frame(fit.frame, varied, np.tile(rows, len(batch)))
            predicted = frame.table(fit.response.expected(fit, frame)).to_numpy()
            means.append(predicted.reshape(len(batch), len(rows), -1).mean(axis=1))
            bar.update(len(batch))
    return np.concatenate(means)

"""Test error, split into squared bias, variance and noise."""

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.assess.provenance import Assessment
from islr_py.core.result import ChartMakers
from islr_py.results.charts import Axis, Chart, Guide, Layer, Line
from islr_py.results.document import Block, Description, Headline, Panels, Prose, Section, Tabular
from islr_py.results.printing import frame_text
from islr_py.results.readable import readable
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.tables import Table
from islr_py.results.wording import say

_DIGITS = 3
_MOST_CURVES = 15
_WIDE_RANGE = 30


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
        """The mean squared errors at each setting. The first three add up to ``test_error``.

        The mean of m predictions still varies, which would add variance / m to the squared bias.
        That is taken off, down to no less than zero.
        """
        predictions = self._predictions
        variance = predictions.var(axis=1, ddof=1).mean(axis=1)
        gap = ((predictions.mean(axis=1) - self._truth) ** 2).mean(axis=1)
        bias = np.maximum(gap - variance / len(self._responses), 0)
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

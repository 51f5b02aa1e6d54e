"""What forests, boosting and BART share: a ranking of variables, its charts and report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.core.call import Call
from islr_py.core.fit import Classifier
from islr_py.core.summaries import TextSummary
from islr_py.errors import count
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.effect_plots import on_one_scale
from islr_py.inference.partial_dependence import partial_dependence
from islr_py.inference.predictor_grids import chosen_predictors, predictors_behind
from islr_py.models.shared.split_variables import Feature
from islr_py.models.shared.training_error import r_squared, r_squared_headline
from islr_py.results.charts import Axis, Bars, Chart, Layer, Line
from islr_py.results.document import Headline, Name, Panels, Part, Prose, Section
from islr_py.results.tables import Table

MOST_TREES = 1_000_000
_MOST_BARS = 20
_MOST_NAMED = 3
_DEPENDENCE_PANELS = 6
_DEPENDENCE_ROWS = 60
_DEPENDENCE_POINTS = 25


@dataclass(frozen=True, eq=False, repr=False)
class EnsembleSummary(TextSummary):
    """Printed text, and the table of ``importance`` that it shows."""

    importance: pd.DataFrame


class Ensemble(Classifier):
    """Many trees whose predictions are combined."""

    _features: tuple[Feature, ...]

    def importance(self) -> pd.DataFrame:
        """A row for each variable, saying how much the trees rely on it."""
        raise NotImplementedError

    def tidy(self) -> pd.DataFrame:
        """The importance of each variable."""
        table = pd.DataFrame(self.importance())
        table.insert(0, "term", table.index, allow_duplicates=True)
        return Table.of(table.reset_index(drop=True))

    def _leading_measure(self) -> pd.Series:
        """The importance by which charts rank the variables, named for a reader."""
        raise NotImplementedError

    def _by_variable(self, values: Floats | Ints) -> pd.Series:
        """A value for each feature, summed over those that belong to one variable."""
        variables = [feature.variable for feature in self._features]
        return pd.Series(values).groupby(variables, sort=False).sum()

    def _ranking(self) -> pd.Series:
        return self._leading_measure().sort_values(ascending=False, kind="stable")

    def _call_with(self, response: str) -> Call:
        """The call with its response written as R needs it."""
        formula = f"{response} ~ {self.design.terms.formula.right.text}"
        return replace(self.call, formula=formula)

    def _importance_charts(self) -> list[Chart]:
        ranking = self._ranking().iloc[:_MOST_BARS]
        bars = Bars(np.arange(len(ranking)), ranking.to_numpy(), horizontal=True)
        names = Axis.of_levels("", list(ranking.index), reverse=True)
        alt = f"Importance of each variable. The largest is {ranking.index[0]}."
        return [Chart("Variable importance", Axis(str(ranking.name)), names, [bars], alt=alt)]

    def _dependence_charts(self, variables: str | Sequence[str] | None = None) -> list[Chart]:
        if variables is None:
            names = predictors_behind(self.frame, self._ranking().index)[:_DEPENDENCE_PANELS]
        else:
            names = chosen_predictors(self.frame, variables)
        charts = []
        for name in names:
            try:
                curve = partial_dependence(
                    self, name, points=_DEPENDENCE_POINTS, rows=_DEPENDENCE_ROWS
                )
            except UnseenLevelError:
                if variables is None:
                    continue  # Varying a can form a cell of interaction(a, b) that no row has.
                raise
            charts += curve.charts()
        return on_one_scale(charts)

    def _variable_section(self, measure: str) -> Section:
        """The importance chart, explained by ``measure``, and the leading variables' curves."""
        total = len(self._ranking())
        shown = f" The first {_MOST_BARS} of {total:,} are shown." if total > _MOST_BARS else ""
        blocks = [Panels(self._importance_charts(), Prose(measure, shown))]
        if charts := self._dependence_charts():
            caption = Prose(
                "Partial dependence on the leading variables: the average prediction when one is "
                f"set to each value in {count(min(self.nobs(), _DEPENDENCE_ROWS), 'row')} of the "
                "data. Trust a curve least where the ticks show few rows."
            )
            blocks.append(Panels(charts, caption))
        return Section(
            "what_the_predictions_rest_on", "What the predictions rest on", blocks, Part.ESTIMATES
        )

    def _variable_findings(self) -> list[Prose]:
        ranking = self._ranking()
        leading = [Name(str(name)) for name in ranking.index[ranking > 0][:_MOST_NAMED]]
        if len(ranking) < 2 or not leading:
            return []
        followers = [Prose(", then ", name) for name in leading[1:]]
        return [
            Prose("The model relies most on ", leading[0], *followers, "."),
            Prose(
                "Importance describes the model, not causes, and correlated variables share "
                "the credit."
            ),
        ]

    def _r_squared_headlines(
        self, where: str, predicted: Floats, weights: Floats
    ) -> list[Headline]:
        """The headline for a regression's predictions of the training rows; none for classes."""
        if self.classes is not None:
            return []
        share = r_squared(self.observed(self.frame), predicted, weights)
        return [] if np.isnan(share) else [r_squared_headline(share, where)]


def curve_lines(curves: Mapping[str, Floats]) -> list[Layer]:
    """A line against 1, 2, ... for each curve, with a legend if there are several."""
    return [
        Line(np.arange(1, len(y) + 1), y, label=label if len(curves) > 1 else None, colour=k)
        for k, (label, y) in enumerate(curves.items())
    ]

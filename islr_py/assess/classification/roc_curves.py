"""ROC curves, alone or overlaid."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import proportion, within_memory
from islr_py.assess.classification import charts
from islr_py.assess.classification.predictions import (
    ClassifierResult,
    ClassPredictions,
    predictions_of,
    printed,
)
from islr_py.core.fit import Fit
from islr_py.core.result import ChartMakers, Result, VerbAsMethod
from islr_py.data.frames import Data
from islr_py.data.vectors import Level
from islr_py.errors import DataError, listing, quietly
from islr_py.formula.inputs import PerRow
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.roc import Ranking
from islr_py.results import document as doc
from islr_py.results.readable import percent
from islr_py.results.tables import Table
from islr_py.results.wording import say

_MOST_HEADLINES = 4


@within_memory
def roc(
    fit: "Fit | Sequence[Fit | Roc] | Mapping[str, Fit | Roc]",
    newdata: Data | None = None,
    *,
    level: float = 0.95,
    weights: PerRow = None,
    **choices: Any,
) -> "Roc | RocOverlay":
    """The ROC curve, the area under it, and DeLong's confidence interval for the area.

    The second class is the positive one. A model that ranks backwards has an area below 0.5.
    With more than two classes there is a curve for each against the rest.

    Parameters
    ----------
    fit : a fitted classifier, or a list or dict of classifiers or curves to overlay
    newdata : table or path, optional
        Must hold the response. The default is the training rows, counted by the fit's weights.
    level : float
        The interval's confidence level.
    weights : str, array or Series, optional
        How much each new row counts. The default is as for :func:`test_error`.
    **choices
        As for :func:`test_error`.

    Returns
    -------
    Roc | RocOverlay
        ``.auc``, with DeLong's ``.se`` and ``.ci``; ties count as half. ``.curve`` has the
        specificity and sensitivity at each threshold, which for an SVM is a decision value. For
        several curves, ``.auc`` is a Series, ``.table`` has the intervals, and ``curves["LDA"]`` is
        one of them.

    Notes
    -----
    In the interval, whole weights stand for repeated rows. Other weights give an effective size of
    (Σ w)² / Σ w².

    Examples
    --------
    >>> from islr_py import lda, load_data
    >>> curve = roc(lda("default ~ balance + student", load_data("Default")))
    >>> round(curve.auc, 4)
    0.9496
    """
    level = proportion("level", level)
    if not isinstance(fit, Sequence | Mapping):
        return roc_of(predictions_of(fit, newdata, weights, "roc", choices), level)
    items = list(fit.values() if isinstance(fit, Mapping) else fit)
    if not items:
        raise DataError("roc() needs at least one fit.")
    with quietly():
        curves = [_one_curve(item, newdata, weights, level, choices) for item in items]
    names = list(map(str, fit)) if isinstance(fit, Mapping) else _distinct_names(curves)
    return RocOverlay.of(dict(zip(names, curves, strict=True)))


def roc_of(predictions: ClassPredictions, level: float = 0.95) -> "Roc | RocOverlay":
    """The curve of any predictions; with more than two classes, one for each that occurs."""
    if len(predictions.classes) == 2:
        return Roc.of(predictions, 1, level)
    usable = predictions.usable()
    with quietly():
        curves = {usable.labels[k]: Roc.of(usable, k, level) for k in np.unique(usable.observed)}
    return RocOverlay.of(curves)


class Roc(ClassifierResult):
    """One ROC curve."""

    ranking: Ranking
    code: int
    level: float

    @classmethod
    def of(cls, predictions: ClassPredictions, code: int = 1, level: float = 0.95) -> "Roc":
        """From any predictions, with the class at position ``code`` as the positive one."""
        usable = predictions.usable()
        is_positive = usable.observed == code
        if is_positive.all() or not is_positive.any():
            present = listing(usable.labels[k] for k in np.unique(usable.observed))
            raise DataError(
                f"A ROC curve needs rows both in and out of class {usable.labels[code]!r}, but "
                f"{usable.response} is only {present} in the {usable.source}."
            )
        ranking = Ranking.of(usable.scores_for(code), is_positive, usable.weights_or_ones)
        return cls(predictions=usable, ranking=ranking, code=code, level=level, notes=usable.notes)

    title = "ROC curve"

    @property
    def positive(self) -> Level:
        """The class that high scores stand for."""
        return self.predictions.classes[self.code]

    @property
    def auc(self) -> float:
        """The area under the curve: P(a positive outscores a negative) + P(they tie) / 2."""
        return self.ranking.area

    @property
    def se(self) -> float:
        """DeLong's standard error of the area."""
        return float(np.sqrt(self.ranking.area_variance))

    @property
    def ci(self) -> tuple[float, float]:
        """The area ± z × SE, kept within 0 and 1."""
        margin = t_multiplier(self.level, np.inf) * self.se
        lower, upper = np.clip([self.auc - margin, self.auc + margin], 0, 1).tolist()
        return lower, upper

    @property
    def curve(self) -> pd.DataFrame:
        """The rates when scores above each threshold are called positive."""
        ranking = self.ranking
        rates = {"specificity": ranking.specificity, "sensitivity": ranking.sensitivity}
        return pd.DataFrame({"threshold": ranking.thresholds, **rates})

    def __str__(self) -> str:
        predictions = self.predictions
        text = (
            f"ROC curve for {predictions.response}, on {predictions.rows_phrase}\n"
            f"Positive class: {predictions.labels[self.code]}\n\n"
            f"Area under the curve: {self.auc:.4f}\n"
            f"{percent(self.level)} CI: {self.ci[0]:.4f}-{self.ci[1]:.4f} (DeLong)"
        )
        return printed([text], predictions.cautions, self.notes)

    def tidy(self) -> pd.DataFrame:
        """The curve."""
        return self.curve

    def glance(self) -> pd.DataFrame:
        """The area, with its standard error and interval."""
        columns = ["auc", "std.error", "conf.low", "conf.high"]
        return Table.of(pd.DataFrame([[self.auc, self.se, *self.ci]], columns=columns))

    def describe(self) -> doc.Description:
        predictions, label = self.predictions, self.predictions.labels[self.code]
        interval = f"{percent(self.level)} interval {self.ci[0]:.3f} to {self.ci[1]:.3f}"
        finding = say("classification.roc.area", label=label, area=self.auc)
        headlines = [
            doc.Headline("AUC", f"{self.auc:.3f}", str(predictions.source)),
            doc.Headline("Standard error", f"{self.se:.3f}", interval),
            doc.Headline("Positive class", label, f"of {predictions.response}"),
        ]
        area = f"the area under the curve is {self.auc:.3f} ({interval})"
        reading = say("classification.roc.reading")
        caption = doc.Prose(f"On the {predictions.source}, {area}. ", reading)
        blocks = [doc.Panels(self.charts("roc"), caption), *charts.probability_panels(predictions)]
        section = doc.Section("ranking", "Ranking and calibration", blocks, doc.Part.PERFORMANCE)
        return self.description(headlines, [finding], section)

    def _chart_makers(self) -> ChartMakers:
        label = f"{self.predictions.response} = {self.predictions.labels[self.code]}"
        return {
            "roc": lambda: [charts.roc_chart({label: self.ranking})],
            **charts.by_probability(self.predictions),
        }


class RocOverlay(Result):
    """Several ROC curves by name. ``overlay[name]`` is one of them."""

    curves: tuple[tuple[str, Roc], ...]

    @classmethod
    def of(cls, curves: Mapping[str, Roc]) -> "RocOverlay":
        """Put named curves together."""
        notes = dict.fromkeys(note for curve in curves.values() for note in curve.notes)
        return cls(curves=tuple(curves.items()), notes=tuple(notes))

    def __getitem__(self, name: str) -> Roc:
        return dict(self.curves)[name]

    title = "ROC curves"
    explain = VerbAsMethod()

    @property
    def auc(self) -> pd.Series:
        """The area under each curve."""
        return pd.Series({name: curve.auc for name, curve in self.curves}, name="auc")

    @property
    def curve(self) -> pd.DataFrame:
        """Every curve's points, with its name in the first column."""
        stacked = pd.concat({name: curve.curve for name, curve in self.curves}, names=["curve"])
        return stacked.reset_index("curve").reset_index(drop=True)

    @property
    def table(self) -> Table:
        """Each curve's positive class, rows, area and interval."""
        rows = {
            name: [c.predictions.labels[c.code], c.predictions.rows_phrase, c.auc, *c.ci]
            for name, c in self.curves
        }
        columns = ["Positive", "On", "AUC", "Lower", "Upper"]
        return Table.of(pd.DataFrame.from_dict(rows, orient="index", columns=columns), digits=4)

    def __str__(self) -> str:
        return printed([self._heading, repr(self.table)], self._cautions, self.notes)

    def describe(self) -> doc.Description:
        best = self.auc.nlargest(_MOST_HEADLINES)
        responses = dict.fromkeys(curve.predictions.response for _, curve in self.curves)
        curves = doc.Panels(self.charts(), say("classification.roc.reading"))
        table = pd.DataFrame(self.table).rename_axis("Curve")
        areas = doc.Tabular(table, doc.Prose(f"{self._heading}."))
        return doc.Description(
            self.title,
            ", ".join(responses),
            {"Curves": str(len(self.curves))},
            [doc.Headline("AUC", f"{area:.3f}", str(name)) for name, area in best.items()],
            [say("classification.roc.largest", name=best.index[0]), *self._cautions],
            [doc.Section("ranking", "Ranking", [curves, areas], doc.Part.PERFORMANCE)],
            self.notes,
        )

    @property
    def _heading(self) -> str:
        levels = " and ".join(dict.fromkeys(percent(curve.level) for _, curve in self.curves))
        return f"Areas under the ROC curves, with DeLong's {levels} intervals"

    @property
    def _cautions(self) -> list[doc.Prose]:
        """Only if true of every curve: the table says which rows each one is for."""
        cautions = [curve.predictions.cautions for _, curve in self.curves]
        return cautions[0] if all(cautions) else []

    def _chart_makers(self) -> ChartMakers:
        return {"roc": lambda: [charts.roc_chart({name: c.ranking for name, c in self.curves})]}


def _one_curve(
    item: Fit | Roc, newdata: Data | None, weights: PerRow, level: float, choices: Mapping[str, Any]
) -> Roc:
    if isinstance(item, Roc):
        for name, value in {"newdata": newdata, "weights": weights, **choices}.items():
            if value is not None:
                raise DataError(f"A finished curve cannot take {name}=. Pass its fit instead.")
        return item
    predictions = predictions_of(item, newdata, weights, "roc", choices)
    if len(predictions.classes) != 2:
        raise DataError(
            f"{predictions.response} has {len(predictions.classes)} classes. Choose one class's "
            f"curve from each fit to overlay, as in roc(fit)[{predictions.labels[0]!r}]."
        )
    return Roc.of(predictions, 1, level)


def _distinct_names(curves: Sequence[Roc]) -> list[str]:
    """The first of model, formula and rows that tells all the curves apart; else numbers too."""
    for field in ("model", "formula", "source"):
        names = [str(getattr(curve.predictions, field)) for curve in curves]
        if len(set(names)) == len(names):
            return names
    return [f"{k}: {curve.predictions.model}" for k, curve in enumerate(curves, 1)]

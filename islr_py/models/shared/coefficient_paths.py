"""Coefficients along a run of penalties, or of numbers of components."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from islr_py.arrays import Floats
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.ranking import largest
from islr_py.results.charts import Axis, Chart, Labels, Layer, Line

MOST_CURVES = 150
_MOST_LABELLED = 7


def path_chart(
    frame: ModelFrame, slopes: Floats, x: Floats, axis: Axis, marks: Sequence[Layer]
) -> Chart:
    """A curve for each row of ``slopes``, per standard deviation. The largest are labelled."""
    curves = slopes * frame.predictor_matrix.std(axis=0)[:, None]
    reach = np.abs(curves).max(axis=1)
    drawn = largest(reach, min(int(np.count_nonzero(reach)), MOST_CURVES))
    layers: list[Layer] = [
        Line(x, curves[j], colour="muted", thin=True) for j in drawn[_MOST_LABELLED:]
    ]
    for colour, j in enumerate(drawn[:_MOST_LABELLED]):
        name = frame.predictor_columns[j]
        layers.append(Line(x, curves[j], colour=colour, markers=len(x) == 1))
        layers.append(Labels(x[-1:], curves[j, -1:], [name], colour=colour))
    if span := float(np.ptp(x)):
        # The labels need room beyond the curves' ends.
        axis = replace(axis, limits=(x.min() - 0.03 * span, x.max() + 0.25 * span))
    alt = f"Each standardised coefficient against {axis.label}."
    return Chart("Coefficient paths", axis, Axis("Coefficient × SD"), [*layers, *marks], alt=alt)

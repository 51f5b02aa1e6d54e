"""The whole table's fit, given some of its rows: a block, a sample or the extreme ones.

The estimates, the degrees of freedom and the deviance stay those of all the rows. So each residual
and each diagnostic is the one that the row would have in memory.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.training import Training
from islr_py.formula.frame import ModelFrame
from islr_py.inference.glm_residuals import GlmInfluence
from islr_py.inference.influence import Influence
from islr_py.inference.linear_model import LinearModel
from islr_py.out_of_core.row_reader import RowReader


class _InfluenceOfSome(Influence):
    whole_deviance: float
    whole_df: float

    @property
    def df_residual(self) -> float:
        return self.whole_df

    @cached_property
    def deleted_sigma(self) -> Floats:
        rest = np.maximum(
            self.whole_deviance - np.nan_to_num(self.residuals**2 / self.remainder), 0
        )
        return np.asarray(np.sqrt(rest / (self.whole_df - 1 if self.whole_df > 1 else np.nan)))


class _GlmInfluenceOfSome(_InfluenceOfSome, GlmInfluence):
    pass


@dataclass(frozen=True, eq=False)
class OnRows:
    """A ``fit`` without rows, and what gives its fields that have a value for each of a frame's."""

    fit: LinearModel
    row_fields: Callable[[ModelFrame], dict[str, Any]]

    def __call__(self, frame: ModelFrame) -> LinearModel:
        fit: LinearModel = self.given(self.fit, Training(cast(Any, None), frame))
        return fit

    def given(self, fit: Any, training: Training) -> Any:
        """A copy of any form of the fit, with these rows."""
        fit = fit._changed(training=training, **self.row_fields(training.frame))
        vars(fit).pop("influence", None)
        own = vars(fit.influence) | {"whole_deviance": fit.deviance(), "whole_df": fit.df_residual}
        kind = _GlmInfluenceOfSome if isinstance(fit.influence, GlmInfluence) else _InfluenceOfSome
        vars(fit)["influence"] = object.__new__(kind)
        vars(fit.influence).update(own)
        return fit


def by_row(
    reader: RowReader,
    on_rows: OnRows,
    verb: Callable[[LinearModel], Any],
    example: Any,
    part: pd.DataFrame,
) -> Any:
    """A verb's result in each row of a partition; missing in the rows that the fit did not use."""
    results, start = [], 0
    for block in reader.blocks(part):
        if len(frame := reader.frame(block)):
            results.append(verb(on_rows(replace(frame, index=pd.Index(start + frame.positions)))))
        start += len(block)
    found = pd.concat(results or [example.iloc[:0].reset_index(drop=True)])
    found = pd.DataFrame(found) if isinstance(found, pd.DataFrame) else found
    return found.reindex(range(len(part))).set_axis(part.index)

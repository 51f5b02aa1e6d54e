"""What multinom and polr share: coefficients, and a probability for each of several classes."""

from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, matched, proportion
from islr_py.arrays import Floats
from islr_py.core.fit import Classifier
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance, Estimates, LogLikelihood, noted
from islr_py.results.tables import RatioTable


class ClassModel(Classifier, CoefficientModel):
    """A classifier whose probabilities have standard errors.

    ``n`` is the number of cases: the total weight. It ``is_regular`` if it converged, without
    separation.
    """

    solution: Any
    n: float
    is_regular: bool

    @property
    def n_cases(self) -> float:
        return self.n

    @property
    def edf(self) -> int:
        """The number of coefficients estimated, with any thresholds."""
        return self.rank

    @property
    def _is_unbounded(self) -> bool:
        return not self.is_regular

    def deviance(self) -> float:
        """-2 Σ w log P(the row's class)."""
        return float(self.solution.deviance)

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood."""
        return LogLikelihood.of(-self.deviance() / 2, self.rank)

    def fitted(self) -> pd.DataFrame:
        """Each class's probability in the rows used, as in R."""
        return pd.DataFrame(self._prediction(self.frame, "prob"))

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
        se_fit: bool = False,
        interval: str | None = None,
        level: float = 0.95,
        vcov: Covariance = None,
    ) -> pd.Series | pd.DataFrame:
        """The class of each row, or with ``type="prob"`` a column for each class.

        With ``se_fit`` or a "confidence" interval, the probabilities are grouped under ``fit``,
        ``lwr``, ``upr`` and ``se_fit``. The errors are by the delta method under ``vcov``, and the
        limits are formed on the scale of log(p / (1 - p)).
        """
        has_interval = matched("interval", interval or "none", ["none", "confidence"]) != "none"
        level, frame = proportion("level", level), self.frame_for(newdata)
        is_plain = not flag("se_fit", se_fit) and not has_interval
        other = self._covariance_to_predict(vcov, is_plain)
        predicted = self._prediction(frame, type or (None if is_plain else "prob"), threshold)
        if is_plain:
            return predicted
        if not isinstance(predicted, pd.DataFrame):
            raise DataError('se_fit= and interval= go with type="prob".')
        centre, errors, df = self._expected_with_errors(frame, other)
        if centre.shape[1] == 1:
            centre, errors = np.hstack([1 - centre, centre]), np.hstack([errors, errors])
        groups: dict[str, Floats] = {"fit": centre}
        if has_interval:
            groups["lwr"], groups["upr"] = self._limits_around(centre, errors, df, level)
        groups |= {"se_fit": errors} if se_fit else {}
        classes = list(predicted.columns)
        tables = {name: frame.table(values, classes) for name, values in groups.items()}
        return noted(pd.concat(tables, axis=1), other)

    def _odds_ratios(
        self, intervals: pd.DataFrame, chosen: Estimates, heading: str
    ) -> pd.DataFrame:
        table = pd.DataFrame(intervals, copy=True)
        table.insert(0, "Odds ratio", chosen.values[self._positions_of(None)])
        with np.errstate(over="ignore"):
            return noted(RatioTable.of(pd.DataFrame(np.exp(table)), heading), chosen)


def refuse_weightless(frame: ModelFrame, classes: Factor) -> None:
    """Refuse a class that has rows but no cases."""
    if len(empty := np.flatnonzero(np.bincount(classes.codes, frame.weights) == 0)):
        raise DataError(
            f"Every row of class {listing(classes.labels[k] for k in empty)} has zero weight. "
            "Leave those rows out with subset=."
        )

"""Cutting each row's follow-up into periods."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arguments import as_list, known_keywords
from islr_py.core.survival import SURVIVAL_READING, SurvivalResponse
from islr_py.data.frames import Data, as_frame
from islr_py.data.numeric_input import floats
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.inputs import Env
from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import Formula, FunctionCall, Symbol
from islr_py.interface import Training
from islr_py.numerics.memory import check_memory


@known_keywords
def surv_split(
    formula: str,
    data: Data,
    cut: float | Sequence[float],
    *,
    episode: str | None = None,
    id: str | None = None,
    env: Env = None,
) -> pd.DataFrame:
    """Split each row at the times ``cut``, as R's ``survSplit`` does, keeping every column.

    The start, the stop and the event (now 0 or 1) keep their names if they are plain columns, and
    are otherwise ``tstart``, ``tstop`` and ``event``.

    Parameters
    ----------
    formula : str
        Such as ``"Surv(time, status) ~ ."``. Only its response is read.
    episode, id : str, optional
        Names for new columns: the period, and the row that was split, both counted from 1.

    Examples
    --------
    >>> rows = {"time": [5, 30], "status": [1, 1]}
    >>> surv_split("Surv(time, status) ~ .", rows, cut=12, episode="period")
       time  status  tstart  period
    0   5.0       1     0.0       1
    1  12.0       0     0.0       1
    2  30.0       1    12.0       2
    """
    parsed, table = parse_formula(formula), as_frame(data, "data")
    if parsed.response is None:
        raise DataError('surv_split() needs a survival time, as in "Surv(time, status) ~ .".')
    left = f"{parsed.response.text} ~ 1"
    frame = Training.of(left, table, None, None, env, **SURVIVAL_READING).frame
    start, stop, event = SurvivalResponse.of(frame, "surv_split").times(frame)
    cuts = np.unique(floats("cut", as_list(cut)))
    if not (len(cuts) and np.isfinite(cuts).all() and cuts[0] > 0):
        raise DataError("cut= needs one or more times, all finite and above 0.")
    if start is None and not stop.all():
        raise DataError("A time of 0 leaves no period at risk. Add a little to every time.")
    names = [*split_names(parsed), episode, id]
    new = [k for i, k in enumerate(names) if k and (i > 2 or k not in parsed.response.names())]
    if taken := [name for name in new if name in table.columns or names.count(name) > 1]:
        raise DataError(f"surv_split() would overwrite {listing(taken)}. Rename that column.")
    if frame.n_missing:
        warn(f"surv_split() left out {count(frame.n_missing, 'row')} without a time or a status.")
    start = np.zeros(len(stop)) if start is None else start
    first, last = np.searchsorted(cuts, start, "right"), np.searchsorted(cuts, stop)
    check_memory("There are too many periods.", int((last - first + 1).sum()) * table.shape[1])
    row = np.repeat(np.arange(len(stop)), last - first + 1)
    period = first[row] + np.arange(len(row)) - np.searchsorted(row, row)
    edges, source = np.r_[0, cuts, np.inf], frame.positions[row]
    times = np.maximum(start[row], edges[period]), np.minimum(stop[row], edges[period + 1])
    values = *times, 1 * (event[row] & (period == last[row])), period + 1, source + 1
    split = pd.DataFrame(table).take(source).reset_index(drop=True)
    return split.assign(**{name: v for name, v in zip(names, values, strict=True) if name})


def split_names(formula: Formula) -> list[str]:
    """What the start, the stop and the event are called after a split."""
    names = ["tstart", "tstop", "event"]
    given = formula.response.arguments if isinstance(formula.response, FunctionCall) else ()
    keywords = [key for key, _ in given]
    usual = ["time", "event"] if len(given) == 2 else ["time", "time2", "event"]
    if len(given) == len(usual) and all(
        k in (None, u) for k, u in zip(keywords, usual, strict=True)
    ):
        for k, (_, node) in enumerate(given, 3 - len(given)):
            names[k] = node.name if isinstance(node, Symbol) else names[k]
    return names

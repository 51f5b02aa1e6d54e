"""The two values of a predictor, close on either side of each row's, between which to take a slope.

One width cannot suit every row: log(x) needs a far smaller one near 0 than elsewhere. So each
row's is narrowed until the formula's variables are straight across it.
"""

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError, count
from islr_py.formula.design import FactorCoding
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.frame import ModelFrame
from islr_py.formula.syntax import Node, Symbol

# In standard deviations. Wider steps add curvature, and narrower ones rounding error.
_FIRST_STEP = 1e-5
_STRAIGHT = 1e-5
_MOST_NARROWINGS = 14


def slope_ends(fit: Fit, rows: ModelFrame, name: str) -> tuple[Floats, Floats]:
    """A value below and one above each row's. They stay within the range of the data if it does."""
    design, trained, source = fit.design, fit.frame.numbers(name), rows.numbers(name)
    if fit.is_step_function:
        raise _no_slope(name, f"the predictions of this model ({fit.title}) are flat between jumps")
    x, known = source.values, trained.values[np.isfinite(trained.values)]
    spread = max(float(known.std()), 1e-4 * float(np.abs(known).max())) or 1.0
    # A smoother has no value beyond the data, nor sqrt(x) below 0.
    low, high = (known.min(), known.max()) if np.ptp(known) else (-np.inf, np.inf)
    least, most = np.where(x < low, -np.inf, low), np.where(x > high, np.inf, high)
    steps = np.full(len(x), _FIRST_STEP * spread)

    def ends(at: Ints | slice, part: float = 1) -> tuple[Floats, Floats]:
        width = part * steps[at]
        return np.maximum(x[at] - width, least[at]), np.minimum(x[at] + width, most[at])

    def secants(node: Node, at: Ints, part: float) -> Floats:
        lower, upper = ends(at, part)
        below, above = (_evaluated(rows, node, at, name, end) for end in (lower, upper))
        with np.errstate(all="ignore"):
            return (above - below) / (upper - lower)[:, None]

    nodes = [n for n in (*design.terms.variables.values(), *design.offsets) if name in n.names()]
    for node in nodes:
        if isinstance(design.codings.get(node.text), FactorCoding):
            raise _no_slope(name, f"{node.text} is flat between jumps")
        if isinstance(node, Symbol):
            continue
        at = np.flatnonzero(np.isfinite(x))
        in_training = _evaluated(fit.frame, node, np.arange(len(trained)), name, trained.values)
        typical = np.nanstd(in_training, axis=0) / spread
        if len(nodes) == 1 and len(at) == len(trained) and not secants(node, at, 1).any():
            raise _no_slope(name, f"{node.text} is flat between jumps")
        for _ in range(_MOST_NARROWINGS):
            at = at[~_agree(secants(node, at, 1), secants(node, at, 0.1), typical)]
            if not len(at):
                break
            steps[at] /= 10
        else:
            where = f"{count(len(at), 'row')}, such as where {name} is {x[at[0]]:g}"
            raise _no_slope(name, f"{node.text} jumps or is infinitely steep in {where}")
    return ends(slice(None))


def _evaluated(rows: ModelFrame, node: Node, at: Ints, name: str, values: Floats) -> Floats:
    """A variable's columns in some of the rows, with these values of the predictor."""
    design, source = rows.design, rows.numbers(name)
    columns = {other: rows.sources[other].take(at) for other in design.sources_of(node)}
    columns[name] = source.with_values(values)
    evaluator = Evaluator(len(at), design.env, None, design.specials, columns, dict(design.learnt))
    vector = evaluator.variable(node, design.terms.formula.source)[0]
    assert isinstance(vector, Numeric)
    return vector.values.reshape(len(at), -1)


def _agree(wide: Floats, narrow: Floats, typical: Floats) -> Mask:
    with np.errstate(invalid="ignore"):
        is_close = np.abs(wide - narrow) <= _STRAIGHT * (np.abs(narrow) + typical)
    return np.asarray((is_close & np.isfinite(narrow)).all(axis=1))


def _no_slope(name: str, reason: str) -> DataError:
    return DataError(
        f"{name} has no slope to average: {reason}. Use avg_comparisons(fit, {name!r}), which "
        "gives the change for a step of 1, or of a size that you choose."
    )

"""The one assumption of principal components and clustering: that the units are comparable."""

from collections.abc import Callable

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.assess.checks.scaling import scaling
from islr_py.models.shared.unsupervised.observations import Observations
from islr_py.results.wording import say


def unsupervised_scaling(seen: Observations | None, rescaled: Callable[..., str]) -> Finding:
    """Whether a few variables' units decide the components or the clusters.

    ``rescaled`` writes the remedy, given code for the table and then for the other arguments.
    """
    if seen is None:
        return not_assessed(say("checks.scaling.only_distances"))
    inputs = seen.inputs
    carried = [] if seen.design is None else [f"formula={remedies.literal(inputs.formula)}"]
    for name, value in inputs.keywords().items():
        code = (
            remedies.literal(value) if isinstance(value, str) else f"fit.observations.inputs.{name}"
        )
        carried.append(f"{name}={code}")
    # A constant column cannot be scaled, and adds nothing.
    is_constant = (seen.values == seen.values[0]).all(axis=0)
    table = "data"
    if is_constant.any() and seen.design is None:
        table = f"fit.observations.inputs.data.drop(columns={seen.columns[is_constant].tolist()!r})"
    names = [str(name) for name in seen.columns]
    return scaling(seen.values, names, seen.scale is not None, rescaled(table, *carried))

"""The one assumption of principal components and clustering: that the units are comparable."""

from islr_py.assess.checks import remedies
from islr_py.assess.checks.columns import scaling
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.models.hclust.fit import Hierarchy
from islr_py.models.kmeans.fit import KMeans
from islr_py.models.prcomp.fit import PrincipalComponents
from islr_py.models.shared.unsupervised.observations import Observations

Unsupervised = PrincipalComponents | KMeans | Hierarchy

_UNIT_FREE = ("binary", "canberra")


def unsupervised_scaling(fit: Unsupervised) -> Finding:
    """Whether a few variables' units decide the components or the clusters."""
    seen = fit.observations
    if seen is None:
        return not_assessed("Only the distances are known, not the variables.")
    if isinstance(fit, Hierarchy) and fit.dist_method in _UNIT_FREE:
        return not_assessed(f"The {fit.dist_method} distance does not depend on units.")
    names = [str(name) for name in seen.columns]
    return scaling(seen.values, names, seen.scale is not None, _rescaled(fit, seen))


def _rescaled(fit: Unsupervised, seen: Observations) -> str:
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
    if isinstance(fit, PrincipalComponents):
        centring = {} if seen.center is not None else {"center": False}
        return remedies.called("prcomp", table, *carried, **centring, scale=True)
    if isinstance(fit, KMeans):
        starts = {name: value for name in ("nstart", "seed") if (value := getattr(fit, name))}
        return remedies.called("kmeans", table, str(len(fit.size)), *carried, **starts, scale=True)
    distances = remedies.called(
        "dist", table, remedies.literal(fit.dist_method), *carried, scale=True
    )
    return remedies.called("hclust", distances, remedies.literal(fit.method))

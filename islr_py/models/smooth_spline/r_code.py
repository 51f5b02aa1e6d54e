"""R's ``smooth.spline`` takes vectors, not a formula."""

from islr_py.models.smooth_spline.fit import SplineFit
from islr_py.results.code import Code, RCall


def r_code(fit: SplineFit) -> RCall:
    """R code that fits the same curve."""
    per_row, table = fit.call.r_per_row, "data"
    vectors = {"x": next(iter(fit.design.terms.variables)), "y": fit.design.response}
    if "weights" in per_row:
        vectors["w"] = per_row["weights"]
    if isinstance(fit.inputs.subset, str):
        table = f"subset(data, {per_row['subset']})"
    elif "subset" in per_row:
        table = "data[subset, ]"
    if fit.frame.n_missing:
        table = f"subset({table}, complete.cases({', '.join(vectors.values())}))"
    columns = {name: Code(text) for name, text in vectors.items()}
    return RCall("with", [Code(table), RCall("smooth.spline", [], columns | fit.call.settings())])

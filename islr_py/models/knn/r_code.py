"""R's ``knn`` takes a matrix, and only classifies."""

from islr_py.models.knn.fit import _ROUNDING, KnnFit
from islr_py.results.code import Code, RCall, RScript, Statement


def r_code(fit: KnnFit) -> RScript:
    """R code that makes the same predictions for the training rows."""
    x = "model.matrix(terms(frame), frame)" + "[, -1, drop = FALSE]" * fit.design.terms.intercept
    mean = Code(f"function(d) mean(y[d <= sort(d)[{fit.k}] * (1 + {_ROUNDING:g})])")
    return RScript(
        Statement(fit.call.r("model.frame", {}), "frame"),
        Statement(f"scale({x})" if fit._metric.scaled else x, "x"),
        "y <- model.response(frame)",
        RCall("knn", [Code("x"), Code("x"), Code("y")], {"k": fit.k}, ["class"])
        if fit.classes
        else RCall("apply", [Code("as.matrix(dist(x))^2"), 1, mean]),
    )

"""R's ``gbart`` takes a matrix, so the formula goes through ``model.frame`` first."""

from islr_py.models.bart.fit import BartFit
from islr_py.results.code import Code, RCall, RScript, Statement


def r_code(fit: BartFit) -> RScript:
    """R code that fits the same model."""
    y, arguments = "y", {}
    if fit.classes is not None:
        y, arguments["type"] = "as.integer(factor(y)) - 1", "pbart"
    if fit.frame.weights is not None:
        arguments["w"] = Code("1 / sqrt(model.weights(frame))")
    return RScript(
        Statement(fit.call.r("model.frame", {}), "frame"),
        "x <- model.matrix(terms(frame), frame)[, -1, drop = FALSE]",
        "y <- model.response(frame)",
        RCall("gbart", [Code("x"), Code(y)], arguments | fit.call.settings(), ["BART"]),
    )

"""R's ``glmnet`` takes a matrix, so the formula goes through ``model.frame`` first."""

from islr_py.models.glmnet.fit import PathFit
from islr_py.results.code import Code, RCall, RScript, Statement


def r_code(fit: PathFit) -> RScript:
    """R code that fits the same path, to the same precision."""
    slopes = "[, -1, drop = FALSE]" * fit.design.terms.intercept
    is_lone = len(fit.frame.predictor_columns) == 1
    # glmnet models the second column, where glm models the first.
    has_trials = fit.classes is None and fit.penalty.family == "binomial"
    return RScript(
        Statement(fit.call.r("model.frame", {}).with_arguments(drop_unused_levels=True), "frame"),
        f"x <- model.matrix(terms(frame), frame){slopes}",
        "y <- model.response(frame)",
        "x <- cbind(x, 0) # glmnet needs two columns, and ignores a constant one." * is_lone,
        fit.r_foldid,
        "y <- if (is.matrix(y)) y[, 2:1] else cbind(1 - y, y)" * has_trials,
        _matrix_call(fit).with_arguments(control=Code("list(thresh = 1e-14, maxit = 1e7)")),
    )


def _matrix_call(fit: PathFit) -> RCall:
    frame, penalty, given = fit.frame, fit.penalty, fit.call.settings()
    if penalty.alpha != 1:
        given = {"alpha": penalty.alpha, **given}
    # Factors are relative, so that of a lone column changes nothing.
    if given.pop("penalty_factor", None) is not None and len(frame.predictor_columns) > 1:
        given["penalty_factor"] = penalty.factors(frame)
    if "foldid" in given:
        given["foldid"] = Code("foldid")
    if not fit.design.terms.intercept:
        given["intercept"] = False
    for name in ("weights", "offset"):
        if getattr(frame, name) is not None:
            given[name] = Code(f"model.{name}(frame)")
    function = "glmnet" if fit.foldid is None else "cv.glmnet"
    return RCall(function, [], {"x": Code("x"), "y": Code("y"), **given}, ["glmnet"])

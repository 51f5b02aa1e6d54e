"""A smoothing spline as R prints it, and its call."""

from islr_py.core.summaries import with_missingness
from islr_py.models.shared.smoother.fit import SmootherSummary
from islr_py.models.smooth_spline.fit import SplineFit
from islr_py.results.code import Code, RCall
from islr_py.results.numbers import format_number

CRITERIA = {False: "generalised cross-validation", True: "leave-one-out cross-validation"}


def fit_text(fit: SplineFit) -> str:
    """What R prints for the fit itself."""
    spar, penalty = format_number(fit.spar), format_number(fit.lambda_)
    criterion = "PRESS(l.o.o. CV)" if fit.call.options["cv"] else "GCV"
    text = (
        f"Call:\n{fit.r_call}\n\nSmoothing Parameter  spar= {spar}  lambda= {penalty}\n"
        f"Equivalent Degrees of Freedom (Df): {format_number(fit.df)}\n"
        f"Penalized Criterion (RSS): {format_number(fit.pen_crit)}\n"
        f"{criterion}: {format_number(fit.cv_crit)}"
    )
    return with_missingness(text, fit)


def summarise(fit: SplineFit) -> SmootherSummary:
    """What R prints for the fit, and the residual standard error."""
    sigma, df = format_number(fit.sigma(), 4), format_number(fit.df_residual, 5)
    text = f"{fit}\nResidual standard error: {sigma} on {df} degrees of freedom"
    return SmootherSummary.of(fit, f"{text}\nSmoothness: {set_by(fit)}")


def set_by(fit: SplineFit) -> str:
    """What decided the smoothness."""
    options = fit.call.options
    given = [name for name in ("df", "lambda_", "spar") if options[name] is not None]
    return f"set by the {given[0]} argument" if given else f"chosen by {CRITERIA[options['cv']]}"


def r_code(fit: SplineFit) -> RCall:
    """R code that fits the same curve. ``smooth.spline`` takes vectors, not a formula."""
    per_row, table = fit.call.r_per_row, "data"
    vectors = {"x": next(iter(fit.design.terms.variables)), "y": fit.design.response}
    if "weights" in per_row:
        vectors["w"] = per_row["weights"]
    if type(fit.call.shared.get("subset")) is str:
        table = f"subset(data, {per_row['subset']})"
    elif "subset" in per_row:
        table = "data[subset, ]"
    if fit.n_missing:
        table = f"subset({table}, complete.cases({', '.join(vectors.values())}))"
    columns = {name: Code(text) for name, text in vectors.items()}
    return RCall("with", [Code(table), RCall("smooth.spline", [], columns | fit.call.settings())])

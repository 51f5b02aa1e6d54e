"""The call of R's ``randomForest``."""

from islr_py.data.vectors import Factor
from islr_py.models.random_forest.fit import RandomForestFit
from islr_py.results.code import Code, RCall


def r_code(fit: RandomForestFit) -> RCall:
    """R's function classifies only a factor, and stops at a missing value."""
    call, response, arguments = fit.call, fit.frame.response, fit.call.given()
    if "mtry" not in call.options:
        arguments["mtry"] = fit.mtry
    if fit.frame.n_missing:
        arguments["na_action"] = Code("na.omit")
    if fit.classes is not None and (not isinstance(response, Factor) or response.is_text):
        call = fit._call_with(f"factor({fit.design.response})")
    forest = call.r("randomForest", arguments, "randomForest")
    if "weights" not in call.shared:
        return forest
    # It wants the weights of the rows used, and does not look in the data.
    return forest.with_arguments(weights=RCall("model.weights", [call.r("model.frame", {})]))

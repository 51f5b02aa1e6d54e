"""The call of R's ``svm``."""

from islr_py.models.svm.fit import SvmFit
from islr_py.results.code import RScript
from islr_py.results.printing import label_text


def r_code(fit: SvmFit) -> RScript:
    """R code that fits the same model, as far as e1071 can."""
    given = fit.call.given()
    if isinstance(given.get("class_weights"), dict):
        labels = map(label_text, fit.classes or ())
        given["class_weights"] = dict(zip(labels, fit._cost_multipliers, strict=True))
    lacking = "# e1071 has only one versus one." if fit._is_one_versus_all else None
    return RScript(lacking, fit.call.r(None, given, "e1071").without("multiclass"))

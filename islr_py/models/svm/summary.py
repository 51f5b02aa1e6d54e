"""A support vector machine as e1071 prints, summarises and calls it."""

import pandas as pd

from islr_py.core.summaries import TextSummary, with_missingness
from islr_py.data.vectors import Level
from islr_py.models.svm.fit import CLASSIFICATION, REGRESSION, SvmFit
from islr_py.results.code import RScript
from islr_py.results.numbers import format_number
from islr_py.results.printing import label_text


class SvmSummary(TextSummary):
    """e1071's summary: the printed model, then the support vectors in each class."""

    tot_n_sv: int
    n_sv: pd.Series
    levels: tuple[Level, ...] | None


def summarise(fit: SvmFit) -> SvmSummary:
    """The settings, and the support vectors in each class."""
    text = svm_text(fit)
    if fit.classes is not None:
        text += (
            f"\n ( {' '.join(map(str, fit.n_sv))} )\n\n\n"
            f"Number of Classes:  {len(fit.classes)} \n\n"
            f"Levels: \n {' '.join(map(label_text, fit.classes))}"
        )
    return SvmSummary(text, fit.notes, fit.tot_n_sv, fit.n_sv, fit.classes)


def svm_text(fit: SvmFit) -> str:
    """The call, the settings and the number of support vectors."""
    shown = fit._constants
    # e1071 prints gamma for every regression, and for no classifier.
    if fit.classes is None:
        shown["gamma"] = fit.gamma
    else:
        shown.pop("gamma", None)
    numbers = [name for name in ("cost", "degree", "gamma", "coef0", "epsilon") if name in shown]
    rows = {
        "SVM-Type": REGRESSION if fit.classes is None else CLASSIFICATION,
        "SVM-Kernel": fit.kernel,
        **{name.replace("0", ".0"): format_number(shown[name]) for name in numbers},
        **({"multiclass": "one versus all"} if fit._is_one_versus_all else {}),
    }
    settings = "".join(f"{name:>11}:  {value} \n" for name, value in rows.items())
    gap = "\n\n" if fit.classes is None else "\n"
    return (
        f"\nCall:\n{with_missingness(str(fit.r_call), fit)}\n\n\nParameters:\n{settings}{gap}"
        f"Number of Support Vectors:  {fit.tot_n_sv}\n"
    )


def r_code(fit: SvmFit) -> RScript:
    """R code that fits the same model, as far as e1071 can."""
    given = fit.call.given()
    if isinstance(given.get("class_weights"), dict):
        labels = map(label_text, fit.classes or ())
        given["class_weights"] = dict(zip(labels, fit._cost_multipliers, strict=True))
    lacking = "# e1071 has only one versus one." if fit._is_one_versus_all else None
    return RScript(lacking, fit.call.r(None, given, "e1071").without("multiclass"))

"""What a forest prints, and the call of R's ``randomForest``."""

import numpy as np
import pandas as pd

from islr_py.core.summaries import with_missingness
from islr_py.data.vectors import number_literal
from islr_py.models.random_forest.fit import RandomForestFit
from islr_py.models.shared.ensemble import EnsembleSummary
from islr_py.results.code import Code, RCall
from islr_py.results.numbers import format_number
from islr_py.results.printing import matrix_text
from islr_py.results.summary import wrapped


def fit_text(fit: RandomForestFit) -> str:
    """What randomForest prints: the call, the settings and the out-of-bag error."""
    lines = [
        f"\nCall:\n {fit.r_call} ",
        f"               Type of random forest: {fit.type}",
        f"                     Number of trees: {fit.ntree}",
        f"No. of variables tried at each split: {fit.mtry}\n",
    ]
    if fit.classes is None:
        lines += [
            f"          Mean of squared residuals: {format_number(fit.oob_error, 7)}",
            f"                    % Var explained: {_hundredths(fit._explained)}",
        ]
    else:
        lines += [
            f"        OOB estimate of  error rate: {_hundredths(fit.oob_error)}%",
            f"Confusion matrix:\n{matrix_text(_oob_confusion(fit))}",
        ]
    return with_missingness("\n".join(lines), fit)


def summarise(fit: RandomForestFit) -> EnsembleSummary:
    """R's printed forest, then the variables by their impurity importance."""
    table = fit.importance(type=2)
    table = table.sort_values(table.columns[0], ascending=False, kind="stable")
    reminder = wrapped(
        "These errors, fitted() and predict() without new data are out-of-bag: each row is "
        "predicted by the trees that were grown without it.",
        hanging="",
    )
    text = f"{fit}\n\nVariable importance:\n{table!r}\n\n{reminder}"
    return EnsembleSummary(text, fit.notes, table)


def _oob_confusion(fit: RandomForestFit) -> pd.DataFrame:
    assert fit._confusion is not None
    labels = fit.response.class_labels
    cells = np.column_stack([fit._confusion, fit._forest.errors[-1, 1:]])
    return pd.DataFrame(cells, labels, [*labels, "class.error"])


def _hundredths(fraction: float) -> str:
    """A percentage as R rounds it here."""
    return number_literal(round(100 * fraction, 2))


def r_code(fit: RandomForestFit) -> RCall:
    """R's function classifies only a factor, and stops at a missing value."""
    call, arguments = fit.call, fit.call.given()
    if "mtry" not in call.options:
        arguments["mtry"] = fit.mtry
    if fit.n_missing:
        arguments["na_action"] = Code("na.omit")
    if fit.classes is not None and not fit._response_is_factor:
        call = fit._call_with(f"factor({fit.design.response})")
    forest = call.r("randomForest", arguments, "randomForest")
    if "weights" not in call.shared:
        return forest
    # It wants the weights of the rows used, and does not look in the data.
    return forest.with_arguments(weights=RCall("model.weights", [call.r("model.frame", {})]))

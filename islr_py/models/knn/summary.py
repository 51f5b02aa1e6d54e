"""How K-nearest neighbours prints, and the R code that predicts alike."""

import pandas as pd

from islr_py.core.summaries import TextSummary, with_missingness
from islr_py.errors import count
from islr_py.models.knn.fit import _ROUNDING, KnnFit
from islr_py.results.code import Code, RCall, RScript, Statement
from islr_py.results.numbers import format_number
from islr_py.results.printing import matrix_text
from islr_py.results.summary import wrapped


def fit_text(fit: KnnFit) -> str:
    """The call and the settings."""
    columns = count(len(fit._metric.sds), f"{'' if fit._metric.scaled else 'un'}scaled column")
    size = f"k = {fit.k}, among {count(fit.nobs(), 'training row')} in {columns}"
    text = f"{fit.title}\n\nCall:\n{fit.call.python}\n\n{wrapped(size)}"
    return with_missingness(text, fit)


def summarise(fit: KnnFit) -> TextSummary:
    """The settings, each column's part in the distance, and the training error."""
    name = "error rate" if fit.classes else "mean squared error"
    error = wrapped(
        f"Training {name}: {format_number(fit._training_error, 4)}. Each row is its own "
        "nearest neighbour, so this flatters the model: use cv() or test_error().",
    )
    return TextSummary(f"{fit}\n\n{matrix_text(distance_table(fit), 4)}\n\n{error}", fit.notes)


def distance_table(fit: KnnFit) -> pd.DataFrame:
    """Each column's SD, and its share of the mean squared distance between rows."""
    columns = {"SD": fit._metric.sds, "Share of distance": fit._metric.shares}
    return pd.DataFrame(columns, list(fit.design.predictor_columns))


def r_code(fit: KnnFit) -> RScript:
    """The same predictions for the training rows. R's ``knn`` takes a matrix, for classes only."""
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

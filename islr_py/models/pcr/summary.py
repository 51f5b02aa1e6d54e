"""``pcr`` and ``plsr`` as R's package pls prints them."""

from islr_py.core.summaries import missingness_lines, with_missingness
from islr_py.models.pcr.fit import ComponentFit, ComponentFitSummary
from islr_py.results.printing import matrix_text


def fit_text(fit: ComponentFit) -> str:
    """The method, any validation, and the call."""
    algorithm = "singular value decomposition" if fit.method == "svdpc" else "kernel"
    lines = [f"{fit.title}, fitted with the {algorithm} algorithm.", *_validation_lines(fit)]
    text = "\n".join([*lines, "Call:", str(fit.r_call)])
    return with_missingness(text, fit.frame)


def summarise(fit: ComponentFit) -> ComponentFitSummary:
    """The validation errors and the variance explained."""
    n, p = fit.frame.predictor_matrix.shape
    lines = [
        f"Data: \tX dimension: {n} {p} \n\tY dimension: {n} 1",
        f"Fit method: {fit.method}",
        f"Number of components considered: {fit.ncomp}",
    ]
    if validation := _validation_lines(fit):
        lines += ["\nVALIDATION: RMSEP", *validation, matrix_text(fit.rmsep, 4, gap=2), ""]
    lines += ["TRAINING: % variance explained", matrix_text(fit.explained_variance, 4, gap=2)]
    lines += missingness_lines(fit.frame)
    return ComponentFitSummary("\n".join(lines), fit.notes, fit.rmsep, fit.explained_variance)


def _validation_lines(fit: ComponentFit) -> list[str]:
    if (folds := fit.foldid) is None:
        return []
    kind = "random " if fit.call.options["foldid"] is None else ""
    kind = "leave-one-out " if folds.max() == len(folds) else kind
    return [f"Cross-validated using {folds.max()} {kind}segments."]

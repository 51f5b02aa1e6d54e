"""Principal components regression and partial least squares."""

from islr_py.assess.checks.stand_ins import unshrunk_regression
from islr_py.assess.checks.topics import NO_ERRORS, SHRUNK_CHECKS
from islr_py.core.summaries import missingness_lines, with_missingness
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.pcr import report
from islr_py.models.pcr.fit import ComponentFit, ComponentFitSummary, pcr, plsr
from islr_py.models.pcr.saving import SAVING
from islr_py.results.code import Code, RScript
from islr_py.results.printing import matrix_text


def _r_code(fit: ComponentFit) -> RScript:
    arguments = fit.call.settings()
    if fit._n_folds:
        arguments["validation"] = fit.call.options["validation"]
    if arguments.pop("foldid", None) is not None:
        arguments["segments"] = Code("split(seq_along(foldid), foldid)")
    return RScript(fit.r_foldid, fit.call.r(None, arguments, "pls"))


def fit_text(fit: ComponentFit) -> str:
    """The method, any validation, and the call."""
    algorithm = "singular value decomposition" if fit.method == "svdpc" else "kernel"
    lines = [f"{fit.title}, fitted with the {algorithm} algorithm.", *_validation_lines(fit)]
    text = "\n".join([*lines, "Call:", str(fit.r_call)])
    return with_missingness(text, fit)


def summarise(fit: ComponentFit) -> ComponentFitSummary:
    """The validation errors and the variance explained."""
    n, p = fit.nobs(), len(fit.design.predictor_columns)
    lines = [
        f"Data: \tX dimension: {n} {p} \n\tY dimension: {n} 1",
        f"Fit method: {fit.method}",
        f"Number of components considered: {fit.ncomp}",
    ]
    if validation := _validation_lines(fit):
        lines += ["\nVALIDATION: RMSEP", *validation, matrix_text(fit.rmsep, 4, gap=2), ""]
    lines += ["TRAINING: % variance explained", matrix_text(fit.explained_variance, 4, gap=2)]
    lines += missingness_lines(fit)
    return ComponentFitSummary("\n".join(lines), fit.notes, fit.rmsep, fit.explained_variance)


def _validation_lines(fit: ComponentFit) -> list[str]:
    if (k := fit._n_folds) is None:
        return []
    kind = "random " if fit.call.options["foldid"] is None else ""
    kind = "leave-one-out " if k == fit.nobs() else kind
    return [f"Cross-validated using {k} {kind}segments."]


declare(
    ComponentFit,
    {pcr: "principal components regression", plsr: "partial least squares"},
    area="Selection",
    takes_weights=False,
    responses=["numeric"],
    r_code=_r_code,
    assumptions=Assumptions(
        [*SHRUNK_CHECKS, "scaling"],
        NO_ERRORS,
        unshrunk_regression,
        is_regularised=True,
        scaled_by="scale",
    ),
    views=Views(fit_text, summarise, report.CHARTS, report.describe),
    saving=SAVING,
)

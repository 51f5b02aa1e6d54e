"""Principal components regression and partial least squares."""

from islr_py.assess.checks.stand_ins import unshrunk_regression
from islr_py.assess.checks.topics import NO_ERRORS, SHRUNK_CHECKS
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.pcr import report, summary
from islr_py.models.pcr.fit import ComponentFit, pcr, plsr
from islr_py.results.code import Code, RScript

__all__ = ["pcr", "plsr"]


def _r_code(fit: ComponentFit) -> RScript:
    arguments = fit.call.settings()
    if fit.foldid is not None:
        arguments["validation"] = fit.call.options["validation"]
    if arguments.pop("foldid", None) is not None:
        arguments["segments"] = Code("split(seq_along(foldid), foldid)")
    return RScript(fit.r_foldid, fit.call.r(None, arguments, "pls"))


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
    views=Views(summary.fit_text, summary.summarise, report.CHARTS, report.describe),
)

"""Support vector machines."""

from typing import Any

from islr_py.assess.checks.topics import FLEXIBLE
from islr_py.interface import NUMBERS_OR_CLASSES, Assumptions, Views, declare
from islr_py.models.svm.fit import SvmFit, svm
from islr_py.models.svm.report import chart_makers, describe, margin_lesson, support_vectors_lesson
from islr_py.models.svm.saving import SAVING
from islr_py.models.svm.summary import r_code, summarise, svm_text


def _softer_margins(fit: SvmFit) -> list[dict[str, Any]]:
    # Without gamma=, the kernel takes its default width.
    kernel = {} if fit.call.options["gamma"] is None else {"gamma": None}
    return [{"cost": min(fit.cost, 10) / factor, **kernel} for factor in (4, 20, 100)]


declare(
    SvmFit,
    {svm: "a support vector machine"},
    area="Trees and SVMs",
    takes_weights=False,
    responses=NUMBERS_OR_CLASSES,
    r_code=r_code,
    assumptions=Assumptions(
        ["overfitting", "scaling"],
        FLEXIBLE,
        balanced=lambda _: 'update(fit, class_weights="inverse")',
        simpler=_softer_margins,
        is_regularised=True,
        scaled_by="scale",
    ),
    views=Views(svm_text, summarise, chart_makers, describe),
    lessons=lambda fit: support_vectors_lesson(fit) | margin_lesson(fit),
    saving=SAVING,
)

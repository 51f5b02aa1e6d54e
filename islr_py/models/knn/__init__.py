"""K-nearest neighbours."""

from typing import Any

from islr_py.assess.checks.topics import FLEXIBLE
from islr_py.interface import NUMBERS_OR_CLASSES, Assumptions, Flexibility, Views, declare
from islr_py.models.knn.fit import KnnFit, knn
from islr_py.models.knn.report import describe, neighbourhoods_lesson
from islr_py.models.knn.saving import SAVING
from islr_py.models.knn.summary import fit_text, r_code, summarise
from islr_py.models.shared.classifier_charts import prediction_makers


def _more_neighbours(fit: KnnFit) -> list[dict[str, Any]]:
    return [{"k": k} for k in (2 * fit.k + 3, 4 * fit.k + 11, 8 * fit.k + 27) if k < fit.nobs() / 2]


declare(
    KnnFit,
    {knn: "K-nearest neighbours"},
    area="Classification",
    takes_weights=False,
    responses=NUMBERS_OR_CLASSES,
    r_code=r_code,
    assumptions=Assumptions(
        ["overfitting", "scaling"], FLEXIBLE, simpler=_more_neighbours, scaled_by="scale"
    ),
    views=Views(fit_text, summarise, prediction_makers, describe),
    lessons=neighbourhoods_lesson,
    flexibility=Flexibility("k", [1, 3, 5, 7, 9, 13, 19, 27, 39]),
    saving=SAVING,
)

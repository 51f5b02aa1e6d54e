"""What the reader asks of a fit's findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from islr_py.inference.estimates import Covariance


@dataclass(frozen=True, eq=False)
class Question:
    """The arguments that ``findings`` and ``report`` share, as the user gave them.

    ``focus`` has the predictors to put first. ``vcov`` overrides the errors that the checks choose.
    ``labels`` has the names that readers see for some variables.
    """

    focus: str | Sequence[str] | None = None
    vcov: Covariance = None
    level: float = 0.95
    labels: Mapping[str, str] | None = None

"""What one check found, and the rule that turns a test and an effect size into a verdict."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from islr_py.core.fit import Fit
from islr_py.errors import count
from islr_py.inference.capabilities import has_least_squares
from islr_py.results.charts import Chart
from islr_py.results.document import Grade, Name, Prose, RowLabels, joined
from islr_py.results.printing import label_text

# Each check spends about a sixth of the 3% of correct models that may be told of a problem.
PROBLEM_P = 0.005
CAUTION_P = 0.02
SMALL_SAMPLE = 50
MOST_NAMED = 8

Doubt = Literal["curve", "intercept", "interaction", "rows", "time", "groups", "levels"]


class RemedyKind(IntEnum):
    """In the order in which a statistician would try them."""

    MODEL = 1
    TRANSFORMATION = 2
    TERMS = 3
    ERRORS = 4
    ROWS = 5
    # Advised only for a problem.
    OTHER = 6


@dataclass(frozen=True, eq=False)
class CorrectedErrors:
    """Standard errors that allow for the ``checks`` which are a problem.

    They come from ``vcov``, whose Python is ``vcov_code``, or from a refit with a quasi ``family``.
    With neither, this model has no errors that can be trusted, and no interval should be given.
    """

    checks: tuple[str, ...] = ()
    vcov: Any = None
    vcov_code: str = "None"
    family: str | None = None


@dataclass(frozen=True, eq=False)
class Finding:
    """``remedy`` is a Python expression, which may be one that ``names_rows``.

    ``marks`` counts what passes the textbook's cut-offs. ``errors`` are those to use if the verdict
    is a problem. ``cause`` names another check whose remedy would probably mend this one too.
    ``doubts`` names the predictors whose stated effects the fault distorts. A ``consequence``
    stands in for the check's usual one.
    """

    verdict: Grade
    text: Prose
    remedy: str = ""
    charts: Callable[[], Sequence[Chart]] | None = None
    marks: str = ""
    kind: RemedyKind = RemedyKind.OTHER
    names_rows: bool = False
    errors: CorrectedErrors | None = None
    cause: str | None = None
    doubts: Mapping[str, Doubt] = field(default_factory=dict)
    consequence: Prose | None = None

    @property
    def is_flagged(self) -> bool:
        """Whether the verdict is a caution or a problem."""
        return self.verdict in ("caution", "problem")


class Sizes(NamedTuple):
    """The effect sizes from which a significant result is a caution, and a problem."""

    caution: float
    problem: float

    def grade(self, p: float, size: float) -> Grade:
        """The verdict that both the p-value and the effect size support."""
        if p < PROBLEM_P and size >= self.problem:
            return "problem"
        return "caution" if p < CAUTION_P and size >= self.caution else "ok"


def not_assessed(*reason: str | Name | Prose) -> Finding:
    """A check that means nothing here, and why."""
    return Finding("not assessed", Prose(*reason))


def severity(verdict: Grade) -> int:
    """2 for a problem, 1 for a caution, and otherwise 0."""
    return {"problem": 2, "caution": 1}.get(verdict, 0)


def hc3_errors(fit: Fit) -> CorrectedErrors:
    """Errors that allow for any variance. HC3 has none for a row with a coefficient to itself."""
    if not has_least_squares(fit) or fit.has_curves:
        return CorrectedErrors()
    type = "HC3" if fit.influence.leverage.max() < 1 else "HC1"
    return CorrectedErrors((), type, f'"{type}"')


def at_most_caution(verdict: Grade) -> Grade:
    """The verdict, short of a problem."""
    return "caution" if verdict == "problem" else verdict


def named(names: Sequence[str], most: int = 4) -> Prose:
    """``a, b and 3 more``, with the names in the code face."""
    items: list[str | Name] = [Name(name) for name in names[:most]]
    items += [f"{len(names) - most:,} more"] if len(names) > most else []
    return joined(items)


def row_labels(labels: Collection[Hashable]) -> RowLabels:
    """``row 7``, or ``rows 7, 12 and 3 more``."""
    most = MOST_NAMED if len(labels) <= MOST_NAMED else MOST_NAMED // 2
    text = str(named([label_text(label) for label in labels], most))
    if len(labels) == 1:
        return RowLabels(f"row {text}", "one row")
    return RowLabels(f"rows {text}", count(len(labels), "row"))


def predictors_in(fit: Fit, variables: Sequence[str]) -> list[str]:
    """The columns of the data that these variables read. A column stands for itself."""
    nodes = fit.design.terms.variables
    return [n for v in variables for n in (fit.design.sources_of(nodes[v]) if v in nodes else [v])]

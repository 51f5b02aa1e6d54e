"""What one check found, and the rule that turns a test and an effect size into a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from islr_py.results.charts import Chart
from islr_py.results.document import Grade, Name, Prose, joined
from islr_py.results.readable import p_phrase

# Each check spends about a sixth of the 3% of correct models that may be told of a problem.
PROBLEM_P = 0.005
CAUTION_P = 0.02
SMALL_SAMPLE = 50


@dataclass(frozen=True, eq=False)
class Finding:
    """``remedy`` is a Python expression. ``marks`` counts what passes the textbook's cut-offs."""

    verdict: Grade
    text: Prose
    remedy: str = ""
    charts: Callable[[], Sequence[Chart]] | None = None
    marks: str = ""

    @property
    def is_flagged(self) -> bool:
        """Whether the verdict is a caution or a problem."""
        return self.verdict in ("caution", "problem")

    def of_model(self, which: str) -> "Finding":
        """The finding, saying first that its figures are not those of the fit as it stands."""
        if not which or self.verdict == "not assessed":
            return self
        first, *rest = self.text.pieces
        if isinstance(first, str) and first.startswith("With "):
            return replace(self, text=Prose(f"{which}, w{first[1:]}", *rest))
        return replace(self, text=Prose(f"{which}: ", self.text))


class Sizes(NamedTuple):
    """The effect sizes from which a significant result is a caution, and a problem."""

    caution: float
    problem: float

    def grade(self, p: float, size: float) -> Grade:
        """The verdict that both the p-value and the effect size support."""
        if p < PROBLEM_P and size >= self.problem:
            return "problem"
        return "caution" if p < CAUTION_P and size >= self.caution else "ok"


def not_assessed(*reason: str | Name) -> Finding:
    """A check that means nothing here, and why."""
    return Finding("not assessed", Prose(*reason))


def at_most_caution(verdict: Grade) -> Grade:
    """The verdict, short of a problem."""
    return "caution" if verdict == "problem" else verdict


def reassurance(verdict: Grade, n_rows: int, sentence: str) -> str:
    """How an "ok" begins. A few rows cannot show that all is well."""
    if verdict != "ok":
        return ""
    return "No evidence, small sample. " if n_rows < SMALL_SAMPLE else f"{sentence} "


def adjusted(p: float, name: str = "adjusted") -> str:
    """A Bonferroni p-value in words. It says nothing more once it has reached 1."""
    return "well within chance" if p >= 1 else f"{name} {p_phrase(p)}"


def named(names: Sequence[str], most: int = 4) -> Prose:
    """``a, b and 3 more``, with the names in the code face."""
    items: list[str | Name] = [Name(name) for name in names[:most]]
    items += [f"{len(names) - most:,} more"] if len(names) > most else []
    return joined(items)

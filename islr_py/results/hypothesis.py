"""The result of one hypothesis test."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from islr_py.results.numbers import format_number, format_numbers, format_p_values
from islr_py.results.summary import wrapped

_WRAP_WIDTH = 71
_STATISTIC_DIGITS = 5
_P_VALUE_DIGITS = 4


@dataclass(frozen=True, repr=False)
class HypothesisTest:
    """A test statistic and its p-value, printed as R prints class "htest".

    Examples
    --------
    >>> HypothesisTest("studentized Breusch-Pagan test", "fit", "BP", 3.2149, 0.07297, {"df": 1})
    <BLANKLINE>
        studentized Breusch-Pagan test
    <BLANKLINE>
    data:  fit
    BP = 3.2149, df = 1, p-value = 0.07297
    """

    method: str
    data_name: str
    statistic_name: str
    statistic: float
    p_value: float
    parameters: Mapping[str, float] = field(default_factory=dict)
    alternative: str | None = None

    def __repr__(self) -> str:
        values = [
            format_number(self.statistic, _STATISTIC_DIGITS),
            *format_numbers(list(self.parameters.values()), _STATISTIC_DIGITS),
        ]
        names = [self.statistic_name, *self.parameters]
        figures = [f"{name} = {value.strip()}" for name, value in zip(names, values, strict=True)]
        (p_value,) = format_p_values([self.p_value], _P_VALUE_DIGITS)
        figures.append(f"p-value {p_value}" if p_value[0] == "<" else f"p-value = {p_value}")
        paragraphs = self.method, ", ".join(figures)
        title, results = (wrapped(text, "", "", _WRAP_WIDTH).splitlines() for text in paragraphs)
        lines = ["", *(f"\t{line}" for line in title), "", f"data:  {self.data_name}", *results]
        if self.alternative is not None:
            lines.append(f"alternative hypothesis: {self.alternative}")
        return "\n".join(lines)

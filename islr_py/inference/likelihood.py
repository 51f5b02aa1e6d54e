"""A log-likelihood, as R prints it."""

from islr_py.results.numbers import format_number


class LogLikelihood(float):
    """A log-likelihood that knows its number of parameters, ``df``."""

    df: float

    @classmethod
    def of(cls, value: float, df: float) -> "LogLikelihood":
        """The value, with its number of parameters."""
        result = cls(value)
        result.df = df
        return result

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(self)} (df={self.df:g})"

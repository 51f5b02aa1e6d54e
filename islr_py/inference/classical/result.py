"""The result of a hypothesis test: R's fields and text, and what each test declares of itself."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple, Self, cast

import pandas as pd

from islr_py.arguments import flag, known_keywords, proportion
from islr_py.core.result import ChartMaker, ChartMakers, Result, VerbAsMethod
from islr_py.errors import NotApplicableError
from islr_py.inference.classical import data_charts
from islr_py.inference.classical.effect_sizes import Effect, effect_table
from islr_py.inference.classical.null import Masses, Null
from islr_py.inference.classical.study import Study
from islr_py.numerics.random import recorded_seed
from islr_py.results.charts import Chart
from islr_py.results.numbers import format_number, format_numbers, format_p_values
from islr_py.results.printing import vector_text
from islr_py.results.summary import Text, with_notes, wrapped
from islr_py.results.tables import Table

_WRAP_WIDTH = 71
_STATISTIC_DIGITS = 5
_P_VALUE_DIGITS = 4
_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
_BROOM_DF = {"num df": "num.df", "denom df": "den.df"}


class Kind(NamedTuple):
    """All that explanations, checks and reports know of a test, beside its numbers.

    Four are names in wording/tests.toml: the lesson on its ``statistic``; the ``quantity`` that it
    estimates, if any; its ``claim``, if that is not about the quantity; and what it ``assumes``.
    ``picture`` draws its samples.
    """

    statistic: str
    quantity: str = ""
    claim: str = "quantity"
    assumes: Sequence[str] = ()
    picture: Callable[[Study], list[Chart]] = data_charts.boxes


class ClassicalTest(Result):
    """One test, or a family of them. A test of a fitted model has no kind and no study."""

    method: str
    data_name: str
    _kind: Kind | None = None
    _study: Study | None = None
    _seed: int | None = None

    check = VerbAsMethod()
    explain = VerbAsMethod()

    @property
    def title(self) -> str:
        return self.method

    @property
    def subject(self) -> str:
        return self.data_name

    @property
    def given(self) -> SimpleNamespace:
        """The arguments that are too long to print, such as ``test.given.x``. Remedies use them."""
        return SimpleNamespace(**copy.deepcopy(self._declared("given")[1].given))

    def summary(self) -> Text:
        """R's text, the effect size and any notes."""
        sizes = [repr(self.effect_size())] if self._kind else []
        return Text(with_notes("\n\n".join([str(self).rstrip(), *sizes]), self.notes))

    def tidy(self, *, conf_int: bool | None = None, effect_size: bool = False) -> pd.DataFrame:
        """The test's figures, with broom's columns.

        ``effect_size`` adds ``effect``, its name; ``effect.size``; ``effect.low`` and
        ``effect.high``. For a family of tests, ``conf_int`` adds each difference and its limits.
        """
        table = self._tidy(conf_int if conf_int is None else flag("conf_int", conf_int))
        if flag("effect_size", effect_size):
            effects = self._effects(self._declared("effect_size")[1].level).values()
            table["effect"] = [effect.name for effect in effects]
            table[["effect.size", "effect.low", "effect.high"]] = [each[1:] for each in effects]
        return Table.of(table)

    def _tidy(self, conf_int: bool | None) -> pd.DataFrame:
        raise NotImplementedError

    def confint(self) -> pd.DataFrame:
        """The test's own interval, at the ``conf_level`` that the test was given."""
        if "conf.low" not in (table := self.tidy(conf_int=True)):
            raise self.not_applicable("confint", "it has no interval, but see effect_size()")
        return table.filter(["group1", "group2", "conf.low", "conf.high"])

    def effect_size(self, level: float | None = None) -> pd.DataFrame:
        """The size of the effect, with a two-sided interval: by default at the test's level."""
        _, study = self._declared("effect_size")
        level = study.level if level is None else proportion("level", level)
        return effect_table(self._effects(level), level)

    def _effects(self, level: float) -> Mapping[str, Effect]:
        raise NotImplementedError

    def _declared(self, verb: str) -> tuple[Kind, Study]:
        if self._kind is None or self._study is None:
            raise self.not_applicable(verb, "it tests a fitted model, and keeps no data")
        return self._kind, self._study


class HypothesisTest(ClassicalTest):
    """A statistic and its p-value, printed as R prints class "htest".

    ``estimate``, ``parameter`` and ``null_value`` are each a number, a Series of several, or None.

    Examples
    --------
    >>> HypothesisTest(
    ...     method="studentized Breusch-Pagan test", data_name="fit", statistic_name="BP",
    ...     statistic=3.2149, p_value=0.07297, parameters={"df": 1},
    ... )
    <BLANKLINE>
        studentized Breusch-Pagan test
    <BLANKLINE>
    data:  fit
    BP = 3.2149, df = 1, p-value = 0.07297
    """

    p_value: float
    statistic_name: str = ""
    statistic: float = math.nan
    parameters: Mapping[str, float] = field(default_factory=dict)
    alternative: str | None = None
    conf_int: tuple[float, float] | None = None
    conf_level: float = 0.95
    stderr: float | None = None
    _estimates: Mapping[str, float] = field(default_factory=dict)
    _null_values: Mapping[str, float] = field(default_factory=dict)
    _null: Null | None = None
    _effect: Callable[[float], Effect] | None = None

    @classmethod
    def of(
        cls,
        method: str,
        kind: Kind,
        study: Study,
        null: Null,
        effect: Callable[[float], Effect],
        *,
        estimates: Mapping[str, float] | None = None,
        null_values: Mapping[str, float] | None = None,
        notes: Sequence[str] = (),
        **fields: Any,
    ) -> Self:
        """A test whose statistic and p-value are those of ``null``, unless they are given."""
        defaults: dict[str, Any] = {
            "data_name": study.name,
            "statistic_name": null.symbol,
            "statistic": float(null.observed),
            "p_value": None if "p_value" in fields else null.p_value,
            "alternative": study.alternative if null_values else None,
            "conf_level": study.level,
        }
        if isinstance(null, Masses) and null.is_random:
            defaults["_seed"] = recorded_seed(study.call.keywords.get("seed"))
        return cls(
            method=method,
            notes=(*study.notes, *notes),
            _kind=kind,
            _study=study,
            _null=null,
            _effect=effect,
            _estimates={name: float(value) for name, value in (estimates or {}).items()},
            _null_values=null_values or {},
            **defaults | fields,
        )

    @property
    def estimate(self) -> Any:
        """R's sample estimates."""
        return _one_or_several(self._estimates)

    @property
    def parameter(self) -> Any:
        """The degrees of freedom, or the number of trials."""
        return _one_or_several(self.parameters)

    @property
    def null_value(self) -> Any:
        """The value under the null hypothesis."""
        return _one_or_several(self._null_values)

    @property
    def _is_exact(self) -> bool:
        return isinstance(self._null, Masses) and not self._null.is_random

    def __str__(self) -> str:
        names = [self.statistic_name, *self.parameters]
        values = [
            format_number(self.statistic, _STATISTIC_DIGITS),
            *format_numbers(list(self.parameters.values()), _STATISTIC_DIGITS),
        ]
        figures = [f"{name} = {v.strip()}" for name, v in zip(names, values, strict=True) if name]
        (p_value,) = format_p_values([self.p_value], _P_VALUE_DIGITS)
        figures.append(f"p-value {p_value}" if p_value[0] == "<" else f"p-value = {p_value}")
        paragraphs = self.method, ", ".join(figures)
        title, results = (wrapped(text, "", "", _WRAP_WIDTH).splitlines() for text in paragraphs)
        lines = ["", *(f"\t{line}" for line in title), "", f"data:  {self.data_name}", *results]
        if len(self._null_values) == 1 and self.alternative:
            ((name, value),) = self._null_values.items()
            claim = f"true {name} is {_RELATIONS[self.alternative]} {format_number(value, 15)}"
            lines.append(f"alternative hypothesis: {claim}")
        elif self.alternative:
            lines.append(f"alternative hypothesis: {self.alternative}")
        if len(self._null_values) > 1:
            lines += ["null values:", vector_text(self.null_value)]
        if self.conf_int:
            lines.append(f"{format_number(100 * self.conf_level)} percent confidence interval:")
            lines.append(" " + " ".join(format_numbers(self.conf_int, na="NaN")))
        if self._estimates:
            lines += ["sample estimates:", vector_text(pd.Series(self._estimates))]
        return "\n".join(lines)

    def _tidy(self, conf_int: bool | None) -> pd.DataFrame:
        row = self._broom()
        if self.conf_int and conf_int is not False:
            row["conf.low"], row["conf.high"] = self.conf_int
        row |= {"method": self.method, "alternative": self.alternative}
        return pd.DataFrame([{k: v for k, v in row.items() if v is not None}])

    def glance(self) -> pd.DataFrame:
        """The same as ``tidy``."""
        return self.tidy()

    def _broom(self) -> dict[str, Any]:
        values, df = list(self._estimates.values()), self.parameters
        row: dict[str, Any] = {}
        if len(values) == 1 or self.stderr is not None:
            row["estimate"] = values[0] - sum(values[1:])
        if len(values) > 1:
            row |= {f"estimate{k}": value for k, value in enumerate(values, 1)}
        if len(df) > 1:
            row |= {_BROOM_DF.get(name, name): value for name, value in df.items()}
        row |= {"statistic": self.statistic if self.statistic_name else None}
        return row | {
            "p.value": self.p_value,
            "parameter": self.parameter if len(df) == 1 else None,
        }

    def _effects(self, level: float) -> Mapping[str, Effect]:
        assert self._effect is not None
        effect = self._effect(level)
        return {effect.name: effect}

    def _chart_makers(self) -> ChartMakers:
        if (null := self._null) is None:
            raise self.not_applicable("plot", "it has no plots")
        makers: dict[str | int, ChartMaker] = {"null": lambda: [null.chart(self.p_value)]}
        if self._kind and self._study and self._study.samples:
            makers["data"] = partial(self._kind.picture, self._study)
        return makers


@known_keywords
def effect_size(test: Result, level: float | None = None) -> pd.DataFrame:
    """How large the effect behind a test is, with a two-sided confidence interval.

    For an ``aov`` it is each term's partial η².

    Notes
    -----
    Tests of means have Cohen's d, which for Welch's test divides by √((s₁² + s₂²) / 2). Tests of
    several groups have η², and tests of counts Cramér's V or Cohen's w. Their intervals come from
    the noncentral t, F and χ². Rank tests have the rank-biserial r with a score interval, and
    correlations have Fisher's z interval. Fisher's and McNemar's tests have an odds ratio with
    exact limits, proportions have Cohen's h, and tests of variances a ratio of spreads. Tests of
    distributions have the largest gap between them, with Kolmogorov's wide band.

    Some intervals are approximate, so near the borderline one can disagree with the p-value.

    Examples
    --------
    >>> from islr_py import load_data, t_test
    >>> effect_size(t_test("Sales ~ US", load_data("Carseats"), var_equal=True))
    Effect size, with a 95% confidence interval
              estimate conf.low conf.high
    Cohen's d  -0.3751  -0.5813   -0.1684
    """
    if (method := getattr(type(test), "effect_size", None)) is None:
        raise NotApplicableError(
            f"effect_size() takes a test, such as t_test(), or an aov, not {type(test).__name__}."
        )
    return cast(pd.DataFrame, method(test, level))


def limits(
    study: Study, two_sided: Callable[[float], Sequence[float]], least: float, most: float
) -> tuple[float, float]:
    """The study's interval, from a two-sided one at any level. A one-sided one has an open end."""
    side = study.alternative
    low, high = two_sided(study.level if side == "two.sided" else 2 * study.level - 1)
    return float(least if side == "less" else low), float(most if side == "greater" else high)


def _one_or_several(values: Mapping[str, float]) -> Any:
    return pd.Series(values, dtype=float) if len(values) > 1 else next(iter(values.values()), None)

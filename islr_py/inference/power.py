"""The power of a planned test, or the sample size or effect that gives it a chosen power."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched, number, positive, proportion
from islr_py.core.result import Result, Views
from islr_py.core.summaries import one_row
from islr_py.errors import DataError
from islr_py.numerics.probabilities import pnorm, pt, qnorm, qt
from islr_py.results.charts import Axis, Chart, Guide, Layer, Line, Points
from islr_py.results.code import PythonCall, PythonScript, RCall, RScript
from islr_py.results.document import Description, Headline, Panels, Section
from islr_py.results.numbers import format_number
from islr_py.results.readable import percent
from islr_py.results.wording import say

_EACH_GROUP = "n is number in *each* group"
# For each design: R's title, R's note, and what n counts.
_DESIGNS = {
    "two.sample": ("Two-sample t test", _EACH_GROUP, "in each group"),
    "one.sample": ("One-sample t test", "", "observations"),
    "paired": (
        "Paired t test",
        "n is number of *pairs*, sd is std.dev. of *differences* within pairs",
        "pairs",
    ),
    "proportions": ("Two-sample comparison of proportions", _EACH_GROUP, "in each group"),
}
_TINY, _HUGE = 1e-10, 1e12


class Power(Result):
    """A power calculation. Each argument, the one that was solved for too, is an attribute."""

    n: float
    sig_level: float
    power: float
    alternative: str
    delta: float | None = None
    sd: float | None = None
    p1: float | None = None
    p2: float | None = None
    _design: str
    _power_at: Callable[..., float]
    _call: PythonCall

    @property
    def title(self) -> str:
        """R's name for the calculation."""
        return f"{_DESIGNS[self._design][0]} power calculation"

    def tidy(self) -> pd.DataFrame:
        """The figures in one row."""
        return one_row(self._figures())

    def _figures(self) -> dict[str, float]:
        names = ("n", "delta", "sd", "p1", "p2", "sig_level", "power")
        return {k.replace("_", "."): v for k in names if (v := getattr(self, k)) is not None}


@known_keywords
def power_t_test(
    n: float | None = None,
    delta: float | None = None,
    sd: float | None = 1,
    sig_level: float | None = 0.05,
    power: float | None = None,
    type: str = "two.sample",
    alternative: str = "two.sided",
    strict: bool = False,
) -> Power:
    """The power of a t test, or whichever of ``n``, ``delta``, ``sd`` and ``sig_level`` is None.

    Power is P(T > the critical value), where T is noncentral t with ncp = delta / its SE.

    Parameters
    ----------
    n : float
        The number of observations in each group, or of pairs.
    delta, sd : float
        The true difference in means, and the standard deviation. For pairs, it is that of the
        differences.
    sig_level, power : float
        The chances of rejecting the null hypothesis if it is true, and if delta is.
    type : {"two.sample", "one.sample", "paired"}
    alternative : {"two.sided", "one.sided"}
    strict : bool
        Whether a two-sided test's rejections in the wrong direction count as power.

    Examples
    --------
    >>> round(power_t_test(delta=1, power=0.9).n, 3)
    22.021
    """
    design = matched("type", type, ("two.sample", "one.sample", "paired"))
    given = {"n": n, "delta": delta, "sd": sd, "sig_level": sig_level, "power": power}
    ranges = {"n": (1.05, _HUGE), "delta": (0, 1e100), "sd": (1e-100, 1e100)}
    power_at = partial(_t_power, 2 if design == "two.sample" else 1)
    return _solved(power_at, given, ranges, design, alternative, strict)


@known_keywords
def power_prop_test(
    n: float | None = None,
    p1: float | None = None,
    p2: float | None = None,
    sig_level: float | None = 0.05,
    power: float | None = None,
    alternative: str = "two.sided",
    strict: bool = False,
) -> Power:
    """The power, or the size of each group, for a test of two proportions p1 and p2.

    Power is Φ((√n d - z √(2p̄(1 - p̄))) / √(p1(1 - p1) + p2(1 - p2))), where d is their distance
    and p̄ their mean. A proportion that is solved for has p1 below p2.

    Examples
    --------
    >>> round(power_prop_test(p1=0.5, p2=0.75, power=0.9).n, 2)
    76.71
    """
    given = {"n": n, "p1": p1, "p2": p2, "sig_level": sig_level, "power": power}
    ranges = {"n": (_TINY, _HUGE), "p1": (0, p2 or 0), "p2": (p1 or 0, 1)}
    return _solved(_proportion_power, given, ranges, "proportions", alternative, strict)


def _t_power(
    groups: int, sides: int, strict: bool, *, n: float, delta: float, sd: float, sig_level: float
) -> float:
    df, shift = groups * (n - 1), math.sqrt(n / groups) * delta / sd
    critical = qt(sig_level / sides, df, lower_tail=False)
    # Beyond this the power is 0 or 1, and SciPy's series gives up.
    shift = float(np.clip(shift, -1e4, 1e4))
    shifts = [shift, -shift] if strict else [shift]
    return float(np.nansum(pt(critical, df, shifts, lower_tail=False)))


def _proportion_power(
    sides: int, strict: bool, *, n: float, p1: float, p2: float, sig_level: float
) -> float:
    if p1 == p2:
        return sig_level / sides * (1 + strict)
    critical = qnorm(sig_level / sides, lower_tail=False) * math.sqrt((p1 + p2) * (2 - p1 - p2) / 2)
    shift, spread = math.sqrt(n) * abs(p1 - p2), math.sqrt(p1 * (1 - p1) + p2 * (1 - p2))
    shifts = np.array([shift, -shift] if strict else [shift])
    return float(np.sum(pnorm(shifts - critical, sd=spread or _TINY)))


def _solved(
    formula: Callable[..., float],
    given: Mapping[str, float | None],
    ranges: Mapping[str, tuple[float, float]],
    design: str,
    alternative: str,
    strict: bool,
) -> Power:
    alternative = matched("alternative", alternative, ("two.sided", "one.sided"))
    sides = 2 if alternative == "two.sided" else 1
    known = {name: _checked(name, value) for name, value in given.items() if value is not None}
    if len(known) != len(given) - 1:
        raise DataError(
            f"Exactly one of {', '.join(given)} must be None: the one to solve for. "
            f"Here {len(given) - len(known)} are."
        )
    options = {"type": design} if "sd" in given else {}
    keywords = {**given, **options, "alternative": alternative, "strict": strict}
    call = PythonCall("power_t_test" if options else "power_prop_test", [], keywords)
    if sides == 2 and "delta" in known:
        known["delta"] = abs(known["delta"])
    target = known.pop("power", None)
    power_at = partial(formula, sides, flag("strict", strict) and sides == 2, **known)
    if target is not None:
        (unknown,) = given.keys() - {*known, "power"}
        known[unknown] = _root(power_at, unknown, target, *ranges.get(unknown, (_TINY, 1 - _TINY)))
    power_at = partial(power_at, **known)
    parts = {"alternative": alternative, "_design": design, "_power_at": power_at, "_call": call}
    return Power(**known, **parts, power=target or power_at())  # type: ignore[arg-type]


def _checked(name: str, value: object) -> float:
    if name in ("sig_level", "power"):
        return proportion(name, value)
    limits = {"n": (2, _HUGE), "p1": (0, 1), "p2": (0, 1)}.get(name, (-math.inf, math.inf))
    return positive(name, value) if name == "sd" else number(name, value, *limits)


def _root(
    power_at: Callable[..., float], name: str, target: float, low: float, high: float
) -> float:
    from scipy.optimize import brentq

    # Searching on a log scale suits a size of 3 as well as one of a billion.
    def shortfall(log_value: float) -> float:
        return power_at(**{name: math.exp(log_value)}) - target

    ends = [math.log(max(end, 1e-100)) for end in (low, high)]
    least, most = sorted(map(shortfall, ends))
    if not least <= 0 <= most:
        bound = f"at least {least + target:.3g}" if least > 0 else f"at most {most + target:.3g}"
        raise DataError(
            f"No value of {name} gives a power of {target:g}: with the other values as they are, "
            f"the power is {bound}. Change the size of the effect, or ask for another power."
        )
    return math.exp(brentq(shortfall, *ends, xtol=1e-13))


def _text(result: Power) -> str:
    shown = {name: format_number(value) for name, value in result._figures().items()}
    lines = [f"{k:>15} = {v}" for k, v in (shown | {"alternative": result.alternative}).items()]
    note = _DESIGNS[result._design][1]
    return "\n".join(
        ["", f"     {result.title} ", "", *lines, *(["", f"NOTE: {note}"] * bool(note))]
    )


def _curve(result: Power) -> list[Chart]:
    sizes = np.linspace(2, max(10, 2.5 * result.n), 80)
    layers: list[Layer] = [
        Guide(y=result.power),
        Line(sizes, [result._power_at(n=n) for n in sizes]),
        Points([result.n], [result.power], colour="accent", size=1.4),
    ]
    across, up = Axis(f"n ({_DESIGNS[result._design][2]})"), Axis("Power", limits=(0, 1.02))
    return [Chart("Power by sample size", across, up, layers, alt="Power against sample size.")]


def _describe(result: Power) -> Description:
    n, unit = max(2, math.ceil(result.n - 1e-9)), _DESIGNS[result._design][2]
    power, call = result._power_at(n=n), result._call
    values = {name.replace(".", "_"): value for name, value in result._figures().items()}
    values |= {"n": n, "power": power}
    sides = result.alternative.replace(".", "-")
    effect = "means" if result.p1 is None else "proportions"
    figure = Panels(_curve(result), say("basics.power.figure"))
    return Description(
        result.title,
        f"A {sides} test at the {percent(result.sig_level)} level",
        headlines=[
            Headline("n", f"{n:,}", unit),
            Headline("Power", percent(power), "at that size"),
        ],
        findings=[say(f"basics.power.{effect}", unit=unit, **values)],
        sections=[Section("power", "Other sample sizes", [figure])],
        python=PythonScript(call),
        r=RScript(RCall(call.function.replace("_", "."), [], call.keywords)),
    )


Power.views = Views(_text, charts={"power": _curve}, report=_describe)

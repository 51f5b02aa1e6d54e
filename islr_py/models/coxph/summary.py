"""A Cox model and its summary, printed as R's survival package prints them."""

import numpy as np
import pandas as pd

from islr_py.core.summaries import missingness_text
from islr_py.inference.estimates import Covariance, Estimates, noted
from islr_py.models.coxph.fit import CoxFit
from islr_py.models.shared.coefficient_summary import CoefficientSummary
from islr_py.results.coefficient_text import coefficient_text
from islr_py.results.numbers import format_number, format_p_values
from islr_py.results.printing import matrix_text
from islr_py.results.summary import with_notes

_TESTS = {"log": "Likelihood ratio test", "wald": "Wald test", "sc": "Score (logrank) test"}
_INDEPENDENCE = (
    "  (Note: the likelihood ratio and score tests assume independence of\n"
    "     observations within a cluster, the Wald and robust score tests do not)."
)


def fit_text(fit: CoxFit) -> str:
    """What R prints for the fit itself, and which value is the event."""
    if not fit.estimates.names:
        likelihood = f"  log likelihood= {format_number(fit.solution.log_lik)} "
        lines = ["Null model", likelihood, f"  n= {fit.n} ", *_closing(fit)]
        return "\n".join([f"Call:  {fit.call.r()}\n", *lines])
    table = _coefficients(fit, fit.estimates).rename(columns={"Pr(>|z|)": "p"})
    statistic, p = _shown(fit.global_tests().T["log"], 4)
    test = f"Likelihood ratio test={statistic}  on {fit.rank} df, p={p}"
    blocks = [f"Call:\n{fit.call.r()}", coefficient_text(table), f"{test}\n{_sizes(fit)}"]
    return "\n\n".join(blocks)


class CoxSummary(CoefficientSummary[CoxFit]):
    """R's ``summary.coxph``. Each test has its statistic, ``test``, its ``df`` and ``pvalue``."""

    def __init__(self, fit: CoxFit, vcov: Covariance, level: float) -> None:
        super().__init__(fit, vcov, None)
        self.n, self.nevent, self._tests = fit.n, fit.nevent, fit.global_tests(self._estimates)
        self.logtest, self.sctest, self.waldtest, self.robscore = self._tests.T.to_dict(
            "series"
        ).values()
        self.coefficients = noted(_coefficients(fit, self._estimates), self._estimates)
        ratio, lower, upper = fit.hazard_ratios(level, vcov=self._estimates).to_numpy().T
        share = f"{level:g}".lstrip("0")
        with np.errstate(divide="ignore", over="ignore"):
            columns = {"exp(coef)": ratio, "exp(-coef)": 1 / ratio}
        columns |= {f"lower {share}": lower, f"upper {share}": upper}
        self.conf_int: pd.DataFrame = pd.DataFrame(columns, self.coefficients.index)
        found = fit.concordance()
        self.concordance = pd.Series({"C": found.concordance, "se(C)": found.se})

    def __str__(self) -> str:
        fit = self._fit
        if not fit.estimates.names:
            return with_notes(fit_text(fit), self.notes)
        value, se = (format_number(round(figure, 3)) for figure in self.concordance)
        lines = [f"Concordance= {value}  (se = {se} )"]
        for name, label in _TESTS.items():
            statistic, p = _shown(self._tests.T[name], 1)
            lines.append(f"{label:<21}= {statistic}  on {fit.rank} df,   p={p}")
        if fit.robust_covariance is not None:
            lines[-1] += ",   Robust = {}  p={}".format(*_shown(self.robscore, 1))
            lines += ["", _INDEPENDENCE]
        table = "\n".join(filter(None, [coefficient_text(self.coefficients), self._estimates.note]))
        blocks = [
            f"Call:\n{fit.call.r()}",
            f"  {_sizes(fit)}",
            table,
            matrix_text(self.conf_int, 4),
        ]
        return with_notes("\n\n".join([*blocks, "\n".join(lines)]), self.notes)


def _coefficients(fit: CoxFit, estimates: Estimates) -> pd.DataFrame:
    table = estimates.tests().set_axis(["coef", "se(coef)", "z", "Pr(>|z|)"], axis=1)
    with np.errstate(over="ignore"):
        table.insert(1, "exp(coef)", np.exp(estimates.values))
    if fit.robust_covariance is not None and estimates.method is None:
        table.insert(3, "robust se", estimates.standard_errors)
        table["se(coef)"] = fit.model_based.standard_errors
    return table


def _shown(test: pd.Series, digits: int) -> tuple[str, str]:
    return format_number(round(test["test"], 2), 4), format_p_values([test["pvalue"]], digits)[0]


def _sizes(fit: CoxFit) -> str:
    return "\n".join([f"n= {fit.n}, number of events= {fit.nevent} ", *_closing(fit)])


def _closing(fit: CoxFit) -> list[str]:
    return [*[f"   {missingness_text(fit.n_missing)}"] * bool(fit.n_missing), fit.headed()]

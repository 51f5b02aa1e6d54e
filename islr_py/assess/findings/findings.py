"""``findings``: what a model says about its predictors, with the figures behind each sentence."""

from collections.abc import Mapping, Sequence

import pandas as pd

from islr_py.arguments import known_keywords
from islr_py.assess.checks.check import check
from islr_py.assess.findings.account import Account
from islr_py.assess.findings.estimates import FIGURES
from islr_py.assess.findings.question import Question
from islr_py.core.fit import Fit
from islr_py.errors import NotApplicableError, quietly
from islr_py.formula.inputs import PerRow
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.effects.averaged_rows import require_model
from islr_py.inference.estimates import Covariance
from islr_py.results.summary import wrapped
from islr_py.results.tables import Table

_COLUMNS = ["sentence", *FIGURES, "call"]


class Findings(Table):
    """A table that prints only its sentences. Any choice of its columns prints as usual."""

    def _text(self) -> str:
        if list(self.columns) != _COLUMNS:
            return super()._text()
        return "\n".join(wrapped(f"{k}. {text}") for k, text in self["sentence"].items())


@known_keywords
def findings(
    fit: Fit,
    focus: str | Sequence[str] | None = None,
    *,
    vcov: Covariance = None,
    level: float = 0.95,
    labels: Mapping[str, str] | None = None,
    order: PerRow = None,
) -> pd.DataFrame:
    """What a model with coefficients says about each predictor, in the sentences of its report.

    Parameters
    ----------
    fit : Fit
    focus : str or list of str, optional
        Predictors to put first. The others follow from the clearest down, to twelve in all.
    vcov : optional
        The covariance, such as "HC3" or "~ firm". By default it is the model's own, unless
        ``check`` finds a problem that spoils it. "const" asks for the model's own in any case.
    level : float
        The intervals' confidence level.
    labels : dict, optional
        Names for readers, as in ``{"supp": "Supplement", ("supp", "OJ"): "Orange juice"}``.
    order : str, array or Series, optional
        The rows' order in time or place, as for ``check``.

    Returns
    -------
    DataFrame
        ``sentence``, ``estimate``, ``conf.low``, ``conf.high``, ``p.value`` and ``call``, an
        expression in ``fit`` and ``data`` whose ``tidy`` holds those figures. A test of a whole
        term has no estimate.

    Notes
    -----
    A factor with over four levels gets a test and then its clearest pair, with Tukey's adjustment.
    An ordered one with up to ten has its last level compared with its first. An interaction with p
    ≥ 0.05 is averaged over. Within any other, groups are compared only at values that both have.

    Of three or more classes, the one that changes most is stated. Its p-value does not allow for
    that choice, so a test of the whole term comes first. Intervals are Wald's, so for a ``glm``
    they differ a little from those of ``confint``. A fit that did not converge has no findings.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> found = findings(lm("Sales ~ Price + US", load_data("Carseats")), focus="US")
    >>> found.call[0]
    'pairs(emmeans(fit, "US"), reverse=True)'
    """
    require_model(fit, "findings")
    if not has_coefficients(fit):
        raise NotApplicableError(
            f"findings() needs a model with coefficients and standard errors, and this one "
            f"({fit.title}) is not. Use avg_comparisons() or partial_dependence()."
        )
    fit = fit.sampled()
    with quietly():
        account = Account(fit, check(fit, order), Question(focus, vcov, level, labels))
        rows = [(str(s.sentence), *s.figures, s.call) for part in account.passages for s in part]
        remarks = [*account.remarks, *filter(None, [fit.sample_note])]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(FIGURES, float))
    return Findings.of(table).with_footer(*(wrapped(str(remark)) for remark in remarks))

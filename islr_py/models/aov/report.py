"""The plots and the report of an analysis with strata."""

import numpy as np
import pandas as pd

from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning
from islr_py.core.result import NamedCharts
from islr_py.models.aov.checks import quantile_charts, residual_charts
from islr_py.models.aov.multistratum import MultistratumFit
from islr_py.results.document import (
    Block,
    Description,
    Headline,
    Part,
    Prose,
    Section,
    Tabular,
    paragraph,
)
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_HEADLINES = 3


def describe(fit: MultistratumFit) -> Description:
    """The strata and their tests. In balance, a report adds the findings on each effect."""
    tables = {stratum: stratum.table(fit.design) for stratum in fit.strata}
    headlines = [
        Headline("Residual SE", readable(np.sqrt(s.variance)), f"stratum {s.name}, {s.df:,} df")
        for s in fit.strata
        if s.df
    ]
    places = [
        say("aov.findings.stratum", terms=terms, stratum=stratum.name, df=stratum.df)
        for stratum, table in tables.items()
        if (terms := [term for term in table.index if term != "Residuals"])
    ]
    findings = _tests(fit) if fit.imbalance else []
    table = pd.concat({s.name: t for s, t in tables.items()}, names=["Stratum", "Term"])
    caption = say("aov.captions.strata")
    blocks: list[Block] = [Tabular(table.reset_index(), caption, ["Pr(>F)"], show_index=False)]
    sections = [Section("estimates", "Estimates", blocks, Part.ESTIMATES)]
    findings += [paragraph(places)] if places else []
    return fit.description(headlines[-_MOST_HEADLINES:], findings, sections)


def _tests(fit: MultistratumFit) -> list[Prose]:
    """Without balance, only a term that is tested in one stratum has a p-value to state."""
    table, is_exact = fit.anova(type=2).dropna(), fit.imbalance == "slopes"
    stated = table[table.index.isin(set(fit.design.terms.labels) - set(fit._split))]
    found = [
        say("aov.findings.test", term=term, df=int(df), error_df=int(error_df), f=f, p=p)
        for term, df, _, error_df, _, f, p in stated.itertuples()
    ]
    return [*found, say("aov.findings.no_effects", is_exact=is_exact)]


def coefficient_meaning(fit: MultistratumFit, position: int) -> CoefficientMeaning:
    """Each adds to the mean, as in a linear model."""
    return CoefficientMeaning(say("lessons.scale.mean", event=None, response=fit.design.response))


CHARTS: NamedCharts = {
    "diagnostics": lambda fit: [*residual_charts(fit), *quantile_charts(fit)],
    "residuals": residual_charts,
    "qq": quantile_charts,
}

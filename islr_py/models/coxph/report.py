"""The report of a Cox model."""

from islr_py.models.coxph.fit import CoxFit
from islr_py.results.document import Description, Headline


def describe(fit: CoxFit) -> Description:
    """All but the findings, which a report adds with their tables and plots."""
    events = Headline("Events", f"{fit.nevent:,}", f"in {fit.n:,} rows")
    return fit.description([events], [], [], {"Event": fit.response.event})

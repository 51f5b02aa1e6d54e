"""What every result of ``check`` must satisfy."""

import re

from islr_py import check
from tests.benchmarks.check_rates import run_remedy

SIX = [
    "nonlinearity",
    "correlated_errors",
    "nonconstant_variance",
    "outliers",
    "influence",
    "collinearity",
]


def with_verdict(table, verdict="problem"):
    return list(table.index[table.verdict == verdict])


def sound_table(fit, data):
    return sound(check(fit), fit, data)


def sound(checks, fit, data):
    """The table, once its text is seen to be whole and each of its remedies has run."""
    table = checks.table
    assert list(table.columns) == ["verdict", "finding", "remedy"]
    assert set(table.verdict) <= {"ok", "caution", "problem", "not assessed"}
    for name, (verdict, finding, remedy) in table.iterrows():
        assert finding.endswith("."), name
        assert not re.search(r"\b(nan|NaN|inf|None|NA)\b", finding), finding
        assert not remedy or verdict in ("caution", "problem"), name
        assert "\n" not in remedy
        if remedy:
            assert run_remedy(remedy, fit, data) is not None
    assert checks.advice is None or checks.advice in set(table.remedy)
    assert len(checks.verdicts()) == (table.verdict != "not assessed").sum()
    return table


def remedied(fit, data, name, order=None):
    """What the remedy for a flagged check returns."""
    table = check(fit, order).table
    assert table.verdict[name] in ("caution", "problem")
    return run_remedy(table.remedy[name], fit, data)

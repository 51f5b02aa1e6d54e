"""Our side of the benchmark runs, so that a change to the package cannot strand a case."""

import numpy as np
import pytest

from tests.benchmarks import ours, tables
from tests.benchmarks.cases import OURS, SECTIONS, TABLES

_SMALL = {"Auto", "Auto horsepower", "Hitters", "Wage", "Boston", "OJ"}
_SLOW = {"import_package", "import_pandas_and_scipy", "bayesian_trees"}
_CASES = {
    side.function: case
    for cases in SECTIONS.values()
    for case in cases
    for side in (case.ours, *case.peers)
    if side.source == OURS and case.table in _SMALL and side.function not in _SLOW
}


@pytest.mark.parametrize("function", _CASES)
def test_our_side_gives_finite_answers(function, tmp_path):
    case = _CASES[function]
    tables.save(TABLES[case.table](), tmp_path / "table")
    answer = getattr(ours, function)(*tables.load(tmp_path / "table"), **case.settings)
    assert np.isfinite(np.ravel(answer)).all()

"""Each call in tests/reference/classical.R, translated into Python and held against R's answer."""

import re
import warnings

import numpy as np
import pytest

import islr_py as islr
from tests.support import assert_matches, dataset, lines, r_results

R = dict(r_results("classical"))
SAMPLES, TABLES = R.pop("samples"), R.pop("tables")
SPELLINGS = {
    "center = mean": 'center="mean"',
    r"\(([^,]*~[^,]*),": r'("\1",',
    r"\(Pair\((\w+), (\w+)\) ~ 1": r'("Pair(\1, \2) ~ 1"',
    r"subset = (.*)\)": r'subset="\1")',
    r"\b(?:c|list)\((.*?)\)": r"[\1]",
    r"(?<=[a-z])\.(?=[a-z])": "_",
    "leveneTest": "levene_test",
    r"\bor =": "or_ =",
    "TRUE": "True",
    "FALSE": "False",
}


def run(case):
    name, call = case.split(" ", 1)
    for pattern, replacement in SPELLINGS.items():
        call = re.sub(pattern, replacement, call)
    if name in SAMPLES or name in TABLES:
        values = SAMPLES.get(name) or {"x": TABLES[name]}
    else:
        values = {"data": dataset(name), **dataset(name)}
    islr.set_seed(1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", islr.IslrWarning)
        return eval(call, dict(vars(islr)), dict(values))


@pytest.mark.parametrize("case", R)
def test_numbers_text_and_warnings_are_rs(case):
    test, r = run(case), R[case]
    table = test.tidy()
    assert " ".join(table.columns) == r["columns"]
    expected = [float(number.replace("NA", "nan")) for number in r["numbers"]]
    assert_matches(table.select_dtypes("number").to_numpy().T.ravel(), expected, atol=1e-14)
    assert bool(test.notes) == r["warned"]
    # Where a statistic is 0, R may print rounding error.
    ours, theirs = lines(test), lines(re.sub(r"= [\d.]+e-[23]\d, df", "= 0, df", r["text"]))
    # Python cannot see how an argument was written.
    if re.search(r"list\(|(chisq|binom).test\(c\(|prop.test\(x", case):
        ours, theirs = ([k for k in text if k[:5] != "data:"] for text in (ours, theirs))
    assert ours == theirs
    if r["stdres"]:
        assert_matches(np.asarray(test.stdres).T.ravel(), r["stdres"], atol=1e-14)

"""Adjusted means, contrasts and Tukey's differences: R's numbers and R's printed text."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import islr_py
from tests.support import REFERENCE, dataset, lines, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
CASES = r_results("emmeans")
NAMES = {
    **vars(islr_py),
    "c": lambda *items: list(items),
    "list": dict,
    "TRUE": True,
    "NULL": None,
    "TukeyHSD": islr_py.tukey_hsd,
}


def table_named(name):
    if name == "npk":
        factors = dict.fromkeys(["block", "N", "P", "K"], "category")
        return pd.read_csv(REFERENCE / "data" / "npk.csv").astype(factors)
    if name == "nested":
        chicks = dataset("ChickWeight")
        return chicks.assign(Chick=chicks["Chick"].astype(int).astype("category"))
    return dataset(name)


@cache
def fitted(model, name, without):
    function, arguments = model[:-1].split("(", 1)
    formula, *options = re.split(r", (?=\w+ = )", arguments)
    options = {key: value.strip('"') for key, value in (item.split(" = ") for item in options)}
    table = table_named(name)
    function = getattr(islr_py, function.replace(".", "_").replace("aov", "lm"))
    return function(formula, table.drop(table.index[list(without)]), **options)


def answer_to(case):
    fit = fitted(case["model"], case["data"], tuple(case["without"]))
    return eval(case["question"].replace("conf.level", "conf_level"), NAMES | {"fit": fit})


def is_simulated(case):
    return "mvt method" in case["text"]


@pytest.mark.parametrize("name", CASES)
def test_numbers(name):
    case = CASES[name]
    answer, expected = answer_to(case), np.array(case["numbers"], dtype=float)
    if "TukeyHSD" in case["question"]:
        table = answer.tidy()
    else:
        table = getattr(answer, "contrasts", answer)
        table = table if isinstance(table, pd.DataFrame) else table.summary()
    actual = table.iloc[:, -expected.shape[1] :].to_numpy(float, copy=True)
    actual[np.isinf(actual)] = np.nan  # JSON has no infinity.
    # R finds Tukey's quantile to four digits, and the multivariate t by simulation.
    errors = np.nan_to_num(
        np.abs(expected[:, 2:3] - expected[:, 1:2]) if "Tukey" in case["text"] else expected[:, 1:2]
    )
    is_limit = table.columns[-expected.shape[1] :].str.contains("CL|conf")
    slack = (0.02 if is_simulated(case) else 1e-4) * errors * is_limit + 1e-3 * is_simulated(case)
    is_iterated = case["model"].startswith(("multinom", "polr", "glm.nb"))
    assert (np.isnan(actual) == np.isnan(expected)).all()
    gaps = np.abs(actual - expected) - (1e-4 if is_iterated else 1e-6) * np.abs(expected) - slack
    assert np.nan_to_num(gaps).max() < 1e-8


@pytest.mark.parametrize("name", CASES)
def test_printed_text(name):
    case = CASES[name]
    answer = answer_to(case)
    ours, theirs = (
        [line for line in lines(text) if not line.startswith("Fit:")]
        for text in (repr(answer), case["text"])
    )
    if isinstance(answer, pd.DataFrame):  # R gives notes as messages, apart from the table.
        ours = lines("\n".join(ours).split("\nNote: adjust=")[0].split("\nNote: Results may")[0])
    if is_simulated(case):
        ours, theirs = (
            [re.sub(r"[-\d. <]+", " ", line) for line in text] for text in (ours, theirs)
        )
    if "Tukey" in case["question"] or "sqrt(breaks + 0.5)" in case["model"]:
        # These print limits to more digits than R's quantile has.
        ours, theirs = (
            [re.sub(r"(\.\d{4})\d+", r"\1", line).split() for line in text]
            for text in (ours, theirs)
        )
    assert ours == theirs

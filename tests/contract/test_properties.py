"""How a table is ordered, typed or indexed must not change what a model predicts."""

import inspect
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import islr_py as islr
from tests.contract.cases import CASES, carseats
from tests.contract.test_contract import assert_same, numbers

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

DATA = carseats()
FACTORS = ["ShelveLoc", "Urban", "US", "High"]
WHOLE = list(DATA.select_dtypes("integer"))
every_case = pytest.mark.parametrize("at", range(len(CASES)), ids=list(map(str, CASES)))


@cache
def fit_of(at):
    return CASES[at].fit(DATA)


def as_text(dtype):
    return DATA.astype(dict.fromkeys(FACTORS, str)).astype(dict.fromkeys(FACTORS, dtype))


SAME_ROWS = {
    "columns shuffled": DATA.sample(frac=1, axis=1, random_state=1),
    "nullable": as_text("string").convert_dtypes(),
    "Arrow types": as_text(object).convert_dtypes(dtype_backend="pyarrow"),
    "objects": DATA.astype(object),
    "floats and Categoricals": as_text("category").astype(dict.fromkeys(WHOLE, "float32")),
    "small integers": DATA.astype(dict.fromkeys(WHOLE, "uint16")),
    "polars": pl.DataFrame(DATA.to_dict("list")),
    "Arrow table": pa.Table.from_pandas(DATA, preserve_index=False),
    "dict": DATA.to_dict("list"),
    "index reversed": DATA.set_axis(range(len(DATA))[::-1]),
    "index repeated": DATA.set_axis([1, 0] * (len(DATA) // 2)),
    "MultiIndex": DATA.set_index(["US", "Price"], drop=False),
}


@every_case
def test_types_index_and_column_order_change_nothing(at):
    expected = numbers(fit_of(at), DATA)
    for name, table in SAME_ROWS.items():
        found = numbers(CASES[at].fit(table), table), numbers(fit_of(at), table)
        np.testing.assert_allclose(found, [expected] * 2, rtol=1e-9, atol=1e-9, err_msg=name)


@every_case
def test_row_order_changes_nothing(at):
    case = CASES[at]
    # libsvm's path to the optimum depends on the order, and it keeps kernels in single precision.
    options, tolerance = ({"tolerance": 1e-8}, 1e-5) if case.model is islr.svm else ({}, 1e-9)
    fit = case.fit(DATA, **options) if options else fit_of(at)
    expected = numbers(fit, DATA)
    for seed in (1, 2):
        order = np.random.default_rng(seed).permutation(len(DATA))
        assert_same(numbers(fit, DATA.iloc[order]), expected[order])
        if not draws(at):
            assert_same(numbers(case.fit(DATA.iloc[order], **options), DATA), expected, tolerance)


@cache
def draws(at):
    """Whether fitting takes random numbers, so that a row's position decides its fold or sample."""
    CASES[at].fit(DATA)
    after_fitting = islr.runif(1)
    islr.set_seed(1)
    return after_fitting != islr.runif(1)


@every_case
def test_training_rows_predict_the_fitted_values_together_or_alone(at):
    fit = fit_of(at)
    together = numbers(fit, DATA)
    rows = np.random.default_rng(at).choice(len(DATA), 8, replace=False)
    assert_same(np.concatenate([numbers(fit, DATA.iloc[[row]]) for row in rows]), together[rows])
    if not CASES[at].exact:
        return  # A forest's fitted values are out of bag.
    fitted = islr.fitted(fit)
    if fit.response.kind == "survival":
        centred = {"reference": "sample"} if fit.call.function is islr.coxph else {}
        assert_same(fitted, fit.predict(DATA, **centred))
    elif fit.classes is None:
        has_link = "type" in inspect.signature(fit.predict).parameters
        assert_same(fitted, fit.predict(DATA, type="response") if has_link else together)
    elif fitted.ndim == 2:
        assert_same(fitted, together)
    elif pd.api.types.is_float_dtype(fitted):
        assert_same(fitted, together[:, 1])
    else:
        assert fitted.tolist() == islr.predict(fit, DATA, type="class").tolist()


PREDICT_ALL = """
import pickle, sys
data, fits = pickle.load(sys.stdin.buffer)
kinds = [{} if fit.classes is None else {"type": "prob"} for fit in fits]
pickle.dump([fit.predict(data, **kind) for fit, kind in zip(fits, kinds)], sys.stdout.buffer)
"""


def test_a_pickled_fit_predicts_the_same_in_a_new_process():
    fits = list(map(fit_of, range(len(CASES))))
    command = [sys.executable, "-c", PREDICT_ALL]
    done = subprocess.run(command, input=pickle.dumps((DATA, fits)), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    for case, fit, predicted in zip(CASES, fits, pickle.loads(done.stdout), strict=True):
        np.testing.assert_allclose(predicted, numbers(fit, DATA), rtol=1e-12, err_msg=str(case))


def test_order_and_types_do_not_change_components_or_dendrograms():
    def results(table):
        components = islr.prcomp(table, formula=formula, scale=True)
        clusters = islr.hclust(table, formula=formula)
        return np.concatenate([np.ravel(components.predict(DATA)), clusters.height])

    formula = "~ Sales + Price + Income"
    expected = results(DATA)
    for table in (*SAME_ROWS.values(), DATA.sample(frac=1, random_state=1)):
        assert_same(results(table), expected)

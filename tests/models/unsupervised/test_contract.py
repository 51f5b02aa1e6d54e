"""What every unsupervised result promises."""

import dataclasses
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

from islr_py import (
    DataError,
    FormulaError,
    IslrWarning,
    dist,
    hclust,
    kmeans,
    plot,
    prcomp,
    report,
    summary,
)
from islr_py.errors import UnknownArgumentError
from tests.support import dataset

# Each function, and a result of it that carries the rows' labels.
METHODS = {
    "prcomp": (prcomp, lambda fit: fit.x),
    "kmeans": (partial(kmeans, centers=3, nstart=3, seed=1), lambda fit: fit.cluster),
    "dist": (dist, lambda d: d.to_frame()),
    "hclust": (hclust, lambda tree: tree.cutree(3)),
}
pytestmark = pytest.mark.parametrize(("method", "by_row"), METHODS.values(), ids=METHODS)


@pytest.fixture
def data():
    return dataset("USArrests")


def test_inputs_and_result_are_independent(method, by_row, data):
    array = data.to_numpy()
    for given in (data, array):
        fit = method(given, scale=True)
        np.testing.assert_array_equal(given, dataset("USArrests"))
        before = by_row(fit).copy()
        given[:] = 0
        for value in [getattr(fit, name) for name in dir(fit) if not name.startswith("_")]:
            if isinstance(value, pd.Series | pd.DataFrame):
                value.iloc[0] = 0
        assert by_row(fit).equals(before)
        with pytest.raises(dataclasses.FrozenInstanceError):
            fit.notes = ()


def test_pickles(method, by_row, data):
    fit = method("~ log(Murder) + Rape", data, scale=True)
    restored = pickle.loads(pickle.dumps(fit))
    assert str(restored) == str(fit)
    assert by_row(restored).equals(by_row(fit))


def test_every_kind_of_input_agrees(method, by_row, data, tmp_path):
    data.to_csv(tmp_path / "a~1.csv", index=False)
    extra = data.assign(name="a")
    padded = pd.concat([data, data.assign(Murder=-1, Rape=np.nan)])
    fits = [
        method(data.to_numpy(), scale=True),
        method(data.to_numpy().tolist(), scale=True),
        method(data.convert_dtypes(), scale=True),
        method(str(tmp_path / "a~1.csv"), scale=True),
        method("~ . - name", extra, scale=True),
        method("~ . - name - 1", data=extra, scale=True),
        method(padded, subset="Murder > 0", scale=True),
        method("~ .", padded, subset=range(50), scale=True),
    ]
    expected = by_row(method(data, scale=True))
    for fit in fits:
        np.testing.assert_allclose(by_row(fit), expected, atol=1e-12)


def test_repeated_labels_are_kept(method, by_row):
    genes = dataset("NCI60").iloc[:, :80]
    fit = method(genes, scale=True)
    assert by_row(fit).index.equals(genes.index)
    assert len(repr(fit).splitlines()) < 150
    assert fit.describe().findings


def test_summary_plot_and_report(method, by_row, data):
    data = data[:12].rename(columns={"Assault": "<b>$a$"})
    with pytest.warns(IslrWarning, match="dominates") as caught:
        fit = method(data)
    assert [str(warning.message) for warning in caught] == list(fit.notes)
    assert "Note: '<b>$a$' has 9" in str(summary(fit))
    assert plot(fit).axes
    page = report(fit).html
    assert fit.title in page
    assert "&lt;b&gt;$a$" in page
    assert "<b>$" not in page + fit._repr_html_()


def test_the_reported_call_repeats_the_fit(method, by_row, data):
    fit = method("~ . - Rape", data, scale=True, subset="Murder > 3")
    names = {"data": data, "prcomp": prcomp, "kmeans": kmeans, "dist": dist, "hclust": hclust}
    again = eval(str(fit.describe().python.statements[-1].code), names)
    assert by_row(again).equals(by_row(fit))


@pytest.mark.parametrize("shape", [(3, 1), (3, 2), (4, 9)])
def test_tiny_data_can_be_described(method, by_row, shape):
    fit = method(np.random.default_rng(1).normal(size=shape), scale=True)
    assert fit.describe().headlines
    assert str(fit).strip()


@pytest.mark.parametrize("formula", [(), ("~ .",)])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["a", "b"] * 25, "'odd' holds text.*~ . - odd"),
        (pd.Categorical([1, 2] * 25), "'odd' holds text, categories"),
        (pd.date_range("2020", periods=50), "'odd' holds .* dates"),
        ([1.0, np.nan, *range(48)], "'odd' has missing values in 1 row, first in row Alaska"),
        ([np.inf, *range(49)], "odd.*infinite"),
        ([1e200, *range(49)], "'odd' has unusably large"),
        ([0.3, 0.1 + 0.2] * 25, "'odd' is constant"),
    ],
)
def test_bad_columns_are_named(method, by_row, data, formula, column, message):
    with pytest.raises(DataError, match=message):
        method(*formula, data.assign(odd=column), scale=True)


def test_bad_calls(method, by_row, data):
    with pytest.raises(UnknownArgumentError, match="Did you mean 'scale'"):
        method(data, scaled=True)
    with pytest.raises(FormulaError, match="no response"):
        method("Murder ~ Rape", data)
    with pytest.raises(DataError, match="needs its data"):
        method("~ Rape")
    with pytest.raises(DataError, match="at least 2"):
        method(data[:1])
    with pytest.raises(DataError, match="True or False"):
        method(data, scale="FALSE")
    with pytest.raises(DataError, match="log"):
        method("~ Rape + log(Murder - 1)", data)

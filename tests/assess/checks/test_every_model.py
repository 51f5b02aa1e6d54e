"""``check`` works on every model, and every remedy runs."""

import pickle

import numpy as np
import pytest

import islr_py as islr
from islr_py import check, runif, set_seed
from tests.assess.checks.helpers import SIX, sound
from tests.contract.cases import CASES, Case, carseats

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")


def stepwise(formula, data, **options):
    return islr.step(islr.lm(formula, data, **options), trace=False)


def untidy():
    """Missing values, and gross errors that call for a remedy by row."""
    data = carseats()
    data.loc[data.index[[3, 40]], "Price"] = np.nan
    data.loc[data.index[[7, 90]], "Sales"] += 30
    return data


@pytest.mark.parametrize("case", [*CASES, Case(stepwise, "Sales ~ Price + Age + US")], ids=str)
def test_every_model_is_checked_without_moving_the_random_stream(case):
    data = untidy()
    fit = case.fit(data, subset="Age > 28")
    set_seed(7)
    expected = runif(2)
    set_seed(7)
    checks = fit.check()
    np.testing.assert_array_equal(runif(2), expected)
    table = sound(checks, fit, data)
    assert list(table.index[:6]) == SIX
    assert pickle.loads(pickle.dumps(checks)).table.equals(table)
    if fit.classes is not None:
        assert {"overfitting", "class_imbalance"} <= set(table.index)


def test_a_slow_model_is_not_refitted(monkeypatch):
    fit = islr.step(islr.glm("High ~ Price + Age", carseats(), "binomial"), trace=False)
    monkeypatch.setattr(type(fit.call), "again", lambda *_, **__: pytest.fail("refitted"))
    assert "slow to refit" in check(fit).table.finding["overfitting"]


def test_a_report_cross_validates_once(monkeypatch):
    fit, refits = islr.lda("High ~ Price + Age", carseats()), []
    refit = type(fit).refit
    monkeypatch.setattr(type(fit), "refit", lambda *given: refits.append(1) or refit(*given))
    check(fit)
    islr.assess.performance.performance(fit)
    assert len(refits) == 10


def test_what_cannot_be_checked_is_refused():
    with pytest.raises(islr.IslrError, match="takes a fitted model, not DataFrame"):
        check(carseats())
    with pytest.raises(islr.DataError, match="order= is for models of a response"):
        check(islr.prcomp(islr.load_data("USArrests"), scale=True), order="Rape")

"""Surv() and strata() in formulas, and the survival response."""

import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, FormulaError, lm, tree
from islr_py.core.survival import SURVIVAL_READING, SurvivalResponse, strata_of
from islr_py.core.training import Training
from islr_py.formula.replay import new_frame

DATA = pd.DataFrame(
    {
        "t0": [0, 1, 0, 2],
        "t": [1.0, 2, 3, 4],
        "s": [0, 1, 1, 0],
        "two": [1, 2, 2, 1],
        "dead": [False, True, True, False],
        "state": ["alive", "dead", "dead", "alive"],
        "a": [1, 2, 1, 10],
        "f": list("xyyx"),
    }
)


def read(formula, data=DATA, subset=None):
    frame = Training.of(formula, data, subset, **SURVIVAL_READING).frame
    response = SurvivalResponse.of(frame, "coxph")
    return frame, response, response.times(frame)


@pytest.mark.parametrize(
    ("surv", "event"),
    [
        ("Surv(t, s)", "s = 1"),
        ("survival::Surv(t, two)", "two = 2"),
        ("Surv(event = dead, time = t)", "dead = TRUE"),
        ("Surv(t, state == 'dead', type = 'right')", 'state == "dead"'),
        ("Surv(t0, t, two)", "two = 2"),
        ("Surv(t0, time2 = t, event = s)", "s = 1"),
    ],
)
def test_every_coding_gives_the_same_events(surv, event):
    _, response, times = read(f"{surv} ~ a")
    assert (response.event, times.event.tolist()) == (event, DATA.dead.tolist())
    assert times.stop.tolist() == DATA.t.tolist()
    assert (times.start is not None) == ("t0" in surv)


def test_a_time_alone_is_never_censored():
    assert read("Surv(t) ~ 1")[2].event.all()


def test_rows_whose_status_is_all_1_keep_their_meaning():
    frame, response, _ = read("Surv(t, two) ~ a")
    new = new_frame(frame.design, DATA[DATA.two == 1], with_response=True)
    assert not response.times(new).event.any()
    with pytest.raises(DataError, match=r"no events \(two = 2\)"):
        read("Surv(t, two) ~ a", subset="two == 1")


@pytest.mark.parametrize(
    ("left", "cause"),
    [
        ("Surv(t - 2, s)", "negative time in 1 row"),
        ("Surv(t0 + 1, t, s)", "at or before its start in 2 rows"),
        ("Surv(t, 0 * s)", "no events"),
        ("Surv(t, a)", "such as a == 10"),
        ("Surv(t, state)", 'such as state == "dead"'),
        ("Surv(t, s, type = 'left')", "left and interval"),
        ("Surv(dead, t)", "times come first"),
        ("cbind(t, s)", "needs a survival time"),
    ],
)
def test_a_bad_response_names_its_cause(left, cause):
    with pytest.raises((DataError, FormulaError), match=cause):
        read(f"{left} ~ a")


@pytest.mark.parametrize("model", [lm, tree])
def test_another_model_points_to_coxph(model):
    with pytest.raises(FormulaError, match="coxph"):
        model("Surv(t, s) ~ a", DATA)


def test_near_ties_merge_as_in_aeq_surv():
    times = read("Surv(t) ~ 1", {"t": 1000 + np.array([0, 1e-5, 2e-5, 5e-5, 1000])})[2]
    assert times.stop.tolist() == [1000, 1000, 1000, 1000 + 5e-5, 2000]


@pytest.mark.parametrize(
    ("term", "labels"),
    [
        ("strata(a)", ("a=1", "a=2", "a=10")),
        ("survival::strata(f)", ("x", "y")),
        ("strata(f, state)", ("x, alive", "y, dead")),
        ("strata(g = f)", ("g=x", "g=y")),
        ("strata(f, shortlabel = FALSE)", ("f=x", "f=y")),
        ("strata(a > 1)", ("a > 1=FALSE", "a > 1=TRUE")),
        ("strata(f, a)", ("f=x, a=1 ", "f=x, a=10", "f=y, a=1 ", "f=y, a=2 ")),
    ],
)
def test_strata_have_rs_labels_in_new_rows_too(term, labels):
    frame = read(f"Surv(t, s) ~ {term}")[0]
    assert (strata_of(frame).labels, frame.notes) == (labels, ())
    assert strata_of(new_frame(frame.design, DATA[1:2])).codes == strata_of(frame).codes[1]

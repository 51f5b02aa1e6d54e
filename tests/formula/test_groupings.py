"""Terms that group the rows: (x | g), Error(), strata() and cluster()."""

import pickle

import numpy as np
import pandas as pd
import pytest

from islr_py import FormulaError, lm
from islr_py.formula.groups import crossed
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.formula.replay import new_frame
from islr_py.formula.terms import ANY_GROUPING, expand, updated_formula
from islr_py.formula.training import training_frame

DATA = pd.DataFrame(
    {
        "y": [1.0, 2, 4, 3, 6, 5],
        "x": [1.0, 2, 3, 4, 5, 7],
        "a": pd.Categorical([*"ppqqr", None], ordered=True),
        "b": [10, 20, 10, 20, 10, 20],
        "unused": list("uvwxyz"),
    }
)


def terms_of(formula):
    return expand(parse_formula(formula), groupings=ANY_GROUPING)


def frame_of(formula, data=DATA):
    return training_frame(Inputs.of(formula, data), groupings=ANY_GROUPING)


@pytest.mark.parametrize(
    ("term", "by", "effects", "is_correlated"),
    [
        ("(1 | a)", ("a",), "~1", True),
        ("(x || a)", ("a",), "~x", False),
        ("(0 + x | a:b)", ("a:b",), "~x - 1", True),
        ("(1 | a/b)", ("a", "a:b"), "~1", True),
        ("Error(a/b)", ("a", "a:b"), None, True),
        ("cluster(a)", ("a",), None, True),
        ("strata(a, b)", ("strata(a, b)",), None, True),
    ],
)
def test_a_grouping_makes_no_column(term, by, effects, is_correlated):
    terms = terms_of(f"y ~ {term} + x")
    (grouping,) = terms.groupings
    assert (terms.labels, terms.intercept, terms.text) == (("x",), True, f"y ~ x + {term}")
    assert (grouping.by.labels, grouping.is_correlated) == (by, is_correlated)
    assert (grouping.effects and grouping.effects.text) == effects


def test_update_adds_keeps_and_removes_groupings():
    terms = terms_of("y ~ x + (1 | a) + (x | b)")
    assert updated_formula(terms, ". ~ . - x") == "y ~ (1 | a) + (x | b)"
    assert updated_formula(terms, ". ~ . - (x | b) + (1 | b)") == "y ~ x + (1 | a) + (1 | b)"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ x | a", "goes in brackets"),
        ("y ~ x * (1 | a)", "only be added"),
        ("y ~ (0 | a)", "not understood"),
        ("y ~ (1 | 1)", "not understood"),
        ("y ~ (1 | a | b)", "not understood"),
        ("y ~ (. | a)", "a dot"),
        ("y ~ Error(a, b)", r"Write Error\(g\)"),
        ("y ~ I(x > 1 || x < 0)", "a single |"),
    ],
)
def test_a_malformed_grouping_names_its_cause(formula, cause):
    with pytest.raises(FormulaError, match=cause.replace("|", r"\|")):
        frame_of(formula)


@pytest.mark.parametrize(
    ("term", "model"),
    [("(1 | a)", "lmer"), ("Error(a)", "aov"), ("strata(a)", "coxph"), ("cluster(a)", "coxph")],
)
def test_another_model_points_to_the_right_one(term, model):
    with pytest.raises(FormulaError, match=model):
        lm(f"y ~ x + {term}", DATA)


def test_a_row_without_its_group_is_dropped():
    frame = frame_of("y ~ (log(x) | a/factor(b))")
    assert (len(frame), frame.n_missing, frame.design.predictors) == (5, 1, ())
    cells = crossed([frame.groups["a"], frame.groups["factor(b)"]])
    assert list(cells.to_pandas()) == ["p:10", "p:20", "q:10", "q:20", "r:10"]
    effects = frame.design.of_effects(frame.design.terms.groupings[0].effects)
    np.testing.assert_array_equal(effects.matrix(frame.effects, 5)[:, 1], np.log([1, 2, 3, 4, 5]))


def test_new_rows_may_have_new_groups_or_none():
    design = frame_of("y ~ x + (1 | a) + (1 | factor(b))").design
    new = new_frame(design, {"x": [1, 2, 3], "a": ["q", "z", None], "b": ["20", "30", "10"]})
    assert new.groups["a"].codes.tolist() == [1, 3, -1]
    assert new.groups["factor(b)"].codes.tolist() == [1, 2, 0]
    assert new_frame(design, {"x": [1]}).groups == {}


def test_a_pickle_keeps_the_groups_and_no_other_column():
    inputs = pickle.loads(pickle.dumps(Inputs.of("y ~ (x | a)", DATA)))
    assert list(inputs.data) == ["y", "x", "a"]

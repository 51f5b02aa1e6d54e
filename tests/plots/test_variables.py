import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, plot

FRAME = pd.DataFrame({"a": [1.0, 2, np.nan, 4], "b": [10, 20, 30, 40], "kind": list("zyzz")})


def drawn(figure):
    [ax] = figure.axes
    return ax.get_xlabel(), ax.get_ylabel(), ax.lines[0].get_xydata().tolist()


def test_two_vectors_are_paired_by_index_as_a_formula_pairs_them():
    expected = "a", "b", [[1, 10], [2, 20], [4, 40]]
    assert drawn(plot(FRAME.a, FRAME.b[::-1])) == expected
    assert drawn(plot("b ~ a", FRAME)) == drawn(plot("b ~ a", data=FRAME)) == expected


def test_one_vector_is_drawn_against_its_positions():
    assert drawn(plot([5, 3])) == ("Position", "x", [[0, 5], [1, 3]])
    assert drawn(plot("~ a", FRAME)) == ("Position", "a", [[0, 1], [1, 2], [3, 4]])


def test_a_factor_gives_counts_or_boxes_and_a_table_gives_pairs():
    for figure, label in ((plot(FRAME.kind), "Rows"), (plot("b ~ kind", FRAME), "b")):
        [ax] = figure.axes
        assert [tick.get_text() for tick in ax.get_xticklabels()] == ["y", "z"]
        assert ax.get_ylabel() == label
    assert len(plot(FRAME).axes) == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("b ~ a",), "go together"),
        (("~ 1", FRAME), "no variable"),
        (("b ~ a + kind", FRAME), "use pairs"),
        ((FRAME.a, [1, 2]), "x has 4 values and y has 2"),
        ((FRAME.a * np.nan, FRAME.b), "'a'|No row"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(DataError, match=message):
        plot(*arguments)

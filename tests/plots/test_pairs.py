import numpy as np
import pandas as pd
import pytest

from islr_py import pairs
from islr_py.errors import DataError

FRAME = pd.DataFrame(
    {"$a^$": [1.0, 2, np.nan, 4], "b": [10, 20, 30, 40], "kind": ["z", "_y", "z", None]}
)


def test_each_panel_plots_its_row_against_its_column_with_factors_as_codes():
    figure = pairs(FRAME)
    figure.draw_without_rendering()
    grid = np.reshape(figure.axes, (3, 3))
    assert [ax.texts[0].get_text() for ax in grid.diagonal()] == list(FRAME)
    assert grid[1, 0].lines[0].get_xydata().tolist() == [[1, 10], [2, 20], [4, 40]]
    assert grid[2, 1].lines[0].get_xydata().tolist() == [[10, 2], [20, 1], [30, 2]]
    assert grid[0, 1].get_xlim() == grid[2, 1].get_xlim() == grid[1, 2].get_ylim()


def test_a_formula_chooses_and_transforms_the_columns():
    first, upper, _, last = pairs("~ `$a^$` + log10(b)", FRAME).axes
    assert [ax.texts[0].get_text() for ax in (first, last)] == ["$a^$", "log10(b)"]
    assert upper.lines[0].get_xdata() == pytest.approx(np.log10([10, 20, 40]))


def test_colour_splits_the_rows_and_loses_none():
    _, upper, lower, _ = pairs(FRAME, colour="kind").axes
    assert [text.get_text() for text in lower.get_legend().get_texts()] == ["_y", "z", "missing"]
    assert [line.get_xdata().tolist() for line in upper.lines] == [[20], [10], [40]]


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (FRAME[["b"]], {}, "from 2 to 20 columns, not 1"),
        (pd.DataFrame(np.eye(21)), {}, "not 21. Choose them with a formula"),
        ("~ . - kinds", {"data": FRAME}, "no column 'kinds'. Did you mean 'kind'"),
        ("~ kind + poly(b, 2)", {"data": FRAME}, "several columns"),
        ("~ b + kind", {}, "needs its data"),
        (FRAME, {"colour": "knid"}, "Did you mean 'kind'"),
        (pd.DataFrame(dict.fromkeys("abc", range(13))), {"colour": "c"}, "'c' has 13 values"),
        (FRAME.iloc[:0], {}, "no rows"),
    ],
)
def test_refusals(x, options, message):
    with pytest.raises(DataError, match=message):
        pairs(x, **options)

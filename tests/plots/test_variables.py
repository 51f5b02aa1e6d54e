import numpy as np
import pandas as pd
import pytest

from islr_py import (
    DataError,
    IslrWarning,
    abline,
    barplot,
    boxplot,
    gam,
    glm,
    hist,
    lines,
    lm,
    load_data,
    pairs,
    plot,
    points,
    qqline,
    qqnorm,
)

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


def test_labels_stay_text_and_a_gap_breaks_a_line():
    [ax] = plot(FRAME.b, FRAME.a, type="l", col="red", main="$a^$", xlab="B", log="y").axes
    ax.figure.draw_without_rendering()
    assert (ax.get_title(), ax.get_xlabel(), ax.get_yscale()) == ("$a^$", "B", "log")
    assert ax.lines[0].get_color() == "#ff0000"
    np.testing.assert_equal(ax.lines[0].get_ydata(), FRAME.a.to_numpy())


def test_colours_follow_their_rows():
    [ax] = plot(FRAME.b, FRAME.b, col=FRAME.kind[::-1]).axes
    assert [line.get_xdata().tolist() for line in ax.lines] == [[20], [10, 30, 40]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["y", "z"]
    [ax] = plot(FRAME.b, col=["red", "grey50"]).axes
    found = {line.get_color(): line.get_ydata().tolist() for line in ax.lines}
    assert found == {"#ff0000": [10, 30], "#808080": [20, 40]}


def test_a_log_axis_says_what_it_leaves_out():
    with pytest.warns(IslrWarning, match="1 y value of 0 or less"):
        assert drawn(plot([0, 3], log="y"))[2] == [[1, 3]]


def test_lines_and_fits_go_over_the_last_plot_and_keep_its_limits():
    [ax] = plot("b ~ a", FRAME).axes
    limits, values = ax.axis(), [1.0, 2, 3, 4, 5]
    with pytest.warns(IslrWarning, match="perfectly"):
        exact = lm("b ~ a", FRAME)
    counts = glm("b ~ a", FRAME, family="poisson")
    for add, expected in [
        (lambda: abline(exact), lambda x: 10 * x),
        (lambda: abline(h=500), lambda x: 500 + 0 * x),
        (lambda: lines(counts), lambda x: counts.predict({"a": x}, type="response")),
        (lambda: points(2, 7), lambda x: [7]),
        (lambda: qqline(values), lambda x: 3 + x / 0.6744897502),
    ]:
        assert add() is ax.figure
        assert ax.lines[-1].get_ydata() == pytest.approx(list(expected(ax.lines[-1].get_xdata())))
    assert ax.axis() == limits
    with pytest.raises(DataError, match=r"use lines\(fit\)"):
        abline(counts)
    with pytest.raises(DataError, match="not one"):
        abline(gam("mpg ~ s(weight)", load_data("Auto")))
    pairs(FRAME)
    with pytest.raises(DataError, match="several panels"):
        abline(h=0)


def test_bars_boxes_and_quantiles_are_drawn_where_their_numbers_say():
    def tops(figure):
        shapes = [path for layer in figure.axes[0].collections for path in layer.get_paths()]
        return [path.vertices[:, 1].max() for path in shapes]

    assert tops(hist([1, 2, 2, 3, 9])) == [3, 1, 0, 0, 1]
    assert tops(barplot([[1, 2], [3, 4]])) == [1, 2, 4, 6]
    assert tops(barplot([[1, 2], [3, 4]], beside=True)) == [1, 2, 3, 4]
    assert tops(boxplot([1, 2, 3, 4, 5, 20])) == [5, 2, 5, 3.5]
    assert [y for _, y in drawn(qqnorm([3, None, 1]))[2]] == [1, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"col": "rde"}, "neither a column nor a colour"),
        ({"col": [1, 2]}, "4 values and col= has 2"),
        ({"log": "y"}, "has levels or dates"),
        ({"type": "line"}, "type= must be one of"),
        ({"ylim": 3}, "two numbers"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(DataError, match=message):
        plot("kind ~ b", FRAME, **options)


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


def test_a_named_rising_index_is_the_axis_except_over_boxes():
    errors = pd.Series([9.0, 4], pd.Index([4, 6], name="size"), name="error")
    assert drawn(plot(errors)) == ("size", "error", [[4, 9], [6, 4]])
    [ax] = boxplot("b ~ kind", FRAME).axes
    points(errors)
    assert ax.lines[-1].get_xdata().tolist() == [0, 1]
    with pytest.warns(IslrWarning, match="stand at 0 to 1"):
        points([1, 2], [20, 30])


@pytest.mark.parametrize("add", [abline, lines])
def test_a_fit_that_misses_the_plot_says_so(add):
    plot("b ~ a", FRAME)
    with pytest.warns(IslrWarning, match="outside this plot"):
        add(lm("log(b) ~ a", FRAME))


def test_dates_serve_as_limits_and_lines_and_a_function_is_refused():
    days = pd.date_range("1970-01-01", periods=4)
    [ax] = plot(days, [1, 3, 2, 4], xlim=days[[0, 2]]).axes
    abline(v=days[1])
    assert (ax.get_xlim(), list(ax.lines[-1].get_xdata())) == ((0, 2), [1, 1])
    with pytest.raises(DataError, match="give its values"):
        plot(np.sin, -3, 3)


def test_pairs_takes_labels_for_its_variables_and_its_sides():
    figure = pairs("~ a + b", FRAME, labels=["A", "B"], xlab="across", ylab="up")
    assert [text.get_text() for ax in figure.axes for text in ax.texts] == ["A", "B"]
    assert [text.get_text() for text in figure.texts] == ["across", "up"]

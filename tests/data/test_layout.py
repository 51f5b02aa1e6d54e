"""Comments, titles, footnotes, units and stray cells: what is left out, and what the user hears."""

import warnings

import numpy as np
import pandas as pd
import pytest

import islr_py
from islr_py import DataError, IslrWarning, read_data

NAN = np.nan
XY = {"x": [1, 2, 3], "y": [2.5, 3.5, 4.5]}
KY = {"k": ["a", "b", "c"], "y": [2.5, 3.5, 4.5]}
CSV, SPACED, LABELLED = (
    "x,y\n1,2.5\n2,3.5\n3,4.5\n",
    "x y\n1 2.5\n2 3.5\n3 4.5\n",
    "k,y\na,2.5\nb,3.5\nc,4.5\n",
)
PADDED = CSV.replace("\n", ",,,\n")


@pytest.fixture
def check(tmp_path):
    def check_text(text, expected, note, **options):
        (tmp_path / "t.txt").write_text(text, encoding="utf-8")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = read_data(tmp_path / "t.txt", **options)
        pd.testing.assert_frame_equal(found, pd.DataFrame(expected), check_exact=True)
        said = " ".join(str(warning.message) for warning in caught)
        assert note in said if note else not said

    return check_text


@pytest.mark.parametrize(
    ("text", "expected", "note"),
    [
        ("# my data\nx y z\n1 2 3\n", {"x": [1], "y": [2], "z": [3]}, "1 line of 't.txt' as comm"),
        ("#my data\n" + SPACED, XY, "line 1 ('#my data')"),
        ("# a, b; c\n" * 300 + SPACED, XY, "300 lines"),
        (SPACED.replace("2 3", '#9 60\n  # odd "one\n2 3') + "#4 5\n", XY, "3 lines"),
        ("x y\n#7 8\n#8 9\n1 2.5\n#9 9\n", {"x": [1], "y": [2.5]}, "3 lines"),
        (LABELLED.replace(",", " ").replace("b ", "#a 60\nb "), KY, "line 3 ('#a 60')"),
        (SPACED.replace("3.5", "3.5 # checked twice"), XY, "comments that end 1 line"),
        (SPACED.replace("\n", " # a\n"), XY, "comments that end 4 lines"),
        ("My own data\nk y\n#1 2.5\n#2 3.5\n#3 4.5\n", {**KY, "k": ["#1", "#2", "#3"]}, "1 row"),
        ("# " + SPACED, XY, "Took the names"),
        ("# my own data\n#" + SPACED, XY, "Took the names"),
        ("# made by me, today\n" + CSV, XY, "as comments"),
        ("#old,names\n" + CSV, XY, "as comments"),
        (CSV.replace("2,3", "# lunch, then more\n#gap\n# note,\n2,3"), XY, "3 lines"),
        ("# by me, today\nk,j\na,b\nc,d\n", {"k": ["a", "c"], "j": ["b", "d"]}, "as comments"),
        ("x\n1\n#gap\n2\n", {"x": [1, 2]}, "as comments"),
        (LABELLED.replace("b,", "#b,"), {**KY, "k": ["a", "#b", "c"]}, "Kept 1 line"),
        ("k y\n#1 2.5\n# gap\n#2 3.5\n#3 4.5\n", {**KY, "k": ["#1", "#2", "#3"]}, "1 line"),
    ],
)
def test_comments_are_left_out_and_counted(check, text, expected, note):
    check(text, expected, note)


@pytest.mark.parametrize("sep", [",", " ", "\t"])
@pytest.mark.parametrize(
    "expected",
    [
        {**KY, "k": ["#1", "#2", "#3"]},
        {**KY, "k": ["#ff0000", "#00ff00", "#0000ff"]},
        {"colour": ["#ff0000", "#00ff00"]},
        {**XY, "colour": ["#ff0000", "#", "#0000ff"]},
        {**XY, "x": [1, NAN, 3]},
        {**KY, "k": ["a", "b\n# c d", "e"]},
    ],
)
def test_a_hash_can_be_data(check, expected, sep):
    check(pd.DataFrame(expected).to_csv(sep=sep, index=False, na_rep="#N/A"), expected, None)


@pytest.mark.parametrize("name", ["#", "# of cars", "#id"])
def test_a_hash_can_start_a_name(check, name):
    check(CSV.replace("x", name), {name: XY["x"], "y": XY["y"]}, None)


def test_the_comment_option_settles_it(check):
    check(LABELLED + "#d,5\n", KY, None, comment="#")
    check("% by me\n" + SPACED + "%4 5\n", XY, None, comment="%")
    check("k y\na 2.5\n#b 3.5\nc 4.5\n", {**KY, "k": ["a", "#b", "c"]}, None, comment="")
    check("# " + SPACED, {"V1": XY["x"], "V2": XY["y"]}, "as comments", header=False)


@pytest.mark.parametrize(
    ("text", "expected", "note"),
    [
        ("Title\nx,y\n1,2\n", {"x": [1], "y": [2]}, "1 row of 't.txt' as titles or footnotes"),
        ("Title\nx,y\na,b\nc,d\n", {"x": ["a", "c"], "y": ["b", "d"]}, "line 1 ('Title')"),
        (
            "Title\nx y\na 5 7\nb 6 8\n",
            pd.DataFrame({"x": [5, 6], "y": [7, 8]}, ["a", "b"]),
            "1 row",
        ),
        ("Title,\n" + LABELLED + "Source: me,\nand you,\n", KY, "3 rows"),
        (LABELLED + "* provisional,\n", KY, "line 5"),
        (LABELLED + "Figures are rounded to one place,\n", KY, "line 5"),
        (LABELLED + "Source: Smith, 2020\n", KY, "line 5"),
        (
            LABELLED + "New South Wales,\n",
            {"k": [*"abc", "New South Wales"], "y": [*KY["y"], NAN]},
            None,
        ),
        (LABELLED + "d,\n\nBy me,\n", {"k": [*"abcd"], "y": [*KY["y"], NAN]}, "1 row"),
        ("k,y\nArm: a,1\nArm: b,\n", {"k": ["Arm: a", "Arm: b"], "y": [1, NAN]}, None),
        ("k,y\nSource: a,1\nSource: b,2\n", {"k": ["Source: a", "Source: b"], "y": [1, 2]}, None),
    ],
)
def test_titles_and_footnotes_are_counted(check, text, expected, note):
    check(text, expected, note)


@pytest.mark.parametrize(
    "text",
    [
        PADDED.replace("3.5,,,", "3.5,,slope,2.01"),
        PADDED.replace("y,,,", "y,,slope,2.01"),
        PADDED.replace("y,,,", "y,,Summary,").replace("2.5,,,", "2.5,,mean,3"),
        PADDED.replace("2.5,,,", "2.5,,a,1").replace("3.5,,,", "3.5,,b,2"),
        PADDED + ",,,mean,3\n",
        "Title,,,,\n" + PADDED.replace("4.5,,,", "4.5,,slope,2.01"),
        ",,x,y\n,,1,2.5\nodd,,2,3.5\n,,3,4.5\n",
    ],
)
def test_cells_beside_a_table_are_left_out(check, text):
    check(text, XY, "beside the table")


def test_sparse_columns_of_the_table_stay(check):
    check("x,y,,note\n1,2.5,,\n2,3.5,,odd\n3,4.5,,\n", {**XY, "note": [NAN, "odd", NAN]}, None)
    touching = CSV.replace("\n", ",,\n").replace("3.5,,", "3.5,slope,2")
    check(touching, {**XY, "V3": [NAN, "slope", NAN], "V4": [NAN, 2, NAN]}, None)


@pytest.mark.parametrize(
    ("text", "n_rows", "expected"),
    [
        (CSV.replace("y\n", "y\ns,kg\n"), 1, XY),
        (CSV.replace("y\n", "y\n,furlongs\n"), 1, XY),
        (SPACED.replace("y\n", "y\n[kg]\n"), 1, XY),
        (LABELLED.replace("y\n", "y\nname,(kg)\n"), 1, KY),
        (CSV.replace("y\n", "y\nYour age,Your pay\nyears,USD\n"), 2, XY),
    ],
)
def test_a_row_of_units_points_to_the_option_that_skips_it(check, text, n_rows, expected):
    with pytest.raises(DataError, match=rf"units .* line 2 .*skip_after_header={n_rows}\)"):
        check(text, expected, None)
    check(text, expected, None, skip_after_header=n_rows)


def test_a_first_row_with_a_word_can_be_data(check):
    check(LABELLED.replace("2.5", "control"), {**KY, "y": ["control", "3.5", "4.5"]}, None)
    check("grade,n\nK,\n1,20\n2,30\n", {"grade": ["K", "1", "2"], "n": [NAN, 20, 30]}, None)
    answers = ["refused", "1", "2", "3", "refused", "4"]
    check("x,y\n" + "".join(f"{a},{a}\n" for a in answers), {"x": answers, "y": answers}, None)
    check("x\nkg\n1\n2\n", {"x": ["kg", "1", "2"]}, None, skip_after_header=0)


@pytest.mark.parametrize("model", ["lm", "glm", "tree", "ridge"])
def test_a_fit_from_a_path_notes_what_was_left_out(tmp_path, model):
    rows = "".join(f"{n},{n % 7},{n * n % 11}\n" for n in range(30))
    (tmp_path / "t.csv").write_text(f"Trial\nx,z,y\n{rows}Source: me\n")
    with pytest.warns(IslrWarning, match="Left out 2 rows") as caught:
        fit = getattr(islr_py, model)("y ~ x + z", tmp_path / "t.csv")
    assert fit.notes == tuple(str(warning.message) for warning in caught)
    assert len(fit.notes) == 1
    with pytest.warns(IslrWarning, match="Left out 2 rows"):
        assert fit.update(". ~ . + I(x^2)").without_rows([0]).notes == fit.notes
    assert fit.update(data=fit.inputs.data).notes == ()

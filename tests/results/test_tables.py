import pickle

import numpy as np
import pandas as pd
import pytest

from islr_py.results.tables import AnovaTable, Table
from tests.results.printed_cases import frame
from tests.support import lines, r_results

R = r_results("printing")


@pytest.fixture
def anova():
    case = R["fitted_anovas"][0]
    return AnovaTable.of(frame(case["x"]), case["heading"])


@pytest.mark.parametrize("case", R["fitted_anovas"] + R["anovas"])
def test_anova_tables_print_as_in_r(case):
    assert str(AnovaTable.of(frame(case["x"]), case["heading"])) == case["text"]


def test_pickling_keeps_the_heading_and_digits():
    table = Table.of(pd.DataFrame({"x": [1 / 3]}, ["a"]), "Thirds", digits=2)
    assert lines(pickle.loads(pickle.dumps(table))) == ["Thirds", "     x", "a 0.33"]


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        (lambda table: table.iloc[:1], "***"),
        (lambda table: table[["Pr(>F)"]], "***"),
        (lambda table: table[["Df"]] * 1000, "26000"),
        (lambda table: table["Df"], "Residuals"),
        (lambda table: table.T, "Mean Sq"),
        (lambda table: table.reset_index(), "Residuals"),
        (lambda table: table.isna(), "TRUE"),
        (lambda table: table.iloc[:0], "<0 rows>"),
        (lambda table: table.iloc[:, :0], "0 columns"),
        (lambda table: pd.concat([table, table], keys=["a", "b"]), "b Residuals"),
        (lambda table: table.describe(), "mean"),
    ],
)
def test_derived_tables_still_print(anova, change, shown):
    derived = change(anova)
    assert shown in repr(derived)
    if isinstance(derived, Table):
        assert "<table" in derived._repr_html_()


def test_the_notebook_view_has_the_heading_stars_and_legend(anova):
    html = anova._repr_html_()
    assert all(text in html for text in ("Response: mpg", "<td>***</td>", "Signif. codes"))
    assert "NaN" not in html


@pytest.mark.parametrize("rows", [1, 1000])
def test_the_notebook_view_keeps_text_as_text(rows):
    data = pd.DataFrame({"<b>": ["<script>"] * rows}, pd.Index(["<i>"] * rows, name="<u>"))
    html = Table.of(data, "<img>")._repr_html_()
    assert not any(tag in html for tag in ("<b>", "<script>", "<i>", "<u>", "<img>"))
    assert "&lt;script&gt;" in html


def test_a_huge_table_is_shortened():
    table = Table.of(pd.DataFrame(np.zeros((200_000, 2))))
    assert len(repr(table)) < 2000
    assert len(table._repr_html_()) < 5000


def test_tables_export_themselves(anova):
    assert "< 0.001" in anova.to_markdown()
    assert r"\caption{Tests}" in anova.to_latex(caption="Tests")

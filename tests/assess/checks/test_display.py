"""How the checks print, plot and show in a notebook."""

from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from islr_py import check, lm, load_data

HOSTILE = "<script>alert(1)</script> {{ x }} $a_b$ 收入"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def checks():
    return check(lm("mpg ~ horsepower", load_data("Auto")))


def test_the_printout_fits_a_terminal_and_keeps_each_remedy_on_one_line(checks):
    lines = repr(checks).splitlines()
    assert "PROBLEM  nonlinearity" in lines
    assert lines[-1] == f"    {checks.advice}"
    assert lines[-3].startswith("Try this first, for ")
    assert max(len(line) for line in lines[:-1] if "Try:" not in line) <= 80
    assert lines[-4].startswith("2 problems and")


def test_the_notebook_view_has_every_verdict_in_words(checks):
    text = Page(checks._repr_html_()).text
    for name, row in checks.table.iterrows():
        assert f"{name}{row.verdict}{row.finding}" in text
    assert text.endswith(checks.advice)


def test_the_plot_has_a_panel_for_each_check_that_has_a_chart(checks):
    assert len(checks.plot().axes) == 6
    assert [chart.title for chart in checks.charts("nonlinearity")] == ["Non-linearity: problem"]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_hostile_names_stay_text():
    x, errors = np.random.default_rng(1).normal(size=(2, 100))
    errors[0] = 20
    data = pd.DataFrame({HOSTILE: x, "y": 2 * x**2 + errors}, ["<img src=x>", *map(str, range(99))])
    checks = check(lm("y ~ .", data))
    page = Page(checks._repr_html_())
    assert page.tags <= {"table", "caption", "tr", "th", "td", "b", "br", "code", "div"}
    assert HOSTILE in page.text
    assert "<img src=x>" in page.text
    assert HOSTILE in checks.table.finding["nonlinearity"]
    assert checks.plot("nonlinearity").axes[0].get_xlabel() == HOSTILE

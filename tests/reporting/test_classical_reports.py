"""A test's lessons, plot and report."""

import numpy as np
import pytest

import islr_py as islr
from islr_py.reporting.classical.page import description
from islr_py.results.charts import Band, Bars
from tests.assess.teaching.calculator import calculate, rounds_to
from tests.inference.classical.examples import CALLS, run


def findings(call, **names):
    return " ".join(map(str, description(run(call, **names)).findings))


@pytest.mark.parametrize("call", [*CALLS, 'tukey_hsd(aov("len ~ supp * factor(dose)", data))'])
def test_the_worked_lines_come_out_on_a_calculator(call):
    lessons = islr.explain(run(call)).lessons
    for line in (line for lesson in lessons for line in lesson.worked.splitlines()):
        if line.count(" = ") == 2 and not any(word in line for word in ("P(", "asin")):
            _, arithmetic, shown = line.split(" = ")
            assert rounds_to(calculate(arithmetic), shown), line
    # A formula that missed the test's own statistic would leave the answer standing alone.
    has_no_sum = call.startswith(("permutation", "ks_test(x"))
    assert has_no_sum or lessons[0].worked.splitlines()[-1].count(" = ") >= 2 or "less" in call


@pytest.mark.parametrize("call", [call for call in CALLS if "pairwise" not in call])
def test_the_shaded_area_is_the_p_value_and_the_reports_code_gives_it_again(call):
    test = run(call)
    shaded = [layer for layer in test.charts()[0].layers if layer.colour == "accent"]
    area = sum(np.trapezoid(each.upper, each.x) for each in shaded if isinstance(each, Band))
    area += sum(np.sum(each.height) for each in shaded if isinstance(each, Bars))
    assert area == pytest.approx(test.p_value, abs=0.015 if "shapiro" in call else 0.002)
    assert run(str(description(test).python)).p_value == test.p_value


def test_a_large_effect_with_a_weak_test_is_not_called_absent():
    text = findings('t_test("len ~ supp", data)')
    assert "(OJ minus VC) is estimated as 3.70 (95% CI −0.171 to 7.57)" in text
    assert "do not show" in text
    assert "does not prove the null hypothesis" in text


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("wilcox_test(x, y)", "x tends to be larger than y"),
        ("wilcox_test(x, y, conf_int=True)", "x tends to be larger than y"),
        ('t_test("len ~ dose", data, subset="dose < 2")', "(dose = 0.5 minus dose = 1)"),
        ("wilcox_test(x, mu=12)", "x tends to lie below 12"),
        ('cor_test(x, y - 3 * x, method="spearman")', "y tends to fall as x rises"),
        ('cor_test(x, y + 3 * x, method="kendall")', "y tends to rise as x rises"),
        (
            'fisher_test("long ~ supp", data)',
            "long = TRUE (supp = VC against supp = OJ) is estimated as 0.340",
        ),
        ("t_test(x + 1e4)", "10,010.2 (95% CI 10,009.7 to 10,010.8)"),
    ],
)
def test_findings_say_which_way_and_how_much(call, words):
    assert words in findings(call)


def test_a_test_that_fails_its_check_draws_no_conclusion():
    page = description(run("chisq_test([[3, 1], [0, 3]])"))
    text = " ".join([*map(str, page.findings), *(each.meaning for each in page.headlines)])
    assert "CI" not in text
    assert "p =" not in text
    assert page.advice.text == "fisher_test([[3, 1], [0, 3]])"


def test_an_aov_is_explained_term_by_term():
    lessons = islr.explain(run('aov("len ~ supp", data)')).lessons
    assert "F = (205.3" in lessons[-1].worked


@pytest.mark.parametrize(
    "call", ["pairwise_t_test(x, list('abcdef') * 4)", "chisq_test([[7, 3], [87, 84], [12, 4]])"]
)
def test_a_long_table_or_a_warning_leaves_no_room_for_a_figure(call):
    (section,) = description(run(call)).sections
    assert [type(block).__name__ for block in section.blocks] == ["Tabular"]


def test_labels_name_the_variables():
    page = description(run('t_test("len ~ supp", data)'), {"len": "tooth length"})
    assert "mean tooth length" in str(page.findings[0])


def test_a_report_keeps_names_as_text_and_can_teach():
    test = islr.pairwise_t_test({"<b>a": [1, 2, 4], "b": [3, 5, 6], "c": [7, 8, 10]})
    page = test.report(teach=True).html
    assert "<b>a" not in page
    assert "The adjusted p-value for c − &lt;b&gt;a" in page

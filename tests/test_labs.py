"""The labs' pages against R. As doctests, the same pages are held against Python."""

import ast
import doctest
import re
from decimal import Decimal

import nbformat
import pytest

from docs.labs.notebooks import PAGES, notebook
from tests.support import r_results

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]\d+)?(?!\w)")
# Warnings, events, row labels (which R counts from 1), intervals' levels and thousands' commas.
NOT_RESULTS = re.compile(r"(?m)^(IslrWarning|Event:).*|^\d+ {2,}|[\d.]+ %|(?<=\d),(?=\d{3}\b)")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page):
    return re.findall(r"(?ms)^```(r|pycon)\n(.*?)^```$", page.read_text(encoding="utf-8"))


def sessions(page):
    """Each Python block's examples, with what the R block just before it printed, if any."""
    saved, printed = iter(r_results("labs")[page.name]), ""
    for language, code in blocks(page):
        if language == "r":
            printed = next(saved)["output"]
        else:
            yield doctest.DocTestParser().get_examples(code), printed
            printed = ""


def first_number_missing(shown, printed):
    """Each number shown must be one of R's, in R's order, rounded to the digits shown."""
    remaining = map(Decimal, NUMBER.findall(printed))
    for number in map(Decimal, NUMBER.findall(NOT_RESULTS.sub("", shown))):
        half_a_digit = Decimal("0.5").scaleb(number.as_tuple().exponent)
        if not any(abs(number - other) <= half_a_digit for other in remaining):
            return str(number)
    return None


@pytest.mark.parametrize(
    ("shown", "missing"),
    [
        ("1.23 -4.0", None),
        ("1.24 -4.0", "1.24"),
        ("1.23 4.0", "4.0"),
        ("-4.0 1.23", "1.23"),
        ("5.7e-08", None),
        ("5.7e-07", "5.7E-7"),
    ],
)
def test_a_wrong_digit_sign_or_order_is_caught(shown, missing):
    assert first_number_missing(shown, "1.2345 -4 5.68e-08") == missing


@every_page
def test_the_saved_output_is_from_the_r_code_on_the_page(page):
    on_page = [code for language, code in blocks(page) if language == "r"]
    assert on_page == [block["code"] for block in r_results("labs")[page.name]]


@every_page
def test_every_number_shown_is_one_that_r_printed(page):
    for examples, printed in sessions(page):
        shown = "".join(example.want for example in examples if not example.exc_msg)
        assert first_number_missing(shown, printed) is None, f"{shown}\nR printed:\n{printed}"


@every_page
def test_every_list_of_names_is_one_that_r_printed(page):
    for examples, printed in sessions(page):
        names_in_r = " ".join(re.findall(r'"(.*?)"', printed))
        for example in examples:
            if example.want.startswith("['"):
                assert " ".join(ast.literal_eval(example.want)) in names_in_r


@every_page
def test_the_notebook_has_all_the_code_and_ends_in_a_report(page):
    made = notebook(page)
    nbformat.validate(made)
    code = [cell.source + "\n" for cell in made.cells if cell.cell_type == "code"][:-3]
    examples = [example for block, _ in sessions(page) for example in block]
    assert "".join(code) == "".join(example.source for example in examples)
    assert examples[-1].source.startswith("report(")


@every_page
def test_the_notebook_leaves_a_cell_to_answer_each_of_three_exercises(page):
    cells = notebook(page).cells[-6:]
    assert [cell.source[:3] for cell in cells] == ["1. ", "", "2. ", "", "3. ", ""]
    assert [cell.cell_type for cell in cells] == ["markdown", "code"] * 3

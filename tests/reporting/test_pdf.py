import re
from unittest import mock

import pytest
from pypdf import PdfReader

from islr_py.errors import DataError, IslrWarning
from islr_py.reporting.output import publish
from islr_py.results import charts as c
from islr_py.results import document as d
from islr_py.results.code import PythonScript
from tests.plots.gallery import AWKWARD, chart
from tests.reporting.fits import NAMES
from tests.reporting.specimen import described, table

pytestmark = [
    pytest.mark.pdf,
    # Without a font for Chinese the text is still in the file, drawn as boxes.
    pytest.mark.filterwarnings("ignore:No installed font has '[价格]'"),
]


def page_texts(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def printed(report, path):
    """A PDF and the boxes that it was drawn from."""
    from weasyprint import Document

    write = Document.write_pdf
    with mock.patch.object(Document, "write_pdf", autospec=True, side_effect=write) as spy:
        return report.save(path), spy.call_args.args[0]


@pytest.fixture(scope="module")
def printing(specimen_report, tmp_path_factory):
    return printed(specimen_report, tmp_path_factory.mktemp("pdf") / "specimen.pdf")


@pytest.fixture(scope="module")
def specimen_pdf(printing):
    return printing[0]


@pytest.fixture(scope="module")
def pages(specimen_pdf):
    return page_texts(specimen_pdf)


def test_the_first_page_stands_alone(pages):
    for text in ("Linear regression", "Rows used 392", "0.688", "PROBLEM", "NOT ASSESSED", "Notes"):
        assert text in pages[0]


def test_a_real_report_has_its_parts_in_order_and_its_names_as_text(real_report, tmp_path):
    path, document = printed(real_report, tmp_path / "real.pdf")
    assert_well_set(document)
    pages = page_texts(path)
    for text in ("Rows used 90", "CV RMSE", "The checks found", "Non-linearity PROBLEM", *NAMES):
        assert text in pages[0]
    parts = ["Table 1", "Standard error of", "2.1 Non-lin", "Studentised Cook", "No predictors"]
    places = [" ".join(pages).index(text) for text in [*parts, "To reproduce this"]]
    assert places == sorted(places)


def test_pages_are_numbered_and_sections_bookmarked(specimen_pdf, pages):
    assert all(f"{number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    title, sections = PdfReader(specimen_pdf).outline
    assert title.title == "Linear regression"
    names = [entry.title for entry in sections if not isinstance(entry, list)]
    assert names[-5:] == [
        "1 Estimates",
        "2 Checks",
        "3 Figures",
        "4 Large tables",
        "To reproduce this",
    ]


def test_users_text_stays_text_in_prose_and_figures(pages):
    (with_figure,) = [page for page in pages if "Figure 1." in page]
    for text in AWKWARD:
        assert text in pages[0]
        assert with_figure.count(text) > 1


def test_a_long_table_keeps_every_row_and_repeats_its_header(pages):
    with_rows = [page for page in pages if re.search(r"row\d", page)]
    assert len(with_rows) > 1
    assert all("Slope" in page for page in with_rows)
    assert re.findall(r"row(\d+)", " ".join(with_rows)) == list(map(str, range(200)))


def test_nothing_runs_into_the_margin(printing):
    _, document = printing
    for page in document.pages:
        content = page._page_box.children[0]
        edges = [
            box.position_x + box.width for box in content.descendants() if hasattr(box, "text")
        ]
        assert max(edges) <= content.position_x + content.width + 1


def test_headings_and_captions_stay_with_what_they_introduce(tmp_path):
    sections = []
    for i in range(8):
        charts = [chart(c.Points([1], [1]), title=f"Chart{i}")] * (13 if i == 3 else 1)
        block = (
            d.Panels(charts, d.Prose(f"Caption{i}"))
            if i % 2
            else table({"x": [f"Chart{i}"] * (8 + 6 * i)})
        )
        sections.append(d.Section(str(i), f"Heading{i}", [block]))
    pages = page_texts(publish(described(*sections), tmp_path / "r.pdf").path)
    for page in pages:
        shown = set(re.findall(r"Chart(\d)", page))
        assert set(re.findall(r"Heading(\d)", page)) <= shown
        assert set(re.findall(r"Caption(\d)", page)) == shown & set("1357")


def assert_well_set(document):
    for page in document.pages:
        boxes = page._page_box.children[0].descendants()
        ink = [box for box in boxes if getattr(box, "text", "").strip() or box.element_tag == "img"]
        assert getattr(ink[0], "text", "") != "To reproduce this"
        assert ink[-1].element_tag not in ("h2", "h3", "var")
        if page is not document.pages[-1]:
            assert max(box.position_y + box.height for box in ink) > page.height * 2 / 3


# Each would be badly set by the plain flow of pages.
@pytest.mark.parametrize(
    ("n_rows", "sizes"),
    [(18, [(6, 5.4)]), (20, [None] * 6), (28, []), (36, [])],
    ids=["large chart", "many charts", "code alone", "equation at the foot"],
)
def test_pages_are_full_and_neither_an_equation_nor_the_code_stands_alone(n_rows, sizes, tmp_path):
    figure = d.Panels([chart(size=size) for size in sizes], d.Prose("Charts."))
    last = [figure if sizes else d.Equation("y", [(1, "x")]), table({"b": range(5)})]
    page = publish(described(table({"x": range(n_rows)}), *last, python=PythonScript("fit")))
    assert_well_set(printed(page, tmp_path / "r.pdf")[1])


def test_a_character_that_no_font_has_is_reported(tmp_path):
    with pytest.warns(IslrWarning, match=r"No installed font has '\\U0010fffd'"):
        publish(described(d.Prose("\U0010fffd")), tmp_path / "r.pdf")


def test_a_pdf_reads_no_other_file_and_a_failure_keeps_the_old_one(tmp_path):
    other, css, old = tmp_path / "other.css", tmp_path / "mine.css", tmp_path / "r.pdf"
    other.write_text("h1 { color: red }")
    css.write_text(f"h1 {{ background: url({other.as_uri()}) }}")
    old.write_text("old")
    with pytest.raises(DataError, match=r"other\.css.*data: URI"):
        publish(described(), old, css=css)
    assert old.read_text() == "old"


def test_css_can_change_the_paper(tmp_path):
    (tmp_path / "mine.css").write_text("@page { size: letter }")
    report = publish(described(), tmp_path / "r.pdf", css=tmp_path / "mine.css")
    assert PdfReader(report.path).pages[0].mediabox.upper_right == (612, 792)

import base64
import builtins
import html
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

from islr_py.errors import DataError, IslrError
from islr_py.reporting.output import check_destination, publish
from islr_py.results import charts as c
from islr_py.results import document as d
from tests.plots.gallery import AWKWARD, chart
from tests.reporting.specimen import described

PLAIN = described(d.Prose("Words."))


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def svgs(report):
    encoded = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', report.html)
    return [base64.b64decode(image) for image in encoded]


def figure(*charts):
    return d.Panels(charts, d.Prose("A caption."))


def test_sections_are_sorted_stably_and_numbered_with_their_figures_and_tables(specimen_report):
    headings = re.findall(r'<h[23]><span class="number">.*', specimen_report.html)
    assert list(map(text_of, headings)) == [
        "1 Estimates",
        "2 Checks",
        "2.1 Non-linearity",
        "3 Figures",
        "4 Large tables",
    ]
    captions = re.findall(r"<b>(\w+ \d)\.</b>", specimen_report.html)
    assert captions == ["Table 1", "Figure 1", "Table 2", "Table 3"]
    assert "Random seed 0." in specimen_report.html


def test_a_section_with_nothing_in_it_is_left_out():
    assert "Results" not in publish(described(d.Section("inner", "Inner", [figure()]))).html


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (
            d.Equation("y", [(-1.5, None), (-2, "a"), (0.123456, "b")]),
            "y = −1.5 − 2 × a + 0.1235 × b",
        ),
        (d.Equation("y", []), "y = 0"),
        (d.Prose("A (", d.Name("x"), ", p < 0.001)."), "A (x, p < 0.001)."),
        (
            d.Verdict("outliers", "Outliers", "not assessed", d.Prose("Too few.")),
            "not assessed Outliers. Too few.",
        ),
        (d.Lesson("t", "b / s", "4 / 2 = 2", d.Prose("Means.")), "t b / s 4 / 2 = 2 Means."),
        (d.Verbatim("", "Nothing"), "Nothing"),
    ],
)
def test_the_text_of_a_block(block, expected):
    assert f"1 Results {expected} To reproduce" in text_of(publish(described(block)).html)


def test_users_text_stays_text_in_the_page_and_its_figures(specimen_report):
    assert "<script" not in specimen_report.html
    assert " ".join(AWKWARD) in text_of(specimen_report.html)
    (svg,) = svgs(specimen_report)
    assert set(AWKWARD) <= set(ElementTree.fromstring(svg).itertext())


def test_control_characters_do_not_break_a_figure():
    name = "a\x00b\x1bc\td"
    layers = c.Points([0], [0], label=name), c.Labels([0], [0], [name])
    (svg,) = svgs(publish(described(figure(chart(*layers, title=name, y=c.Axis(name))))))
    assert list(ElementTree.fromstring(svg).itertext()).count("a b c d") == 4


def test_a_report_neither_uses_nor_changes_the_users_style_or_pyplot():
    description = described(figure(chart(c.Points([1, 2], [3, 4]))))
    open_figures, plain = pyplot.get_fignums(), publish(description)
    with matplotlib.rc_context({"text.usetex": True, "font.family": "serif", "savefig.dpi": 9}):
        before = dict(matplotlib.rcParams)
        assert svgs(publish(description)) == svgs(plain)
        assert dict(matplotlib.rcParams) == before
    assert pyplot.get_fignums() == open_figures


def test_a_million_rows_and_two_hundred_coefficients_stay_small(specimen_report):
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    order = np.arange(len(x))
    scatter = chart(c.Points(x, y), c.Trend(x, y), c.Rug(x))
    series = chart(c.Line(order, y), c.Band(order, y - 1, y + 1))
    assert len(publish(described(figure(scatter, series))).html) < 700_000
    assert len(specimen_report.html) < 150_000


def test_a_chart_taller_than_a_page_is_sliced_and_names_every_row_once():
    names, at = [f"term{i}" for i in range(100)], np.arange(100)
    rows = c.Axis.of_levels("", names, reverse=True)
    tall = chart(c.Bars(at, at, horizontal=True), y=rows, size=(6, 20))
    slices = svgs(publish(described(figure(tall))))
    assert len(slices) == 3
    assert re.findall(r"term\d+", b"".join(slices).decode()) == names


@pytest.mark.parametrize("name", ["r.html", "r.HTM"])
def test_saving_html(tmp_path, name):
    report = publish(described(d.Prose("价格")), str(tmp_path / name))
    assert report.path.read_bytes().decode() == report.html
    assert repr(report) == f"<Report: A title, saved to {tmp_path / name}>"
    (tmp_path / "usual").touch()
    assert report.path.stat().st_mode == (tmp_path / "usual").stat().st_mode
    assert sorted(os.listdir(tmp_path)) == [name, "usual"]


def test_saving_again_keeps_a_files_permissions_and_links(tmp_path):
    private, link = tmp_path / "private.html", tmp_path / "link.html"
    private.touch(0o600)
    link.symlink_to(private)
    publish(PLAIN).save(link)
    assert "Words." in private.read_text(encoding="utf-8")
    assert private.stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "r.html").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(DataError, match="No space left"):
        publish(PLAIN, tmp_path / "r.html")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"r.html": "old"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "r.docx"}, "must end in .html or .pdf"),
        ({"path": "."}, "is a folder"),
        ({"path": "absent/r.html"}, "no folder 'absent'"),
        ({"path": 3}, "path= must be the path of a file, not int"),
        ({"css": "h1 { color: red }"}, "css= must be the path of a file"),
        ({"template": "absent.html"}, "there is no 'absent.html'"),
    ],
)
def test_bad_paths_are_refused_before_any_drawing(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DataError, match=message):
        publish(described(figure(chart(c.Layer()))), **options)


def test_without_pango_a_pdf_says_what_to_install_and_html_works(tmp_path, monkeypatch):
    def without_pango(name, *arguments, real=builtins.__import__, **options):
        if name == "weasyprint":
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    with pytest.raises(IslrError, match="brew install pango"):
        check_destination(tmp_path / "r.pdf")
    assert publish(PLAIN, tmp_path / "r.html").path.exists()


def test_a_template_extends_ours_even_under_the_same_name(tmp_path):
    (tmp_path / "sign.html").write_text("Marked: {{ report.subject }}")
    (tmp_path / "report.html").write_text(
        '{% extends "report.html" %}{% block reproduction %}{% endblock %}'
        '{% block footer %}{% include "sign.html" %}{% endblock %}'
    )
    page = publish(d.Description("A title", "a < b"), template=tmp_path / "report.html").html
    assert "Marked: a &lt; b" in page
    assert "<h1>A title</h1>" in page
    assert "To reproduce" not in page


def test_the_manuals_templates_work(tmp_path):
    manual = Path(__file__).parents[2] / "docs" / "customising-reports.md"
    sections = [
        d.Section(name.lower(), name, [d.Prose(f"On {name}")]) for name in ("Estimates", "Checks")
    ]
    pages = []
    for source in re.findall(r"```jinja\n(.*?)```", manual.read_text(encoding="utf-8"), re.DOTALL):
        (tmp_path / "mine.html").write_text(source)
        report = publish(d.Description("T", "", sections=sections), template=tmp_path / "mine.html")
        pages.append([text in report.html for text in ("STAT 202", "On Estimates", "On Checks")])
    assert pages == [[True, True, True], [False, False, True]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"\n{% block %}", "error on line 2"),
        (b"{{ report.titel }}", "titel"),
        (b'{% include "logo.svg" %}', "needs 'logo.svg'"),
        (b"caf\xe9", "not UTF-8"),
    ],
)
def test_a_faulty_template_is_explained(tmp_path, source, message):
    (tmp_path / "mine.html").write_bytes(source)
    with pytest.raises(DataError, match=f"mine.html.*{message}"):
        publish(PLAIN, template=tmp_path / "mine.html")

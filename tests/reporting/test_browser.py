"""The HTML report in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from islr_py.reporting.output import publish
from islr_py.results import document as d
from islr_py.results.charts import Axis
from tests.plots.gallery import AWKWARD, biplot, chart
from tests.reporting.fits import NAMES, SCRIPT
from tests.reporting.specimen import described, specimen, table

pytestmark = pytest.mark.browser

# Where each number's decimal point is, or would be.
POINT_POSITIONS = """cells => cells.map(cell => {
    const range = document.createRange();
    range.setStart(cell.firstChild, 0);
    range.setEnd(cell.firstChild, cell.textContent.match(/^[−\\d,]*/)[0].length);
    return range.getBoundingClientRect().right;
})"""


@pytest.fixture(scope="module")
def tab():
    """One for all the tests, since each new tab starts a process."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield browser.new_page(offline=True)


@pytest.fixture
def page(tab):
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1280, "height": 720})
    return tab


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("browser") / "specimen.html"
    return publish(specimen([chart(), chart(), biplot(5)]), path).path.as_uri()


def open_inert(page, address):
    """Open a file, which must ask for no other and cause no message."""
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto(address)
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert complaints == []


def test_the_file_asks_for_nothing_runs_nothing_and_shows_every_image(page, address):
    open_inert(page, address)
    assert page.locator("script").count() == 0
    assert (
        page.evaluate("[...document.images].map(i => i.naturalWidth > 0 && !!i.alt)") == [True] * 3
    )
    assert page.inner_text(".subject") == f"mpg ~ {' '.join(AWKWARD)}"


@pytest.mark.parametrize(
    ("width", "abreast"), [(320, False), (360, False), (620, True), (1280, True)]
)
def test_the_page_never_scrolls_sideways_and_a_phone_stacks_charts(page, address, width, abreast):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(address)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    first, second, _ = (image.bounding_box() for image in page.locator("img").all())
    assert (first["y"] == second["y"]) == abreast


def test_a_real_report_is_inert_keeps_its_names_and_fits_a_phone(page, real_report, tmp_path):
    page.set_viewport_size({"width": 320, "height": 700})
    open_inert(page, real_report.save(tmp_path / "real.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert page.evaluate("[...document.images].every(i => i.naturalWidth > 0 && !!i.alt)")
    assert page.locator("script, th b").count() == 0
    assert page.title() == SCRIPT
    assert all(name in page.inner_text("main") for name in [*NAMES, "<b>"])


def test_a_phone_gets_a_narrower_drawing_of_named_rows(page):
    rows = chart(y=Axis.of_levels("", ["first", "second"]), size=(6.4, 2))
    markup = publish(described(d.Panels([rows], d.Prose("Rows.")))).html
    inches = []
    for width in (1000, 360):
        page.set_viewport_size({"width": width, "height": 700})
        page.set_content(markup)
        inches.append(page.evaluate("document.images[0].naturalWidth / 96"))
    assert inches == pytest.approx([6.4, 3.5], abs=0.02)


def test_decimal_points_line_up(page):
    page.set_content(publish(described(table({"b": [12345.678, -0.000123456, 1.5678, 0.0]}))).html)
    positions = page.locator("td").evaluate_all(POINT_POSITIONS)
    assert len(positions) == 4
    assert max(positions) - min(positions) < 1


def test_a_style_sheet_overrides_ours_and_cannot_end_the_style(page, tmp_path):
    css = tmp_path / "mine.css"
    css.write_text('/* </style><p id="escaped"> */ h1 { font-size: 7px }')
    page.set_content(publish(described(d.Prose("Words.")), css=css).html)
    assert page.locator("h1").evaluate("h1 => getComputedStyle(h1).fontSize") == "7px"
    assert page.locator("#escaped").count() == 0


def test_the_notebook_view_shows_the_whole_report_and_keeps_to_itself(page, specimen_report):
    page.set_content("<!DOCTYPE html><p>A cell</p><div></div>")
    page.locator("div").evaluate(
        "(div, view) => div.innerHTML = view", specimen_report._repr_html_()
    )
    page.wait_for_function("document.querySelector('iframe').clientHeight > 3000")
    frame = page.frames[1]
    assert frame.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert page.locator("p").evaluate("p => getComputedStyle(p).fontSize") == "16px"
    frame.click("nav a >> nth=1")
    assert frame.inner_text("h1") == "Linear regression"

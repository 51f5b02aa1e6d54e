import re
from html import unescape
from pathlib import Path

import docx
import pytest

import islr_py as islr
from islr_py import DataError, lm, modelsummary, read_data, table_one, to_latex, to_markdown
from islr_py.results.layout import display_width
from tests.support import dataset

SUFFIXES = [".html", ".tex", ".md", ".docx"]
TEXT = "<script>$a^$ _id 5% & a|b \\n 价格\x07\n\uffff"
SHOWN = "<script>$a^$ _id 5% & a|b \\n 价格\\x07\\n\\uffff"


@pytest.fixture(scope="module", params=["models", "sample"])
def marked_up(request):
    """A table with users' text as its title, two headings, a variable's label and a level."""
    data = {"y": [1.0, 3, 2, 7, 5, 9], "g": [TEXT, "+"] * 3, "h": TEXT}
    labels = dict.fromkeys("yh", TEXT)
    if request.param == "sample":
        return table_one(data, "h", variables="g", labels=labels | {"g": TEXT}, title=TEXT)
    return modelsummary({TEXT: lm("y ~ g", data)}, labels=labels | {"g": TEXT}, title=TEXT)


@pytest.fixture(scope="module")
def fit():
    return lm("mpg ~ wt + factor(cyl)", dataset("mtcars"))


def test_text_stays_text_in_html(marked_up, tmp_path):
    for page in marked_up._repr_html_(), marked_up.save(tmp_path / "t.html").read_text("utf-8"):
        table = page[page.index("<table") :]
        assert "<script" not in page
        assert unescape(re.sub("<[^>]*>", "", table)).count(SHOWN) == 5


def test_text_stays_text_in_latex(marked_up):
    text = to_latex(marked_up)
    escaped = (
        r"\textless{}script\textgreater{}\$a\textasciicircum{}\$ \_id 5\% \& a\textbar{}b "
        r"\textbackslash{}n 价格\textbackslash{}x07"
    )
    assert text.count(escaped) == text.count("价格") >= 5
    assert text.startswith("% Needs \\usepackage{booktabs}.\n% Some text is not Latin")


def test_text_stays_text_in_markdown(marked_up):
    text = to_markdown(marked_up)
    assert text.count(r"&lt;script&gt;\$a\^\$ \_id 5% &amp; a\|b \\n 价格\\x07") == 5
    assert len({display_width(line) for line in text.splitlines() if line.startswith("|")}) == 1


def test_text_stays_text_in_word(marked_up, tmp_path):
    document = docx.Document(marked_up.save(tmp_path / "t.docx"))
    cells = [cell.text for row in document.tables[0].rows for cell in row.cells]
    assert document.paragraphs[0].text == SHOWN
    assert sum(SHOWN in text for text in cells) == 4


def test_a_terminal_gets_no_control_characters(marked_up):
    assert repr(marked_up).replace("\n", "").isprintable()


def test_latex_and_word_align_on_the_decimal_point(fit, tmp_path):
    table = modelsummary(fit, output=tmp_path / "t.docx")
    assert (
        "wt & $-$3 & .206\\textsuperscript{{*}{*}{*}} \\\\\n & (0 & .754) \\\\" in table.to_latex()
    )
    cells = docx.Document(tmp_path / "t.docx").tables[0].column_cells(1)
    indents = {cell.text: cell.paragraphs[0].paragraph_format.left_indent for cell in cells}
    # In Times at 10 points, a digit is 5 points wide and a parenthesis 3.33.
    assert indents["(1.888)"].pt - indents["33.991***"].pt == pytest.approx(1.67, abs=0.06)


def test_a_large_table_continues_and_loses_nothing(tmp_path):
    large = lm("weight ~ Time + factor(Chick, ordered = FALSE)", dataset("ChickWeight"))
    table = modelsummary([large] * 12, output=tmp_path / "t.docx")
    slope = f"{large.coef()['Time']:.3f}"
    parts = table.to_latex().split(r"\begin{table}")[1:]
    assert max(part.count("\\\\\n") for part in parts) <= 57
    assert table.to_latex().count(f"Time & {slope.replace('.', ' & .')}") == 2
    assert str(table).count(slope) == "".join(parts).count(slope.replace(".", " & .")) == 12
    assert max(map(len, str(table).splitlines())) <= 80
    assert docx.Document(tmp_path / "t.docx").element.xml.count(f">{slope}*") == 12


def test_export_options(fit):
    assert r"\caption{R \& D}" in to_latex(modelsummary(fit, title="Old"), caption="R & D")
    with pytest.raises(DataError, match="Give digits= to modelsummary"):
        to_markdown(modelsummary(fit), digits=2)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_survives_a_failed_write(fit, tmp_path, monkeypatch, suffix):
    def full(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (path := tmp_path / f"t{suffix}").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(DataError, match="No space left"):
        modelsummary(fit, output=path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_data_is_never_overwritten(tmp_path):
    (source := tmp_path / "d.csv").write_text("x\n1.5\n2.5\n")
    (tmp_path / "soft.md").symlink_to(source)
    (tmp_path / "hard.md").hardlink_to(source)
    data = read_data(source)
    for name in ["d.csv", "soft.md", "hard.md"]:
        with pytest.raises(DataError, match=r"must end in|would overwrite the data"):
            table_one(data, output=tmp_path / name)
    assert source.read_text() == "x\n1.5\n2.5\n"


def test_the_verbs_take_a_paper_table():
    table = islr.table_one(dataset("ToothGrowth"), by="supp")
    assert str(islr.summary(table)) == str(table)
    assert islr.tidy(table).equals(table.to_frame())


@pytest.mark.parametrize(
    "make",
    [
        islr.tidy,
        islr.confint,
        islr.anova,
        lambda fit, vcov: islr.summary(fit, vcov=vcov).coefficients,
        lambda fit, vcov: islr.linear_hypothesis(fit, "suppVC = 0", vcov=vcov).conf_int,
        lambda fit, vcov: islr.avg_comparisons(fit, vcov=vcov).tidy(),
        lambda fit, vcov: islr.emmeans(fit, "supp", vcov=vcov).summary(),
        lambda fit, vcov: islr.emmeans(fit, "supp", vcov=vcov).tidy(),
        lambda fit, vcov: islr.tukey_hsd(fit, vcov=vcov).tidy(),
        lambda fit, vcov: islr.tukey_hsd(fit, vcov=vcov).confint(),
        lambda fit, vcov: islr.tukey_hsd(fit, vcov=vcov)["supp"],
    ],
)
def test_an_export_names_the_covariance(make):
    fit = islr.lm("len ~ supp", dataset("ToothGrowth"))
    for export in (islr.to_latex, islr.to_markdown):
        assert export(make(fit, vcov="HC3")).count("robust (HC3)") == 1
        assert "Standard errors" not in export(make(fit, vcov=None))


def test_limits_in_thousands_are_parted_by_a_semicolon():
    fit = islr.lm("I(1000 * len) ~ 1", dataset("ToothGrowth"))
    # R's t.test(ToothGrowth$len) gives 16.83731 to 20.78936.
    assert "[16,837; 20,789]" in str(islr.modelsummary(fit, statistic="conf.int"))


@pytest.mark.parametrize("levels", range(14, 26))
def test_a_page_break_keeps_the_figures_of_fit_together(levels):
    data = dataset("ToothGrowth").assign(g=[f"g{k % levels}" for k in range(60)])
    last = islr.modelsummary(islr.lm("len ~ g", data)).to_latex().split("Continued")[-1]
    assert "Observations" in last

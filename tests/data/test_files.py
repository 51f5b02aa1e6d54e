import gzip
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from islr_py.data.bundled import load_data
from islr_py.data.files import read_data
from islr_py.errors import DataError, IslrWarning

NAN = np.nan
CLEAN = "mpg,hp,kind\n17.5,130,None\n25,NA,big car\n31.25,1200,Süd\n"
EXPECTED = pd.DataFrame(
    {"mpg": [17.5, 25, 31.25], "hp": [130, NAN, 1200], "kind": ["None", "big car", "Süd"]}
)
SPACED = CLEAN.replace("big car", '"big car"').replace(",", " \t ")
ESCAPED = pd.DataFrame({"x": ['5" disk'], "y": ['"a"']}, index=[1])
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_data(path, **options)

    return read_text


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": SPACED,
    "spaces and decimal commas": SPACED.replace(".", ","),
    "spaces under a title": "Some cars of the year\n" + SPACED,
    "spaces under a title of equal width": "Cars of 1983\n" + SPACED,
    "semicolons": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "thousands spaces": CLEAN.replace("1200", "1\u202f200"),
    "currency": CLEAN.replace("1200", '"$1,200"').replace("130", "$130"),
    "full-width digits": CLEAN.replace("17.5", "１７．５").replace("130", "１３０"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Excel's hint": "sep=;\n" + EUROPEAN,
    "title": "Cars\n\n" + CLEAN,
    "title with a comma": "Cars, by make\n" + CLEAN,
    "title with many commas": "Cars, vans, buses, lorries and so on\n" + CLEAN,
    "padded title": "Cars,,\n,,\n" + CLEAN,
    "metadata": "Exported,2024-01-05,\nBy,me,\n" + CLEAN,
    "comment": "# made by hand\n" + CLEAN,
    "footnote": CLEAN + "Source: a survey\n",
    "padded footnote": CLEAN + "Source: a survey,,\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "rule under the header": CLEAN.replace("kind\n", "kind\n---,--,----\n"),
    "repeated header": CLEAN.replace("31.25", "mpg,hp,kind\n31.25"),
    "padding": CLEAN.replace("big car", '"big car"').replace(",", " , ").replace("\n", " \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("kind,", "kind"),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "look-alike characters": CLEAN.replace("ü", "u\u0308").replace(" ", "\u00a0"),
    **{f"missing as {m!r}": CLEAN.replace("NA", m) for m in ("", "?", ".", "n/a", "#DIV/0!")},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_frame(read, variant):
    loses_a_row = any(word in variant for word in ("title", "meta", "comment", "footnote", "rule"))
    with pytest.warns(IslrWarning, match="Left out") if loses_a_row else nullcontext():
        found = read(VARIANTS[variant])
    pd.testing.assert_frame_equal(found, EXPECTED, check_exact=True)


@pytest.mark.parametrize("name", ["Auto", "Hitters", "Portfolio", "Wage"])
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), ("\t", ","), (" ", ".")])
def test_the_books_data_survive_a_round_trip(read, name, sep, decimal):
    frame = load_data(name).head(300)
    found = read(frame.to_csv(sep=sep, decimal=decimal, index=False, na_rep="NA"))
    pd.testing.assert_frame_equal(found.astype(object), frame.astype(object), check_exact=True)


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ('"","x","y"\n"1",5,7\n"2",6,8\n', [1, 2]),
        ('"x" "y"\n"a" 5 7\n"b" 6 8\n', ["a", "b"]),
        ("x,y\n1,5,7\n2,6,8\n", [1, 2]),
        ("x,y,\n5,7,1\n6,8,2\n", [1, 2]),
        ("Unnamed: 0,x,y\n1,5,7\n2,6,8\n", [1, 2]),
        (",Unnamed: 0,x,y\n0,a,5,7\n1,b,6,8\n", ["a", "b"]),
    ],
)
def test_row_names_become_the_index(read, text, index):
    pd.testing.assert_frame_equal(read(text), pd.DataFrame({"x": [5, 6], "y": [7, 8]}, index))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x\n1,5\n2,5\n", {}, {"x": [1.5, 2.5]}),
        ("x\n1,5\nNA\n2,5\n", {}, {"x": [1.5, NAN, 2.5]}),
        ("x\nbig car\nsmall van\n", {}, {"x": ["big car", "small van"]}),
        ("x,y\n1.234,2\n", {}, {"x": [1.234], "y": [2]}),
        ("x;y\n1.234;2\n", {"decimal": ","}, {"x": [1234], "y": [2]}),
        ("x;y\n1,234;2\n", {"decimal": ","}, {"x": [1.234], "y": [2]}),
        ("x;y\n0,234;−2\n", {}, {"x": [0.234], "y": [-2]}),
        ("x,y\nT,F\nF,F\n", {}, {"x": [True, False], "y": ["F", "F"]}),
        ("x,y\n-,1\n+,-\n?,2\n", {}, {"x": ["-", "+", NAN], "y": [1, NAN, 2]}),
        ("x,y\n+,+\n-,-\n+,-\n", {}, {"x": ["+", "-", "+"], "y": ["+", "-", "-"]}),
        ("x,y\n-,1\n-,2\n", {"na": []}, {"x": ["-", "-"], "y": [1, 2]}),
        ("x,y\nNA,-99\nEU,2\n", {"na": [-99]}, {"x": ["NA", "EU"], "y": [NAN, 2]}),
        ("x;y\n-99,00;1\n2,50;-99\n", {"na": -99}, {"x": [NAN, 2.5], "y": [1, NAN]}),
        ("x,y\n-99.0,1\n2.5,-990\n", {"na": "-99"}, {"x": [NAN, 2.5], "y": [1, -990]}),
        ("x,y\n1.2.10,5%\n1.3.11,6%\n", {}, {"x": ["1.2.10", "1.3.11"], "y": ["5%", "6%"]}),
        ("x,y\n$5,1_0\n€6,2_0\n", {}, {"x": ["$5", "€6"], "y": ["1_0", "2_0"]}),
        ('x,y\n"a, ""b"" \nc",1\n', {}, {"x": ['a, "b" \nc'], "y": [1]}),
        ('"x" "y"\n"1" "5\\" disk" "\\"a\\""\n', {"sep": " "}, ESCAPED),
        ('x,y\n"C:\\","a\\""b"\n', {}, {"x": ["C:\\"], "y": ['a\\"b']}),
        ('"net \nsales",y\n1,2\n', {}, {"net sales": [1], "y": [2]}),
        ("x,y\n-,1\n1.50,2\n", {"na": "-"}, {"x": [NAN, 1.5], "y": [1, 2]}),
        ("x,y\n1.50,2.5\n-,-\n0.00,3\n", {}, {"x": [1.5, NAN, 0], "y": [2.5, NAN, 3]}),
        ("x\n1\n2\n3\n4\n5\n15\n", {"nrows": 6}, {"x": [1, 2, 3, 4, 5, 15]}),
        ("x\n1\n-1\n1\n-1\n1\n1\n", {}, {"x": [1, -1, 1, -1, 1, 1]}),
        ("x,y\n?,?\n1,2\n", {}, {"x": [NAN, 1], "y": [NAN, 2]}),
        ("x,y\nNA,NA\n1,2\n", {}, {"x": [NAN, 1], "y": [NAN, 2]}),
        ("1,2\n3,4\n", {"header": False}, {"V1": [1, 3], "V2": [2, 4]}),
        ("2019,2020\n3,4\n", {"header": True}, {"2019": [3], "2020": [4]}),
        ("a,b\nx,y\n1,2\nTotal,2\n", {"skip": 1, "nrows": 1}, {"x": [1], "y": [2]}),
        ("x:y\n1:2\n", {"sep": ":"}, {"x": [1], "y": [2]}),
        ("x\nSüd\n".encode("cp1252"), {"encoding": "cp1252"}, {"x": ["Süd"]}),
        ("x\nSüd\n".encode("utf-16"), {"encoding": "utf-16"}, {"x": ["Süd"]}),
    ],
)
def test_small_files_and_options(read, text, options, expected):
    pd.testing.assert_frame_equal(read(text, **options), pd.DataFrame(expected))


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y"),
        *("%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%d%b%Y", "%A, %B %d, %Y", "%Y-%m-%dT%H:%M:%SZ"),
        *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"),
    ],
)
def test_dates_in_any_clear_spelling(read, spelling):
    dates = pd.to_datetime(["2024-01-02", None, "2023-11-30"])
    text = pd.DataFrame({"day": dates.strftime(spelling), "y": 1}).to_csv(index=False)
    zone = "UTC" if spelling.endswith("Z") else None
    assert read(text)["day"].tolist() == dates.tz_localize(zone).tolist()


@pytest.mark.parametrize(
    ("date", "date_format", "expected"),
    [
        ("01/02/2024", "%d/%m/%Y", "2024-02-01"),
        ("01/02/2024", "%m/%d/%Y", "2024-01-02"),
        ("01/02/2024 00:00+01:00", "%d/%m/%Y %H:%M%z", "2024-02-01 00:00+01:00"),
        ("24-01-15", "%y-%m-%d", "2024-01-15"),
        ("1/2/2024 3:04 PM", "%m/%d/%Y %I:%M %p", "2024-01-02 15:04"),
        ("5-Jan-55", "%d-%b-%y", "2055-01-05"),
    ],
)
def test_an_ambiguous_date_offers_the_format_that_settles_it(read, date, date_format, expected):
    text = f"day,y\n{date},1\n"
    with pytest.raises(DataError, match=f"column 'day'.*date_format=\"{date_format}\""):
        read(text)
    assert read(text, date_format=date_format)["day"][0] == pd.Timestamp(expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x;y\n1.234;2\n", {}, "'1.234' could mean 1234.*decimal="),
        ('x,y\n"1,234",2\n', {}, "'1,234' could mean 1234.*decimal="),
        ("x\nSüd\n".encode("cp1252"), {}, "not UTF-8 text.*encoding=.*gbk.*shift_jis"),
        ("x\n1\n".encode("utf-16-le"), {}, "zero bytes.*encoding="),
        ("x,y\n1,2\n3,4,5\n6,7\n", {}, "Line 3 .* has 3 cells, but the header has 2"),
        ("x,y\n1,2\n3\n6,7\n", {}, "Line 3 .* has 1 cell,"),
        ("x,y\n1,2,5\n3,4,5\n6,7\n", {}, "Line 2 .* has 3 cells"),
        ("x,y\n1.5,2,5\n3.5,4,5\n", {}, "Line 2 .* has 3 cells"),
        ('x,y\n1,"a\n2,b\n', {}, "Line 2 .* quotation mark"),
        ("1,2\n3,4\n", {}, "no header.*header=False"),
        ("# a b\n1 2 3\n4 5 6\n", {}, "no header.*line 1 .*# a b.*comment="),
        ("x,x\n1,2\n", {}, "more than one column called 'x'"),
        ("x,y\na,1\nb,2\nTotal,3\n", {}, "Line 4 .* total.*nrows=2"),
        ("x,y\na,1\nb,3\nAverage,2\n", {}, "Line 4 .*'Average'.*nrows=2"),
        ("k,x\n1,1.1\n2,2\n3,\n4,4\n5,5\n6,6.2\n,18.3\n", {}, "sum of the others.*nrows=6"),
        ('x,y\n" 1,234.00 ",1\n -   ,2\n', {}, "'x', '-' could be .* zero.*na="),
        ("\n\n", {}, "has no data"),
        (CLEAN, {"encoding": "klingon"}, "not the name of an encoding"),
        (CLEAN, {"sep": ";;"}, "sep= must be one character"),
        (CLEAN, {"decimal": ";"}, "decimal= must be"),
        (CLEAN, {"comment": "//"}, "comment= must be one character"),
        (CLEAN, {"header": False, "skip_after_header": 1}, "needs a header"),
        (CLEAN, {"skip": -1}, "skip= must be at least 0"),
        (CLEAN, {"header": 0}, "header= must be True or False"),
        ("x,y\n01/02/2020,1\n13/02/2020,2\n", {"date_format": "%m/%d/%Y"}, "not '13/02/2020'"),
        pytest.param(f"x,y\n1,{'a' * 200_000}\n2,b\n", {}, "Line 2 .* a cell of over", id="long"),
        (CLEAN, {"date_format": "%Q"}, "date_format= must be"),
        (CLEAN, {"date_format": "dd/mm/yyyy"}, "date_format= must be"),
        (CLEAN, {"sheet": 1}, "sheet= does not apply"),
    ],
)
def test_a_doubtful_file_names_the_cause(read, text, options, message):
    with pytest.raises(DataError, match=message):
        read(text, **options)


def test_another_programs_file_is_named(tmp_path):
    (tmp_path / "survey.feather").write_bytes(b"ARROW1\xff")
    with pytest.raises(DataError, match=r"is a Feather file.*CSV"):
        read_data(tmp_path / "survey.feather")


def test_compressed_text(tmp_path):
    (tmp_path / "cars.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    pd.testing.assert_frame_equal(read_data(tmp_path / "cars.csv.gz"), EXPECTED)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("car.csv", "Did you mean 'cars.csv'"),
        ("Auto", r'load_data\("Auto"\)'),
        (".", "is a folder"),
        ("x,y\n" * 5000, "There is no file"),
        ("https://example.invalid/cars.csv", "is a URL"),
        (3, "must be the name of a file"),
    ],
    ids=range(6),
)
def test_a_path_that_is_no_file(tmp_path, monkeypatch, path, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cars.csv").touch()
    with pytest.raises(DataError, match=message):
        read_data(path)

"""``islr MODEL``: a formula and a file in; a summary, a report and a saved model out."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from typing import Any

import islr_py
from islr_py.cli import options
from islr_py.cli.options import Function, hyphenated, option_names
from islr_py.cli.terminal import OptionParser, carry_out, parsed
from islr_py.core.model_info import MODELS
from islr_py.data.frames import Data
from islr_py.data.partitioned import is_partitioned
from islr_py.errors import DataError, as_notes, did_you_mean, warn
from islr_py.reporting.output import check_destination

# These say where in DATA its table lies, so they say nothing of a test file.
_PLACE_OPTIONS = {"skip", "skip_after_header", "nrows", "sheet", "name"}
_REPORT_OPTIONS = ("title", "teach", "focus", "vcov", "level", "labels", "rows", "template", "css")
# A comma belongs to a label unless another name follows it.
_NEXT_LABEL = re.compile(r",(?![^()]*\))(?=[^,=]+=)")


def run_model(model: Function, arguments: Sequence[str]) -> None:
    """Fit the model, print its summary, and write the files asked for."""
    given = _checked_arguments(model, arguments)
    keywords = [*option_names(model), *option_names(islr_py.read_data), *_REPORT_OPTIONS]
    keywords += ["seed", "order", "test"]
    try:
        carry_out(lambda: _analyse(model, given), model.__name__, keywords)
    finally:
        if "wording" in given:
            islr_py.set_wording(None)
    for path in _among(given, ["save", "output"]).values():
        print(f"Wrote {path}", file=sys.stderr)


def _is_supervised(model: Function) -> bool:
    return bool(MODELS[model.__name__].info.responses)


def model_parser(model: Function) -> OptionParser:
    """The command line of one model function."""
    parser = OptionParser(
        f"islr {hyphenated(model.__name__)}",
        usage="%(prog)s FORMULA DATA [options]",
        description=options.headline(model),
        allow_abbrev=False,
    )
    example = '"y ~ x + z"' if _is_supervised(model) else '"~ ." or "~ x + z"'
    parser.add_argument("formula", metavar="FORMULA", help=f"An R formula, such as {example}.")
    parser.add_argument(
        "data", metavar="DATA", help="A file, a folder of Parquet files, or a bundled set's name."
    )
    parser.add_argument("--seed", type=int, metavar="NUMBER", help="As R's set.seed().")
    options.add_options(parser, "the model", model)
    output = parser.add_argument_group("output", argument_default=argparse.SUPPRESS)
    output.add_argument("-o", "--output", metavar="FILE", help="Write a .html or .pdf report.")
    output.add_argument("--save", metavar="FILE", help="Save the model as a .islr file.")
    output.add_argument(
        "--save-data", action="store_true", help="Keep in it the columns that the model uses."
    )
    output.add_argument("--title", metavar="TEXT", help="The report's title.")
    output.add_argument("--teach", action="store_true", help="Explain the method in the report.")
    if _is_supervised(model):
        output.add_argument("--test", metavar="FILE", help="Measure the error on these new rows.")
        output.add_argument(
            "--order", metavar="COLUMN", help="The rows' order in time, for the checks."
        )
        output.add_argument("--focus", help="Predictors to put first.", **options.NAMES)
        output.add_argument("--vcov", metavar="TYPE", help="The findings' errors, such as HC3.")
        output.add_argument("--level", type=float, metavar="NUMBER", help="Confidence level.")
    output.add_argument(
        "--labels",
        "--label",
        action="append",
        metavar="NAME=TEXT",
        help='Names for variables in the report, such as "mpg=Miles per gallon,wt=Weight".',
    )
    output.add_argument(
        "--rows",
        action=argparse.BooleanOptionalAction,
        help="Whether the report names single rows. Default: on.",
    )
    output.add_argument("--check", action="store_true", help="Print checks of the model.")
    output.add_argument("--template", metavar="FILE", help="A Jinja template for the report.")
    output.add_argument("--css", metavar="FILE", help="A style sheet to add to the report.")
    output.add_argument("--wording", metavar="FILE", help="A TOML file that rewords sentences.")
    options.add_options(parser, "reading DATA", islr_py.read_data)
    return parser


def _checked_arguments(model: Function, arguments: Sequence[str]) -> dict[str, Any]:
    parser = model_parser(model)
    given = parsed(parser, arguments, "the formula, and any value with spaces,")
    if "save_data" in given and "save" not in given:
        parser.error("--save-data is for a saved model, so add --save model.islr")
    if "~" not in given["formula"] and "~" in given["data"].removeprefix("~/"):
        parser.error("The formula comes before the data")
    if not isinstance(given.get("contrasts", {}), dict):
        parser.error("--contrasts needs each factor's name, as in region=sum")
    for name in _REPORT_OPTIONS:
        if name in given and "output" not in given:
            parser.error(f"--{name} is for a report, so add -o report.html")
    if "labels" in given:
        pairs = [pair for text in given["labels"] for pair in _NEXT_LABEL.split(text)]
        if not all("=" in pair for pair in pairs):
            parser.error('--labels needs each variable\'s name, as in "mpg=Miles per gallon"')
        parts = (pair.partition("=") for pair in pairs)
        given["labels"] = {name.strip(): text.strip() for name, _, text in parts}
    if "order" in given and not given.keys() & {"check", "output"}:
        parser.error("--order is for the checks, so add --check or -o report.html")
    if "wording" in given and not given.keys() & {"check", "output"}:
        parser.error("--wording is for the checks or a report, so add --check or -o report.html")
    return given


def _analyse(model: Function, given: dict[str, Any]) -> str:
    """Fit the model and write any report. The result is the text to print."""
    if "output" in given:
        _check_output(given["output"], [given[name] for name in ("data", "test") if name in given])
    if "save" in given:
        check_destination(given["save"], "model", [".islr"])
    if "wording" in given:
        islr_py.set_wording(given["wording"])
    reading = _among(given, option_names(islr_py.read_data))
    data, notes = _noted_table(given["data"], reading)
    for_report = _among(given, [*_REPORT_OPTIONS, "order"])
    if "test" in given:
        spelling = {name: reading[name] for name in reading.keys() - _PLACE_OPTIONS}
        for_report["test"], on_test = _noted_table(given["test"], spelling)
        notes += [f"In the test file: {note}" for note in on_test]
    if given["seed"] is not None:
        islr_py.set_seed(given["seed"])
    keywords = _among(given, ["formula", *option_names(model)])
    fit = model(data=data, **keywords) if _is_supervised(model) else model(data, **keywords)
    parts = [fit.summary()]
    if "test" in given:
        from islr_py.assess.performance import performance

        found = performance(fit.sampled(), for_report["test"])
        parts.append(f"Test {fit.response.error_name}: {found.error:.7g}")
        for note in found.notes:
            warn(note)
    if "check" in given:
        parts.append(fit.check(**_among(given, ["order"])))
    if "save" in given:
        islr_py.save_model(fit, given["save"], data="save_data" in given)
    if "output" in given:
        fit = fit._replaced(notes=(*notes, *fit.notes)) if notes else fit
        islr_py.report(fit, given["output"], **for_report)
    return "\n\n".join(str(part).rstrip("\n") for part in parts)


def _among(given: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: given[name] for name in names if name in given}


def _check_output(output: str, inputs: Sequence[str]) -> None:
    destination = check_destination(output)
    for source in map(os.path.expanduser, inputs):
        if destination.exists() and os.path.exists(source) and destination.samefile(source):
            raise DataError(f"The report would overwrite the data in {source!r}. Change -o.")


def _noted_table(source: str, reading: dict[str, Any]) -> tuple[Data, list[str]]:
    """A file, a folder or a bundled set, and notes of what was left out, which a report repeats."""
    bundled = islr_py.list_data().index
    if source in bundled and not os.path.isfile(source):
        if reading:
            raise DataError(f"{next(iter(reading))}= is for files, and {source} is a bundled set.")
        return islr_py.load_data(source), []
    if is_partitioned(source):
        if reading:
            raise DataError(f"{next(iter(reading))}= is for files, and {source!r} is a folder.")
        return source, []
    if source.isalnum() and not os.path.exists(source):
        hint = did_you_mean(source, [*bundled, *os.listdir()])
        raise DataError(f"There is no file or bundled data set {source!r}.{hint}")
    with as_notes() as notes:
        table = islr_py.read_data(source, **reading)
    for note in notes:
        warn(note)
    return table, notes

"""The ``islr`` command: a model, a formula and a file in; a summary and a report out."""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, NoReturn, get_args

import islr_py
from islr_py.arguments import within_memory
from islr_py.cli import options
from islr_py.cli.options import Function, hyphenated, option_names
from islr_py.cli.predict_options import add_predict_options
from islr_py.core.model_info import MODELS, Area, all_models, model_named
from islr_py.data.frames import Data
from islr_py.data.partitioned import is_partitioned
from islr_py.errors import DataError, IslrError, IslrWarning, as_notes, did_you_mean, warn
from islr_py.reporting.output import check_destination
from islr_py.results.console import survive_any_console

_EXAMPLES = """examples:
  islr lm "mpg ~ horsepower" cars.csv
  islr glm "default ~ balance" Default --family binomial -o report.pdf
  islr kmeans "~ ." USArrests --centers 4 --scale --seed 1
  islr lm "mpg ~ weight" cars.csv --save mpg.islr
  islr predict mpg.islr new.csv -o scored.csv
  islr glm --help"""
# These say where in DATA its table lies, so they say nothing of a test file.
_PLACE_OPTIONS = {"skip", "skip_after_header", "nrows", "sheet", "name"}
_REPORT_OPTIONS = ("title", "teach", "focus", "vcov", "level", "labels", "rows", "template", "css")
# A comma belongs to a label unless another name follows it.
_NEXT_LABEL = re.compile(r",(?![^()]*\))(?=[^,=]+=)")
# A shell's statuses for a bad command, and for death by SIGINT and by SIGPIPE.
_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


class _UsageError(IslrError):
    """A command that cannot be understood."""


class _OptionParser(argparse.ArgumentParser):
    def print_help(self, file: object = None) -> None:
        show(self.format_help())

    def error(self, message: str) -> NoReturn:
        raise _UsageError(f"{message.removesuffix('.')}. See {self.prog} --help.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    survive_any_console()
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except IslrError as error:
        return _fail(str(error), _MISUSED if isinstance(error, _UsageError) else _FAILED)
    except KeyboardInterrupt:
        return _fail("Interrupted.", _INTERRUPTED)
    except BrokenPipeError:
        return _PIPE_CLOSED
    return 0


def show(text: object) -> None:
    """Print at once, so that a full disk or a closed pipe is met here."""
    try:
        print(str(text).rstrip("\n"), flush=True)
    except OSError as error:
        # Python would otherwise try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise DataError(f"Cannot write the output: {error.strerror}.") from error


def _fail(message: str, status: int) -> int:
    print(f"islr: {message}", file=sys.stderr)
    return status


@within_memory
def _run(arguments: Sequence[str]) -> None:
    command, *rest = arguments or ["--help"]
    if command == "help" and rest:
        _run([rest[0], "--help"])
    elif command in ("-h", "--help", "help"):
        show(_overview())
    elif command == "--version":
        show(f"islr {version('islr_py')}")
    elif command == "data":
        _show_data(rest)
    elif command == "predict":
        _run_predict(rest)
    else:
        _run_model(_model_function(command), rest)


def _model_function(command: str) -> Function:
    names = {hyphenated(name): name for name in [*islr_py.__all__, *MODELS]}
    if model := model_named(names.get(hyphenated(command), command)):
        return model.function
    commands = [*map(hyphenated, all_models()), "predict"]
    hint = did_you_mean(command, commands) or " The model comes first."
    raise _UsageError(f"There is no model {command!r}.{hint} See islr --help.")


def _overview() -> str:
    areas: dict[str, str] = dict.fromkeys(get_args(Area), "")
    for name, model in sorted(all_models().items()):
        areas[model.info.area] += f"  {hyphenated(name):15}{model.subject}\n"
    models = "".join(f"{area}:\n{lines}\n" for area, lines in areas.items() if lines)
    return (
        "usage: islr MODEL FORMULA DATA [options] [-o report.html | -o report.pdf]\n"
        "       islr predict MODEL.islr DATA -o scored.csv [options]\n"
        "       islr data [NAME]\n"
        "       islr --version\n\n"
        "Fit a model from an R formula, and print R's summary of it. DATA is a file, or one\n"
        f"of the bundled sets that `islr data` lists.\n\n{models}{_EXAMPLES}"
    )


def _show_data(arguments: Sequence[str]) -> None:
    parser = _OptionParser("islr data", description="List the bundled data sets, or describe one.")
    parser.add_argument("name", nargs="?", metavar="NAME", help="Such as Auto.")
    name = parser.parse_args(arguments).name
    titles = islr_py.list_data()["Title"]
    if name is None:
        show("\n".join(f"{item:11}{title}" for item, title in titles.items()))
    elif name in titles:
        show(islr_py.describe_data(name))
    else:
        hint = did_you_mean(name, titles.index)
        raise DataError(f"There is no bundled data set {name!r}.{hint} See islr data.")


def _is_supervised(model: Function) -> bool:
    return bool(MODELS[model.__name__].info.responses)


def model_parser(model: Function) -> _OptionParser:
    """The command line of one model function."""
    parser = _OptionParser(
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


def _given(parser: _OptionParser, arguments: Sequence[str], quoted: str) -> dict[str, Any]:
    namespace, extras = parser.parse_known_args(list(map(_respelt, arguments)))
    for extra in extras:
        if extra.startswith("-") and extra.strip("-")[:1].isalpha():
            option = extra.partition("=")[0]
            known = [word.strip(",") for word in parser.format_help().split() if word[:2] == "--"]
            hint = did_you_mean(option, known)
            raise _UsageError(f"There is no option {option}.{hint} See {parser.prog} --help.")
    if extras:
        parser.error(
            f"Did not expect {extras[0]!r}. Put {quoted} in quotation marks; an option that is on "
            "or off takes no value"
        )
    if vars(namespace).get("sep") in ("\\t", "tab"):
        namespace.sep = "\t"
    return vars(namespace)


def _parse(model: Function, arguments: Sequence[str]) -> dict[str, Any]:
    parser = model_parser(model)
    given = _given(parser, arguments, "the formula, and any value with spaces,")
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


def _respelt(argument: str) -> str:
    name, equals, value = argument.partition("=")
    return hyphenated(name) + equals + value if name.startswith("--") else argument


def _run_model(model: Function, arguments: Sequence[str]) -> None:
    given = _parse(model, arguments)
    keywords = [*option_names(model), *option_names(islr_py.read_data), *_REPORT_OPTIONS]
    keywords += ["seed", "order", "test"]
    try:
        _carry_out(lambda: _analyse(model, given), model.__name__, keywords)
    finally:
        if "wording" in given:
            islr_py.set_wording(None)
    for path in _among(given, ["save", "output"]).values():
        print(f"Wrote {path}", file=sys.stderr)


def _run_predict(arguments: Sequence[str]) -> None:
    # The model comes first, because its own predict() has some of the options.
    path = arguments[0] if arguments and not arguments[0].startswith("-") else None
    fit = None if path is None else islr_py.load_model(path)
    parser = _OptionParser("islr predict" + (f" {path}" if path else ""), allow_abbrev=False)
    add_predict_options(parser, fit)
    given = _given(parser, arguments, "any value with spaces")
    if fit is None:
        parser.error("The model's file comes first")
    model, source, output = (given.pop(name) for name in ("model", "data", "output"))
    if os.path.exists(path := os.path.expanduser(output)) and os.path.samefile(
        path, os.path.expanduser(model)
    ):
        raise DataError(f"The table would overwrite the model in {model!r}. Change -o.")

    def score() -> str:
        islr_py.predict_file(fit, source, output, **given)
        return ""

    _carry_out(score, "predict", [*option_names(fit.predict), *option_names(islr_py.read_data)])
    print(f"Wrote {output}", file=sys.stderr)


def _carry_out(work: Callable[[], str], function: str, keywords: Sequence[str]) -> None:
    """Print the work's text and its warnings. Advice on these keywords is put as options."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", IslrWarning)
            text = work()
    except IslrError as error:
        line, newline, caret_lines = str(error).partition("\n")
        line = re.sub(rf"\b{function}\(\.\.\., ([^()]*)\)", r"\1", line)
        raise IslrError(options.with_options(line, keywords) + newline + caret_lines) from error
    if text:
        show(text)
    # Printed notes are wrapped, so they are compared without their spaces.
    shown = "".join(text.split())
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        if "".join(message.split()) not in shown:
            print(f"islr: Warning: {options.with_options(message, keywords)}", file=sys.stderr)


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

"""The ``islr`` command: its overview, the choice among its commands, and its exit status."""

import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import get_args

import islr_py
from islr_py.arguments import within_memory
from islr_py.cli.model_command import run_model
from islr_py.cli.options import Function, hyphenated
from islr_py.cli.predict_command import run_predict
from islr_py.cli.terminal import OptionParser, UsageError, show
from islr_py.core.model_info import MODELS, Area, all_models, model_named
from islr_py.errors import DataError, IslrError, did_you_mean
from islr_py.results.console import survive_any_console

_EXAMPLES = """examples:
  islr lm "mpg ~ horsepower" cars.csv
  islr glm "default ~ balance" Default --family binomial -o report.pdf
  islr kmeans "~ ." USArrests --centers 4 --scale --seed 1
  islr lm "mpg ~ weight" cars.csv --save mpg.islr
  islr predict mpg.islr new.csv -o scored.csv
  islr glm --help"""
# A shell's statuses for a bad command, and for death by SIGINT and by SIGPIPE.
_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    survive_any_console()
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except IslrError as error:
        return _fail(str(error), _MISUSED if isinstance(error, UsageError) else _FAILED)
    except KeyboardInterrupt:
        return _fail("Interrupted.", _INTERRUPTED)
    except BrokenPipeError:
        return _PIPE_CLOSED
    return 0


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
        run_predict(rest)
    else:
        run_model(_model_function(command), rest)


def _model_function(command: str) -> Function:
    names = {hyphenated(name): name for name in [*islr_py.__all__, *MODELS]}
    if model := model_named(names.get(hyphenated(command), command)):
        return model.function
    commands = [*map(hyphenated, all_models()), "predict"]
    hint = did_you_mean(command, commands) or " The model comes first."
    raise UsageError(f"There is no model {command!r}.{hint} See islr --help.")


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
    parser = OptionParser("islr data", description="List the bundled data sets, or describe one.")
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

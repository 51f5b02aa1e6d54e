"""``islr predict``: a saved model and a file in; the file with its predictions out."""

import argparse
import inspect
import os
import sys
from collections.abc import Sequence
from typing import Any

import islr_py
from islr_py.cli import options
from islr_py.cli.options import option_names
from islr_py.cli.terminal import OptionParser, carry_out, parsed
from islr_py.errors import DataError

_NUMBER = {"type": float, "metavar": "NUMBER"}
_COMMON: dict[str, dict[str, Any]] = {
    "type": {"help": "Write only this type of prediction, such as link or prob."},
    "interval": {"help": "Add confidence or prediction limits."},
    "level": {"help": "Their confidence level. Default: 0.95.", **_NUMBER},
    "se_fit": {"help": "Add standard errors.", "action": "store_true"},
    "threshold": {"help": "The probability above which the second class is chosen.", **_NUMBER},
    "unseen": {
        "help": "What a new level gives: an error, by default, or an empty prediction.",
        "choices": ["error", "nan"],
    },
}
_HELP = {
    "deriv": "The order of the curve's derivative to give.",
    "dimen": "The number of discriminants to use.",
    "exact": "Accepted as in R. Predictions are always exact.",
    "id": "The number of the model to use.",
    "n_trees": "The number of trees to use.",
    "ncomp": "The number of components to use.",
    "prior": "Priors in place of the fit's, such as No=0.9,Yes=0.1.",
    "re_form": "The random effects to include: NA for none, or a formula. Default: all.",
    "s": "The penalty.",
    "vcov": "The covariance for errors and limits, such as HC3.",
    "weights": "The new rows' weights, for a prediction interval.",
}


def run_predict(arguments: Sequence[str]) -> None:
    """Score the file, and say where the result is."""
    # The model comes first, because its own predict() has some of the options.
    path = arguments[0] if arguments and not arguments[0].startswith("-") else None
    fit = None if path is None else islr_py.load_model(path)
    parser = OptionParser("islr predict" + (f" {path}" if path else ""), allow_abbrev=False)
    _add_options(parser, fit)
    given = parsed(parser, arguments, "any value with spaces")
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

    carry_out(score, "predict", [*option_names(fit.predict), *option_names(islr_py.read_data)])
    print(f"Wrote {output}", file=sys.stderr)


def _add_options(parser: argparse.ArgumentParser, fit: Any) -> None:
    """Add the options that this fit takes or, without one, those that many take."""
    parser.usage = "islr predict MODEL DATA -o FILE [options]"
    parser.description = (
        "Write a file's rows and columns again, with a saved model's predictions beside them. "
        "For one model's options, see islr predict MODEL --help."
    )
    parser.add_argument("model", metavar="MODEL", help="A .islr file, as --save writes.")
    parser.add_argument("data", metavar="DATA", help="The file to score.")
    formats = "A .csv, .tsv, .xlsx or .parquet file."
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=formats)
    takes = _COMMON if fit is None else inspect.signature(fit.predict).parameters
    group = parser.add_argument_group("the predictions", argument_default=argparse.SUPPRESS)
    for name in filter(takes.__contains__, _COMMON):
        group.add_argument(f"--{options.hyphenated(name)}", **_COMMON[name])
    if fit is not None:
        options.add_options(parser, "this model's own", fit.predict, _COMMON, _HELP)
    options.add_options(parser, "reading DATA", islr_py.read_data)

"""The options of ``islr predict``: the common ones, and those of the saved model's ``predict``."""

import argparse
import inspect
from typing import Any

import islr_py
from islr_py.cli import options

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


def add_predict_options(parser: argparse.ArgumentParser, fit: Any) -> None:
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

"""Saving a model to a ``.islr`` file, and loading it."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from islr_py.arguments import flag, known_keywords
from islr_py.core.fit import Fit
from islr_py.core.result import Result
from islr_py.errors import DataError, NeedsRowsError, NotApplicableError, quietly, warn
from islr_py.formula.inputs import Env
from islr_py.reporting.output import FilePath, check_destination, replace_file
from islr_py.saving.archive import UnreadableError, packed, unpacked
from islr_py.saving.document import restored, rows_note, written
from islr_py.saving.rows import recipe_of


@known_keywords
def save_model(fit: Result, path: FilePath, data: bool = False) -> Path:
    """Write a model to a file that every later release can open, and return the path.

    If this fails, a file already at the path stays as it was.

    Parameters
    ----------
    fit : a fitted model
        For the result of ``tune``, its best model is saved.
    path : str or Path
        It must end in ``.islr``.
    data : bool
        Also store the columns that the model uses, for ``check``, ``cv``, ``report``, residuals
        and whatever else needs the rows.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> path = save_model(lm("mpg ~ weight", load_data("Auto")), "mpg.islr")
    >>> load_model(path).predict({"weight": [3000]}).round(2).tolist()
    [23.27]
    """
    if not isinstance(fit, Result):
        raise NotApplicableError(f"save_model() takes a fitted model, not {type(fit).__name__}.")
    fit, data = vars(fit).get("best_model", fit), flag("data", data)
    destination = check_destination(path, "model", [".islr"])
    fit = fit.to_save(data) if isinstance(fit, Fit) else fit
    if data and isinstance(fit, Fit) and fit.training is None:
        raise NeedsRowsError
    with quietly():
        document, functions = written(fit, data)
        content = packed(document)
        try:
            loaded = restored(unpacked(io.BytesIO(content)), functions)
        except UnreadableError as error:
            cause = str(error).partition(". ")[0]
            raise DataError(
                f"Nothing was saved: the file would be refused as one that {cause}."
            ) from error
    if data and isinstance(loaded, Fit) and loaded.training is None:
        raise DataError(
            "Nothing was saved: fitting the model to its rows again gives other estimates. "
            "Save it without data=True."
        )
    replace_file(destination, content)
    if kept := document["about"]["keeps_rows"]:
        warn(rows_note(kept))
    stored = document.get("rows") or document.get("row_facts", {}).get("rows")
    if stored and "subset" in stored["arguments"]:
        warn(
            "The file also holds the rows that subset= left out, which a refit reads. To keep them "
            "out of it, fit the model to a table without them."
        )
    if data and isinstance(fit, Fit) and fit.procedure and not recipe_of(fit):
        warn(
            "The file cannot keep the search that chose this model, so the loaded one will refuse "
            "cv(), update() and whatever else would have to repeat it."
        )
    return destination


@known_keywords
def load_model(path: FilePath, env: Env = None) -> Any:
    """Read a model that ``save_model`` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or Path
    env : dict, optional
        Any of your own functions that the model uses, under the names that it was fitted with.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> own = {"tons": lambda pounds: pounds / 2000}
    >>> path = save_model(lm("mpg ~ tons(weight)", load_data("Auto"), env=own), "mpg.islr")
    >>> load_model(path, env=own).coef().round(1).tolist()
    [46.2, -15.3]
    """
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"path= must be the path of a file, not {type(path).__name__}.")
    if not isinstance(env, Mapping | None):
        raise DataError(f"env= must be a dict keyed by name, not {type(env).__name__}.")
    source, shown = os.path.expanduser(path), repr(str(path))
    if not os.path.isfile(source):
        found = "is not a file" if os.path.exists(source) else "does not exist"
        raise DataError(f"{shown} {found}. Give the path of a .islr file.")
    try:
        with open(source, "rb") as file:
            return restored(unpacked(file), env or {})
    except UnreadableError as error:
        raise DataError(f"{shown} {error}.") from error.__cause__
    except OSError as error:
        raise DataError(f"Cannot read {shown}: {error.strerror}.") from error

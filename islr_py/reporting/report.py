"""A result in, its report out."""

from dataclasses import replace

from islr_py.arguments import known_keywords
from islr_py.errors import DataError, quietly
from islr_py.models.result import Result
from islr_py.reporting.output import FilePath, Report, check_destination, publish


@known_keywords
def report(
    fit: Result,
    path: FilePath | None = None,
    *,
    title: str | None = None,
    template: FilePath | None = None,
    css: FilePath | None = None,
) -> Report:
    """Write a report as one offline HTML file or a PDF; without a path, show it in a notebook.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> page = report(lm("mpg ~ horsepower", load_data("Auto")))
    >>> "Linear regression" in page.html
    True
    """
    if not isinstance(fit, Result):
        raise DataError(f"report() takes a fitted model, not {type(fit).__name__}.")
    if path is not None:
        check_destination(path)
    with quietly():
        description = fit.describe()
    if title is not None:
        description = replace(description, title=str(title))
    return publish(description, path, template=template, css=css)

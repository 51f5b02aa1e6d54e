"""What the commands share: reading their arguments, and printing their text and warnings."""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from islr_py.cli import options
from islr_py.cli.options import hyphenated
from islr_py.errors import DataError, IslrError, IslrWarning, did_you_mean


class UsageError(IslrError):
    """A command that cannot be understood."""


class OptionParser(argparse.ArgumentParser):
    """A parser that raises its errors, where argparse would exit."""

    def print_help(self, file: object = None) -> None:
        show(self.format_help())

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removesuffix('.')}. See {self.prog} --help.")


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


def parsed(parser: OptionParser, arguments: Sequence[str], quoted: str) -> dict[str, Any]:
    """The arguments by name. ``quoted`` is what an error says to put in quotation marks."""
    namespace, extras = parser.parse_known_args(list(map(_respelt, arguments)))
    for extra in extras:
        if extra.startswith("-") and extra.strip("-")[:1].isalpha():
            option = extra.partition("=")[0]
            known = [word.strip(",") for word in parser.format_help().split() if word[:2] == "--"]
            hint = did_you_mean(option, known)
            raise UsageError(f"There is no option {option}.{hint} See {parser.prog} --help.")
    if extras:
        parser.error(
            f"Did not expect {extras[0]!r}. Put {quoted} in quotation marks; an option that is on "
            "or off takes no value"
        )
    if vars(namespace).get("sep") in ("\\t", "tab"):
        namespace.sep = "\t"
    return vars(namespace)


def _respelt(argument: str) -> str:
    name, equals, value = argument.partition("=")
    return hyphenated(name) + equals + value if name.startswith("--") else argument


def carry_out(work: Callable[[], str], function: str, keywords: Sequence[str]) -> None:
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

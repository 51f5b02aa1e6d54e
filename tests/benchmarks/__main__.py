"""Time islr_py beside its peers, and check that their answers agree.

Speed is the peer's time over ours, and Memory is our peak over the peer's. The exit code is 1 if
an answer differs or our side fails. A missed target or a missing peer is shown in the table.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.cases import CASES
from tests.benchmarks.comparison import HEADERS, Comparison, markdown_row
from tests.benchmarks.running import Runner


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    known = ", ".join(case.name for case in CASES)
    parser.add_argument("names", nargs="*", help=f"cases, or how their names begin: {known}")
    parser.add_argument(
        "--peer-python", default=sys.executable, help="an interpreter that has pyfixest and glum"
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        if not any(case.name.startswith(name) for case in CASES):
            parser.error(f"no case begins with {name!r}. The cases are {known}.")
    return arguments


def main():
    arguments = parse_arguments()
    cases = [case for case in CASES if case.name.startswith(tuple(arguments.names) or "")]
    print(markdown_row(HEADERS), markdown_row(["---"] * len(HEADERS)), sep="\n")
    is_sound = True
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(Path(folder), arguments.peer_python)
        for case in cases:
            ours = runner.measure(case, case.ours)
            for peer in case.peers:
                comparison = Comparison(case, peer, ours, runner.measure(case, peer))
                print(markdown_row(comparison.cells()), flush=True)
                is_sound &= comparison.agrees and not ours.failure
    return int(not is_sound)


if __name__ == "__main__":
    sys.exit(main())

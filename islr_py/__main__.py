"""``python -m islr_py`` is the ``islr`` command."""

import sys

from islr_py.cli.command import main

if __name__ == "__main__":
    sys.exit(main())

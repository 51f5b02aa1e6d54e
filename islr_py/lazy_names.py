"""The package's public names, each imported when it is first used.

The imports that ``__init__.py`` shows to type checkers are also the list of where each name lives.
"""

import ast
import pkgutil
import sys
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate
from types import ModuleType
from typing import Any

from islr_py.r_names import missing_name


def import_on_first_use(package: ModuleType) -> None:
    """Make the package's imports under ``if TYPE_CHECKING`` happen when their names are wanted."""
    names = vars(package)
    homes = {
        alias.name: line.module
        for block in ast.parse(pkgutil.get_data(package.__name__, "__init__.py") or "").body
        if isinstance(block, ast.If)
        for line in block.body
        if isinstance(line, ast.ImportFrom) and line.module
        for alias in line.names
    }

    class Package(ModuleType):
        def __getattr__(self, name: str) -> Any:
            if name in homes:
                # Folders before their files: threads that lock them in other orders could jam.
                *_, home = map(import_module, accumulate(homes[name].split("."), "{}.{}".format))
                return names.setdefault(name, getattr(home, name))
            if name.isidentifier() and name[0] != "_" and find_spec(f"{self.__name__}.{name}"):
                return import_module(f"{self.__name__}.{name}")
            raise missing_name(name, self.__all__, sys._getframe(1))

        def __dir__(self) -> list[str]:
            return sorted({*names, *homes})

        def __reduce__(self) -> tuple[Any, ...]:
            """For cloudpickle, which sends only plain modules to workers by name."""
            return import_module, (self.__name__,)

        @property
        def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
            """Every name, so that ``eval(check(fit).advice, vars(islr_py))`` finds its own."""
            for name in homes:
                getattr(self, name)
            return names

    package.__class__ = Package

#!/usr/bin/env bash
# Installs the committed project from a wheel and from a git URL, and uses each outside the checkout.
set -euo pipefail
project=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$project" clone
"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir wheels ./clone

for source in wheels/*.whl "git+file://$project"; do
    venv/bin/pip uninstall --quiet --yes islr_py 2>/dev/null
    venv/bin/pip install --quiet "$source"
    rm -f auto.html auto.pdf
    venv/bin/python - <<'PY'
from pathlib import Path

import islr_py
from islr_py import bart, lm, load_data, report

# setuptools leaves out unlisted folders and file types without a word.
installed = Path(islr_py.__file__).parent
for folder, target in {"islr_py": ".", "templates": "templates", "datasets": "datasets"}.items():
    root = Path("clone", folder)
    for path in root.rglob("*") if folder == "islr_py" else root.iterdir():
        assert path.is_dir() or (installed / target / path.relative_to(root)).exists(), path

fit = lm("mpg ~ poly(horsepower, 2)", load_data("Auto"))
assert "Linear regression" in report(fit, "auto.html").path.read_text(encoding="utf-8")
assert report(fit, "auto.pdf").path.read_bytes().startswith(b"%PDF")

try:
    bart("mpg ~ horsepower", load_data("Auto"))
except ImportError as error:
    assert 'pip install ".[bart]"' in str(error), error
else:
    raise AssertionError("stochtree was installed without the extra")
PY
    echo "installed and reported from ${source%%:*}"
done

# The command in that error must be enough.
(cd clone && ../venv/bin/pip install --quiet ".[bart]")
venv/bin/python -c 'from islr_py import *
bart("mpg ~ horsepower", load_data("Auto"), ntree=5, ndpost=10)'
echo "fitted bart with its extra"

# A user's type checker must see the installed package's annotations.
venv/bin/pip install --quiet mypy pandas-stubs
cp clone/tests/typed_script.py .
venv/bin/mypy --strict typed_script.py

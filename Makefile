PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs notebooks check-install reference benchmark

demo: $(VENV)/.extra-bart
	$(BIN)/python -c 'from islr_py import *; \
	fit = lm("mpg ~ poly(horsepower, 2)", load_data("Auto")); \
	print(summary(fit)); print(report(fit, "auto.html"))'

test: $(VENV)/.extra-test
	$(BIN)/python -m pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.extra-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/manual

notebooks: $(VENV)/.extra-notebooks
	$(BIN)/python docs/labs/notebooks.py build/notebooks

check-install:
	PYTHON=$(PYTHON) bash tests/check_install.sh

# Needs R; see docs/developing.md.
reference: $(VENV)/.extra-bart
	for script in $(filter-out %/common.R,$(wildcard tests/reference/*.R)); do \
		Rscript $$script || exit 1; \
	done
	$(BIN)/python -m tests.reference.generated_code

# Needs R; see docs/performance.md.
benchmark: $(VENV)/.extra-benchmark
	$(BIN)/python -m tests.benchmarks $(ARGS)

$(VENV)/.package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.PRECIOUS: $(VENV)/.extra-%
$(VENV)/.extra-%: $(VENV)/.package
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

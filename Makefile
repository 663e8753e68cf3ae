# Each target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=python3.11`.
PYTHON ?= $(shell for p in python3 python3.11 python3.10 python3.12; do \
	$$p -c '$(SUPPORTED)' 2>/dev/null && echo $$p && break; done)
SUPPORTED := import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint bench
run: $(VENV)/.installed
	$(BIN)/bench run $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev
	$(BIN)/pytest benchmarks --benchmark-columns=median,iqr,rounds $(ARGS)

$(BIN)/python:
	@$(or $(PYTHON),false) -c '$(SUPPORTED)' || { \
		echo "bench needs Python 3.10, 3.11 or 3.12, because DGL has no build for any other."; \
		echo "Install one (3.11 is best) and run: make PYTHON=/path/to/python3.11"; exit 1; }
	$(PYTHON) -m venv $(VENV)

# The torch that the published results were made with. On 3.12, DGL allows only an older one.
$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -c 'import torch' 2>/dev/null || $(INSTALL) "torch==2.13.0; python_version < '3.12'"
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(INSTALL) --editable '.[$*]'
	touch $@

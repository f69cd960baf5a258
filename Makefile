PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: setup demo test bench lint agents pins

setup: .venv/has-tools

.venv/has-quorum: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "quorum needs Python 3.11 or newer: try `make PYTHON=python3.12`")'
	@echo "Installing quorum into .venv; this takes about a minute, once."
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(INSTALL) --constraint requirements.txt --editable .
	@touch $@

.venv/has-tools: .venv/has-quorum
	@echo "Installing the test tools."
	@$(INSTALL) --requirement requirements.txt
	@touch $@

demo: .venv/has-quorum
	@$(BIN)/quorum demo

test: setup
	scripts/isolated pytest --numprocesses auto $(ARGS)

bench: setup
	scripts/isolated python -m benchmarks $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

agents:
	scripts/install-agents

pins:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev --output-file requirements.txt

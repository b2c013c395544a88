PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint man audit bench

demo: .venv/has-test
	$(BIN)/catoni hoeffding -n 1e2..1e6 --eps 0.1,0.05,1e-3,1e-6
	cat examples/claims.csv | $(BIN)/catoni catoni-mean --sigma 10
	$(BIN)/catoni mean examples/claims.csv --sigma 10

test: .venv/has-test
	$(BIN)/pytest -q

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

man: .venv/has-test
	$(BIN)/python -m catoni_cli.cli.manual man

audit: .venv/has-test
	$(BIN)/python -m tests.audit

bench: .venv/has-bench
	$(BIN)/python -m tests.bench $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

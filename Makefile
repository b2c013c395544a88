PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint man pictures audit bench

demo: .venv/has-test
	cat examples/claims.csv | $(BIN)/catoni mean --sigma 10
	$(BIN)/catoni mean examples/signups.csv --binary --by arm --versus control
	$(BIN)/catoni plan --expect 0.95 --at-least 0.93 --power 0.8,0.9

test: .venv/has-test
	$(BIN)/pytest -q --numprocesses auto --dist worksteal

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

man: .venv/has-test
	$(BIN)/python -m catoni_cli.cli.framework.man_pages man
	$(BIN)/python -m catoni_cli.cli.framework.reference_pages docs

pictures: .venv/has-test
	$(BIN)/python -m tests.screenshot docs/terminal.svg
	$(BIN)/catoni compare -n 30..1e5:15 --range 0:1 --sigma 0.1 --plot-file docs/compare.svg > /dev/null

audit: .venv/has-test
	$(BIN)/python -m tests.audit $(ONLY)

bench: .venv/has-bench
	$(BIN)/python -m tests.bench $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

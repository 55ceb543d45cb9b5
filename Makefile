PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run test lint test-backends bench soak pins

run: .venv/runtime-installed
	$(BIN)/webcluster serve --port $(PORT)

test: .venv/dev-installed
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-backends: .venv/dev-installed
	PYTHON=$(BIN)/python tests/search/real_engines/run.sh

bench: .venv/dev-installed
	$(BIN)/python -m benchmarks.speed $(DATA) $(ONLY)

soak: .venv/dev-installed
	$(BIN)/python -m benchmarks.soak

pins: .venv/dev-installed
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/runtime-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@ .venv/runtime-installed

# Each target makes its own virtual environment. Choose the interpreter with PYTHON=python3.12.
PYTHON ?= python3
BIN := .venv/bin
# The tests start many processes, which should not each compile the source or start BLAS threads.
PYTEST := PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo demo-raters docs test test-slow lint

demo: .venv/.base
	$(BIN)/bestk run replay examples/scores.csv --scale 0:1 --paired -k 1

demo-raters: .venv/.base
	$(BIN)/python examples/raters/demo.py

test: .venv/.dev
	$(PYTEST) -m "not slow"

# In a browser, on Dask, of whole simulated studies, and of the docs, examples and benchmarks.
test-slow: .venv/.dev
	$(PYTEST) -m slow

# Open .site/index.html. A broken link or docstring is an error.
docs: .venv/.dev
	$(BIN)/python -m sphinx --quiet --fail-on-warning --fresh-env docs .site

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/.base

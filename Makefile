PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest lint bench

demo: .venv/.installed
	$(BIN)/tumorlab demo --overwrite

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/python benchmarks/speed.py

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[dev,deep,cluster]" torch==2.13.0
	touch $@

# A fresh environment, with each of our own dependencies at its lower bound.
test-oldest:
	uv venv --quiet --clear .venv-oldest
	uv pip install --quiet --python .venv-oldest --resolution lowest-direct --editable ".[cluster]"
	uv pip install --quiet --python .venv-oldest httpx lightgbm mahotas odfpy openpyxl pytest xlwt \
		scikit-image
	.venv-oldest/bin/pytest --ignore-glob "*test_web_page.py"

BIN := .venv/bin
UV := $(or $(shell command -v uv),.uv/bin/uv)
INSTALL := $(UV) pip install --quiet --compile-bytecode --python .venv \
	--constraints requirements.lock --editable
WORKERS ?= 2

.PHONY: demo test lint docs bench lock

demo: .venv/.installed
	$(BIN)/tumorlab demo --overwrite

# A file's tests stay together, since they share servers and fitted models.
test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# From nothing, since Sphinx does not repeat the warnings of a page that it has kept.
docs: .venv/.installed-docs
	rm -rf build/docs docs/api/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/docs

bench: .venv/.installed-dev
	$(BIN)/python benchmarks/speed.py

lock: | $(UV)
	$(UV) pip compile --quiet --upgrade --universal --all-extras --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

# Away from .python-version, which would stop a pyenv that lacks that Python.
.uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet uv

.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv

.venv/.installed: .venv/pyvenv.cfg pyproject.toml requirements.lock | $(UV)
	$(INSTALL) .
	touch $@

.venv/.installed-dev: .venv/.installed | $(UV)
	$(INSTALL) ".[dev,deep,cluster]"
	touch $@

.venv/.installed-docs: .venv/.installed | $(UV)
	$(INSTALL) ".[docs]"
	touch $@

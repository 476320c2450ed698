name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# The tests read text files without naming their encoding.
env:
  PYTHONUTF8: "1"

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint-and-docs:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: make lint docs

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    # Windows has neither make nor .venv/bin, so these are the Makefile's steps without them.
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Install OpenMP, which LightGBM needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python -m pip install uv
      - run: uv pip install --system --constraints requirements.lock --editable ".[dev,deep,cluster]"
      - run: python -m pytest --numprocesses 2 --dist loadfile

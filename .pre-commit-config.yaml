# The tools are those in .venv, so their versions stand only in requirements.lock.
# `make lint` installs them.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: unsupported
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: unsupported
        types_or: [python, markdown]
        require_serial: true
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: unsupported
        files: ^(src/|pyproject\.toml$|requirements\.lock$)
        pass_filenames: false
      - id: import-contract
        name: import contract
        entry: .venv/bin/lint-imports
        language: unsupported
        files: ^(src/|pyproject\.toml$)
        pass_filenames: false

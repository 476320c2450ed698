"""The `tumorlab` command. Each command parses its options, calls a workflow and prints."""

from tumorlab.cli.app import main

__all__ = ["main"]

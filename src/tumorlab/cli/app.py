"""The program: it runs a command, and ends with the right message and status."""

import io
import os
import sys
from typing import Annotated, Any, override

import typer
from typer.core import TyperGroup

import tumorlab
from tumorlab.cli import commands
from tumorlab.errors import InputError, as_flag

INTERRUPTED = 130


class _Commands(TyperGroup):
    @override
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:
            # Typer takes this for an unanswered prompt, and would say only "Aborted.".
            raise RuntimeError("tumorlab met a file or pipe that ends too soon.") from error


app = typer.Typer(
    cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"tumorlab {tumorlab.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """From a clinical table or images to a prediction model, validated on unseen patients."""


for command in commands.COMMANDS:
    app.command()(command)


def _refuse(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A column's name may be outside what the terminal can show.
            stream.reconfigure(errors="backslashreplace")
    try:
        app()
    except InputError as error:
        _refuse(error.message.worded(as_flag))
    except MemoryError:
        _refuse("There is not enough memory. Use fewer rows or columns, or --jobs 1.")
    except SystemExit as stop:
        if stop.code != INTERRUPTED:
            raise
        print("Stopped. Earlier output is as it was.", file=sys.stderr, flush=True)
        # Python would wait for any thread that is still in a kernel.
        os._exit(INTERRUPTED)

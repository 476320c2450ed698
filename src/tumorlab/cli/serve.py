"""The command that starts the local page and the scoring API."""

from pathlib import Path
from typing import Annotated

import typer


def serve(
    model: Annotated[
        Path | None, typer.Argument(help="A model to use: its file, or a run's folder.")
    ] = None,
    port: Annotated[
        int, typer.Option(help="Default: any free one.", min=0, max=65535, show_default=False)
    ] = 0,
    folder: Annotated[
        Path | None,
        typer.Option(help="Where uploads and runs are kept.", envvar="TUMORLAB_HOME"),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="A pretrained encoder's name or folder.", metavar="NAME")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Do the same jobs in a browser, and score patients over a local API."""
    from tumorlab.web.server import run_server

    run_server(model, port, folder, encoder, opens_browser=browser)


COMMANDS = (serve,)

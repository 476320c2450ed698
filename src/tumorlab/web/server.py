"""Starting the server, on this computer only."""

import gc
import logging
import os
import re
import secrets
import socket
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from platformdirs import user_data_path

from tumorlab.errors import InputError, Option
from tumorlab.options import ServeOptions
from tumorlab.web.app import create_app
from tumorlab.web.faults import silence_libraries
from tumorlab.web.lab import Lab

HOST = "127.0.0.1"


def run_server(model: Path | None, options: ServeOptions) -> None:
    token = os.environ.get("TUMORLAB_TOKEN") or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(
            "TUMORLAB_TOKEN must be ASCII with no spaces, to fit in an HTTP header.", "environment"
        )
    usual = os.environ.get("TUMORLAB_HOME") or user_data_path("tumorlab", appauthor=False)
    with ExitStack() as stack:
        stack.callback(os.umask, os.umask(0o077))
        listener = stack.enter_context(_listen(options.port))
        lab = Lab(Path(options.folder or usual), model, options.encoder)
        stack.callback(lab.workers.close)
        silence_libraries(logging.StreamHandler())
        # An access log would hold the token, and file names, which may be patients' names.
        config = uvicorn.Config(
            create_app(lab, token),
            access_log=False,
            log_level="error",
            proxy_headers=False,
            timeout_keep_alive=120,
            timeout_graceful_shutdown=2,
        )
        link = f"http://{HOST}:{listener.getsockname()[1]}/?{urlencode({'token': token})}"
        print(
            f"tumorlab is at {link}\nUploads and runs are kept in {lab.store.root}\n"
            "Leave this window open while you work. Press Ctrl+C to stop.",
            flush=True,
        )
        if options.browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        # Otherwise each large request makes the collector walk every loaded library.
        gc.freeze()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port), backlog=1024)
    except OSError as error:
        cause = f"Port {port} cannot be used: {os.strerror(error.errno or 0)}."
        raise InputError(t"{cause} Choose another {Option('port')}.", "environment") from error
    # Otherwise the body of each answer waits 40 ms for the acknowledgement of its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""The application: its routes, behind the guards."""

import asyncio
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from tumorlab import __version__
from tumorlab.errors import InputError, as_keyword
from tumorlab.web.faults import Refusal
from tumorlab.web.fields import as_label
from tumorlab.web.guards import Guards
from tumorlab.web.lab import Lab
from tumorlab.web.pages import refuse, wants_page
from tumorlab.web.routes import api, home, jobs, models, studies


def create_app(lab: Lab, token: str) -> FastAPI:
    # FastAPI's own documentation pages load from a CDN.
    app = FastAPI(title="tumorlab", version=__version__, docs_url=None, redoc_url=None)
    app.state.lab = lab
    # Dozens of threads would spend their time passing the interpreter's lock.
    app.state.scoring = asyncio.Semaphore(2)
    app.include_router(api.router)
    for module in (home, studies, jobs, models):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_middleware(Guards, token=token)
    api.describe_token(app)

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> Response:
        refusal = Refusal.of(error, as_label if wants_page(request) else as_keyword)
        return refuse(request, 422, lab.store.without_folders(refusal))

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return refuse(request, 422, f"{fault['msg']}: {fault['loc'][-1]}.")

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        return refuse(request, error.status_code, error.detail, error.headers)

    return app

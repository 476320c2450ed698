"""Rendering. Every value is escaped, and every link carries the token."""

import time
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any
from urllib.parse import urlencode

import jinja2
import numpy as np
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from tumorlab.errors import counted, format_value
from tumorlab.exhibits import cells
from tumorlab.report import wording
from tumorlab.report.summary import HEADINGS
from tumorlab.web.faults import Refusal
from tumorlab.web.fields import FIELDS


def percent(share: float) -> str:
    """No model is certain, so rounding must not make it look so."""
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tumorlab.web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"FIELDS": FIELDS, "wording": wording, "cells": cells, "headings": HEADINGS}
TEMPLATES.filters |= {
    "counted": counted,
    "log": np.log,
    "percent": percent,
    "rounded": lambda number: np.format_float_positional(number, 5, fractional=False, trim="-"),
    "format_value": format_value,
    "when": lambda seconds: time.strftime("%d %b %Y, %H:%M", time.localtime(seconds)),
}


def link(request: Request, path: str, **query: str) -> str:
    return f"{path}?{urlencode(query | {'token': request.state.token})}"


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    # Only a request that brought the token is ever shown it.
    token = getattr(request.state, "token", None)
    html = TEMPLATES.get_template(f"{template}.html").render(
        values, token=token, link=partial(link, request), query=request.query_params
    )
    return HTMLResponse(html, status)


def go_to(request: Request, path: str, **query: str) -> Response:
    return RedirectResponse(link(request, path, **query), 303)


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def refuse(
    request: Request, status: int, why: Refusal | str, headers: Mapping[str, str] | None = None
) -> Response:
    """A page for a browser, and JSON for a program."""
    refusal = Refusal(why) if isinstance(why, str) else why
    if not wants_page(request):
        return JSONResponse(asdict(refusal), status, headers)
    response = page(request, "refusal", status, message=refusal.detail)
    response.headers.update(headers or {})
    return response

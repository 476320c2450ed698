"""The API for programs. The page sends its files through the same uploads."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, FastAPI, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from tumorlab import __version__
from tumorlab.errors import InputError
from tumorlab.options import HorizonOptions
from tumorlab.web.faults import Refusal
from tumorlab.web.lab import Lab, TheLab
from tumorlab.web.store import Record
from tumorlab.web.uploads import whole_body
from tumorlab.workflows.rows import score_rows

MAX_REQUEST_BYTES = 2**27
SHAPE = 'Send {"rows": [{"column": value, ...}, ...]}.'


class Rows(BaseModel):
    rows: list[dict[str, float | str | bool | None]] = Field(description="One for each case.")


def _body(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """Bodies are streamed and parsed by hand, so FastAPI has to be told what they are."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


router = APIRouter(responses={"4XX": {"model": Refusal, "description": "Refused"}})
Run = Annotated[str | None, Query(description="A run's id. Default: the model that is served.")]


@router.get("/health", include_in_schema=False)
@router.get("/api/health", openapi_extra={"security": []})
async def health() -> dict[str, str]:
    """Answers while the server is up. It alone needs no token."""
    return {"status": "ok", "version": __version__}


@router.get("/api/model")
def model(lab: TheLab, run: Run = None) -> dict[str, Any]:
    """The model's outcome, the risks that `predict` gives, and the columns that it needs."""
    chosen = lab.model(_model_id(lab, run))
    kinds: dict[str, Any] = {
        p.name: {"kind": p.kind, "levels": p.levels} for p in chosen.predictors
    }
    kinds |= {
        name: {"kind": "number"} for name in (chosen.imaging.region if chosen.imaging else ())
    }
    columns = {name: kinds.get(name, {"kind": "file"}) for name in chosen.features}
    about = {"target": chosen.target, "outcome": chosen.outcome.kind, "classes": chosen.classes}
    return about | {"risks": chosen.outcome.risk_columns, "columns": columns}


@router.post(
    "/api/predict",
    response_model=Rows,
    openapi_extra=_body("application/json", Rows.model_json_schema()),
)
async def predict(
    request: Request,
    lab: TheLab,
    run: Run = None,
    explain: Annotated[bool, Query(description="Add each score's reasons.")] = False,
    decimal: Annotated[str | None, Query(description="The decimal mark in text: . or ,")] = None,
    horizon: Annotated[list[str] | None, Query(description="Another time for a risk.")] = None,
    upload: Annotated[str | None, Query(description="The upload that holds the images.")] = None,
) -> Response:
    """Score cases. Each row of the answer has the fields and values of `tumorlab predict`."""
    body = await whole_body(request, MAX_REQUEST_BYTES, "The request")

    def answer() -> bytes:
        chosen, rows = lab.model(_model_id(lab, run)), _rows_in(body)
        chosen = chosen.at_horizons(HorizonOptions(horizon=horizon or ()))
        scored = score_rows(
            chosen, rows, explain=explain, decimal=decimal, **lab.reading(upload, chosen)
        )
        return orjson.dumps({"rows": scored})

    async with request.app.state.scoring:
        return Response(await run_in_threadpool(answer), media_type="application/json")


def _model_id(lab: Lab, run: str | None) -> str:
    if run:
        return run
    if lab.served is None:
        raise HTTPException(
            404, "No model is served. Start `tumorlab serve MODEL`, or add ?run=ID."
        )
    return lab.served.id


def _rows_in(body: bytes) -> list[dict[str, Any]]:
    try:
        content = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"The request is not JSON at line {error.lineno}, column {error.colno}. {SHAPE} "
            "A missing value is null, not NaN.",
            "unreadable_file",
        ) from error
    rows = content.get("rows") if isinstance(content, dict) else None
    if not isinstance(rows, list) or not set(map(type, rows)) <= {dict}:
        raise InputError(
            f"The request has no list of objects under 'rows'. {SHAPE}", "unreadable_file"
        )
    return rows


@router.post("/api/uploads", status_code=201)
def create_upload(lab: TheLab, name: str = "Upload") -> dict[str, str]:
    """Make an empty upload, and answer with its `id`."""
    return {"id": lab.store.save(Record("upload", name[:200])).id}


@router.put(
    "/api/uploads/{id}",
    status_code=204,
    openapi_extra=_body("application/octet-stream", {"type": "string", "format": "binary"}),
)
async def add_file(request: Request, lab: TheLab, id: str, name: str) -> None:
    """Add a file, whose `name` may include folders. A .zip is unpacked."""
    await lab.receiver.receive(request, lab.store.files(lab.store.get(id, "upload").id), name)


@router.delete("/api/uploads/{id}", status_code=204)
def delete_upload(lab: TheLab, id: str) -> None:
    """Delete an upload, and whatever was made from it."""
    lab.delete(lab.store.get(id, "upload"))


def describe_token(app: FastAPI) -> None:
    """The guards check it before any route, so no route declares it."""
    description = app.openapi()
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]

"""The first page, and comparing or deleting what it lists."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from tumorlab.errors import InputError
from tumorlab.web.lab import TheLab
from tumorlab.web.pages import go_to, page
from tumorlab.web.routes.models import model_page
from tumorlab.web.store import Record

router = APIRouter()


@router.get("/")
def start(request: Request, lab: TheLab) -> Response:
    return model_page(request, lab, lab.served.id) if lab.served else home(request, lab)


@router.get("/studies")
def home(request: Request, lab: TheLab) -> Response:
    lab.workers.warm_up()
    records = lab.store.records()
    used = {record.upload for record in records if record.kind != "audit"}
    return page(
        request,
        "home",
        runs=[lab.job(record) for record in records if record.kind == "train"],
        others=[r for r in records if r.kind not in ("train", "audit") and r.id not in used],
        served=lab.served,
    )


@router.post("/demo")
def demo(request: Request, lab: TheLab) -> Response:
    from tumorlab.workflows.demo import wdbc

    upload = lab.store.save(Record("upload", "Wisconsin breast cancer demo", {"patient": "none"}))
    wdbc().to_csv(lab.store.files(upload.id) / "wdbc.csv", index=False)
    return go_to(request, f"/studies/{upload.id}")


@router.get("/compare")
def compare(
    request: Request, lab: TheLab, run: Annotated[list[str] | None, Query()] = None
) -> Response:
    runs = [lab.job(lab.store.get(id, "train")) for id in run or []]
    if sum(job.result is not None for job in runs) < max(len(runs), 2):
        raise InputError("Tick two or more finished runs to compare them.", "too_few")
    return page(request, "compare", runs=runs[::-1])


@router.post("/delete/{id}")
def delete(request: Request, lab: TheLab, id: str) -> Response:
    record = lab.store.get(id)
    if lab.served and id == lab.served.id:
        raise InputError(
            "This model is being served. Start tumorlab without it to delete it.", "model"
        )
    lab.delete(record)
    return go_to(request, "/studies")

"""A job's page, which shows its progress, its question or its result; and its files."""

import io
import zipfile
from dataclasses import replace

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

from tumorlab.web.choices import Choices
from tumorlab.web.fields import as_keywords, updated
from tumorlab.web.lab import Job, Lab, TheLab
from tumorlab.web.pages import go_to, page
from tumorlab.web.tasks import TASKS
from tumorlab.web.uploads import TheForm

router = APIRouter(prefix="/jobs/{id}")
# A report needs nothing but itself, and is kept apart from the page that frames it.
REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'; "
    "sandbox allow-same-origin"
)


def _job(lab: Lab, id: str) -> Job:
    return lab.job(lab.store.get(id, *TASKS))


@router.get("")
def show(request: Request, lab: TheLab, id: str) -> Response:
    job = _job(lab, id)
    record, upload = job.record, lab.store.get(job.record.upload)
    if job.stages is not None:
        return page(request, "progress", job=job, record=record)
    options = record.options
    if record.kind == "evaluate":
        options = {"target": lab.model(str(record.model)).target} | options
    if job.error:
        choices = Choices.of(lab, upload, options, record.kind, job.error)
        return page(request, "question", record=record, choices=choices)
    if record.kind == "audit":
        # Choices made since, for training, are the upload's. Other changes need a new audit.
        if as_keywords(upload.options, "preview") != as_keywords(options, "preview"):
            return go_to(request, f"/studies/{upload.id}")
        lab.workers.warm_up()
        choices = Choices.of(lab, upload, upload.options, "train")
        return page(request, "audit", record=record, results=job.result, choices=choices)
    if record.kind == "score":
        risks = lab.model(str(record.model)).outcome.risk_columns
        return page(request, "scores", record=record, results=job.result, risks=risks)
    files = [path.name for path in lab.store.files(id).iterdir()]
    again = Choices.of(lab, upload, options, record.kind) if record.model else None
    return page(request, "report", record=record, results=job.result, files=files, choices=again)


@router.post("/retry")
def retry(request: Request, lab: TheLab, id: str, form: TheForm) -> Response:
    job = _job(lab, id)
    if job.error is None and not job.record.model:
        return go_to(request, f"/jobs/{id}")
    old, options = job.record, updated(job.record.options, form)
    upload = lab.store.save(replace(lab.store.get(old.upload), options=options))
    lab.discard(old)
    return go_to(request, f"/jobs/{lab.start(old.kind, upload, options, old.model).id}")


@router.post("/reopen")
def reopen(request: Request, lab: TheLab, id: str) -> Response:
    record = lab.store.get(id, "train")
    lab.store.save(replace(lab.store.get(record.upload), options=record.options))
    return go_to(request, f"/studies/{record.upload}")


@router.post("/cancel")
def cancel(request: Request, lab: TheLab, id: str) -> Response:
    job = _job(lab, id)
    record = job.record
    if job.result is not None:
        return go_to(request, f"/jobs/{id}")
    notice = {"cancelled": record.kind} if job.error is None else {}
    if record.model:
        lab.delete(record)
        return go_to(request, f"/models/{record.model}", **notice)
    lab.discard(record)
    audits = [r for r in lab.dependants(lab.store.get(record.upload)) if r.kind == "audit"]
    if audits and lab.job(audits[0]).result:
        return go_to(request, f"/jobs/{audits[0].id}", **notice)
    return go_to(request, f"/studies/{record.upload}", **notice)


@router.get("/report")
def report(lab: TheLab, id: str) -> Response:
    response = file(lab, id, "report.html")
    del response.headers["content-disposition"]
    response.headers["content-security-policy"] = REPORT_POLICY
    return response


@router.get("/files/{name}")
def file(lab: TheLab, id: str, name: str) -> Response:
    job, folder = _job(lab, id), lab.store.files(id)
    attachment = {"content-disposition": f'attachment; filename="{name}"'}
    if name == "command.txt" and (command := getattr(job.result, "command", None)):
        return Response(f"{command}\n", headers=attachment, media_type="text/plain")
    if name == "figures-and-tables.zip":
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for path in sorted([*folder.glob("figures/*"), *folder.glob("tables/*")]):
                archive.write(path, path.relative_to(folder))
        return Response(content.getvalue(), headers=attachment, media_type="application/zip")
    if name not in [path.name for path in folder.iterdir() if path.is_file()]:
        raise HTTPException(404, "This job wrote no such file.")
    return FileResponse(folder / name, filename=name)

"""Using a model: one patient, a file of them, or another cohort."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from tumorlab.errors import InputError
from tumorlab.web.fields import updated
from tumorlab.web.lab import TheLab
from tumorlab.web.pages import go_to, page
from tumorlab.web.uploads import TheForm
from tumorlab.workflows.rows import score_rows

router = APIRouter(prefix="/models/{id}")
MAX_FIELDS = 200


@router.get("")
def model_page(request: Request, lab: TheLab, id: str) -> Response:
    model, record = lab.model(id), lab.store.get(id)
    is_served = lab.served is not None and lab.served.id == id
    return page(
        request, "model", model=model, record=record, is_served=is_served, max_fields=MAX_FIELDS
    )


@router.post("/patient")
def score_patient(request: Request, lab: TheLab, id: str, form: TheForm) -> Response:
    """Nothing about the patient is kept."""
    model = lab.model(id)
    # By position, since a column may have any name.
    headings = {kind.name: kind.heading for kind in model.predictors}
    names = [headings.get(name, name) for name in model.features]
    row = {name: form.get(f"column{j}", [""])[0] for j, name in enumerate(names)}
    upload = form.get("upload", [""])[0]
    reading = lab.reading(upload, model) | {"decimal": form.get("decimal", [None])[0]}
    try:
        [answer] = score_rows(model, [row], explain=True, **reading)
    except InputError as error:
        if "decimal" not in [option.name for option in error.options]:
            raise
        return page(request, "decimal")
    finally:
        if upload:
            lab.delete(lab.store.get(upload))
    return page(
        request, f"answers/{model.outcome.kind.replace(' ', '-')}", model=model, answer=answer
    )


@router.post("/{kind}")
def use_upload(
    request: Request, lab: TheLab, id: str, kind: Literal["score", "evaluate"], form: TheForm
) -> Response:
    upload = lab.store.get(form.get("upload", [""])[0], "upload")
    return go_to(request, f"/jobs/{lab.start(kind, upload, updated({}, form), id).id}")

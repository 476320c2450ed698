"""From an upload to the start of training."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response

from tumorlab.web.choices import Choices
from tumorlab.web.fields import updated
from tumorlab.web.lab import TheLab
from tumorlab.web.pages import go_to, page
from tumorlab.web.uploads import TheForm

router = APIRouter(prefix="/studies/{id}")


@router.get("")
def choose(request: Request, lab: TheLab, id: str) -> Response:
    upload = lab.store.get(id, "upload")
    lab.workers.warm_up()
    return page(
        request,
        "study",
        upload=upload,
        choices=Choices.of(lab, upload, upload.options, "audit").with_guesses(),
        has_runs=any(record.kind == "train" for record in lab.dependants(upload)),
    )


@router.post("")
def save_choices(request: Request, lab: TheLab, id: str, form: TheForm) -> Response:
    upload = lab.store.get(id, "upload")
    options = updated(upload.options, form)
    # The rest of the form was about the data or the outcome that it was shown with.
    changed = {name for name in form if form[name] != form.get(f"was_{name}", form[name])}
    if "source" in changed:
        options = {"source": options.get("source", "")}
    elif "sheet" in changed:
        options = {name: options[name] for name in ("source", "sheet") if name in options}
    elif "target" in changed:
        options = {
            k: v for k, v in options.items() if k not in ("positive", "classes", "time", "censored")
        }
        for name in options.keys() & {"drop", "keep"}:
            options[name] = [column for column in options[name] if column not in form["target"]]
    upload = lab.store.save(replace(upload, options=options))
    if form.get("next") == ["audit"]:
        for earlier in lab.dependants(upload):
            if earlier.kind == "audit":
                lab.discard(earlier)
        return go_to(request, f"/jobs/{lab.start('audit', upload, options).id}")
    if form.get("next") == ["train"]:
        return go_to(request, f"/jobs/{lab.start('train', upload, options).id}")
    return go_to(request, f"/studies/{id}")

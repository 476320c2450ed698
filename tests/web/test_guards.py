"""Patient data stays private. Every test talks to a server of its own, about files of its own."""

import asyncio
import html
import http.client
import re
import stat
import zipfile

import pandas as pd
import psutil
import pytest
from cohorts import clinic
from pictures import slides
from serving import Server, as_csv, files_in, has_ended, until, zipped
from starlette.exceptions import HTTPException
from starlette.requests import Request

from tumorlab.web import uploads
from tumorlab.web.faults import explain_crash
from tumorlab.web.routes import api, home, jobs, models, studies
from tumorlab.web.store import FILES

PATIENT = {"age": 61, "size": 18.5, "marker": 900, "margin": "smooth"}
ROUTES = [
    (method, re.sub(r"\{\w+\}", "0" * 16, route.path))
    for module in (api, home, jobs, models, studies)
    for route in module.router.routes
    for method in route.methods
    if not route.path.endswith("/health")
] + [("GET", "/openapi.json"), ("GET", "/static/page.js"), ("GET", "/no/such/page")]


@pytest.fixture(scope="module")
def server(tmp_path_factory, clinic_run):
    with Server.of_model(tmp_path_factory.mktemp("guards"), clinic_run.model) as server:
        yield server


def test_it_listens_on_this_computer_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [s.laddr for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", server.port)]


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_every_route_needs_the_token(server, method, path):
    for attempt in (
        {},
        {"params": {"token": ""}},
        {"params": {"token": "é"}},
        {"headers": {"Authorization": f"Bearer {server.token[:-1]}", "Accept": "text/html"}},
        {"headers": {"Authorization": f"Basic {server.token}"}},
    ):
        answer = server.stranger.request(method, path, **attempt)
        assert answer.status_code == 401
        assert server.token not in answer.text


def test_the_health_check_needs_no_token(server):
    assert server.stranger.get("/api/health").json()["status"] == "ok"


def test_the_token_is_no_cookie_and_pages_are_not_cached(server):
    headers = server.stranger.get(server.link).raise_for_status().headers
    assert "set-cookie" not in headers
    assert headers["cache-control"] == "no-store"
    assert headers["content-security-policy"].startswith("default-src 'self';")


@pytest.mark.parametrize("path", ["/", "/api/health"])
def test_other_hosts_and_origins_are_refused_even_with_the_token(server, path):
    def status(**headers):
        return server.client.get(path, headers=headers).status_code

    for host in ("site.test", "127.0.0.1.site.test", f"localhost:{server.port}@site.test", ""):
        assert status(Host=host) == 403
    for origin in ("http://site.test", "null", "http://127.0.0.1:1", f"{server.url}.site.test"):
        assert status(Origin=origin) == 403
    assert status(Origin=server.url) == status(Host=f"localhost:{server.port}") == 200


@pytest.mark.posix
def test_only_the_user_can_read_what_is_kept(server):
    server.upload({"a/b.csv": b"x", "c.zip": zipped({"d/e.csv": b"x"})})
    root = server.folder / "studies"
    assert [path for path in (root, *root.rglob("*")) if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize(
    "name",
    ["../out.csv", "a/../../../../out.csv", "..\\out.csv", "FOLDER/out.csv", "C:out.csv", ".. /x"],
)
def test_no_name_leads_outside_its_upload(server, name):
    name, upload = name.replace("FOLDER", str(server.folder)), server.new_upload()
    before = set(server.folder.rglob("*"))
    as_file = server.put(upload, name, b"x")
    in_zip = server.put(upload, "a.zip", zipped({"good.csv": b"x", name: b"x"}))
    for answer in (as_file, in_zip):
        assert answer.status_code == 422
        assert "outside the upload" in answer.json()["detail"]
    assert set(server.folder.rglob("*")) == before


def test_bad_names_and_archives_get_a_clear_refusal(server):
    link = zipfile.ZipInfo("link.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    upload = server.upload({"first.csv": b"first"})
    for name, content, words in [
        ("first.csv", b"second", "two files named"),
        ("first.csv/under.csv", b"x", "two files named"),
        ("a\0.csv", b"x", "cannot be a file's name"),
        ("", b"x", "cannot be a file's name"),
        ("a" * 300, b"x", "could not be saved"),
        ("link.zip", zipped({link: str(server.log)}), "is a link"),
        ("cut.zip", zipped({"a.csv": b"x"})[:-9], "could not be unpacked"),
        ("bomb.zip", zipped({"a.csv": bytes(uploads.SURELY_SAFE_BYTES + 1)}), "times its size"),
    ]:
        answer = server.put(upload, name, content)
        assert answer.is_client_error
        assert words in answer.json()["detail"]
    kept = (server.folder / "studies" / upload / FILES).rglob("*")
    assert [path.read_bytes() for path in kept] == [b"first"]


def test_zips_from_windows_and_macos_unpack_to_the_names_that_their_users_see(server):
    mac = zipped({"boXXse/a.png": b"x", "__MACOSX/boXXse/._a.png": b"x", ".DS_Store": b"x"})
    upload = server.upload(
        {
            "windows.zip": zipped({"gut\\": b"", "gut\\b.png": b"x", "gut\\Thumbs.db": b"x"}),
            "mac.zip": mac.replace(b"XX", "\N{COMBINING DIAERESIS}".encode()),
            "loose.zip": zipped({"c.png": b"x"}),
        }
    )
    kept = files_in(server.folder / "studies" / upload / FILES)
    assert list(kept) == ["böse/a.png", "gut/b.png", "loose/c.png"]


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    upload = f"/api/uploads/{server.new_upload()}?name=big.csv"
    for method, path in [("PUT", upload), ("POST", "/api/predict")]:
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        headers = {"Authorization": f"Bearer {server.token}", "Content-Length": str(2**40)}
        connection.request(method, path, headers=headers)
        assert connection.getresponse().status == 413
        connection.close()


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_UPLOAD_BYTES"])
def test_a_body_that_never_ends_is_cut_off_and_removed(tmp_path, monkeypatch, limit):
    async def endless():
        return {"type": "http.request", "body": bytes(1000), "more_body": True}

    monkeypatch.setattr(uploads, limit, 10_000)
    request = Request({"type": "http", "headers": []}, endless)
    with pytest.raises(HTTPException, match="413"):
        asyncio.run(uploads.Receiver().receive(request, tmp_path, "a.csv"))
    assert not list(tmp_path.iterdir())


def test_a_request_cannot_name_a_local_file_or_an_option_of_its_own(server):
    clinic().rename(columns={"age": "private"}).to_csv(server.folder / "other.csv", index=False)
    upload = server.upload({"own.csv": as_csv(clinic())})
    outside = {"source": str(server.folder / "other.csv"), "out": str(server.folder / "out.json")}
    page = server.study(upload, "audit", target="diagnosis", **outside)
    assert "What the audit found" in page.text
    assert "private" not in page.text
    assert not (server.folder / "out.json").exists()
    for path in ("..%2Frecord.json", "..%2F..%2F..%2Fother.csv", "%2E%2E"):
        assert server.client.get(f"{page.url.path}/files/{path}").status_code == 404
    assert server.client.get("/static/..%2Fapp.py").status_code == 404
    assert server.client.get("/api/model", params={"run": ".."}).status_code == 404


def test_no_image_is_read_from_outside_its_upload(server, tmp_path):
    files = files_in(slides(tmp_path))
    table = pd.DataFrame({"scan": list(files), "patient": [i // 2 for i in range(32)]})
    table["diagnosis"] = table.scan.str.split("/").str[0]
    options = {"target": "diagnosis", "image": "scan", "method": "logistic", "effort": "quick"}
    upload = server.upload(files | {"list.csv": as_csv(table)})
    run = server.study(upload, "train", encoder=str(server.folder), **options).url.path[6:]

    def predict(name, **query):
        query["run"] = run
        return server.client.post("/api/predict", json={"rows": [{"scan": name}]}, params=query)

    private = server.folder / "private.png"
    private.write_bytes(files[table.scan[0]])
    own = server.upload({"own.png": private.read_bytes()})
    assert predict("own.png", upload=own).json()["rows"][0]["prediction"] == "benign"
    assert predict("own.png").status_code == 422
    for name in (str(private), "../../../private.png", f"../../{upload}/{FILES}/{table.scan[0]}"):
        listed = table.assign(scan=[name, *table.scan[1:]])
        other = server.upload({"scans.zip": zipped(files), "list.csv": as_csv(listed)})
        scoring = server.client.post(f"/models/{run}/score", data={"upload": other})
        for answer in (
            predict(name),
            predict(name, upload=own),
            server.client.post(f"/models/{run}/patient", data={"column0": name}),
            server.finished(scoring),
            server.study(other, "audit", **options),
        ):
            assert "is outside the folder" in answer.text


def test_users_text_stays_text_in_pages_and_downloads(server):
    markup, formula = "<img src=x>{{7*7}}\"'", "=1+1"
    patients = clinic().rename(columns={"age": markup, "diagnosis": f"{markup} outcome"})
    patients = patients.replace({"smooth": markup, "malignant": f"{markup} cancer", "000": formula})
    name = f"{markup}.csv"
    upload = server.client.post("/api/uploads", params={"name": name}).json()["id"]
    server.put(upload, name, as_csv(patients))
    options = {"target": f"{markup} outcome", "method": "logistic", "effort": "quick"}
    pages = [server.study(upload, "audit", **options), server.study(upload, "train")]
    run = pages[-1].url.path
    model = run.replace("jobs", "models")
    new = server.upload({name: as_csv(patients)})
    scored = server.finished(server.client.post(f"{model}/score", data={"upload": new}))
    pages += [scored, server.study(upload, "train", positive=markup)]
    pages += map(server.client.get, ["/studies", f"/studies/{upload}", model, f"{run}/report"])
    pages.append(server.client.post(f"{model}/patient", data={"column0": markup}))
    for page in pages:
        assert "<img src=x>{{7*7}}" in html.unescape(page.text), page.url
        assert "<img src=x" not in page.text, page.url
    for path in (f"{run}/files/predictions.csv", f"{scored.url.path}/files/scores.csv"):
        text = server.client.get(path).text
        assert text.count(formula) == text.count(f"'{formula}") > 0


def test_the_wrong_kind_of_file_is_named_as_such(server, tmp_path):
    images = server.upload(files_in(slides(tmp_path, 2)))
    model = re.search(r'action="(/models/\w+)/score', server.client.get("/").text)[1]
    answer = server.client.post(f"{model}/score", data={"upload": images})
    assert "takes a table" in answer.json()["detail"]
    upload = server.upload({"a.tumorlab": (server.folder / "clinic.tumorlab").read_bytes()})
    assert "tumorlab serve a.tumorlab" in server.client.get(f"/studies/{upload}").json()["detail"]


def test_no_patient_value_is_logged(server):
    secret = "Zq-4471"
    server.client.post("/api/predict", json={"rows": [PATIENT | {"margin": secret}]})
    server.client.post("/api/predict", json={"rows": [{secret: [secret]}]})
    server.study(server.upload({f"{secret}.csv": secret}), "audit", target=secret)
    assert len(server.log.read_text().splitlines()) == 3


def test_a_crash_is_logged_without_its_text(capsys):
    secret = "Zq-4471"
    with pytest.raises(ValueError, match=secret) as crash:
        float(secret)
    told = explain_crash(crash.value)
    logged = capsys.readouterr().err
    assert "ValueError" in logged
    assert secret not in logged + told.detail


def test_workers_end_with_a_killed_server_and_the_next_has_a_new_token(tmp_path):
    with Server(tmp_path) as first:
        form = {"shown": ["target", "effort"], "target": "diagnosis", "effort": "thorough"}
        upload = first.upload({"many.csv": as_csv(clinic(5000))})
        page = first.client.post(f"/studies/{upload}", data=form | {"next": "train"})
        children = first.children()
        first.process.kill()
    assert children
    until(lambda: all(map(has_ended, children)))
    with Server(tmp_path) as second:
        assert second.token != first.token
        assert "stopped before it had finished" in second.client.get(page.url.path).text

"""A real `tumorlab serve` on a free port, and short ways to use it."""

import io
import os
import re
import signal
import subprocess
import sys
import time
import zipfile

import httpx
import psutil

MAIN = "from tumorlab.cli import main; main()"
PATIENCE_SECONDS = 240


class Server:
    def __init__(self, folder, *arguments, **variables):
        self.folder, self.log = folder, folder / "log.txt"
        command = [sys.executable, "-c", MAIN, "serve", *map(str, arguments)]
        own = {"TUMORLAB_HOME": str(folder), "TUMORLAB_CACHE": str(folder / "cache")}
        if "BROWSER" not in variables:
            command.append("--no-browser")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                stdout=log,
                stderr=log,
                env=os.environ | {"TUMORLAB_TOKEN": ""} | own | variables,
            )
        until(lambda: "Ctrl+C" in self.log.read_text() or self.process.poll() is not None)
        found = re.search(r"(http://[\d.]+:(\d+))/\?token=(\S+)", self.log.read_text())
        assert found, self.log.read_text()
        self.link, self.url, self.port, self.token = found[0], found[1], int(found[2]), found[3]
        self.stranger = httpx.Client(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False)
        self.client = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=PATIENCE_SECONDS,
            follow_redirects=True,
            trust_env=False,
        )

    @classmethod
    def of_model(cls, folder, model):
        model.save(folder / "clinic.tumorlab")
        return cls(folder, folder / "clinic.tumorlab")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.close()
        self.stranger.close()
        # Windows cannot send Ctrl+C to one process. The workers end with the server either way.
        self.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        self.process.wait(PATIENCE_SECONDS)

    def new_upload(self):
        return self.client.post("/api/uploads").json()["id"]

    def put(self, upload, name, content):
        return self.client.put(f"/api/uploads/{upload}", params={"name": name}, content=content)

    def upload(self, files):
        upload = self.new_upload()
        for name, content in files.items():
            self.put(upload, name, content).raise_for_status()
        return upload

    def study(self, upload, step, **options):
        """Fill in these fields and press a step's button. Gives the page when the job has ended."""
        form = options | {"shown": list(options), "next": step}
        return self.finished(self.client.post(f"/studies/{upload}", data=form))

    def finished(self, page):
        until(lambda: 'id="progress"' not in self.client.get(page.url).text)
        return self.client.get(page.url)

    def stored(self):
        return [path for path in (self.folder / "studies").rglob("*") if path.is_file()]

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)


def until(is_true):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def zipped(entries):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return content.getvalue()


def files_in(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

"""A package index on loopback that serves the wheels of the evaluation's applications."""

import re
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from scripts import stacks


def wheels(name: str, pins: Iterable[str]) -> list[Path]:
    """The wheels of exactly these releases, for the Python that the model learned from."""
    wanted = sorted(pins)

    def download(folder: Path) -> None:
        options = ("--quiet", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check")
        python = f"--python-version={stacks.LEARNED_PYTHON}"
        command = (sys.executable, "-m", "pip", "download", *options, python, "--dest", folder)
        subprocess.run((*command, *wanted), check=True)

    return sorted(stacks.cached(f"wheels-{name}", " ".join(wanted), download).glob("*.whl"))


class WheelIndex(ThreadingHTTPServer):
    """Speaks PEP 503 with ranges, and counts the requests."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, served: Iterable[Path]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.wheels = {wheel.name: wheel for wheel in served}
        self.projects: dict[str, list[str]] = defaultdict(list)
        for name in self.wheels:
            self.projects[re.sub(r"[_.]+", "-", name.split("-")[0]).lower()].append(name)
        self.requests = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: WheelIndex

    def do_GET(self) -> None:
        self.server.requests += 1
        name = self.path.strip("/").rpartition("/")[2]
        if name in self.server.projects:
            links = (f'<a href="/{each}">{each}</a>' for each in self.server.projects[name])
            self._answer(HTTPStatus.OK, "".join(links).encode())
        elif name in self.server.wheels:
            whole = self.server.wheels[name].read_bytes()
            first, last = self.headers["Range"].removeprefix("bytes=").split("-")
            start = int(first) if first else max(0, len(whole) - int(last))
            end = int(last) + 1 if first and last else len(whole)
            span = f"bytes {start}-{end - 1}/{len(whole)}"
            self._answer(HTTPStatus.PARTIAL_CONTENT, whole[start:end], span)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _answer(self, status: HTTPStatus, body: bytes, span: str | None = None) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if span:
            self.send_header("Content-Range", span)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing."""

"""Stand-ins for what an operator reaches outside its cluster, all on one web server."""

import io
import json
import threading
import zipfile
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ADVISORY = "TEST-2026-0001"
CRITICAL = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def osv_dump(ecosystem: str, package: str, version: str) -> bytes:
    """One made-up critical advisory."""
    record = {
        "id": ADVISORY,
        "modified": "2026-01-01T00:00:00Z",
        "severity": [{"type": "CVSS_V3", "score": CRITICAL}],
        "affected": [{"package": {"ecosystem": ecosystem, "name": package}, "versions": [version]}],
    }
    return zipped({f"{ADVISORY}.json": json.dumps(record).encode()})


class Services(ThreadingHTTPServer):
    """Serves `files`, and takes any POST as Dependency-Track takes an SBOM."""

    def __init__(self, address: str) -> None:
        super().__init__((address, 0), _Handler)
        self.url = f"http://{address}:{self.server_port}"
        self.files: dict[str, bytes] = {}
        self.upload_keys: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Services

    def do_GET(self) -> None:
        if body := self.server.files.get(self.path):
            self.answer(body, "text/html" if self.path.endswith("/") else "application/zip")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.upload_keys.append(self.headers["X-Api-Key"])
        self.answer(b'{"token": "received"}', "application/json")

    def answer(self, body: bytes, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Last-Modified", self.date_time_string())
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass

"""Stand-ins for what an operator reaches outside its cluster, all on one web server."""

import io
import json
import threading
import zipfile
from collections.abc import Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

ADVISORY = "TEST-2026-0001"
# The stand-ins for KEV and EPSS list this CVE from the start.
EXPLOITED = "CVE-2026-0002"
WEBHOOK = "/webhook"
CRITICAL = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def advisory(name: str, ecosystem: str, package: str, fixed: str) -> dict[str, object]:
    """Makes up a critical advisory."""
    events = [{"introduced": "0"}, {"fixed": fixed}]
    affected = {"package": {"ecosystem": ecosystem, "name": package}}
    return {
        "id": name,
        "modified": datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z"),
        "severity": [{"type": "CVSS_V3", "score": CRITICAL}],
        "affected": [{**affected, "ranges": [{"type": "ECOSYSTEM", "events": events}]}],
    }


def osv_dump(*records: Mapping[str, object]) -> bytes:
    return zipped({f"{record['id']}.json": json.dumps(record).encode() for record in records})


class Services(ThreadingHTTPServer):
    """Serves `files`, is a webhook, and takes any other POST as Dependency-Track takes an SBOM."""

    def __init__(self, address: str) -> None:
        super().__init__((address, 0), _Handler)
        self.url = f"http://{address}:{self.server_port}"
        self.files = {
            "/kev.json": json.dumps({"vulnerabilities": [{"cveID": EXPLOITED}]}).encode(),
            "/epss.csv": f"cve,epss,percentile\n{EXPLOITED},0.9,0.99\n".encode(),
        }
        self.upload_keys: list[str] = []
        self.is_webhook_down = False
        self.refused_calls = 0
        self.messages: list[Any] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: Services

    def do_GET(self) -> None:
        if body := self.server.files.get(self.path):
            self.answer(body, "text/html" if self.path.endswith("/") else "application/zip")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != WEBHOOK:
            self.server.upload_keys.append(self.headers["X-Api-Key"])
        elif self.server.is_webhook_down:
            self.server.refused_calls += 1
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
            return
        else:
            self.server.messages.append(json.loads(body))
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

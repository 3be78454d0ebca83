"""The memory, time, disk and traffic of a feed the size of Chainguard's.

python3 -m benches.feeds [RECORDS]    with another size, the page is left as it is
"""

import json
import random
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benches.report import publish, table
from scripts import stacks
from scripts.paths import BINARY, CACHE, DATA

RECORDS = 1_370_000
PACKAGES = 20_000
REFRESHES = 24
# This share of the records is assumed to change between two refreshes.
CHURN = 1 / 7000
# The copied records are dated a minute apart, counting back from this time.
NEWEST = datetime(2026, 1, 1, tzinfo=UTC)
MEMORY_LIMIT_MIB = 128
CHUNK_BYTES = 64 << 10


class Copies:
    """A real Chainguard record under other ids, packages, CVEs, fixes and dates."""

    def __init__(self) -> None:
        with zipfile.ZipFile(DATA / "osv-samples/Chainguard/all.zip") as real:
            record = json.loads(real.read(real.namelist()[0]))
        first = record["affected"][0]
        self.text = json.dumps(record)
        self.originals = (
            record["id"],
            record["modified"],
            first["package"]["name"],
            next(name for name in record["related"] if name.startswith("CVE-")),
            first["ranges"][0]["events"][-1]["fixed"],
        )

    def record(self, number: int, modified: datetime) -> bytes:
        """Makes one record. As in a real feed, ids are in order and packages are not."""
        package = f"package-{number * 7919 % PACKAGES}"
        cve, fix = f"CVE-2099-{number % 30_011}", f"2.{number % 97}.0-r{modified.minute}"
        values = (_id(number), _stamp(modified), package, cve, fix)
        text = self.text
        for original, value in zip(self.originals, values, strict=True):
            text = text.replace(original, value)
        return text.encode()


def _id(number: int) -> str:
    return f"CGA-{number:014}"


def _stamp(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def _export(records: int) -> Path:
    def write(folder: Path) -> None:
        copies = Copies()
        with (
            zipfile.ZipFile(folder / "all.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as sink,
            (folder / "modified_id.csv").open("w") as listing,
        ):
            for number in range(records):
                modified = NEWEST - timedelta(minutes=number)
                sink.writestr(f"{_id(number)}.json", copies.record(number, modified))
                listing.write(f"{_stamp(modified)},{_id(number)}\n")

    return stacks.cached("large-feed", f"{records} {PACKAGES}", write)


class Bucket(ThreadingHTTPServer):
    """Serves an export and later changes to it, and counts what it sends."""

    def __init__(self, export: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.export = export
        self.changed: dict[str, bytes] = {}
        self.listed = b""
        self.sent = 0
        self.requests: list[str] = []

    def chunks(self, name: str) -> Iterator[bytes]:
        """One file's contents."""
        if name in self.changed:
            yield self.changed[name]
            return
        if name.endswith(".csv"):
            yield self.listed
        with (self.export / name).open("rb") as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")


class Handler(BaseHTTPRequestHandler):
    """Handles the HTTP requests to a `Bucket`."""

    server: Bucket

    def do_GET(self) -> None:
        """Honours a range from a file's start, which is the only kind that is asked for here."""
        name, wanted = self.path.removeprefix("/Chainguard/"), self.headers.get("Range")
        is_exported = "/" not in name and (self.server.export / name).is_file()
        if name not in self.server.changed and not is_exported:
            self.send_error(404)
            return
        self.server.requests.append(name)
        self.send_response(206 if wanted else 200)
        self.end_headers()
        left = int(wanted.removeprefix("bytes=0-")) + 1 if wanted else sys.maxsize
        # The client hangs up once it has read enough of the list.
        with suppress(ConnectionError):
            for chunk in self.server.chunks(name):
                sent = self.wfile.write(chunk[:left])
                self.server.sent += sent
                if not (left := left - sent):
                    break

    def log_message(self, *_: object) -> None:
        """Logs nothing."""


@contextmanager
def _serving(export: Path) -> Iterator[Bucket]:
    with Bucket(export) as bucket:
        threading.Thread(target=bucket.serve_forever, daemon=True).start()
        yield bucket
        bucket.shutdown()


def _write_image(root: Path) -> None:
    (root / "etc").mkdir(parents=True)
    (root / "etc/os-release").write_text("ID=chainguard\n")
    (root / "lib/apk/db").mkdir(parents=True)
    packages = (f"P:package-{number}\nV:2.90.0-r0\nA:x86_64\n\n" for number in range(100))
    (root / "lib/apk/db/installed").write_text("".join(packages))


def _scan(scratch: Path, bucket: Bucket) -> tuple[float, int]:
    """The seconds and the peak memory, in MiB, of a scan that brings the index up to date."""
    flags = (f"--advisories=http://127.0.0.1:{bucket.server_port}", f"--cache-dir={scratch}/cache")
    # GNU time measures the memory, because a direct child would inherit this process's peak.
    timed = ("time", "-f%M", "-o", scratch / "memory")
    start = time.perf_counter()
    command = (*timed, BINARY, "scan", f"dir:{scratch}/root", "--output=json", *flags)
    report = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - start
    result = json.loads(report.stdout)["vulnerabilities"]
    if "feedUpdated" not in result["summary"] or "failed" in result["summary"].get("message", ""):
        raise SystemExit(f"the feed was not read: {result['summary']}")
    return seconds, int((scratch / "memory").read_text()) >> 10


def _change(bucket: Bucket, numbers: list[int]) -> None:
    copies, now = Copies(), datetime.now(UTC)
    bucket.changed |= {f"{_id(it)}.json": copies.record(it, now) for it in numbers}
    bucket.listed = "".join(f"{_stamp(now)},{_id(it)}\n" for it in numbers).encode() + bucket.listed


def _megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"


def _measure(records: int, scratch: Path, bucket: Bucket) -> str:
    _write_image(scratch / "root")
    seconds, memory = _scan(scratch, bucket)
    archive, bucket.sent = bucket.sent, 0
    index = sum(path.stat().st_size for path in (scratch / "cache/advisories").rglob("*.index"))

    changes, chance, refreshes = max(1, round(records * CHURN)), random.Random(1), []
    for _ in range(REFRESHES):
        _change(bucket, chance.sample(range(records), changes))
        refreshes.append(_scan(scratch, bucket))
    refresh_memory = max(memory for _, memory in refreshes)
    if bucket.requests.count("all.zip") > 1 or max(memory, refresh_memory) >= MEMORY_LIMIT_MIB:
        raise SystemExit(f"too much traffic or memory: {memory} and {refresh_memory} MiB")
    each = sum(seconds for seconds, _ in refreshes) / REFRESHES
    rows = (
        ("The archive", f"{records:,} records, {_megabytes(archive)}"),
        ("Downloading and indexing it", f"{seconds:.0f} s, {memory} MiB of memory"),
        ("The index on disk", f"{_megabytes(index)}, and as much again during a refresh"),
        (f"A refresh with {changes} changes", f"{each:.1f} s, {refresh_memory} MiB of memory"),
        (f"{REFRESHES} such refreshes download", _megabytes(bucket.sent)),
        (f"{REFRESHES} whole archives would be", _megabytes(archive * REFRESHES)),
    )
    return table(("Measure", "Result"), rows)


def main() -> None:
    """Measures, and rewrites docs/benchmarks/feeds.md."""
    records = int(sys.argv[1]) if sys.argv[1:] else RECORDS
    with _serving(_export(records)) as bucket, tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        result = _measure(records, Path(scratch), bucket)
    if records == RECORDS:
        publish("feeds", "large", result)
    else:
        print(result)


if __name__ == "__main__":
    main()

"""What a built feed costs a first scan, and whether it gives the findings of its sources."""

import json
import os
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import threading
import time
from collections.abc import Sequence
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benches import advisory_feeds, findings, speed_images
from benches.report import publish, table
from scripts.paths import BINARY, CACHE
from scripts.servers import run

RUNS = 7
PEER_RUNS = 3
IMAGE = "python"


class Counting(SimpleHTTPRequestHandler):
    """Serves a folder, and adds up the sizes of the files that it sends."""

    sent = 0

    def send_header(self, keyword: str, value: str) -> None:
        """Counts a body's length."""
        Counting.sent += int(value) if keyword == "Content-Length" else 0
        super().send_header(keyword, value)

    def log_message(self, *_: object) -> None:
        """Logs nothing."""


def _findings(image: Path, feed: Path, scratch: Path) -> Any:
    exploitation = advisory_feeds.real().with_name("exploitation")
    catalogues = [f"--kev={exploitation}", f"--epss={exploitation}"] * (feed.name != "built")
    flags = (f"--advisories={feed}", f"--cache-dir={scratch}/cache", "--output=json", *catalogues)
    report = subprocess.run((BINARY, "scan", f"oci:{image}", *flags), capture_output=True).stdout
    return json.loads(report)["vulnerabilities"]["findings"]


def _compare(sources: Path, built: Path, scratch: Path) -> str:
    counts = []
    for title, image in findings.intact_images(scratch):
        expected = _findings(image, sources, scratch)
        if _findings(image, built, scratch) != expected:
            raise SystemExit(f"the built feed gives other findings on {title}")
        counts.append(len(expected))
    return f"{sum(counts):,} findings on {len(counts)} images"


def _cold(command: Sequence[str | Path], scratch: Path, runs: int) -> tuple[float, float]:
    """The median seconds of a command with an empty cache, and the megabytes that it fetches."""
    cache, seconds, Counting.sent = scratch / "empty", [], 0
    folders = {"LAYERPRINT_CACHE_DIR": cache, "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": scratch}
    environment = os.environ | {name: str(folder) for name, folder in folders.items()}
    for _ in range(runs):
        shutil.rmtree(cache, ignore_errors=True)
        start = time.perf_counter()
        result = subprocess.run(command, capture_output=True, env=environment)
        seconds.append(time.perf_counter() - start)
        if b"glibc" not in result.stdout:
            raise SystemExit(f"{command} failed: {result.stderr!r}")
    return statistics.median(seconds), Counting.sent / runs / 1e6


def _docker_archive(layout: Path, archive: Path) -> None:
    """Writes an image as `docker save` does, which is the only file that osv-scanner reads."""

    def blob(descriptor: Any) -> str:
        return f"blobs/{descriptor['digest'].replace(':', '/')}"

    index = json.loads((layout / "index.json").read_text())
    manifest = json.loads((layout / blob(index["manifests"][0])).read_text())
    image = {"Config": blob(manifest["config"]), "Layers": list(map(blob, manifest["layers"]))}
    listing = archive.with_name("manifest.json")
    listing.write_text(json.dumps([image | {"RepoTags": ["sample:latest"]}]))
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(listing, listing.name)
        tar.add(layout / "blobs", "blobs")


def _first_scans(sources: Path, built: Path, scratch: Path) -> str:
    archive = scratch / "image.tar"
    _docker_archive(speed_images.layout(IMAGE), archive)
    (scratch / "osv-scanner").symlink_to(sources)
    handler = partial(Counting, directory=str(scratch))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        scan = (BINARY, "scan", f"docker-archive:{archive}", "--output=json")
        served = f"--advisories=http://127.0.0.1:{server.server_port}"
        peer = ("osv-scanner", "scan", "image", "--offline", "--format=json", "--archive", archive)
        results = {
            "Without advisories": _cold(scan, scratch, RUNS),
            "With the built feed": _cold((*scan, f"{served}/{built.name}"), scratch, RUNS),
            "With its sources": _cold((*scan, f"{served}/osv-scanner"), scratch, PEER_RUNS),
            "osv-scanner, with the sources on disk": _cold(peer, scratch, PEER_RUNS),
        }
        server.shutdown()
    base = results["With the built feed"][0]
    rows = [
        (title, f"{seconds:.2f} s", f"{seconds / base:.1f}", f"{megabytes:.1f} MB")
        for title, (seconds, megabytes) in results.items()
    ]
    return table(("First scan", "Time", "Relative to the built feed", "Fetched"), rows)


def _size(folder: Path) -> str:
    return f"{int(run('du', '-sbL', folder).split()[0]) / 1e6:.0f} MB"


def main() -> None:
    """Measures, and rewrites part of docs/benchmarks/feeds.md."""
    sources = advisory_feeds.whole()
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        scratch, start = Path(name), time.perf_counter()
        built = advisory_feeds.build(sources, scratch)
        seconds = time.perf_counter() - start
        publish("feeds", "first-scan", _first_scans(sources, built, scratch))
        rows = (
            ("The sources", _size(sources)),
            ("The built feed", f"{_size(built)}, in {seconds:.0f} s"),
            ("The same from both", _compare(sources, built, scratch)),
        )
        publish("feeds", "built", table(("Measure", "Result"), rows))


if __name__ == "__main__":
    main()

"""Measures how hiding packages changes the findings, and what a large feed costs."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benches import advisory_cluster, advisory_feeds, disguises, peers
from benches.recognition import stacks_image
from benches.report import publish, table
from scripts import stacks
from scripts.paths import BINARY, CACHE
from scripts.servers import run

# The PyPI advisories are recent enough only for the stacks of this date.
DATE = stacks.DATES[0]
RUNS = 9

# A package's name and version, and an advisory's id.
Findings = set[tuple[str, str, str]]


def _scan(image: Path, feed: Path, cache: str) -> list[str]:
    flags = ("--output=json", f"--advisories={feed}", f"--cache-dir={cache}")
    return [str(BINARY), "scan", f"oci:{image}", *flags]


def _ours(image: Path, cache: str) -> tuple[Findings, int]:
    """The certain findings, and the number of possible ones."""
    findings = json.loads(run(*_scan(image, advisory_feeds.real(), cache)))["vulnerabilities"]
    certain = {
        (disguises.normalize("pypi", finding["package"]), finding["version"], name)
        for finding in findings["findings"]
        for name in (finding["id"], *finding.get("aliases", ()))
        if name.startswith("PYSEC-") and not finding.get("possible")
    }
    return certain, findings["summary"].get("possible", 0)


def _syfts(image: Path, scratch: str) -> Findings:
    """What osv-scanner finds for the Python packages in Syft's SBOM."""
    sbom = json.loads(run(*peers.syft(image)))
    python = [it for it in sbom.get("components", ()) if it.get("purl", "").startswith("pkg:pypi/")]
    if not python:
        return set()
    path = Path(scratch, "syft.cdx.json")
    path.write_text(json.dumps({**sbom, "components": python, "dependencies": []}))
    command = ("env", f"OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY={scratch}", "osv-scanner", "scan")
    flags = ("source", "--offline", "--all-vulns", "--format=json", f"--lockfile={path}")
    # osv-scanner exits with 1 if it finds a vulnerability.
    report = subprocess.run((*command, *flags), capture_output=True, check=False).stdout
    return {
        (disguises.normalize("pypi", it["package"]["name"]), it["package"]["version"], record["id"])
        for result in json.loads(report)["results"]
        for it in result["packages"]
        for record in it["vulnerabilities"]
    }


def _hidden(intact: Path, scratch: str) -> str:
    Path(scratch, "osv-scanner").symlink_to(advisory_feeds.real())
    images = {"Intact": intact}
    images |= {it.title: stacks_image(it.layers, DATE) for it in disguises.DISGUISES}
    results = {title: (_ours(it, scratch), _syfts(it, scratch)) for title, it in images.items()}
    (our_intact, _), syft_intact = results["Intact"]

    def against(found: Findings, expected: Findings) -> tuple[str, int]:
        return f"{len(found & expected)} of {len(expected)}", len(found - expected)

    rows = (
        (title, *against(ours, our_intact), possible, *against(syfts, syft_intact))
        for title, ((ours, possible), syfts) in results.items()
    )
    return table(("Image", "layerprint finds", "Others", "Possible", "Syft finds", "Others"), rows)


def _matching(title: str, image: Path, feed: Path) -> tuple[object, ...]:
    with tempfile.TemporaryDirectory(dir=CACHE) as cache:
        run(BINARY, "scan", f"oci:{image}", f"--cache-dir={cache}")
        command = ("env", "RUST_LOG=layerprint_scanner::advisory=debug", *_scan(image, feed, cache))
        start = time.perf_counter()
        report = json.loads(run(*command))
        indexing = time.perf_counter() - start
        size = sum(path.stat().st_size for path in Path(cache, "advisories").rglob("*.index"))
        logs = (subprocess.run(command, capture_output=True, check=True) for _ in range(RUNS))
        times = [int(re.findall(rb"microseconds=(\d+)", log.stderr)[0]) for log in logs]
    counts = (len(report["packages"]), len(report["vulnerabilities"]["findings"]))
    matching = f"{statistics.median(times) / 1000:.1f} ms"
    return (title, *counts, matching, f"{indexing:.1f} s", f"{size >> 20} MiB")


def main() -> None:
    """Measures, and rewrites docs/benchmarks/advisories.md."""
    intact = stacks_image(disguises.intact, DATE)
    with tempfile.TemporaryDirectory() as scratch:
        publish("advisories", "hidden", _hidden(intact, scratch))

    large = advisory_feeds.multiplied(same_packages=False)
    feeds = {
        "The real advisories": advisory_feeds.real(),
        "300,000, copies on other packages": large,
        "300,000, copies on the same packages": advisory_feeds.multiplied(same_packages=True),
    }
    header = ("Feed", "Packages", "Findings", "Matching", "First scan, with indexing", "Index")
    rows = [_matching(title, intact, feed) for title, feed in feeds.items()]
    publish("advisories", "matching", table(header, rows))
    publish("advisories", "cluster", advisory_cluster.measure(large))


if __name__ == "__main__":
    main()

"""Compares our findings with osv-scanner's, and reports the state of intact images."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from benches import disguises, inventory_images, speed_images
from benches.report import publish, table
from scripts import oci, stacks
from scripts.jars import spark_jars
from scripts.paths import BINARY, CACHE, DATA
from scripts.servers import run

# The oldest stacks have the most advisories.
DATE = stacks.DATES[0]
REAL = ("osv/PyPI", "osv/Go", "osv/crates.io", "osv-samples/Maven", "osv-samples/npm")
NATIVE = ("osv-samples/Bitnami", "osv-samples/GIT")
# The intact images need these ecosystems, besides `REAL` and `NATIVE`.
OTHERS = (
    *("Debian:12", "Ubuntu:24.04:LTS", "Alpine:v3.18", "AlmaLinux:9", "Azure Linux:2"),
    *("RubyGems", "Packagist", "NuGet"),
)
SPEED_IMAGES = ("debian", "python", "science", "node", "java", "go", "50k-files")


class Pair(NamedTuple):
    """A release, and one advisory on it."""

    name: str
    version: str
    advisory: str


@dataclass(frozen=True)
class Result:
    """What one tool lists in an image, and what it finds."""

    releases: set[tuple[str, str]]
    pairs: set[Pair]


def _programs(*names: str) -> dict[str, Path]:
    return {f"app/{name}": Path(shutil.which(name) or name).resolve() for name in names}


IMAGES: dict[str, Callable[[], Mapping[str, Path]]] = {
    "Five Python stacks": lambda: {
        f"opt/{name}/lib/python3.11/site-packages": stacks.python_stack(name, DATE)
        for name in stacks.PYTHON_STACKS
    },
    "An Express application": lambda: {"app": stacks.npm_stack(DATE)},
    "Spark's jars": lambda: {"opt/spark/jars": spark_jars()},
    "etcd, Helm and crane": lambda: _programs("etcd", "helm", "crane"),
    "uv": lambda: _programs("uv"),
}


def _records(dump: str) -> Iterator[Any]:
    with zipfile.ZipFile(DATA / dump / "all.zip") as archive:
        yield from (json.loads(archive.read(name)) for name in archive.namelist())


def _release(name: str, version: str) -> tuple[str, str]:
    """Normalises a release, since the tools spell Python names and Go versions differently."""
    is_plain = "/" not in name and ":" not in name
    name = disguises.normalize("pypi", name) if is_plain else name
    return name, version.removeprefix("go").removeprefix("v")


def _scan(image: str, feed: Path) -> Any:
    flags = ("--output=json", f"--advisories={feed}", f"--cache-dir={feed}/cache")
    return json.loads(
        subprocess.run((BINARY, "scan", image, *flags), capture_output=True, check=False).stdout
    )


def _ours(report: Any, records: Mapping[str, Any]) -> Result:
    """Reads our report. A certain finding counts once for each record that names its package."""
    pairs = set()
    for finding in report["vulnerabilities"]["findings"]:
        name, version = _release(finding["package"], finding["version"])
        ids = (it for it in (finding["id"], *finding.get("aliases", ())) if it in records)
        if not finding.get("possible"):
            pairs |= {Pair(name, version, it) for it in ids if _items(records[it], name)}
    return Result({_release(it["name"], it.get("version", "")) for it in report["packages"]}, pairs)


def _theirs(image: Path, feed: Path) -> Result:
    flags = ("--offline", "--all-vulns", "--all-packages", "--format=json")
    env = {**os.environ, "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": str(feed.parent)}
    command = ("osv-scanner", "scan", "image", "--archive", image, *flags)
    # osv-scanner exits with 1 if it finds a vulnerability.
    report = json.loads(subprocess.run(command, capture_output=True, env=env, check=False).stdout)
    result = Result(set(), set())
    for found in (it for source in report["results"] for it in source["packages"]):
        release = _release(found["package"]["name"], found["package"]["version"])
        result.releases.add(release)
        result.pairs.update(Pair(*release, it["id"]) for it in found.get("vulnerabilities", ()))
    return result


def _items(record: Any, name: str) -> list[Any]:
    """What a record says of one package."""
    items = record.get("affected", ())
    return [it for it in items if _release(it["package"]["name"], "")[0] == name]


def _explain(pair: Pair, record: Any, ours: Result, theirs: Result) -> str:
    """Why only one tool has the pair. A difference without a known cause ends the benchmark."""
    items, release = _items(record, pair.name), (pair.name, pair.version)
    notices = {it.get("database_specific", {}).get("informational") for it in items}
    is_ours, is_theirs = pair in ours.pairs, pair in theirs.pairs
    causes = {
        "Only layerprint lists the package": is_ours and release not in theirs.releases,
        "osv-scanner takes a Go program without a version for its oldest release": is_theirs
        and pair.version == "(devel)",
        "osv-scanner reports a RustSec notice, which is no vulnerability": is_theirs
        and bool(notices & {"unmaintained", "notice"}),
        "osv-scanner ignores the fix in Go's `custom_ranges`": is_theirs
        and any("custom_ranges" in it.get("ecosystem_specific", {}) for it in items),
        "osv-scanner ignores a range of versions that follows one of commits": is_ours
        and any(it.get("ranges", [{}])[0].get("type") == "GIT" for it in items),
    }
    for cause, holds in causes.items():
        if holds:
            return cause
    raise SystemExit(f"no known cause for the difference in {pair}")


def _docker_archive(contents: Mapping[str, Path], scratch: Path) -> Path:
    layer, image = scratch / "layer.tar", scratch / "image.tar"
    with tarfile.open(layer, "w") as tar:
        for target, source in contents.items():
            tar.add(source, arcname=target)
    run("crane", "append", f"--new_layer={layer}", "--new_tag=sample", f"--output={image}")
    return image


def _compare(scratch: Path) -> None:
    feed = scratch / "osv-scanner"
    feed.mkdir()
    for dump in REAL:
        (feed / Path(dump).name).symlink_to(DATA.resolve() / dump)
    records = {record["id"]: record for dump in REAL for record in _records(dump)}
    totals, differences = [], []
    for title, contents in IMAGES.items():
        image = _docker_archive(contents(), scratch)
        ours, theirs = _ours(_scan(f"docker-archive:{image}", feed), records), _theirs(image, feed)
        parts = (ours.pairs & theirs.pairs, ours.pairs - theirs.pairs, theirs.pairs - ours.pairs)
        totals.append((title, *map(len, parts)))
        by_cause: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for pair in sorted(ours.pairs ^ theirs.pairs):
            cause = _explain(pair, records[pair.advisory], ours, theirs)
            by_cause[cause][f"{pair.name} {pair.version}"] += 1
        for cause, releases in by_cause.items():
            differences.append((title, releases.total(), cause, ", ".join(releases)))
    publish(
        "findings",
        "totals",
        table(("Image", "Both", "Only layerprint", "Only osv-scanner"), totals),
    )
    publish("findings", "differences", table(("Image", "Pairs", "Cause", "Releases"), differences))


def _write_fresh_feed(feed: Path) -> None:
    """Copies the real archives, and adds a new record on an invented package to each."""
    real = {Path(dump).name: DATA / dump / "all.zip" for dump in (*REAL, *NATIVE)}
    for ecosystem in (*real, *OTHERS):
        name = ecosystem.split(":")[0]
        (feed / name).mkdir(parents=True)
        if name in real:
            shutil.copyfile(real[name], feed / name / "all.zip")
        item = {"package": {"ecosystem": ecosystem, "name": "invented"}, "versions": ["1"]}
        record = {"id": "NEW-1", "modified": datetime.now(UTC).isoformat(), "affected": [item]}
        with zipfile.ZipFile(feed / name / "all.zip", "a") as archive:
            archive.writestr("NEW-1.json", json.dumps(record))


def intact_images(scratch: Path) -> Iterator[tuple[str, Path]]:
    """The images of the speed and inventory benchmarks, each with its title."""
    yield from ((f"speed: {name}", speed_images.layout(name)) for name in SPEED_IMAGES)
    for title, case in inventory_images.CASES.items():
        oci.write_image(scratch / "image", [case().layer])
        yield f"inventory: {title}", scratch / "image"


def _states(scratch: Path) -> None:
    feed, current, others = scratch / "fresh", [], []
    _write_fresh_feed(feed)
    for title, image in intact_images(scratch):
        summary = _scan(f"oci:{image}", feed)["vulnerabilities"]["summary"]
        if summary["state"] == "Current":
            current.append(title)
        else:
            others.append((title, summary["state"], summary["message"]))
    rows = [("; ".join(current), "Current", ""), *others]
    publish("findings", "states", table(("Images", "State", "Message"), rows))


def main() -> None:
    """Measures, and rewrites docs/benchmarks/findings.md. An argument picks one part."""
    parts = {"compare": _compare, "states": _states}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()

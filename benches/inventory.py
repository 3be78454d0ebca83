"""Sets each scanner's packages beside those that the ecosystem's own tool lists.

python3 -m benches.inventory [ECOSYSTEM...]    with names, prints every difference instead
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from benches import peers
from benches.inventory_images import CASES, Case
from benches.report import publish, table
from scripts import oci
from scripts.paths import BINARY, CACHE

IMAGE = CACHE / "inventory/image"
SCANNERS = ("layerprint", "Syft", "Trivy")
# In these purl types, the namespace is a distribution or a vendor, and not part of the name.
WITHOUT_NAMESPACE = {"deb", "apk", "rpm", "generic"}
Releases = set[tuple[str, str]]


def _comparable(name: str, version: str) -> tuple[str, str]:
    """Removes differences in spelling: letter case, separators, `v`, `go` and epoch 0."""
    return re.sub(r"[-_.]+", "-", name.lower()), re.sub(r"^(v|go|0:)", "", version)


def _releases(purls: Iterable[str], purl_type: str) -> Releases:
    releases = set()
    for url in map(urlsplit, purls):
        kind, _, rest = url.path.partition("/")
        name, _, version = rest.partition("@")
        name = name.rpartition("/")[2] if kind in WITHOUT_NAMESPACE else name
        name += f"/{url.fragment}" if url.fragment else ""
        epoch = "".join(f"{epoch}:" for epoch in parse_qs(url.query).get("epoch", ()))
        # Syft gives a JDK's build number too.
        version = unquote(version).partition("+")[0] if kind == "generic" else version
        if kind == purl_type:
            releases.add(_comparable(unquote(name), epoch + unquote(version)))
    return releases


def _scan(command: Sequence[str | Path], purl_type: str) -> Releases:
    components = json.loads(subprocess.check_output(command)).get("components", ())
    return _releases((each["purl"] for each in components if "purl" in each), purl_type)


def _compare(case: Case) -> tuple[Releases, list[Releases]]:
    oci.write_image(IMAGE, [case.layer])
    commands: tuple[Sequence[str | Path], ...] = (
        (BINARY, "scan", f"oci:{IMAGE}", "--no-cache", "--output", "cyclonedx-json"),
        peers.syft(IMAGE),
        peers.trivy(IMAGE, CACHE / "inventory/trivy"),
    )
    listed = {_comparable(*release) for release in case.listed}
    return listed, [_scan(command, case.purl_type) for command in commands]


def _gaps() -> list[str]:
    """Returns the paths that make the last compared image's inventory incomplete."""
    command = (BINARY, "scan", f"oci:{IMAGE}", "--no-cache", "--output", "json")
    sbom = json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)
    return [gap["path"] for gap in (*sbom["problems"], *sbom["coverage"].get("unrecognized", ()))]


def _explain(name: str) -> None:
    listed, found = _compare(CASES[name]())
    print(f"{name}: layerprint cannot account for", *_gaps())
    for scanner, releases in zip(SCANNERS, found, strict=True):
        for label, differing in (("misses", listed - releases), ("adds", releases - listed)):
            print(f"{name}: {scanner} {label}", *(f"{n}@{v}" for n, v in sorted(differing)))


def main() -> None:
    """Publishes the table, and fails if layerprint missed a package or reported a gap."""
    for name in sys.argv[1:]:
        _explain(name)
    if sys.argv[1:]:
        return
    rows, incomplete = [], []
    for name, build in CASES.items():
        case = build()
        listed, found = _compare(case)
        extras = [f" (+{len(each - listed)})" if each - listed else "" for each in found]
        cells = [f"{len(each & listed)}{extra}" for each, extra in zip(found, extras, strict=True)]
        rows.append((name, case.tool, len(listed), *cells))
        if not listed or listed - found[0] or _gaps():
            incomplete.append(name)
    publish("inventory", "counts", table(("Ecosystem", "Listed by", "Listed", *SCANNERS), rows))
    if incomplete:
        sys.exit(f"layerprint missed packages, or reported gaps, in {', '.join(incomplete)}")


if __name__ == "__main__":
    main()

"""What scanners find of native and bundled code. The peers are slow, so their answers are kept."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from benches import peers
from scripts import oci, stacks
from scripts.paths import BINARY, CACHE

# The peers' names for projects, where they are not the projects' own.
ALIASES = {"node.js": "node", "php-cli": "php"}


class Sighting(NamedTuple):
    """A project, its version if one was given, and the path inside the scanned folder."""

    name: str
    version: str | None
    path: str


class Answer(NamedTuple):
    """What a scanner found, and how long it took."""

    sightings: list[Sighting]
    seconds: float


def elf_files(folder: Path) -> Iterator[Path]:
    """The programs and shared libraries below `folder`."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                head = file.read(17)
            if head[:4] == b"\x7fELF" and head[16] in (2, 3):
                yield path


def sbom(reference: str, *flags: str) -> Any:
    """layerprint's report."""
    command = [str(BINARY), "scan", reference, "--no-cache", "--output", "json", *flags]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def layerprint(folder: Path) -> Answer:
    """Returns what layerprint finds, except libraries that are known only by their file name."""
    start = time.perf_counter()
    packages = sbom(f"dir:{folder}")["packages"]
    sightings = [
        Sighting(package["name"], package.get("version"), package["location"])
        for package in packages
        if package["ecosystem"] == "generic"
        and (package["evidence"] != "Declared" or "version" in package)
    ]
    return Answer(sightings, time.perf_counter() - start)


def _kept(peer: str, folder: Path, scan: Callable[[], list[Sighting]]) -> Answer:
    def write(kept: Path) -> None:
        start = time.perf_counter()
        found = scan()
        (kept / "answer.json").write_text(json.dumps([found, time.perf_counter() - start]))

    text = (stacks.cached(f"{peer}-answer", folder.name, write) / "answer.json").read_text()
    found, seconds = json.loads(text)
    named = (Sighting(ALIASES.get(name, name), version, path) for name, version, path in found)
    return Answer(list(named), seconds)


def _cyclonedx(folder: Path, command: Callable[[Path], list[str]]) -> list[Sighting]:
    with tempfile.TemporaryDirectory() as layout:
        oci.write_image(Path(layout), [oci.layer({e.name: e for e in folder.iterdir()}, level=0)])
        components = json.loads(subprocess.check_output(command(Path(layout)))).get("components")
    return [
        Sighting(component["name"], component.get("version"), "/" + place["value"].lstrip("/"))
        for component in components or ()
        for place in component.get("properties", ())
        if place["name"].endswith((":path", ":FilePath"))
        and not component.get("purl", "").startswith("pkg:pypi/")
    ]


def syft(folder: Path) -> Answer:
    """Returns what Syft finds in `folder`."""
    return _kept("syft", folder, lambda: _cyclonedx(folder, peers.syft))


def retire(folder: Path) -> Answer:
    """Returns what Retire.js finds in `folder`, with its deeper search of the syntax."""
    modules = stacks.npm_stack(stacks.DATES[-1], "retire") / "node_modules"
    signatures = next(modules.glob("@salesforce/*/vulnerabilities/RetireJsVulns.json"))
    options = ("--deep", "--outputformat=cyclonedxJSON", "--exitwith=0", f"--jsrepo={signatures}")

    def scan() -> list[Sighting]:
        command = ("node", str(modules / "retire/lib/cli.js"), *options, f"--path={folder}")
        components = json.loads(subprocess.check_output(command))["components"]
        names = (unquote(it["purl"]).removeprefix("pkg:npm/").rpartition("@") for it in components)
        return [Sighting(name, version, "") for name, _, version in names]

    return _kept("retire", folder, scan)


def trivy(folder: Path) -> Answer:
    """Returns what Trivy finds in `folder`."""
    return _kept(
        "trivy", folder, lambda: _cyclonedx(folder, lambda it: peers.trivy(it, CACHE / "trivy"))
    )

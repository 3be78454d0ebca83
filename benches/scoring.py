"""Runs scanners, and scores the releases that they report against the truth."""

import json
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from benches import disguises, peers
from benches.disguises import Release, normalize
from scripts.paths import BINARY, CACHE

SCRATCH = CACHE / "recognition"
VENDOR_FOLDERS = {
    "_vendor",
    "vendor",
    "vendored",
    "extern",
    "externals",
    "external",
    "packages",
    "_vendored",
}
COLUMNS = ("Releases", "Named", "Recall", "Precision", "Wrong versions", "With the same files")

# A release's version is empty where the scanner gave none.
Scanner = Callable[[Path], set[Release]]


@dataclass
class Tally:
    """What a scanner reported, against what is there."""

    present: int = 0
    reported: int = 0
    unnamed: list[Release] = field(default_factory=list)
    unversioned: list[Release] = field(default_factory=list)
    invented: list[Release] = field(default_factory=list)
    wrong: list[Release] = field(default_factory=list)
    # These are the releases in `wrong` whose files are identical to the installed release's.
    twins: list[Release] = field(default_factory=list)

    def add(
        self, truth: set[Release], found: set[Release], known: Iterable[Release] | None = None
    ) -> None:
        """Scores one image. With `known`, only packages of those names need to be found."""
        true_names, found_names = {each[:2] for each in truth}, {each[:2] for each in found}
        expected = true_names if known is None else {each[:2] for each in known}
        wanted = {each for each in truth if each[:2] in expected}
        self.present += len(wanted)
        self.reported += len(found)
        self.unnamed += sorted(each for each in wanted if each[:2] not in found_names)
        self.unversioned += sorted(each for each in wanted - found if each[:2] in found_names)
        self.invented += sorted(each for each in found if each[:2] not in true_names)
        wrong = sorted(each for each in found - truth if each[:2] in true_names and each[2])
        self.wrong += wrong
        self.twins += [each for each in wrong if disguises.twins(each) & truth]

    def cells(self) -> list[object]:
        """The values of COLUMNS."""
        named = self.present - len(self.unnamed)
        right = self.reported - len(self.invented) - len(self.wrong)
        shares = (
            (named, self.present),
            (named - len(self.unversioned), self.present),
            (right, self.reported),
        )
        return [
            self.present,
            *(f"{part / whole:.3f}" if whole else "n/a" for part, whole in shares),
            len(self.wrong),
            len(self.twins),
        ]


def _json(*command: str | Path) -> Any:
    # An incomplete inventory has an exit code of its own, and is scored like any other.
    return json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)


def packages(
    image: Path, model: Path | None = None, flags: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """What layerprint lists, with the built-in model or with `model` alone."""
    own = ("--no-built-in-model", f"--model={model}") if model else ()
    flags = flags or (f"--cache-dir={SCRATCH / 'layerprint'}",)
    scan = (str(BINARY), "scan", f"oci:{image}", "-o", "json", *flags, *own)
    return list(_json(*scan)["packages"])


def _is_vendored(location: str) -> bool:
    """The lock files say nothing of copies inside other packages, so those are not scored."""
    return not VENDOR_FOLDERS.isdisjoint(location.split("/")[:-1])


def layerprint(
    image: Path,
    model: Path | None = None,
    kinds: Sequence[str] = ("pypi", "npm"),
    flags: Sequence[str] = (),
) -> set[Release]:
    """Returns the releases that layerprint lists, without vendored copies."""
    return {
        (each["ecosystem"], normalize(each["ecosystem"], each["name"]), each.get("version", ""))
        for each in packages(image, model, flags)
        if each["ecosystem"] in kinds and not _is_vendored(each["location"])
    }


def _peer(*command: str | Path) -> set[Release]:
    found = set()
    for component in _json(*command).get("components", []):
        ecosystem, _, rest = component.get("purl", "").removeprefix("pkg:").partition("/")
        name, _, version = map(unquote, rest.partition("?")[0].partition("@"))
        places = (each["value"] for each in component.get("properties", []))
        if ecosystem in {"pypi", "npm"} and not any(map(_is_vendored, places)):
            found.add((ecosystem, normalize(ecosystem, name), version))
    return found


PEERS: dict[str, Scanner] = {
    "Syft": lambda image: _peer(*peers.syft(image)),
    "Syft, all layers": lambda image: _peer(*peers.syft(image), "--scope", "all-layers"),
    "Trivy": lambda image: _peer(*peers.trivy(image, SCRATCH / "trivy")),
}

"""Images of real installs whose metadata is hidden or forged, and what they truly hold."""

import csv
import json
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from scripts import oci, stacks

NPM_FOLDER = "srv/site/node_modules"
METADATA = re.compile(r"\.(dist|egg)-info(/|$)|(^|/)(\.?package(-lock)?\.json|vendor(ed)?\.txt)$")
TESTS = re.compile(r"/(tests?|__tests__)(/|$)")

Release = tuple[str, str, str]
Installs = dict[str, Path]


def normalize(ecosystem: str, name: str) -> str:
    """Normalises a package name, so that every scanner's spelling of it compares equal."""
    return re.sub(r"[-_.]+", "-", name).lower() if ecosystem == "pypi" else name


def _npm_versions(date: str) -> dict[str, str]:
    lock = json.loads((stacks.npm_stack(date) / "package-lock.json").read_text())
    return {path: entry["version"] for path, entry in lock["packages"].items() if path}


def truth(date: str) -> set[Release]:
    """What the lock files of one date pin."""
    pins = (
        pin.split("==") for name in stacks.PYTHON_STACKS for pin in stacks.locked_pins(name, date)
    )
    npm = _npm_versions(date).items()
    return {("pypi", normalize("pypi", name), version) for name, version in pins} | {
        ("npm", path.rpartition("node_modules/")[2], version) for path, version in npm
    }


@cache
def _contents() -> dict[Release, frozenset[tuple[str, str]]]:
    """The paths and hashes of every release of every date, without its metadata."""
    contents = {}
    for date in stacks.DATES:
        for record in (
            path for folder in installs(date).values() for path in folder.glob("*-info/RECORD")
        ):
            name, version = record.parent.stem.split("-")
            rows = csv.reader(record.read_text().splitlines())
            hashes = frozenset((path, digest) for path, digest, _ in rows if is_not_metadata(path))
            contents["pypi", normalize("pypi", name), version] = hashes
        for path, version in _npm_versions(date).items():
            folder = stacks.npm_stack(date) / path
            names = (str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())
            own = (name for name in names if is_not_metadata(name) and "node_modules/" not in name)
            hashes = frozenset(
                (name, sha256((folder / name).read_bytes()).hexdigest()) for name in own
            )
            contents["npm", path.rpartition("node_modules/")[2], version] = hashes
    return contents


def twins(release: Release) -> set[Release]:
    """The releases that differ from this one in nothing but their metadata."""
    own = _contents().get(release)
    return {
        other for other, hashes in _contents().items() if other[:2] == release[:2] and hashes == own
    }


def installs(date: str, place: str = "opt/{}/lib/python3/site-packages") -> Installs:
    """Every stack of one date, by its path in an image."""
    python = {
        place.format(name): stacks.python_stack(name, date, stacks.EVALUATED_PYTHONS[date])
        for name in stacks.PYTHON_STACKS
    }
    return {**python, NPM_FOLDER: stacks.npm_stack(date) / "node_modules"}


def is_not_metadata(path: str) -> bool:
    """Whether a file outlives the deletion of everything that package managers read."""
    return not METADATA.search(path)


def _layer(contents: Installs, keep: Callable[[str], bool] = lambda _: True) -> oci.Layer:
    return oci.layer(contents, keep, level=1)


def intact(date: str) -> list[oci.Layer]:
    """Leaves the stacks as they were installed."""
    return [_layer(installs(date))]


def deleted(date: str) -> list[oci.Layer]:
    """Leaves the metadata out of the layer that installs the stacks."""
    return [_layer(installs(date), is_not_metadata)]


def deleted_later(date: str) -> list[oci.Layer]:
    """Deletes the metadata in a later layer."""

    def write_whiteouts(folder: Path) -> None:
        for target, source in installs(date).items():
            for path in (path.relative_to(source) for path in source.rglob("*")):
                if is_not_metadata(str(path.parent)) and not is_not_metadata(str(path)):
                    (folder / target / path.parent).mkdir(parents=True, exist_ok=True)
                    (folder / target / path.parent / f".wh.{path.name}").touch()

    whiteouts = stacks.cached(f"whiteouts-{date}", METADATA.pattern, write_whiteouts)
    return [*intact(date), _layer({path.name: path for path in sorted(whiteouts.iterdir())})]


def relocated(date: str) -> list[oci.Layer]:
    """Packs the stacks like a serverless function: in /var/task, without tests or metadata."""
    contents = installs(date, "var/task/{}")
    contents["var/task/site/modules"] = contents.pop(NPM_FOLDER)
    return [_layer(contents, lambda path: is_not_metadata(path) and not TESTS.search(path))]


def forged(date: str) -> list[oci.Layer]:
    """Gives the files the next date's metadata. The last date gets the first date's."""
    other = stacks.DATES[(stacks.DATES.index(date) + 1) % len(stacks.DATES)]

    def forge(folder: Path) -> None:
        for (target, source), donor in zip(
            installs(date).items(), installs(other).values(), strict=True
        ):
            shutil.copytree(source, folder / target, symlinks=True)
            forge_metadata(folder / target, donor)

    folder = stacks.cached(f"forged-{date}", other, forge)
    return [_layer({path.name: path for path in sorted(folder.iterdir())})]


def forge_metadata(install: Path, donor: Path) -> None:
    """Puts the donor's metadata over that of every package that both have."""
    for own, foreign in _metadata_pairs(install, donor):
        if own.is_dir():
            shutil.rmtree(own)
            shutil.copytree(foreign, own.with_name(foreign.name))
        else:
            shutil.copyfile(foreign, own)
    (install / ".package-lock.json").unlink(missing_ok=True)


def _metadata_pairs(own: Path, donor: Path) -> Iterator[tuple[Path, Path]]:
    by_name = {
        normalize("pypi", path.name.split("-")[0]): path for path in donor.glob("*.dist-info")
    }
    for path in sorted(own.glob("*.dist-info")):
        if foreign := by_name.get(normalize("pypi", path.name.split("-")[0])):
            yield path, foreign
    for path in sorted(own.glob("*/package.json")):
        if (foreign := donor / path.relative_to(own)).exists():
            yield path, foreign


def bytecode_only(date: str) -> list[oci.Layer]:
    """Replaces Python's sources with bytecode, and deletes the metadata."""
    contents = installs(date)
    del contents[NPM_FOLDER]
    compiled = {
        target: stacks.with_bytecode(source, beside=True) for target, source in contents.items()
    }
    return [_layer(compiled, lambda path: is_not_metadata(path) and not path.endswith(".py"))]


@dataclass(frozen=True)
class Disguise:
    """A way of hiding the stacks, and the ecosystems that the image then holds."""

    title: str
    layers: Callable[[str], list[oci.Layer]]
    ecosystems: tuple[str, ...] = ("pypi", "npm")


DISGUISES = (
    Disguise("Metadata deleted", deleted),
    Disguise("Deleted in a later layer", deleted_later),
    Disguise("In /var/task, tests pruned", relocated),
    Disguise("Metadata forged", forged),
    Disguise("Bytecode only", bytecode_only, ("pypi",)),
)

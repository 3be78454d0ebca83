"""Real builds of the projects in stacks/native.toml, unpacked and never installed.

python3 -m scripts.native SET [PROJECT...]    prints project, version, origin and path of each file

The built-in model learns the set `learned`. Thresholds and rules are chosen on `tuning`, and
figures come from `evaluation`. `tests` is of another architecture, and needs no micromamba.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from scripts.stacks import LOCKS, cached, download_debs
from scripts.tools import CHANNEL

DEBIAN_BUILDS = {
    "tests": (("bookworm", "arm64"),),
    "learned": (("bookworm", "amd64"), ("trixie", "amd64")),
    "tuning": (("trixie", "arm64"),),
    "evaluation": (("bullseye", "arm64"),),
}
# BoringSSL makes no releases, and Debian gives it Android's version numbers.
UNVERSIONED = ("boringssl",)
# Debian's numbers for these are not the ones that the programs print.
MISNUMBERED = {("bash", "5.1"): "5.1.4", ("openssh", "10.0p1"): "10.0p2"}


@dataclass(frozen=True)
class Project:
    """A row of stacks/native.toml."""

    files: str
    debian: str = ""
    conda: str = ""
    unlearned: bool = False

    def has(self, path: str) -> bool:
        """Whether the file at `path` is one that stands for the project."""
        return any(fnmatch(Path(path).name, pattern) for pattern in self.files.split())


@dataclass(frozen=True)
class Build:
    """One project's files as one distributor built them. The version is from its package."""

    project: str
    version: str | None
    origin: str
    files: tuple[Path, ...]

    @property
    def purl(self) -> str:
        """The release as layerprint names it."""
        return f"pkg:generic/{self.project}" + (f"@{self.version}" if self.version else "")


PROJECTS = {
    name: Project(**row) for name, row in tomllib.loads((LOCKS / "native.toml").read_text()).items()
}


def _upstream(project: str, packaged: str) -> str:
    """The version as the project writes it, without what a distributor added."""
    version = re.search(r"\d+(\.\d+)+(_\d+|p\d|[a-z]\b)?|\d+[a-z]", packaged.split("really")[-1])
    if not version or project in UNVERSIONED:
        return "unversioned"
    return re.sub(r"[._](\d+)$", r"-\1", version[0]) if project == "imagemagick" else version[0]


def _keep(content: IO[bytes], destination: Path) -> None:
    magic = content.read(4)
    if magic == b"\x7fELF":
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.write_bytes(magic + content.read())
        destination.chmod(0o755)


def _builds(folder: Path, origin: str) -> Iterator[Build]:
    for release in sorted(folder.glob("*/*")):
        version = None if release.name == "unversioned" else release.name
        version = MISNUMBERED.get((release.parent.name, release.name), version)
        yield Build(release.parent.name, version, origin, tuple(sorted(release.iterdir())))


def debian_builds(suite: str, arch: str, names: Sequence[str]) -> Iterator[Build]:
    """What a Debian release has of the projects."""
    owners = {package: name for name in names for package in PROJECTS[name].debian.split()}

    def unpack(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            download_debs(suite, arch, owners, Path(scratch))
            for deb in Path(scratch).glob("*.deb"):
                package, packaged, _ = unquote(deb.name).split("_")
                name = owners[package]
                release = folder / name / _upstream(name, packaged)
                command = ("dpkg-deb", "--fsys-tarfile", deb)
                with (
                    subprocess.Popen(command, stdout=subprocess.PIPE) as dpkg,
                    tarfile.open(fileobj=dpkg.stdout, mode="r|") as archive,
                ):
                    for member in archive:
                        wanted = member.isfile() and PROJECTS[name].has(member.name)
                        if wanted and (content := archive.extractfile(member)):
                            _keep(content, release / Path(member.name).name)

    recipe = repr([(name, PROJECTS[name].files, PROJECTS[name].debian) for name in names])
    return _builds(cached(f"native-{suite}-{arch}", recipe, unpack), f"{suite}-{arch}")


def conda_builds(lock: str) -> Iterator[Build]:
    """The packages that stacks/native-LOCK.txt pins, without their dependencies."""
    archives = (LOCKS / f"native-{lock}.txt").read_text().split()
    owners = {package: name for name, row in PROJECTS.items() for package in row.conda.split()}

    def unpack(folder: Path) -> None:
        info = json.loads(subprocess.check_output(("micromamba", "info", "--json")))
        channel = next(url for url in info["channels"] if url.endswith(f"{CHANNEL}/linux-64"))
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            explicit = Path(scratch, "explicit.txt")
            explicit.write_text("\n".join(["@EXPLICIT", *(f"{channel}/{a}" for a in archives)]))
            options = ("--quiet", "--yes", "--download-only", "--root-prefix", scratch)
            command = ("micromamba", "create", *options, "--name", "none", "--file", explicit)
            subprocess.run(command, check=True, stdout=sys.stderr)
            for index in Path(scratch).glob("pkgs/**/info/index.json"):
                package = json.loads(index.read_text())
                name = owners[package["name"]]
                release = folder / name / _upstream(name, package["version"])
                for path in index.parent.parent.rglob("*"):
                    if PROJECTS[name].has(path.name) and path.is_file() and not path.is_symlink():
                        with path.open("rb") as content:
                            _keep(content, release / path.name)

    if not shutil.which("micromamba"):
        raise SystemExit("conda-forge's builds are fetched with micromamba, which is not on PATH")
    return _builds(cached(f"native-conda-{lock}", " ".join(archives), unpack), CHANNEL)


def builds(name: str, projects: Sequence[str] = ()) -> list[Build]:
    """The builds of a set: of `projects`, or of all that belong in it."""
    held_out = name != "learned"
    projects = projects or [key for key, row in PROJECTS.items() if held_out or not row.unlearned]
    if name == "tuning":
        # Debian has the releases that were learned, so it is used only where conda-forge has none.
        from_debian = [key for key in projects if not PROJECTS[key].conda]
    else:
        from_debian = list(projects)
    found = [build for suite in DEBIAN_BUILDS[name] for build in debian_builds(*suite, from_debian)]
    if name != "tests":
        found += [build for build in conda_builds(name) if build.project in projects]
    return found


def main() -> None:
    """Prints a set's files, one a line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=DEBIAN_BUILDS)
    parser.add_argument("projects", nargs="*", metavar="PROJECT")
    args = parser.parse_args()
    for build in builds(args.set, args.projects):
        for file in build.files:
            print(build.project, build.version or "-", build.origin, file)


if __name__ == "__main__":
    main()

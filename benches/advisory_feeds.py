"""Feeds for the advisories benchmark: real ones, and large ones made by copying."""

import itertools
import json
import os
import subprocess
import tarfile
import zipfile
from pathlib import Path

from scripts import stacks
from scripts.paths import BINARY
from scripts.servers import run

ADVISORIES = 300_000


def real() -> Path:
    """The public OSV archives."""
    if "LAYERPRINT_DATA" not in os.environ:
        raise SystemExit("set LAYERPRINT_DATA to a folder that holds osv/PyPI/all.zip")
    return Path(os.environ["LAYERPRINT_DATA"]).resolve() / "osv"


def whole() -> Path:
    """The whole real feed of the public data, with each of OSV's ecosystems as its `all.zip`."""
    source = real().with_name("whole-feed")

    def write(folder: Path) -> None:
        for path in source.iterdir():
            if path.is_dir():
                (folder / path.name).symlink_to(path)
            else:
                _repack(path, folder / path.name.removesuffix(".tar.zst") / "all.zip")

    sizes = sorted(f"{path.name} {path.stat().st_size}" for path in source.iterdir())
    return stacks.cached("whole-feed", f"{source} {sizes}", write)


def _repack(packed: Path, archive: Path) -> None:
    archive.parent.mkdir()
    unpack = ("zstd", "--decompress", "--stdout", "--long=31", packed)
    with (
        subprocess.Popen(unpack, stdout=subprocess.PIPE) as process,
        tarfile.open(fileobj=process.stdout, mode="r|") as members,
        zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as sink,
    ):
        for member in members:
            if file := members.extractfile(member):
                sink.writestr(member.name, file.read())


def build(sources: Path, scratch: Path) -> Path:
    """Builds a feed from `sources`, with the public KEV and EPSS, and returns its folder."""
    exploitation = real().with_name("exploitation")
    flags = (f"--from={sources}", f"--kev={exploitation}", f"--epss={exploitation}")
    run(BINARY, "feed", "build", *flags, f"--cache-dir={scratch}/cache", f"--out={scratch}/built")
    return scratch / "built"


def multiplied(*, same_packages: bool) -> Path:
    """PyPI's advisories and copies of them, which name other packages unless `same_packages`."""

    def write(folder: Path) -> None:
        with zipfile.ZipFile(real() / "PyPI/all.zip") as source:
            originals = [source.read(name) for name in source.namelist()]
        copies = ((copy, text) for copy in itertools.count() for text in originals)
        (folder / "PyPI").mkdir()
        archive = folder / "PyPI/all.zip"
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as sink:
            for copy, text in itertools.islice(copies, ADVISORIES):
                record = json.loads(text)
                if copy:
                    record["id"] += f"-COPY-{copy}"
                    for affected in [] if same_packages else record.get("affected", []):
                        affected["package"]["name"] += f"-copy-{copy}"
                sink.writestr(f"{record['id']}.json", json.dumps(record))

    return stacks.cached("multiplied-advisories", f"{ADVISORIES} {same_packages}", write)

"""Feeds for the advisories benchmark: the real one, and large ones made by copying it."""

import itertools
import json
import os
import zipfile
from pathlib import Path

from scripts import stacks

ADVISORIES = 300_000


def real() -> Path:
    """The public OSV archives."""
    if "LAYERPRINT_DATA" not in os.environ:
        raise SystemExit("set LAYERPRINT_DATA to a folder that holds osv/PyPI/all.zip")
    return Path(os.environ["LAYERPRINT_DATA"]).resolve() / "osv"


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

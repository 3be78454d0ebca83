"""Python applications that the model never learned: stripped, forged and frozen.

python3 -m benches.unlearned [--without-peers] [--trial] [--misses]
"""

import argparse
import ast
import re
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from benches import disguises, report, scoring
from benches.disguises import Release, normalize
from benches.scoring import COLUMNS, PEERS, Scanner, Tally
from scripts import applications, oci, stacks
from scripts.paths import ROOT
from scripts.wheel_index import WheelIndex, wheels

PAGE = "unlearned"
SITE = "usr/local/lib/python3.11/site-packages"
FORMS = {
    "onefile": "PyInstaller, one file",
    "onedir": "PyInstaller, a folder",
    "pex": "pex",
    "zipapp": "zipapp without metadata",
}
# Packages whose own sources stand for an application's, checked out at /app.
CHECKOUTS = {
    "portal": ("pyramid", "sentry_sdk", "bleach"),
    "crawler": ("scrapy", "docx"),
    "notebook": ("jupyter_server", "black", "typer"),
}

Row = tuple[list[str], Tally]


def _image(folder: Path, place: str, keep: Callable[[str], bool] = lambda _: True) -> Path:
    def write(layout: Path) -> None:
        oci.write_image(layout, [oci.layer({place: folder}, keep, level=1)])

    return stacks.cached("image-unlearned", f"{folder} {place} {keep.__name__}", write)


def _truth(name: str) -> set[Release]:
    pins = (pin.split("==") for pin in applications.pins(name))
    return {("pypi", normalize("pypi", project), version) for project, version in pins}


def _stripped(name: str) -> Path:
    return _image(applications.installed(name), SITE, disguises.is_not_metadata)


def _forged(name: str) -> Path:
    def forge(folder: Path) -> None:
        shutil.copytree(applications.installed(name), folder, dirs_exist_ok=True)
        disguises.forge_metadata(folder, applications.installed(name, applications.DONOR_DATE))

    return _image(stacks.cached(f"{name}-forged", " ".join(applications.pins(name)), forge), SITE)


def _frozen_truth(name: str, form: str) -> set[Release]:
    """Returns the frozen releases. PyInstaller takes only what is imported, and logs from where."""
    notes = list(applications.frozen(name, form).parent.glob("build/*/PYZ-00.toc"))
    if not notes:
        return _truth(name)
    sites = (applications.installed(name), applications.freezers())
    # Paths are matched by the install's folder name, since the cache may have moved.
    taken = {
        (site, path.partition(f"/{site.name}/")[2])
        for _, path, _ in ast.literal_eval(notes[0].read_text())[1]
        for site in sites
    }
    return {
        (
            "pypi",
            normalize("pypi", record.parent.name.split("-")[0]),
            record.parent.stem.split("-")[1],
        )
        for site in sites
        for record in site.glob("*.dist-info/RECORD")
        if any((site, row.split(",")[0]) in taken for row in record.read_text().splitlines())
    }


def _plainly(releases: set[Release]) -> set[Release]:
    """Drops trailing zeros from versions, so that 3.9.0 equals 3.9."""
    return {(kind, name, re.sub(r"(\.0+)+$", "", version)) for kind, name, version in releases}


def _rows(
    title: str, scanners: dict[str, Scanner], images: Iterable[tuple[Path, set[Release]]]
) -> list[Row]:
    tallies = {name: Tally() for name in scanners}
    for image, truth in images:
        for name, scanner in scanners.items():
            tallies[name].add(
                _plainly(truth), _plainly({it for it in scanner(image) if it[0] == "pypi"})
            )
    return [([title, name], tally) for name, tally in tallies.items()]


def _asking(index: WheelIndex, image: Path) -> set[Release]:
    with tempfile.TemporaryDirectory() as cache:
        return scoring.layerprint(image, flags=(f"--index-url={index.url}", f"--cache-dir={cache}"))


def _own_code() -> str:
    trees = {
        f"{module}'s sources": applications.installed(name) / module
        for name, modules in CHECKOUTS.items()
        for module in modules
    }
    trees["This project's scripts"] = ROOT / "scripts"
    trees["Python's standard library"] = Path(sysconfig.get_path("stdlib"))

    def is_source(path: str) -> bool:
        return (
            disguises.is_not_metadata(path) and "site-packages" not in path and ".pyc" not in path
        )

    found = {
        title: sorted(
            name for _, name, _ in scoring.layerprint(_image(it, f"app/{it.name}", is_source))
        )
        for title, it in trees.items()
    }
    rows = ((title, len(names), ", ".join(names)) for title, names in found.items())
    return report.table(("At /app", "Packages", "Which"), rows)


def _measure(names: Sequence[str], scanners: dict[str, Scanner]) -> dict[str, list[Row]]:
    dates = (applications.DATE, applications.DONOR_DATE)
    served = (wheels(f"{name}-{at}", applications.pins(name, at)) for name in names for at in dates)
    index = WheelIndex(wheel for each in served for wheel in each)
    asking: dict[str, Scanner] = {**scanners, "layerprint --index-url": partial(_asking, index)}
    frozen = (
        row
        for form, title in FORMS.items()
        for row in _rows(
            title,
            scanners,
            (
                (_image(applications.frozen(it, form), "app"), _frozen_truth(it, form))
                for it in names
            ),
        )
    )
    return {
        "installed": _rows(
            "Metadata deleted", asking, ((_stripped(it), _truth(it)) for it in names)
        )
        + _rows("Metadata forged", asking, ((_forged(it), _truth(it)) for it in names)),
        "frozen": list(frozen),
    }


def main() -> None:
    """Measures, and rewrites the tables of docs/benchmarks/unlearned.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-peers", action="store_true", help="and only print")
    parser.add_argument("--trial", action="store_true", help="only print, for those not evaluated")
    parser.add_argument("--misses", action="store_true", help="name every miss")
    args = parser.parse_args()
    scanners: dict[str, Scanner] = {"layerprint": scoring.layerprint}
    is_whole = not (args.without_peers or args.trial)
    scanners |= {name: PEERS[name] for name in ("Syft", "Trivy") if is_whole}

    results = _measure(
        [
            name
            for name in applications.APPLICATIONS
            if (name in applications.EVALUATED) != args.trial
        ],
        scanners,
    )
    for section, rows in results.items():
        for labels, tally in rows if args.misses else ():
            if labels[-1] not in PEERS:
                print(labels, tally, file=sys.stderr)
        cells = ([*labels, *tally.cells()[:-1]] for labels, tally in rows)
        table = report.table(("Image", "Scanner", *COLUMNS[:-1]), cells)
        report.publish(PAGE, section, table) if is_whole else print(table)
    if not args.trial:
        report.publish(PAGE, "own-code", _own_code())


if __name__ == "__main__":
    main()

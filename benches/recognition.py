"""How well packages are recognised in real installs, beside Syft and Trivy.

python3 -m benches.recognition [--without-peers] [--misses]
"""

import argparse
import sys
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benches import disguises, report, scoring
from benches.scoring import COLUMNS, PEERS, Scanner, Tally
from scripts import models, oci, stacks

PAGE = "recognition"

Row = tuple[list[str], Tally]


def _image(name: str, layers: Callable[[], Sequence[oci.Layer]]) -> Path:
    """Builds an OCI layout, which is cached until disguises.py changes."""
    recipe = Path(disguises.__file__).read_text()
    return stacks.cached(f"image-{name}", recipe, lambda folder: oci.write_image(folder, layers()))


def stacks_image(layers: Callable[[str], list[oci.Layer]], date: str) -> Path:
    """The stacks of one date, as `layers` arranges them."""
    return _image(f"{layers.__name__}-{date}", partial(layers, date))


def _disguised(scanners: dict[str, Scanner]) -> list[Row]:
    rows = []
    for disguise in disguises.DISGUISES:
        tallies = {name: Tally() for name in scanners}
        for date in stacks.DATES:
            truth = {each for each in disguises.truth(date) if each[0] in disguise.ecosystems}
            for name, scanner in scanners.items():
                tallies[name].add(truth, scanner(stacks_image(disguise.layers, date)))
        rows += [([disguise.title, name], tally) for name, tally in tallies.items()]
    return rows


def _other_dates(models_by_date: dict[str, Path]) -> list[Row]:
    rows = []
    for learned, model in models_by_date.items():
        for date in (date for date in stacks.DATES if date != learned):
            tally = Tally()
            found = scoring.layerprint(stacks_image(disguises.deleted, date), model)
            tally.add(disguises.truth(date), found, known=disguises.truth(learned))
            rows.append(([learned, date], tally))
    return rows


def _alarms(own_models: Sequence[Path]) -> list[object]:
    images = [stacks_image(disguises.intact, date) for date in stacks.DATES]
    images += [_image(suite, partial(_debian_layers, suite)) for suite in stacks.DEBIAN_SUITES]
    scans = [scoring.packages(image, model) for image in images for model in (None, *own_models)]
    packages = [package for scan in scans for package in scan]
    alarms = [each["purl"] for each in packages if each["evidence"] in {"Conflict", "Modified"}]
    return [f"Intact images ({len(packages):,} verdicts)", len(alarms), ", ".join(alarms)]


def _false_alarms(own_models: Sequence[Path]) -> str:
    rows = (_alarms(own_models),)
    return report.table(("Input", "False alarms", "Which"), rows)


def _debian(suite: str) -> Path:
    return stacks.debian_base(suite, ("python3", "curl"))


def _debian_layers(suite: str, without: tuple[str, ...] = ()) -> list[oci.Layer]:
    with tempfile.NamedTemporaryFile() as scratch, tarfile.open(_debian(suite)) as whole:
        with tarfile.open(scratch.name, "w") as kept:
            for entry in (entry for entry in whole if not entry.name.startswith(without)):
                kept.addfile(entry, whole.extractfile(entry) if entry.isreg() else None)
        return [oci.layer_from_tar(Path(scratch.name), level=1)]


def _debian_truth(suite: str) -> set[disguises.Release]:
    with tarfile.open(_debian(suite)) as whole:
        status = whole.extractfile("./var/lib/dpkg/status")
        paragraphs = status.read().decode().strip().split("\n\n") if status else []
    fields = [dict(line.partition(": ")[::2] for line in each.splitlines()) for each in paragraphs]
    return {("deb", each["Package"], each["Version"]) for each in fields}


def _flattened_debian() -> list[Row]:
    rows = []
    for suite in stacks.DEBIAN_SUITES:
        layers = partial(_debian_layers, suite, ("./var/lib/dpkg", "./usr/share/doc"))
        found = scoring.layerprint(_image(f"flattened-{suite}", layers), kinds=("deb",))
        tally = Tally()
        tally.add(_debian_truth(suite), found)
        rows.append(([suite], tally))
    return rows


def main() -> None:
    """Measures, and rewrites the tables of docs/benchmarks/recognition.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-peers", action="store_true", help="and leave their table be")
    parser.add_argument("--misses", action="store_true", help="name every miss")
    args = parser.parse_args()

    def table(header: Sequence[str], rows: list[Row]) -> str:
        for labels, tally in rows if args.misses else ():
            if labels[-1] not in PEERS:
                print(labels, tally, file=sys.stderr)
        cells = ([*labels, *tally.cells()] for labels, tally in rows)
        return report.table([*header, *COLUMNS], cells)

    scanners: dict[str, Scanner] = {"layerprint": scoring.layerprint}
    if args.without_peers:
        print(table(("Image", "Scanner"), _disguised(scanners)), flush=True)
    else:
        rows = _disguised(scanners | PEERS)
        report.publish(PAGE, "disguised", table(("Image", "Scanner"), rows))
    with tempfile.TemporaryDirectory() as scratch:
        by_date = {date: Path(scratch, date) for date in stacks.DATES}
        for date, model in by_date.items():
            models.learn(list(models.stack_images(date)), model)
        report.publish(PAGE, "other-dates", table(("Learned", "Scanned"), _other_dates(by_date)))
        report.publish(PAGE, "false-alarms", _false_alarms(list(by_date.values())))
    report.publish(PAGE, "debian", table(("Suite",), _flattened_debian()))


if __name__ == "__main__":
    main()

"""Rebuilds the built-in model, packages.model, from real installs.

python3 -m scripts.models [PART...]    with parts, adds only those to the model as it is
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product
from pathlib import Path

from scripts import bundles, jars, native, oci, stacks
from scripts.paths import BINARY, ROOT

BUILT_IN = ROOT / "crates/scanner/models/packages.model"
# The PraxiPaaS paper's own examples.
PAPER_RELEASES = ("vine==1.3.0", "vine==5.0.0", "fiona==1.9.4", "fiona==1.9.5")
# These fixed High flaws. PyInstaller freezes setuptools without anything that states its version.
FIXED_RELEASES = ("setuptools==70.0.0", "setuptools==78.1.1")
# These packages' sources state no version, so only their native code tells releases apart.
TOLD_BY_NATIVE_CODE = (
    "google-crc32c",
    "kiwisolver",
    "markupsafe",
    "psycopg2-binary",
    "pydantic-core",
)
USUAL_PLATFORM = "x86_64-manylinux_2_36"
OTHER_BUILDS = (
    *((python, USUAL_PLATFORM) for python in ("3.10", "3.12", "3.13", "3.14")),
    ("3.12", "aarch64-manylinux_2_36"),
    ("3.12", "x86_64-unknown-linux-musl"),
)


def stack_images(date: str) -> Iterator[str]:
    """References to the Python and npm stacks of one date."""
    for name in stacks.PYTHON_STACKS:
        yield f"dir:{stacks.python_stack(name, date)}"
    yield f"dir:{stacks.npm_stack(date)}"


def learn(images: Iterable[str], model: Path) -> None:
    """Adds the packages of `images`, by their paths, to the model in a folder."""
    options = ("--no-cache", "--paths-only", "--model", model)
    subprocess.run((BINARY, "learn", "image", *options, *images), check=True)


def learn_files(purl: str, files: Sequence[Path], model: Path) -> None:
    """Adds one release, by its strings, to the model in a folder."""
    command: list[str | Path] = [BINARY, "learn", "program", "--purl", purl, "--model", model]
    subprocess.run([*command, *files], check=True, stdout=subprocess.DEVNULL)


def _other_builds() -> Iterator[str]:
    """Yields installs for other Pythons and platforms, except those that the benchmarks use."""
    locks = list(product(stacks.PYTHON_STACKS, stacks.DATES))
    evaluated = {
        (pin, (stacks.EVALUATED_PYTHONS[date], USUAL_PLATFORM))
        for name, date in locks
        for pin in stacks.locked_pins(name, date)
    }
    pins = sorted({pin for pin, _ in evaluated if pin.split("==")[0] in TOLD_BY_NATIVE_CODE})
    for pin, build in product(pins, OTHER_BUILDS):
        if (pin, build) not in evaluated and (install := stacks.other_build(pin, *build)):
            yield f"dir:{install}"


def _installs(model: Path) -> None:
    images = [image for date in stacks.DATES for image in stack_images(date)]
    pins = (*PAPER_RELEASES, *FIXED_RELEASES)
    images += [f"dir:{stacks.python_install(pin, [pin])}" for pin in pins]
    learn([*images, *_other_builds()], model)


def _debian(model: Path) -> None:
    for suite in stacks.DEBIAN_SUITES:
        with tempfile.TemporaryDirectory() as layout:
            oci.write_image(Path(layout), [oci.layer_from_tar(stacks.debian_base(suite), level=1)])
            learn([f"oci:{layout}"], model)


def _native(model: Path) -> None:
    for build in native.builds("learned"):
        learn_files(build.purl, build.files, model)


def learned_scripts(dates: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """Each script of the npm stacks on `dates`, and of the releases around fixes, with its purl."""
    return chain(*map(bundles.packages_alone, dates), bundles.releases_around_fixes())


def learn_scripts(model: Path, dates: Sequence[str] = stacks.DATES) -> None:
    """Learns the npm stacks' packages by their literals and lines, unless they have too few."""
    for purl, script in learned_scripts(dates):
        command = (BINARY, "learn", "program", "--purl", purl, "--model", model, script)
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode and "too few strings" not in result.stderr:
            raise SystemExit(result.stderr)


PARTS: dict[str, Callable[[Path], None]] = {
    "installs": _installs,
    "debian": _debian,
    "jars": lambda model: learn(jars.learned_images(), model),
    "native": _native,
    "scripts": learn_scripts,
}


def main() -> None:
    """Learns the parts, and replaces the built-in model only after all have succeeded."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parts = parser.parse_args().parts
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        if parts:
            shutil.copy(BUILT_IN, scratch)
        for part in parts or PARTS:
            PARTS[part](Path(scratch))
        shutil.copyfile(Path(scratch, BUILT_IN.name), BUILT_IN)


if __name__ == "__main__":
    main()

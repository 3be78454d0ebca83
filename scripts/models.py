"""Rebuilds the built-in model, models/packages.model, from real installs of the stacks."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from scripts import oci, stacks
from scripts.paths import BINARY, ROOT

MODEL_FILE = "packages.model"
# The PraxiPaaS paper's own examples.
PAPER_RELEASES = ("vine==1.3.0", "vine==5.0.0", "fiona==1.9.4", "fiona==1.9.5")
# Their sources spell out no version, so only their native code tells their releases apart.
TOLD_BY_NATIVE_CODE = (
    "google-crc32c",
    "kiwisolver",
    "markupsafe",
    "psycopg2-binary",
    "pydantic-core",
)
OTHER_BUILDS = (
    *((python, "x86_64-manylinux_2_36") for python in ("3.10", "3.12", "3.13", "3.14")),
    ("3.12", "aarch64-manylinux_2_36"),
    ("3.12", "x86_64-unknown-linux-musl"),
)


def stack_images(date: str) -> Iterator[str]:
    """References to the Python and npm stacks of one date."""
    for name in stacks.PYTHON_STACKS:
        yield f"dir:{stacks.python_stack(name, date)}"
    yield f"dir:{stacks.npm_stack(date)}"


def learn(images: Sequence[str], model: Path) -> None:
    """Adds the packages of `images` to the model in a folder."""
    subprocess.run((BINARY, "learn", "image", "--no-cache", "--model", model, *images), check=True)


def _other_builds() -> Iterator[str]:
    locks = product(stacks.PYTHON_STACKS, stacks.DATES)
    pins = {pin for name, date in locks for pin in stacks.locked_pins(name, date)}
    native = sorted(pin for pin in pins if pin.split("==")[0] in TOLD_BY_NATIVE_CODE)
    installs = (stacks.other_build(pin, *build) for pin, build in product(native, OTHER_BUILDS))
    return (f"dir:{install}" for install in installs if install)


def main() -> None:
    """Learns everything into an empty model, and replaces the built-in one with it."""
    images = [image for date in stacks.DATES for image in stack_images(date)]
    images += [f"dir:{stacks.python_install(pin, [pin])}" for pin in PAPER_RELEASES]
    images += _other_builds()
    with tempfile.TemporaryDirectory() as scratch:
        for suite in stacks.DEBIAN_SUITES:
            layout = Path(scratch, suite)
            oci.write_image(layout, [oci.layer_from_tar(stacks.debian_base(suite))])
            images.append(f"oci:{layout}")
        learn(images, Path(scratch, "model"))
        shutil.copyfile(Path(scratch, "model", MODEL_FILE), ROOT / "models" / MODEL_FILE)


if __name__ == "__main__":
    main()

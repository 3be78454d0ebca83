"""One Django application as three images: as installed, stripped of metadata, and forged."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from scripts import image, oci, stacks
from scripts.cluster import crane

STACK, DATE, LATER_DATE = "shop", "2025-06-15", "2026-11-15"
# Not the Python whose wheels the built-in model learned from.
PYTHON = "3.12"
SITE_PACKAGES = f"usr/local/lib/python{PYTHON}/site-packages"


def _is_metadata(path: str) -> bool:
    return ".dist-info" in path


def versions() -> dict[str, str]:
    """The releases whose files are in every one of the images."""
    pins = (pin.partition("==") for pin in stacks.locked_pins(STACK, DATE))
    return {name: version for name, _, version in pins}


def installs() -> list[Path]:
    """The application's site-packages on its own date and a later one. Downloaded once."""
    return [stacks.python_stack(STACK, date, PYTHON) for date in (DATE, LATER_DATE)]


@cache
def application_layers() -> dict[str, list[oci.Layer]]:
    """Each image's name, and its layers above the base."""
    current, later = installs()
    installed = {SITE_PACKAGES: current}
    newer_metadata = {
        f"{SITE_PACKAGES}/{folder.name}": folder
        for folder in sorted(later.glob("*.dist-info"))
        if folder.name.split("-")[0].lower() in ("django", "requests", "urllib3")
    }
    stripped = oci.layer(installed, lambda path: not _is_metadata(path))
    return {
        "shop": [oci.layer(installed)],
        "shop-stripped": [stripped],
        "shop-forged": [stripped, oci.layer(newer_metadata)],
    }


def push(registry: str, name: str, layers: Sequence[oci.Layer], scratch: Path) -> tuple[str, str]:
    """Pushes `layers` on a minimal base, and returns the image's reference and digest."""
    digest = oci.write_image(scratch / name, [image.runtime_layer(), *layers])
    reference = f"{registry}/{name}:1"
    crane("push", scratch / name, reference)
    return reference, digest

"""Pushes target/image to a registry, and installs or upgrades the chart with it."""

import argparse
import json
import subprocess
import sys

from scripts.image import LAYOUT, VERSION
from scripts.paths import ROOT

CHART = ROOT / "charts/layerprint"
RELEASE = "layerprint"


def split_tag(image: str) -> tuple[str, str]:
    """The repository and the tag, which may be empty. A registry's port is no tag."""
    repository, colon, tag = image.rpartition(":")
    return (repository, tag) if colon and "/" not in tag else (image, "")


def _run(action: str, *command: str) -> None:
    if subprocess.run(command, check=False).returncode:
        sys.exit(f"could not {action}")


def main() -> None:
    """Pushes and installs, with Docker's or crane's credentials and kubectl's current context."""
    parser = argparse.ArgumentParser(prog="make install", description=__doc__)
    parser.add_argument("--namespace", default="layerprint")
    parser.add_argument("--plain-http", action="store_true")
    parser.add_argument("image")
    parser.add_argument("helm_flags", nargs="*")
    args = parser.parse_args()

    digest = json.loads((LAYOUT / "index.json").read_text())["manifests"][0]["digest"]
    repository, tag = split_tag(args.image)
    tag = tag or f"{VERSION}-{digest.removeprefix('sha256:')[:12]}"
    push = ("crane", "push", f"--insecure={args.plain_http}", str(LAYOUT), f"{repository}:{tag}")
    _run(f"push to {repository}", *push)
    _run(
        "install the chart",
        *("helm", "upgrade", "--install", RELEASE, str(CHART), "--wait"),
        *("--namespace", args.namespace, "--create-namespace", "--reset-then-reuse-values"),
        *("--set-string", f"image.repository={repository},image.tag={tag},image.digest={digest}"),
        *args.helm_flags,
    )


if __name__ == "__main__":
    main()

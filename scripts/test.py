"""Runs every test suite that this machine can, and says which it could not.

A folder of tests/ with a main.rs is a Cargo test binary; one with a __main__.py is a Python
program. Suites named conformance_* need public data sets, and `make conformance` runs them.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from scripts.paths import ROOT, TOOLS

# A suite whose source names one of these needs a program that only apt can provide.
DEBIAN_PROGRAMS = {
    "docker-registry": ("Registry", "node.isolate"),
    "promtool": ("promtool",),
    "umoci": ("umoci",),
    "chromium": ("chromium",),
    "containerd": ("node.isolate",),
}
NODE_SUITE = "node"
# Rust tests that need root stand in modules of this name.
ROOT_MODULE = "as_root::"


def _obstacle(suite: Path) -> str | None:
    if suite.name == NODE_SUITE and os.geteuid() != 0:
        return "a kubelet needs root"
    source = "".join(file.read_text() for kind in ("*.rs", "*.py") for file in suite.rglob(kind))
    for program, mentions in DEBIAN_PROGRAMS.items():
        if not shutil.which(program) and any(mention in source for mention in mentions):
            return f"{program} is not on PATH"
    return None


def main() -> None:
    """Exits with an error if any suite that ran failed."""
    cargo = ["cargo", "test", "--release", "--locked", "--no-fail-fast", "--lib"]
    commands, skipped = [cargo], []
    for suite in sorted(ROOT.glob("tests/*/")):
        is_rust, is_python = (suite / "main.rs").exists(), (suite / "__main__.py").exists()
        if suite.name.startswith("conformance_") or not (is_rust or is_python):
            continue
        if obstacle := _obstacle(suite):
            skipped.append(f"tests/{suite.name}: {obstacle}")
        elif is_rust:
            cargo += ["--test", suite.name]
        else:
            commands.append([str(TOOLS / "python/bin/python"), "-m", f"tests.{suite.name}"])
    if os.geteuid() != 0:
        cargo += ["--", "--skip", ROOT_MODULE]
        skipped.append(f"the tests named {ROOT_MODULE}*: installing a distribution needs root")

    failed = [each for each in commands if subprocess.run(each, cwd=ROOT, check=False).returncode]
    for reason in skipped:
        print(f"Skipped {reason}", file=sys.stderr)
    if failed:
        sys.exit("\n".join(f"Failed: {' '.join(command)}" for command in failed))


if __name__ == "__main__":
    main()

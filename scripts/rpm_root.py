"""A root file system with packages that rpm built and recorded, in each kind of database.

    python3 -m scripts.rpm_root sqlite|ndb|bdb    prints its folder

The folder holds `root`, and `listed.txt` with the names and versions that `rpm -qa` printed.
"""

import argparse
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from importlib.metadata import Distribution
from pathlib import Path

from scripts import stacks, tools
from scripts.paths import TOOLS

BACKENDS = ("sqlite", "ndb", "bdb")
STACK = ("cloud", "2025-06-15")
SITE = "usr/lib/python3.11/site-packages"
QUERY = r"%{NAME} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n"
OS_RELEASE = 'ID="almalinux"\nVERSION_ID="9.4"\n'
SPEC = """
%global __os_install_post %{nil}
%global _binary_payload w0.gzdio
%global _build_id_links none
%global debug_package %{nil}
Name: greeter
Epoch: 2
Version: 1.4
Release: 3.el9
Summary: Greets
License: Apache-2.0 WITH LLVM-exception
AutoReqProv: no
%description
%install
cp -R %{contents}/. %{buildroot}
%files
/usr/bin/greeter
%config /etc/os-release
%package erased
Summary: Is installed and then erased
%description erased
%files erased
"""
SUBPACKAGE = """
%package -n {name}
Summary: {name}
Version: {version}
AutoReqProv: no
%description -n {name}
%files -n {name}
{files}
"""


def _tool(name: str, *arguments: str | Path, stdin: str | None = None) -> str:
    tools.conda("rpm", ("rpm-tools=4",))
    command = (TOOLS.resolve() / "rpm/bin" / name, *arguments)
    return subprocess.run(
        command, check=True, text=True, input=stdin, stdout=subprocess.PIPE
    ).stdout


def _packages() -> Path:
    """Builds an rpm for each package of a Python stack. The folder holds `contents` and `rpms`."""
    site = stacks.python_stack(*STACK)

    def build(folder: Path) -> None:
        contents, spec = folder / "contents", SPEC
        shutil.copytree(site, contents / SITE, ignore=shutil.ignore_patterns("bin"))
        for path, text in (("etc/os-release", OS_RELEASE), ("usr/bin/greeter", "echo hello\n")):
            (contents / path).parent.mkdir()
            (contents / path).write_text(text)
        for each in Distribution.discover(path=[str(contents / SITE)]):
            paths = [f"{SITE}/{path}" for path in each.files or ()]
            files = "\n".join(f'"/{path}"' for path in paths if (contents / path).exists())
            name = f"python3-{each.name.lower()}"
            spec += SUBPACKAGE.format(name=name, version=each.version, files=files)
        (folder / "greeter.spec").write_text(spec)
        settings = (f"_topdir {folder}/work", f"_rpmdir {folder}/rpms", f"contents {contents}")
        defines = [f"--define={setting}" for setting in (*settings, f"_tmppath {folder}")]
        _tool("rpmbuild", "--quiet", "-bb", *defines, folder / "greeter.spec")

    return stacks.cached("rpms", SPEC + SUBPACKAGE + site.name, build)


def _copy_to_berkeley(source: Path, target: Path) -> None:
    """Copies rpm's headers with Berkeley DB's loader, since rpm can no longer write that format."""
    with closing(sqlite3.connect(source)) as database:
        rows = database.execute("SELECT hnum, blob FROM Packages").fetchall()
    counter = (0, len(rows).to_bytes(4, "little"))
    items = (
        f" {key.to_bytes(4, 'little').hex()}\n {blob.hex()}\n" for key, blob in (counter, *rows)
    )
    header = "VERSION=3\nformat=bytevalue\ntype=hash\ndb_pagesize=4096\nHEADER=END\n"
    _tool("db_load", target, stdin=f"{header}{''.join(items)}DATA=END\n")


def rpm_root(backend: str) -> Path:
    """The folder for one of `BACKENDS`."""
    packages = _packages()

    def install(folder: Path) -> None:
        shutil.copytree(packages / "contents", folder / "root")
        target = folder / "root/var/lib/rpm"
        with tempfile.TemporaryDirectory() as scratch:
            written = "sqlite" if backend == "bdb" else backend
            rpm = ("rpm", "--dbpath", scratch, f"--define=_db_backend {written}")
            change = (*rpm, "--justdb", "--nodeps", "--noplugins")
            _tool(*change, "--install", *sorted(packages.glob("rpms/*/*.rpm")))
            _tool(*change, "--erase", "greeter-erased")
            (folder / "listed.txt").write_text(_tool(*rpm, "-qa", "--queryformat", QUERY))
            if backend == "bdb":
                target.mkdir(parents=True)
                _copy_to_berkeley(Path(scratch, "rpmdb.sqlite"), target / "Packages")
            else:
                shutil.copytree(scratch, target)

    return stacks.cached(f"rpm-{backend}", packages.name, install)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=BACKENDS)
    print(rpm_root(parser.parse_args().backend))

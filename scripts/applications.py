"""Real installs that the built-in model never learned, for tests and benchmarks.

python3 -m scripts.applications NAME [FORM]    prints the install's folder
python3 -m scripts.applications --lock         rewrites their lock files
"""

import argparse
import shutil
import subprocess
import sys
import zipapp
from collections.abc import Callable
from pathlib import Path

from scripts import stacks, tools
from scripts.paths import ROOT, TOOLS

LOCKS = ROOT / "tests/applications"
DATE = "2025-10-15"
# Forged installs take their metadata from this older date.
DONOR_DATE = "2024-07-15"
# Each application lists what it installs and what its program imports. The recognition rules were
# written against the applications that are not in EVALUATED.
APPLICATIONS = {
    "trial": (
        "flask python-dotenv pyserial protobuf",
        "flask dotenv serial google.protobuf.any_pb2",
    ),
    "portal": (
        "pyramid waitress wtforms marshmallow tinydb passlib babel bleach markdown tenacity "
        "structlog prometheus-client pymongo elasticsearch sentry-sdk",
        "pyramid.config waitress wtforms marshmallow tinydb passlib.hash bleach markdown tenacity "
        "structlog prometheus_client pymongo",
    ),
    "crawler": (
        "scrapy beautifulsoup4 aiohttp openpyxl python-docx html5lib tqdm",
        "bs4 aiohttp openpyxl docx html5lib tqdm",
    ),
    "notebook": (
        "jupyter-server ipykernel rich typer pytest black",
        "rich.console typer jsonschema tornado.web zmq traitlets",
    ),
    "docs": (
        "sphinx mkdocs myst-parser pylint coverage pre-commit twine",
        "docutils.core markdown_it astroid coverage jinja2 requests_toolbelt keyring",
    ),
    "service": (
        "litestar sanic asyncpg orjson loguru authlib apscheduler pika kafka-python graphene "
        "hypercorn slack-sdk stripe",
        "sanic asyncpg orjson loguru authlib.jose apscheduler.job pika kafka graphene slack_sdk",
    ),
    "automation": (
        "ansible-core netmiko docker hvac ldap3 gitpython jira xlsxwriter reportlab pypdf "
        "azure-storage-blob pymysql",
        "docker hvac ldap3 git jira xlsxwriter reportlab.pdfgen.canvas pypdf pymysql",
    ),
}
EVALUATED = ("docs", "service", "automation")
FREEZERS = ("pyinstaller==6.16.0", "pex==2.59.5")


def pins(name: str, date: str = DATE) -> list[str]:
    """The `name==version` lines of an application."""
    return (LOCKS / f"{name}-{date}.txt").read_text().split()


def installed(name: str, date: str = DATE) -> Path:
    """Returns the application's site-packages folder."""
    return stacks.python_install(f"{name}-{date}", pins(name, date))


def _run(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, check=True, cwd=cwd, stdout=sys.stderr)


def _write_program(name: str, folder: Path) -> Path:
    """A main module, with a package of the application's own beside it."""
    imports = APPLICATIONS[name][1].split()
    (folder / "storefront").mkdir(parents=True)
    (folder / "storefront/__init__.py").write_text("TITLE = 'Store'\n")
    main = folder / "__main__.py"
    main.write_text("".join(f"import {module}\n" for module in (*imports, "storefront")))
    return main


def freezers() -> Path:
    """The folder that PyInstaller and pex are installed into."""

    def install(folder: Path) -> None:
        options = ("--quiet", "--native-tls", "--python", sys.executable, "--exclude-newer", DATE)
        _run("uv", "pip", "install", *options, "--target", folder, *FREEZERS)

    return stacks.cached("freezers", " ".join(FREEZERS), install)


def _freezer(*arguments: str | Path, cwd: Path) -> None:
    """Runs a freezer in an empty environment, so that it takes none of this machine's packages."""
    _run(sys.executable, "-m", "venv", "--without-pip", cwd / "python")
    _run("env", f"PYTHONPATH={freezers()}", cwd / "python/bin/python", "-m", *arguments, cwd=cwd)


def _pyinstaller(name: str, folder: Path, mode: str) -> None:
    main = _write_program(name, folder / "source").rename(folder / "source/start.py")
    options = (mode, "--log-level=ERROR", "--name=app", f"--paths={installed(name)}")
    _freezer("PyInstaller", *options, f"--distpath={folder / 'app'}", main, cwd=folder)


def _pex(name: str, folder: Path) -> None:
    _write_program(name, folder / "source")
    (folder / "app").mkdir()
    environment = folder / "venv"
    _run(sys.executable, "-m", "venv", "--without-pip", environment)
    site = next(environment.glob("lib/*/site-packages"))
    shutil.copytree(installed(name), site, dirs_exist_ok=True)
    options = ("--no-compile", "--no-transitive", f"--pex-root={folder / 'cache'}")
    inputs = (f"--venv-repository={environment}", *pins(name))
    _freezer("pex", *inputs, *options, "-o", folder / "app/app.pex", cwd=folder)


def _zipapp(name: str, folder: Path) -> None:
    source = folder / "source"
    shutil.copytree(installed(name), source, ignore=shutil.ignore_patterns("*.dist-info"))
    _write_program(name, source)
    (folder / "app").mkdir()
    zipapp.create_archive(source, folder / "app/app", "/usr/bin/env python3", compressed=True)


FORMS: dict[str, Callable[[str, Path], None]] = {
    "onefile": lambda name, folder: _pyinstaller(name, folder, "--onefile"),
    "onedir": lambda name, folder: _pyinstaller(name, folder, "--onedir"),
    "pex": _pex,
    "zipapp": _zipapp,
}


def frozen(name: str, form: str) -> Path:
    """A folder with the application as one program. The freezer's own notes lie beside it."""
    recipe = " ".join((*pins(name), *FREEZERS, *APPLICATIONS[name], DATE))
    return stacks.cached(f"{name}-{form}", recipe, lambda it: FORMS[form](name, it)) / "app"


def gems() -> Path:
    """The home of the gems that come with Ruby."""
    tools.conda("ruby", ("ruby=3.4",))
    return next(TOOLS.glob("ruby/**/specifications/rake-*.gemspec")).parent.parent


def _lock() -> None:
    LOCKS.mkdir(exist_ok=True)
    for name, (wanted, _) in APPLICATIONS.items():
        for date in (DATE, DONOR_DATE):
            options = ("--exclude-newer", date, "--no-header", "--no-annotate", "--quiet")
            python = ("--native-tls", "--python-version", stacks.LEARNED_PYTHON, "--only-binary")
            resolved = subprocess.run(
                ("uv", "pip", "compile", "-", *options, *python, ":all:"),
                input=wanted.replace(" ", "\n"),
                check=True,
                text=True,
                stdout=subprocess.PIPE,
            )
            (LOCKS / f"{name}-{date}.txt").write_text(resolved.stdout)


def main() -> None:
    """Prints the folder of one install, or rewrites the lock files."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", choices=[*APPLICATIONS, "gems"], default="trial")
    parser.add_argument("form", nargs="?", choices=[*FORMS, "donor"])
    parser.add_argument("--lock", action="store_true")
    args = parser.parse_args()
    if args.lock:
        _lock()
    elif args.name == "gems":
        print(gems())
    elif args.form in FORMS:
        print(frozen(args.name, args.form))
    else:
        print(installed(args.name, DONOR_DATE if args.form else DATE))


if __name__ == "__main__":
    main()

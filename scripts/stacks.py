"""Real installs of the applications that tests, benchmarks and the built-in model are made of.

python3 -m scripts.stacks NAME DATE [--python 3.12]    prints the install's folder
python3 -m scripts.stacks --lock                       rewrites the lock files in stacks/
"""

import argparse
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from pathlib import Path

from scripts.paths import CACHE, ROOT

LOCKS = ROOT / "stacks"
DATES = ("2024-01-15", "2025-06-15", "2026-11-15")
PYTHON_STACKS = {
    "shop": "django djangorestframework celery redis psycopg2-binary gunicorn pillow requests",
    "api": "fastapi uvicorn sqlalchemy alembic httpx jinja2 pyjwt cryptography",
    "cloud": "boto3 google-cloud-storage kubernetes paramiko pyyaml click",
    "science": "numpy pandas scipy scikit-learn matplotlib",
    "tools": "pip setuptools wheel",
}
NPM_STACK = "site"
NPM_STACKS = {
    NPM_STACK: "express lodash axios jsonwebtoken",
    "front": "react react-dom vue jquery moment dompurify",
}
# No model learns the npm stacks of these dates. Ranges were tuned on the first three.
UNLEARNED_NPM_DATES = ("2022-06-15", "2023-03-15", "2024-10-15", "2023-09-15", "2026-04-15")
# These tools make or scan bundles of the stacks. They are locked at the last date.
NPM_TOOLS = {
    "esbuild": "esbuild",
    "bundlers": "webpack rollup @rollup/plugin-commonjs @rollup/plugin-json "
    "@rollup/plugin-node-resolve @rollup/plugin-replace @rollup/plugin-terser @vercel/ncc next",
    # Retire.js has its signatures only online, and this package has a copy of them.
    "retire": "retire @salesforce/code-analyzer-retirejs-engine",
}
DEBIAN_SUITES = ("bookworm", "trixie")
DEBIAN_PACKAGES = ("python3", "curl", "git", "ca-certificates")
DEBIAN_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"
# The built-in model learns from this Python's wheels; evaluations install another's.
LEARNED_PYTHON = "3.11"
EVALUATED_PYTHONS = dict(zip(DATES, ("3.10", "3.13", "3.12"), strict=True))


def _run(
    *command: str | Path,
    cwd: Path | None = None,
    stdin: str | None = None,
    stderr: int | None = None,
) -> None:
    subprocess.run(
        command, check=True, cwd=cwd, input=stdin, text=True, stdout=sys.stderr, stderr=stderr
    )


def cached(name: str, recipe: str, build: Callable[[Path], object]) -> Path:
    """Has `build` fill a folder once for each `recipe`, however many processes ask."""
    folder = CACHE / "stacks" / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{folder}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            unfinished = Path(f"{folder}.unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            build(unfinished)
            unfinished.rename(folder)
    return folder


def _uv(*arguments: str | Path, python: str, stdin: str, stderr: int | None = None) -> None:
    _run(
        *("uv", "pip", *arguments, "--quiet", "--native-tls", "--cache-dir", CACHE / "uv"),
        *("--python", sys.executable, "--python-version", python, "--only-binary", ":all:"),
        stdin=stdin,
        stderr=stderr,
    )


def python_install(name: str, pins: Sequence[str], python: str = LEARNED_PYTHON) -> Path:
    """A site-packages folder with exactly the releases in `pins`, without bytecode."""
    requirements = "\n".join(pins)

    def install(folder: Path) -> None:
        options = ("--no-deps", "--link-mode", "copy", "--target", folder, "--requirements", "-")
        _uv("install", *options, python=python, stdin=requirements)
        (folder / ".lock").unlink(missing_ok=True)

    return cached(f"{name}-py{python}", requirements, install)


def other_build(pin: str, python: str, platform: str) -> Path | None:
    """An install of one release for another Python or platform, if it has a wheel for that."""

    def install(folder: Path) -> None:
        options = ("--no-deps", "--python-platform", platform, "--target", folder, "-r", "-")
        try:
            _uv("install", *options, python=python, stdin=pin, stderr=subprocess.PIPE)
        except subprocess.CalledProcessError as error:
            if "no usable wheels" not in " ".join(error.stderr.split()):
                raise SystemExit(error.stderr) from error

    folder = cached(f"{pin}-py{python}-{platform}", pin, install)
    return folder if any(folder.glob("*.dist-info")) else None


def locked_pins(name: str, date: str) -> list[str]:
    """The `name==version` lines of a Python stack."""
    return (LOCKS / f"{name}-{date}.txt").read_text().split()


def python_stack(name: str, date: str, python: str = LEARNED_PYTHON) -> Path:
    """The site-packages folder of a stack as it resolved on `date`."""
    return python_install(f"{name}-{date}", locked_pins(name, date), python)


def wheels(purpose: str) -> Path:
    """Wheels with native libraries inside, for `tuning` or `evaluation`, for this interpreter."""
    pins = (LOCKS / f"wheels-{purpose}.txt").read_text().split()
    return python_install(f"wheels-{purpose}", pins, "{}.{}".format(*sys.version_info))


def with_bytecode(install: Path, *, beside: bool = False) -> Path:
    """A copy with `__pycache__` folders as pip leaves them, or with each .pyc `beside` its .py."""

    def compile_copy(folder: Path) -> None:
        shutil.copytree(install, folder, dirs_exist_ok=True)
        command = (sys.executable, "-W", "ignore", "-m", "compileall", "-qq", "-j", "0")
        # Like pip, pass over the few test files that are not valid Python.
        options = ("--invalidation-mode", "timestamp", *(["-b"] if beside else []))
        subprocess.run((*command, *options, folder), check=False)

    return cached(
        f"{install.name}-compiled{'-beside' if beside else ''}", sys.version, compile_copy
    )


def _npm(folder: Path, name: str, *arguments: str) -> None:
    dependencies = dict.fromkeys((NPM_STACKS | NPM_TOOLS)[name].split(), "*")
    manifest = {"name": name, "private": True, "dependencies": dependencies}
    (folder / "package.json").write_text(json.dumps(manifest))
    options = ("--silent", "--ignore-scripts", "--no-audit", "--omit-lockfile-registry-resolved")
    _run("npm", *arguments, *options, "--cache", CACHE / "npm", cwd=folder)


def npm_stack(date: str, name: str = NPM_STACK) -> Path:
    """An application's folder, with the `node_modules` that it resolved to on `date`."""
    lock = (LOCKS / f"{name}-{date}.json").read_text()

    def install(folder: Path) -> None:
        (folder / "package-lock.json").write_text(lock)
        _npm(folder, name, "ci")

    return cached(f"{name}-{date}", lock, install)


def npm_releases_around_fixes() -> Path:
    """A folder with each release of `around-fixes.txt` in a `node_modules` of its own."""
    releases = (LOCKS / "around-fixes.txt").read_text().split()

    def install(folder: Path) -> None:
        packages = {}
        for release in releases:
            name, _, version = release.rpartition("@")
            home = f"{release}/node_modules/{name}"
            (folder / home).mkdir(parents=True)
            _run("npm", "pack", "--silent", "--cache", CACHE / "npm", release, cwd=folder / release)
            archive = next((folder / release).glob("*.tgz"))
            options = ("--strip-components=1", "--warning=no-unknown-keyword")
            _run("tar", "-xf", archive, *options, "-C", folder / home)
            packages[home] = {"version": version}
        (folder / "package-lock.json").write_text(json.dumps({"packages": packages}))

    return cached("around-fixes", " ".join(releases), install)


def debian_base(suite: str, packages: Sequence[str] = DEBIAN_PACKAGES) -> Path:
    """A tarball of a minimal Debian with `packages`. Needs mmdebstrap, and takes a minute."""

    def bootstrap(folder: Path) -> None:
        include = [f"--include={','.join(packages)}"] if packages else []
        mode = "root" if os.geteuid() == 0 else "unshare"
        options = ("--quiet", "--variant=minbase", f"--mode={mode}", *include)
        _run("mmdebstrap", *options, suite, folder / "rootfs.tar")

    return cached(suite, " ".join(packages), bootstrap) / "rootfs.tar"


def download_debs(suite: str, arch: str, packages: Iterable[str], scratch: Path) -> None:
    """Fetches into `scratch` those of `packages` that the suite has, from this machine's mirror."""
    query = ("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    mirrors = subprocess.check_output(query, text=True).split()
    mirror = next(uri for uri in mirrors if uri.rstrip("/").endswith("/debian"))
    (scratch / "sources.list").write_text(f"deb [signed-by={DEBIAN_KEYS}] {mirror} {suite} main\n")
    (scratch / "lists/partial").mkdir(parents=True)
    settings = {
        "Dir::Etc::SourceList": scratch / "sources.list",
        "Dir::Etc::SourceParts": "/dev/null",
        "Dir::State::Lists": scratch / "lists",
        "Dir::State::Status": "/dev/null",
        "Dir::Cache": scratch,
        "APT::Architecture": arch,
        "APT::Architectures": arch,
        "APT::Sandbox::User": "",
        "Acquire::Languages": "none",
    }
    options = [f"-o{key}={value}" for key, value in settings.items()]
    subprocess.run(("apt-get", "-qq", *options, "update"), check=True)
    known = subprocess.check_output(("apt-cache", *options, "pkgnames"), text=True).split()
    wanted = sorted(set(packages) & set(known))
    subprocess.run(("apt-get", "-qq", *options, "download", *wanted), check=True, cwd=scratch)


def _lock() -> None:
    for date in DATES:
        for name, packages in PYTHON_STACKS.items():
            lock = LOCKS / f"{name}-{date}.txt"
            options = ("--exclude-newer", date, "--no-header", "--no-annotate", "--upgrade")
            wanted = packages.replace(" ", "\n")
            _uv("compile", "-", *options, "-o", lock, python=LEARNED_PYTHON, stdin=wanted)
        for name in (*NPM_STACKS, *(NPM_TOOLS if date == DATES[-1] else ())):
            _lock_npm(name, date)
    for name, date in product(NPM_STACKS, UNLEARNED_NPM_DATES):
        _lock_npm(name, date)


def _lock_npm(name: str, date: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _npm(Path(scratch), name, "install", "--package-lock-only", "--before", date)
        shutil.copy(Path(scratch, "package-lock.json"), LOCKS / f"{name}-{date}.json")


def main() -> None:
    """Prints the folder of one install, or rewrites the lock files."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", help="a stack, or one pin such as vine==5.0.0")
    parser.add_argument(
        "date", nargs="?", choices=(*DATES, *UNLEARNED_NPM_DATES), default=DATES[-1]
    )
    parser.add_argument("--python", default=LEARNED_PYTHON)
    parser.add_argument("--bytecode", action="store_true")
    parser.add_argument("--lock", action="store_true")
    args = parser.parse_args()
    if args.lock:
        _lock()
    elif args.name in NPM_STACKS:
        print(npm_stack(args.date, args.name))
    elif args.name is None:
        parser.error("name a stack")
    else:
        if args.name in PYTHON_STACKS:
            install = python_stack(args.name, args.date, args.python)
        else:
            install = python_install(args.name, [args.name], args.python)
        print(with_bytecode(install) if args.bytecode else install)


if __name__ == "__main__":
    main()

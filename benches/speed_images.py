"""The images that the speed benchmark scans, built from real installs and cached.

python3 -m benches.speed_images [NAME...]    builds them and prints their folders
"""

import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from functools import cache
from itertools import count, islice
from pathlib import Path

from benches import disguises
from scripts import bundles, jars, native, oci, stacks
from scripts.paths import CACHE

DATE = "2025-06-15"
SUITE = "bookworm"
SERVER_PROGRAMS = ("kube-apiserver", "etcd", "helm", "kubectl")
OTHER_PROGRAMS = ("kube-controller-manager", "kubelet", "prometheus", "syft", "trivy", "uv")
# The files are small, so that their number is the cost. Another image measures bytes.
SMALL_FILE_BYTES = 2048


def _program(name: str) -> Path:
    found = shutil.which(name)
    if found is None:
        raise SystemExit(f"{name} is not on PATH")
    return Path(found).resolve()


@cache
def _debian() -> oci.Layer:
    return oci.layer_from_tar(stacks.debian_base(SUITE))


@cache
def _python(*names: str) -> oci.Layer:
    installs = {name: stacks.with_bytecode(stacks.python_stack(name, DATE)) for name in names}
    return oci.layer({f"opt/{k}/lib/python3.11/site-packages": v for k, v in installs.items()})


def _web() -> list[oci.Layer]:
    return [_python("tools"), _python("shop", "api", "cloud")]


@cache
def _node() -> list[oci.Layer]:
    npm = _program("npm").parent.parent
    runtime = {"usr/local/bin/node": _program("node"), "usr/local/lib/node_modules/npm": npm}
    return [oci.layer(runtime), oci.layer({"app": stacks.npm_stack(DATE)})]


@cache
def _java() -> list[oci.Layer]:
    def extract_runtime(folder: Path) -> None:
        options = ("--quiet", "--variant=extract", "--include=openjdk-17-jre-headless")
        subprocess.run(("mmdebstrap", *options, SUITE, folder / "root"), check=True)

    runtime = stacks.cached("jre", SUITE, extract_runtime) / "root/usr/lib/jvm"
    return [oci.layer({"opt/java": runtime}), oci.layer({"opt/spark/jars": jars.spark_jars()})]


@cache
def _programs(*names: str) -> oci.Layer:
    return oci.layer({f"usr/local/bin/{name}": _program(name) for name in names})


def _native() -> oci.Layer:
    """Servers and libraries that no package owns."""
    files = (file for build in native.builds("evaluation") for file in build.files)
    return oci.layer({f"opt/{number}/{file.name}": file for number, file in enumerate(files)})


def _many_files(total: int) -> oci.Layer:
    """The Node application's manifests and small files, installed again and again."""
    app = stacks.npm_stack(DATE)
    small = {
        path.relative_to(app): path.read_bytes()
        for path in sorted(app.rglob("*"))
        if path.is_file()
        and (path.name == "package.json" or path.stat().st_size < SMALL_FILE_BYTES)
    }
    files = ((f"srv/app{copy}/{path}", data) for copy in count() for path, data in small.items())
    with tempfile.NamedTemporaryFile() as scratch:
        with tarfile.open(scratch.name, "w", format=tarfile.GNU_FORMAT) as tar:
            for name, data in islice(files, total):
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
        return oci.layer_from_tar(Path(scratch.name))


def _everything() -> list[oci.Layer]:
    programs = [_programs(*SERVER_PROGRAMS), _programs(*OTHER_PROGRAMS)]
    return [_debian(), *_web(), _python("science"), *_node(), *_java(), *programs]


RECIPES: dict[str, Callable[[], list[oci.Layer]]] = {
    "debian": lambda: [_debian()],
    "python": lambda: [_debian(), *_web()],
    "science": lambda: [_debian(), *_web(), _python("science")],
    "stripped": lambda: [_debian(), *disguises.deleted(DATE)],
    "node": lambda: [_debian(), *_node()],
    "java": lambda: [_debian(), *_java()],
    "go": lambda: [_programs(*SERVER_PROGRAMS)],
    "native": lambda: [_debian(), _native()],
    "bundles": lambda: [oci.layer({"app": bundles.heavy_folder()})],
    "2gb": _everything,
    "50k-files": lambda: [_many_files(50_000)],
    "500k-files": lambda: [_many_files(500_000)],
}


def layout(name: str) -> Path:
    """The OCI layout of the image called `name`. Delete the folder to have it built again."""
    folder = CACHE / "speed" / name
    if not (folder / "oci-layout").exists():
        print(f"building {name}", file=sys.stderr, flush=True)
        oci.write_image(folder, RECIPES[name]())
    return folder


if __name__ == "__main__":
    for wanted in sys.argv[1:] or RECIPES:
        print(layout(wanted), flush=True)

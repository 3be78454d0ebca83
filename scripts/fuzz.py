"""Seeds each fuzz target with valid input and runs it. Needs `cargo install --locked cargo-fuzz`.

python3 -m scripts.fuzz [--seconds 180] [TARGET...]
"""

import argparse
import gzip
import io
import json
import re
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

from scripts.paths import ROOT
from scripts.rpm_root import rpm_root

FUZZ = ROOT / "fuzz"
# Without a sanitizer, cargo-fuzz works on stable Rust; the parsers have no unsafe code.
BUILD = ("--sanitizer", "none", "--codegen-units", "16")
DATABASE_BYTES = 96 << 10
STATUS = b"Package: a\nStatus: install ok installed\nSource: b (1)\nVersion: 2\nConffiles:\n /c 0\n"
METADATA = b"Name: a\nVersion: 1\nLicense: (GPLv2+ or MIT)\nClassifier: License :: MIT License\n"
MANIFEST = b'{"name": "a", "version": "1", "license": ["MIT"], "channel": "x/y", "files": ["a"]}'
FILES = {
    "etc/os-release": b'ID=debian\nVERSION_ID="12"\n',
    "var/lib/dpkg/status": STATUS,
    "var/lib/dpkg/info/a.list": b"/c\n/s/a-1.dist-info/METADATA\n",
    "usr/share/doc/a/copyright": b"License: GPL-2+\n/usr/share/common-licenses/GPL-2\n",
    "s/a-1.dist-info/METADATA": METADATA,
    "s/a-1.dist-info/RECORD": b'a/__init__.py,,1\n"a/_vendor/vendor.txt",,\n',
    "s/a/__init__.py": b"\n",
    "s/a/_vendor/vendor.txt": b"b[c]==1 # d\n",
    "conda-meta/a-1-0.json": MANIFEST,
    "node_modules/a/package.json": MANIFEST,
    "node_modules/a/node_modules/@b/c/package.json": MANIFEST,
    "composer/installed.json": b'{"packages": [%s]}' % MANIFEST,
    "a.deps.json": b'{"libraries": {"a/1": {"type": "package"}}}',
    "specifications/a-1.gemspec": b's.name = %q{a}\ns.version = "1"\ns.licenses = ["MIT"]\n',
    "lib/apk/db/installed": b"P:a\nV:1\no:b\nL:MIT\nF:etc\nR:os-release\n",
    "var/lib/rpmmanifest/container-manifest-2": b"a\t1-1\t0\t0\tv\t1\t0\tx\t1\tb-1-1.src.rpm\n",
    "jdk/release": b'JAVA_VERSION="21"\n',
}
GO_MODULES = (
    bytes.fromhex("3077af0c9274080241e1c107e6d618e6")
    + b"path\ta\nmod\ta\t(devel)\ndep\tb\tv1\n=>\tc\tv2\nbuild\t-ldflags=-X main.version=1.0.0\n"
    + bytes.fromhex("f932433186182072008242104116d8f2")
)


def _jar(inner: bytes, method: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Bundle-SymbolicName: a.b.\r\n c\r\n")
        jar.writestr("META-INF/maven/a/pom.properties", "groupId=a\nartifactId=b\nversion=1")
        jar.writestr("META-INF/maven/a/pom.xml", "<license><name>MIT</name></license>")
        jar.writestr("EGG-INFO/PKG-INFO", METADATA)
        jar.writestr("c-1.2-d-3.4.jar", inner)
    return buffer.getvalue()


def _elf(constants: bytes, data: bytes, tail: bytes = b"") -> bytes:
    """Constants at 256 and writable data at 512, each loaded at its own offset."""
    header = b"\x7fELF\x02\x01".ljust(32, b"\0") + struct.pack("<Q16xH6x", 64, 2)
    for flags, offset in ((4, 256), (6, 512)):
        header += struct.pack("<II6Q", 1, flags, offset, offset, offset, 256, 256, 16)
    return b"".join(part.ljust(256, b"\0") for part in (header, constants, data)) + tail


def _programs() -> list[bytes]:
    marker = b"\xff Go buildinf:\x08"
    inline = b"\x02".ljust(17, b"\0") + b"\x06go1.22" + bytes([len(GO_MODULES)]) + GO_MODULES
    pointers = b"\0" + struct.pack("<4Q", 544, 0, 256, 6)
    crates = {"packages": [{"name": "a", "version": "1.0.0", "source": "local", "root": True}]}
    return [
        _elf(b"", marker + inline),
        _elf(b"go1.13" + GO_MODULES, marker + pointers),
        _elf(b"node.js/v20.1.0\0 3.11.2\0", b"", zlib.compress(json.dumps(crates).encode())),
    ]


def _tar() -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, content in FILES.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def _raw_zstd(content: bytes) -> bytes:
    """A frame of one uncompressed block, so that mutations reach the text."""
    return b"\x28\xb5\x2f\xfd\0\0" + (len(content) << 3 | 1).to_bytes(3, "little") + content


def _database(backend: str, name: str) -> list[bytes]:
    whole = (rpm_root(backend) / "root/var/lib/rpm" / name).read_bytes()
    return [whole if backend == "sqlite" else whole[:DATABASE_BYTES]]


def _seeds() -> dict[str, list[bytes]]:
    files = b"\0".join(b"0%s\n%s" % (path.encode(), content) for path, content in FILES.items())
    changes = b"0var/.wh.lib\n\x002lib\nusr/lib\x001x/package.json\nconda-meta/a-1-0.json"
    chisel = b'{"kind":"package","name":"a","version":"1"}\n{"path":"/a","slices":["a_b"]}'
    return {
        "binary": _programs(),
        "runtime": [*_programs(), FILES["jdk/release"]],
        "chisel": [_raw_zstd(chisel)],
        "image": [files + b"\f" + changes],
        "java": [_jar(_jar(b"", zipfile.ZIP_DEFLATED), zipfile.ZIP_STORED)],
        "layer": [_tar(), gzip.compress(_tar())],
        "osv_archive": [
            _jar(b"{}", method) for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        ],
        "python": [*FILES.values(), _jar(b"", zipfile.ZIP_STORED)],
        "rpm_berkeley": _database("bdb", "Packages"),
        "rpm_ndb": _database("ndb", "Packages.db"),
        "rpm_sqlite": _database("sqlite", "rpmdb.sqlite"),
        "version": [
            b"1:2.0~rc1-3\n1.02a_p1~f-r4",
            b"v1.2.0-beta.1+x\n1!2.post3.dev4",
            b"1-M1\n1.sp",
        ],
    }


def _fuzz(target: str, seeds: list[bytes], seconds: int) -> bool:
    corpus = FUZZ / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = (f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=512")
    command = ("cargo", "fuzz", "run", *BUILD, target, "--", *limits)
    result = subprocess.run(command, cwd=ROOT, check=False, capture_output=True)
    log = result.stderr.decode(errors="replace")
    done = re.search(r"^Done (.*)", log, re.MULTILINE)
    print(f"{target}: {done[1] if done else log[-4000:]}", flush=True)
    return result.returncode == 0


def main() -> None:
    """Fails if any target crashed."""
    known = sorted(path.stem for path in FUZZ.glob("targets/*.rs"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=", ".join(known))
    parser.add_argument("--seconds", type=int, default=180)
    args = parser.parse_args()
    seeds, texts = _seeds(), list(FILES.values())
    passed = [_fuzz(name, seeds.get(name, texts), args.seconds) for name in args.targets or known]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

"""Small valid inputs for each fuzz target, from which mutations reach far into its parser."""

import gzip
import io
import json
import marshal
import struct
import subprocess
import tarfile
import tempfile
import zipfile
import zlib
from base64 import b64encode
from collections.abc import Callable
from importlib.util import MAGIC_NUMBER
from pathlib import Path

from scripts.paths import BINARY, ROOT
from scripts.rpm_root import rpm_root

SCRIPT = ROOT / "fuzz/sample.js"
DATABASE_BYTES = 96 << 10
STATUS = b"Package: a\nStatus: install ok installed\nSource: b (1)\nVersion: 2\nConffiles:\n /c 0\n"
METADATA = b"Name: a\nVersion: 1\nLicense: (GPLv2+ or MIT)\nClassifier: License :: MIT License\n"
MANIFEST = b'{"name": "a", "version": "1", "license": ["MIT"], "channel": "x/y", "files": ["a"]}'
MODULE = b'__version__ = "1.0"\n'
BYTECODE = marshal.dumps(compile(MODULE, "b.py", "exec"))
REFERENCE = b'{"referenceType": "purl", "referenceLocator": "pkg:bitnami/a@1.0-2?arch=amd64"}'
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
    "site-packages/b/__init__.py": MODULE,
    "opt/bitnami/.bitnami_components.json": b'{"a": {"version": "1.0-2", "arch": "amd64"}}',
    "opt/bitnami/a/.spdx-a.spdx": b'{"packages": [{"externalRefs": [%s]}]}' % REFERENCE,
    "root/buildinfo/labels.json": b'{"cpe": "cpe:/a:redhat:enterprise_linux:9::appstream"}',
    "lib/a/ebin/a.app": b'{application, a, [{vsn, "1"}, {applications, [b]}]}. % c\n',
    "library/a/DESCRIPTION": b"Package: a\nVersion: 1\nImports: b (> 1)\nBuilt: R 4\n",
    ".pnp.cjs": b'"packageRegistryData": [["a", [["npm:1", {"packageLocation": "a.zip/"}]]]]',
    "wp-content/plugins/a/a.php": b"# Plugin Name: A\n# Version: 1\n$wp_version = '6';\n",
    "var/lib/pacman/local/a/desc": b"%NAME%\na\n\n%VERSION%\n1-1\n\n%FILES%\nb\n",
    "lib/luarocks/rocks/a/1/rock_manifest": b'm = {\nlua = {\nb = "0"\n}\nlicense = "MIT"\n}',
    "a/perllocal.pod": b"=head2 C<Module> L<A|A>\nC<VERSION: 1.10>\n",
    f"nix/store/{'a' * 32}-a-1/file": b"\n",
}
GO_MODULES = (
    bytes.fromhex("3077af0c9274080241e1c107e6d618e6")
    + b"path\ta\nmod\ta\t(devel)\ndep\tb\tv1\n=>\tc\tv2\nbuild\t-ldflags=-X main.version=1.0.0\n"
    + bytes.fromhex("f932433186182072008242104116d8f2")
)
DOTNET_SIGNATURE = bytes.fromhex("8b1202b96a612038727b930214d7a03213f5b9e6efae3318ee3b2dce24b36aae")
RECORD = b"""{"id": "A-1", "modified": "2030-01-01T00:00:00Z", "aliases": ["CVE-2030-1"],
"severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}],
"affected": [{"package": {"ecosystem": "npm", "name": "a"}, "versions": ["1.0.0"],
"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "2.0.0"}]}]}]}"""
OPENVEX = b"""{"timestamp": "2030-01-01T00:00:00Z", "statements": [{"status": "not_affected",
"vulnerability": {"name": "CVE-2030-1", "aliases": ["A-1"]}, "products": ["pkg:npm/a@1.0.0",
{"@id": "pkg:oci/app?repository_url=a.test&tag=1", "subcomponents": [{"@id": "pkg:npm/a"}]}]}]}"""

RED_HAT_VEX = b"""{"document": {"aggregate_severity": {"text": "Low"},
"tracking": {"id": "CVE-2030-1",
"initial_release_date": "2030-01-01T00:00:00Z", "current_release_date": "2030-01-01T00:00:00Z"}},
"product_tree": {"branches": [{"branches": [{"product": {"product_id": "r",
"product_identification_helper": {"cpe": "cpe:/o:redhat:enterprise_linux:9"}}}, {"product":
{"product_id": "a", "product_identification_helper": {"purl": "pkg:rpm/redhat/a@2-1?arch=src"}}}]}],
"relationships": [{"full_product_name": {"product_id": "r:a"}, "product_reference": "a",
"relates_to_product_reference": "r"}]}, "vulnerabilities": [{"cve": "CVE-2030-1",
"product_status": {"fixed": ["r:a"]}}]}"""
UPDATEINFO = b"""<updates><update type="security"><id>A-1</id><issued date="2030-01-01 00:00"/>
<references><reference type="cve" id="CVE-2030-1"/></references><pkglist><collection>
<package name="a" version="2" release="1" epoch="0"/></collection></pkglist></update></updates>"""
PHOTON = b'[{"cve_id": "CVE-2030-1", "pkg": "a", "cve_score": 7.5, "res_ver": "2-1.ph5"}]'


def _zip(members: dict[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def _jar(inner: bytes, method: int) -> bytes:
    members = {
        "META-INF/MANIFEST.MF": b"Bundle-SymbolicName: a.b.\r\n c\r\n",
        "META-INF/maven/a/b/pom.properties": b"groupId=a\nartifactId=b\nversion=1",
        "META-INF/maven/a/b/pom.xml": b"<license><name>MIT</name></license>",
        "org/apache/logging/log4j/core/lookup/JndiLookup.class": b"\xca\xfe\xba\xbe",
        "org/apache/logging/log4j/core/Logger.class": b"\xca\xfe\xba\xbe",
        "EGG-INFO/PKG-INFO": METADATA,
        "c-1.2-d-3.4.jar": inner,
    }
    return _zip(members, method)


def _elf(constants: bytes, data: bytes, tail: bytes = b"") -> bytes:
    """Builds an ELF file: code at 240, constants at 256, data at 512, each loaded at its offset."""
    header = b"\x7fELF\x02\x01".ljust(32, b"\0") + struct.pack("<Q16xH6x", 64, 3)
    for flags, offset, size in ((5, 240, 16), (4, 256, 256), (6, 512, 256)):
        header += struct.pack("<II6Q", 1, flags, offset, offset, offset, size, size, 16)
    return b"".join(part.ljust(256, b"\0") for part in (header, constants, data)) + tail


def _programs() -> list[bytes]:
    marker = b"\xff Go buildinf:\x08"
    inline = b"\x02".ljust(17, b"\0") + b"\x06go1.22" + bytes([len(GO_MODULES)]) + GO_MODULES
    pointers = b"\0" + struct.pack("<4Q", 544, 0, 256, 6)
    crates = {"packages": [{"name": "a", "version": "1.0.0", "source": "local", "root": True}]}
    strings = b"OpenSSL 3.0.5 5 Jul 2022\0/.cargo/registry/src/index-0/serde-1.0.1/src/de.rs\0"
    dependencies = FILES["a.deps.json"]
    bundle = struct.pack("<3IB2Q", 6, 0, 1, 0, 768, len(dependencies))
    host = struct.pack("<Q", 768 + len(dependencies)) + DOTNET_SIGNATURE
    return [
        _elf(strings, b""),
        _elf(b"", host, dependencies + bundle),
        _elf(b"", marker + inline),
        _elf(b"go1.13" + GO_MODULES, marker + pointers),
        _elf(b"node.js/v20.1.0\0 3.11.2\0", b"", zlib.compress(json.dumps(crates).encode())),
    ]


def _pyinstaller() -> bytes:
    code = zlib.compress(BYTECODE)
    modules = marshal.dumps([("b", (1, 12, len(code)))])
    archive = b"PYZ\0" + MAGIC_NUMBER + struct.pack(">I", 12 + len(code)) + code + modules
    body = table = b""
    for kind, name, part in ((b"z", b"PYZ", archive), (b"x", b"a-1.dist-info/METADATA", METADATA)):
        sizes = (19 + len(name), len(body), len(part), len(part))
        table += struct.pack(">4IB", *sizes, 0) + kind + name + b"\0"
        body += part
    sizes = (len(body) + len(table) + 88, len(body), len(table), 311)
    cookie = b"MEI\x0c\x0b\x0a\x0b\x0e" + struct.pack(">4I64x", *sizes)
    return _elf(b"_MEIPASS\0", b"", body + table + cookie)


def _tar(files: dict[str, bytes] = FILES) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for path, content in files.items():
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


def _described_image() -> bytes:
    files = b"\0".join(b"0%s\n%s" % (path.encode(), content) for path, content in FILES.items())
    changes = b"0var/.wh.lib\n\x002lib\nusr/lib\x001x/package.json\nconda-meta/a-1-0.json"
    return files + b"\f" + changes


def _models() -> list[bytes]:
    """Each seed is a program, then a model of paths in format 1 or of the program's strings."""
    things = ("amount", "currency", "customer", "invoice", "payment", "refund", "tax")
    strings = ["billing 1.2.3 is ready", *(f"billing knows no such {it}" for it in things)]
    program = _elf("\0".join(strings).encode(), b"")
    with tempfile.TemporaryDirectory() as folder:
        file, model = Path(folder, "billing"), Path(folder, "model")
        file.write_bytes(program)
        learn = ("learn", "program", file, "--purl", "pkg:generic/billing@1.2.3", "--model", model)
        subprocess.run((BINARY, *learn), check=True, stdout=subprocess.DEVNULL)
        places = (ROOT / "tests/recognition/model-v1", model)
        return [program + (place / "packages.model").read_bytes() for place in places]


def _sboms() -> list[bytes]:
    """Our own exports of a few packages, plain and in each wrapper."""
    with tempfile.TemporaryDirectory() as folder:
        for path, content in list(FILES.items())[:6]:
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        scan = (BINARY, "scan", f"dir:{folder}", "--no-cache", "--output")
        forms = ("json", "cyclonedx-json", "spdx-json")
        own = [subprocess.run((*scan, it), check=True, capture_output=True).stdout for it in forms]
    statements = [b'{"subject": [{"name": "a"}], "predicate": %s}' % it for it in own]
    envelopes = [b'{"payloadType": "a", "payload": "%s"}' % b64encode(it) for it in statements]
    buildx = b'{"linux/amd64": {"SPDX": %s}}' % own[-1]
    return [*own, b"\n".join(statements), b"\n".join(envelopes), buildx]


CHISEL = b'{"kind":"package","name":"a","version":"1"}\n{"path":"/a","slices":["a_b"]}'
ZIPAPP = {"__main__.py": b"\n", "b/__init__.py": MODULE, "a-1.dist-info/METADATA": METADATA}
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# The values are functions, so that a target's seeds are built only if it runs.
SEEDS: dict[str, Callable[[], list[bytes]]] = {
    "binary": _programs,
    "challenge": lambda: [b'Basic realm="a", Bearer realm="https://a.test/t",scope="a:b:\\"c"'],
    "chisel": lambda: [_raw_zstd(CHISEL)],
    "feed_manifest": lambda: [(ROOT / "tests/advisory/feed-v1/layerprint-feed.json").read_bytes()],
    "image": lambda: [_described_image()],
    "java": lambda: [_jar(_jar(b"", zipfile.ZIP_DEFLATED), zipfile.ZIP_STORED)],
    "javascript": lambda: [SCRIPT.read_bytes()],
    "layer": lambda: [_tar(), gzip.compress(_tar())],
    "model": _models,
    "osv_archive": lambda: [_zip({"A-1.json": RECORD}, method) for method in METHODS],
    "photon": lambda: [PHOTON],
    "pyinstaller": lambda: [_pyinstaller()],
    "python": lambda: [*FILES.values(), _jar(b"", METHODS[0]), MAGIC_NUMBER + bytes(12) + BYTECODE],
    "red_hat_vex": lambda: [_tar({"2030/cve-2030-1.json": RED_HAT_VEX})],
    "reference": lambda: [b"[fd12::1]:5000/a/b_c:v1@sha256:" + b"0" * 64, b"docker:app"],
    "rpm_berkeley": lambda: _database("bdb", "Packages"),
    "rpm_ndb": lambda: _database("ndb", "Packages.db"),
    "rpm_sqlite": lambda: _database("sqlite", "rpmdb.sqlite"),
    "sbom": _sboms,
    "updateinfo": lambda: [UPDATEINFO],
    "version": lambda: [
        b"1:2.0~rc1-3\n1.02a_p1~f-r4",
        b"v1.2.0-beta.1+x\n1!2.post3.dev4",
        b"1-M1\n1.sp",
    ],
    "vex": lambda: [OPENVEX, b"# why\nCVE-2030-1 exp:2030-01-01 # note\n"],
    "zipapp": lambda: [b"#!/bin/python\n" + _zip(ZIPAPP, method) for method in METHODS],
}


def seeds_for(target: str) -> list[bytes]:
    """A target without seeds of its own gets every sample text."""
    return SEEDS[target]() if target in SEEDS else list(FILES.values())

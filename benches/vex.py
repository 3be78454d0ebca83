"""The memory and time of reading a VEX archive the size of Red Hat's."""

import io
import itertools
import json
import re
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benches.report import publish, table
from scripts import stacks
from scripts.paths import BINARY, CACHE, DATA

UNPACKED_BYTES = 20 * 10**9
MEMORY_LIMIT_MIB = 128
# One round in this many has a large document, with this many copies of a real one's products.
ROUNDS_PER_LARGE = 150
COPIES_IN_LARGE = 40
CVE = re.compile(rb"CVE-\d{4}-\d+")
PACKAGE = (
    "pkg:rpm/redhat/python3@3.9.1-1.el9?distro=rhel-9.4&upstream=python3.9-3.9.1-1.el9.src.rpm"
)


def _real_documents() -> list[bytes]:
    with tarfile.open(DATA / "feed-samples.tar.xz") as samples:
        members = (it for it in samples if re.search(r"redhat/.*/cve-.*\.json$", it.name))
        return [file.read() for file in map(samples.extractfile, members) if file]


def _multiplied(value: Any, key: str = "") -> Any:
    """Repeats every product of a document under other ids, as a flaw in the kernel has many."""
    if isinstance(value, dict):
        return {name: _multiplied(inner, name) for name, inner in value.items()}
    if not isinstance(value, list):
        return value
    if all(isinstance(it, str) for it in value):
        return [f"{copy}:{it}" for copy in range(COPIES_IN_LARGE) for it in value]
    if key != "relationships":
        return [_multiplied(it) for it in value]
    return [
        it | {"full_product_name": {name: f"{copy}:{text}" for name, text in pair.items()}}
        for copy in range(COPIES_IN_LARGE)
        for it in value
        for pair in [it["full_product_name"]]
    ]


def _documents() -> Iterator[bytes]:
    real = _real_documents()
    large = json.dumps(_multiplied(json.loads(max(real, key=len)))).encode()
    for turn in itertools.count():
        yield from real
        yield from [large] * (turn % ROUNDS_PER_LARGE == 0)


def _write(folder: Path) -> None:
    (folder / "Red Hat VEX").mkdir()
    (folder / "Red Hat VEX/archive_latest.txt").write_text("vex.tar.zst")
    pack, sizes = ("zstd", "--quiet", "-1", "-o", folder / "Red Hat VEX/vex.tar.zst"), []
    with (
        subprocess.Popen(pack, stdin=subprocess.PIPE) as process,
        tarfile.open(fileobj=process.stdin, mode="w|", bufsize=1 << 20) as archive,
    ):
        for number, original in enumerate(_documents(), 10_000):
            text = CVE.sub(f"CVE-2099-{number}".encode(), original)
            member = tarfile.TarInfo(f"2099/cve-2099-{number}.json")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
            sizes.append(len(text))
            if archive.offset >= UNPACKED_BYTES:
                break
    (folder / "sizes.json").write_text(json.dumps(sizes))


def main() -> None:
    """Measures, and rewrites part of docs/benchmarks/feeds.md."""
    feed = stacks.cached("large-vex", f"{UNPACKED_BYTES} {COPIES_IN_LARGE}", _write)
    sizes = json.loads((feed / "sizes.json").read_text())
    document = {"bomFormat": "CycloneDX", "components": [{"name": "python3", "purl": PACKAGE}]}
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        flags = (f"--advisories={feed}", f"--cache-dir={scratch}", "--output=json")
        command = ("time", "-qf%M", "-o", f"{scratch}/memory", BINARY, "scan", "sbom:-", *flags)
        start = time.perf_counter()
        report = subprocess.run(command, input=json.dumps(document).encode(), capture_output=True)
        seconds, memory = (
            time.perf_counter() - start,
            int(Path(scratch, "memory").read_text()) >> 10,
        )
    result = json.loads(report.stdout)["vulnerabilities"]
    is_whole = result["findings"] and "skipped" not in result["summary"].get("message", "")
    if not is_whole or memory >= MEMORY_LIMIT_MIB:
        raise SystemExit(
            f"the archive was not read within the limit: {memory} MiB, {result['summary']}"
        )
    large = sum(size > 32 << 20 for size in sizes)
    rows = (
        ("The archive", f"{len(sizes):,} documents, {sum(sizes) / 1e9:.1f} GB unpacked"),
        ("Documents over 32 MiB", f"{large}, of {max(sizes) >> 20} MiB each"),
        ("Indexing it", f"{seconds:.0f} s, {memory} MiB of memory"),
    )
    publish("feeds", "vex", table(("Measure", "Result"), rows))


if __name__ == "__main__":
    main()

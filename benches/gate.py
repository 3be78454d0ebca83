"""Times `check` with each of its formats and gates, on a small and a large input."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benches import advisory_feeds
from benches.report import publish, table
from scripts import oci, stacks
from scripts.paths import BINARY, CACHE
from scripts.servers import run

RUNS = 5
COPIES = 200
EXCEPTIONS = 1000
FLAGS = (
    *(
        f"-o {form}"
        for form in ("json", "findings", "table", "markdown", "junit", "gitlab", "html")
    ),
    "--baseline {image}",
    "--deny-license AGPL*,GPL-3.0",
    "--exceptions exceptions.json",
)


def _write_inputs(scratch: Path) -> tuple[str, str]:
    """Returns an image of old packages, and an SBOM with many copies of its Python packages."""
    site = stacks.python_stack("shop", stacks.DATES[0])
    base = oci.layer_from_tar(stacks.debian_base(stacks.DEBIAN_SUITES[0]))
    oci.write_image(scratch / "image", [base, oci.layer({"opt/site-packages": site})])
    sbom = json.loads(run(BINARY, "scan", f"oci:{scratch}/image", "--no-cache", "--output=json"))
    sbom["packages"] = [
        it | {"id": f"{it['id']}-{copy}", "location": f"/{copy}{it['location']}", "dependsOn": []}
        for copy in range(COPIES)
        for it in sbom["packages"]
        if "parent" not in it
    ]
    (scratch / "large.json").write_text(json.dumps(sbom))

    def exception(number: int) -> object:
        gap = {"unchecked": True, "paths": [f"/opt/{number}/**"]}
        subject = {"vulnerability": f"CVE-2024-{number}"} if number % 10 else gap
        spec = subject | {"reason": "agreed", "expires": "2999-01-01"}
        kind = {"apiVersion": "layerprint.dev/v1alpha1", "kind": "VulnerabilityException"}
        return kind | {"metadata": {"name": f"e{number}"}, "spec": spec}

    items = list(map(exception, range(EXCEPTIONS)))
    (scratch / "exceptions.json").write_text(json.dumps({"kind": "List", "items": items}))
    return "oci:image", "sbom:large.json"


def _check(image: str, flags: str, scratch: Path) -> tuple[float, bytes]:
    own = ("--advisories=built", "--cache-dir=cache", *flags.format(image=image).split())
    start = time.perf_counter()
    result = subprocess.run((BINARY, "check", image, *own), cwd=scratch, capture_output=True)
    if result.returncode not in (3, 4):
        raise SystemExit(f"check {flags} failed: {result.stderr!r}")
    return time.perf_counter() - start, result.stdout


def main() -> None:
    """Measures, and rewrites docs/benchmarks/gate.md."""
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        scratch, header = Path(name), ["`check`"]
        advisory_feeds.build(advisory_feeds.whole(), scratch)
        images = _write_inputs(scratch)
        for image in images:
            result = json.loads(_check(image, "-o json", scratch)[1])
            findings = result["vulnerabilities"]["findings"]
            header.append(f"{len(result['packages']):,} packages, {len(findings):,} findings")

        def median(image: str, flags: str) -> str:
            return (
                f"{statistics.median(_check(image, flags, scratch)[0] for _ in range(RUNS)):.2f} s"
            )

        rows = [
            (f"`{flags.format(image='ITSELF')}`", *(median(image, flags) for image in images))
            for flags in FLAGS
        ]
    publish("gate", "times", table(header, rows))


if __name__ == "__main__":
    main()

"""An ordinary image beside three hostile ones. docs/benchmarks/isolation.md has more."""

import itertools
import json
import sys
import tarfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benches.report import publish, table
from benches.scale import start_operator
from benches.scale_cluster import SITE_PACKAGES, Api
from scripts import cluster, oci, stacks
from scripts.paths import ROOT
from scripts.servers import Servers, servers

MEMORY_LIMIT = 1 << 30
AT_ONCE = 3
File = tuple[str, bytes]


def _package(number: int) -> File:
    manifest = {"name": f"p{number}", "version": "1.0.0"}
    return f"node_modules/p{number}/package.json", json.dumps(manifest).encode()


# For each stage: what an image holds, how many, and its nth file.
STAGES: dict[str, tuple[str, int, Callable[[int], File]]] = {
    "Reading": ("empty files with long names", 500_000, lambda number: (f"{number:090}", b"")),
    "Recognition": ("empty copies of six.py", 300_000, lambda number: (f"{number}/six.py", b"")),
    "Joining and writing": ("npm packages", 100_000, _package),
}


def hostile_layers(stage: str, scratch: Path, scale: float) -> list[oci.Layer]:
    """One tarball, compressed in several ways so that no scan finds its layer cached."""
    _, count, file = STAGES[stage]
    with (scratch / "layer.tar").open("wb") as tar:
        for path, contents in map(file, range(int(count * scale))):
            entry = tarfile.TarInfo(path)
            entry.size = len(contents)
            tar.write(entry.tobuf(tarfile.USTAR_FORMAT) + contents)
            tar.write(bytes(-len(contents) % tarfile.BLOCKSIZE))
        tar.write(bytes(2 * tarfile.BLOCKSIZE))
    return [oci.layer_from_tar(scratch / "layer.tar", level + 1) for level in range(AT_ONCE)]


class Bench:
    """A cluster and a registry. Each run has its own operator, cache and namespaces."""

    def __init__(self, rig: Servers) -> None:
        cluster.start_without_node(rig)
        cluster.kubectl("create", f"--filename={ROOT / 'crds'}")
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        self.rig, self.api, self.registry = rig, Api(), cluster.start_registry(rig)
        self._names = (f"tenant-{number}" for number in itertools.count())
        base = oci.layer_from_tar(stacks.debian_base(stacks.DEBIAN_SUITES[0]))
        site = oci.layer({SITE_PACKAGES: stacks.python_stack("shop", stacks.DATES[0])})
        self.ordinary = self.push([base, site])

    def push(self, layers: Sequence[oci.Layer]) -> str:
        """Returns the image's reference, with its digest."""
        layout, repository = self.rig.folder / "image", f"{self.registry}/{next(self._names)}"
        digest = oci.write_image(layout, layers)
        cluster.crane("push", layout, f"{repository}:1")
        return f"{repository}@{digest}"

    def run(self, hostile: Sequence[str]) -> tuple[float, str, str]:
        """Returns the ordinary image's time, the hostile images' outcome and the peak memory."""
        self.api.hang_up()
        own, *others = namespaces = [next(self._names) for _ in range(len(hostile) + 1)]
        for namespace in namespaces:
            self.api.add("namespaces", namespace)
        flags = (f"--namespace={','.join(namespaces)}", f"--memory-limit={MEMORY_LIMIT}")
        with start_operator(self.registry, self.rig.folder / own, *flags) as operator:
            operator.converge("_synced", 1)
            for namespace, image in zip(others, hostile, strict=True):
                self.api.run_pod(namespace, "hostile", 0, "node", image)
            started = '_queue_active{queue="scans"|_scans_total'
            self.rig.wait_for("the scans", lambda: operator.metrics()(started) >= len(hostile))
            start = time.monotonic()
            self.api.run_pod(own, "ordinary", 0, "node", self.ordinary)
            while not self.api.is_reported(own):
                time.sleep(0.02)
            seconds = time.monotonic() - start
            operator.converge("_scans_total", len(namespaces))
            refused = operator.metrics()('_scans_total{result="failed"')
            outcome = f"{len(hostile) - refused:.0f} scanned, {refused:.0f} refused"
            return seconds, outcome, operator.peak_memory()


def main() -> None:
    """Measures. A numeric argument scales the hostile images, and then nothing is published."""
    with servers() as rig:
        bench = Bench(rig)
        alone, _, peak = bench.run([])
        rows = [["None", "", "", f"{alone:.1f} s", "", peak]]
        for stage, (files, count, _) in STAGES.items():
            layers = hostile_layers(stage, rig.folder, float([*sys.argv, "1"][1]))
            seconds, outcome, peak = bench.run([bench.push([layer]) for layer in layers])
            times = [f"{seconds:.1f} s", f"{seconds - alone:+.1f} s"]
            rows.append([stage, f"{count:,} {files}", outcome, *times, peak])
    header = ["Stage", "Each of three holds", "They were", "Ordinary image", "Delay", "Peak memory"]
    if sys.argv[1:]:
        print(table(header, rows))
    else:
        publish("isolation", "runs", table(header, rows))


if __name__ == "__main__":
    main()

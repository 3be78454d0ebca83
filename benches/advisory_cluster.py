"""The operator's memory with a large feed, and `find` over many copies of a report it wrote."""

import json
import os
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benches.report import table
from benches.scale_cluster import Api
from scripts import cluster, oci, stacks
from scripts.paths import BINARY, ROOT
from scripts.servers import Servers, free_port, run, servers

REPORTS = 2000
NAMESPACES = 100
RUNS = 5
QUESTIONS = ("urllib3<2.2", "CVE-2024-3651", "openssl")


def _scanned_report(running: Servers, api: Api, feed: Path) -> Any:
    """Has the operator scan a web application on Debian, and returns the ContainerSBOM."""
    site = stacks.python_stack("shop", stacks.DATES[0])
    base = oci.layer_from_tar(stacks.debian_base(stacks.DEBIAN_SUITES[0]))
    layout = running.folder / "image"
    digest = oci.write_image(layout, [base, oci.layer({"opt/lib/python3.11/site-packages": site})])
    registry = cluster.start_registry(running)
    cluster.crane("push", layout, f"{registry}/shop:1")

    api.add("nodes", "node", {"kubernetes.io/os": "linux", "kubernetes.io/arch": oci.ARCHITECTURE})
    api.run_pod("default", "shop", 0, "node", f"{registry}/shop@{digest}")

    running.start(
        *(BINARY, "operator", "--namespace=default", f"--listen={cluster.LOOPBACK}:{free_port()}"),
        *(f"--plain-http={registry}", f"--allow-registry={registry}", f"--advisories={feed}"),
        f"--cache-dir={running.folder / 'cache'}",
    )

    def with_findings() -> Any:
        reports = cluster.get("containersboms")["items"]
        return next((it for it in reports if it.get("status", {}).get("findings")), None)

    return running.wait_for("findings", with_findings)


def _child(program: str) -> Path:
    """The folder in /proc of this process's child that runs `program`."""
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    folders = (Path("/proc", child) for child in children)
    return next(it for it in folders if (it / "comm").read_text().strip() == program)


def _peak_mebibytes(program: str) -> int:
    return int(re.findall(r"VmHWM:\s+(\d+)", (_child(program) / "status").read_text())[0]) >> 10


def _processor_seconds() -> tuple[float, float]:
    """Those of the API server, and of the commands that have ended."""
    user, system = (_child("kube-apiserver") / "stat").read_text().split()[13:15]
    own = os.times()
    server = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return server, own.children_user + own.children_system


def _store_copies(api: Api, report: Any) -> None:
    """Fills namespaces that the operator does not watch."""

    def fill(namespace: str) -> None:
        api.add("namespaces", namespace)
        path = f"/apis/{report['apiVersion']}/namespaces/{namespace}/containersboms"
        for name in (f"copy-{number}" for number in range(REPORTS // NAMESPACES)):
            created = api.send("POST", path, {**report, "metadata": {"name": name}, "status": {}})
            api.send("PUT", f"{path}/{name}/status", {**created, "status": report["status"]})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, (f"team-{number}" for number in range(NAMESPACES))))


def _find(question: str) -> tuple[str, str]:
    times, before = [], _processor_seconds()
    for _ in range(RUNS):
        start = time.perf_counter()
        rows = run(BINARY, "find", question).splitlines()[1:]
        times.append(time.perf_counter() - start)
    server, own = (
        (now - then) / RUNS for now, then in zip(_processor_seconds(), before, strict=True)
    )
    cost = f"processor time: `find` {own:.2f} s, API server {server:.2f} s"
    return f"`find '{question}'`, {len(rows):,} rows", f"{statistics.median(times):.2f} s ({cost})"


def measure(feed: Path) -> str:
    """The results as a table."""
    with servers() as running:
        cluster.start_without_node(running)
        cluster.kubectl("create", f"--filename={ROOT / 'crds'}")
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        api = Api()
        report = _scanned_report(running, api, feed)
        status, size = report["status"], len(json.dumps(report, separators=(",", ":")))
        contents = f"{len(status['packages'])} packages, {len(status['findings'])} findings"
        rows = [
            (
                "The operator's peak memory, indexing included",
                f"{_peak_mebibytes(BINARY.name)} MiB",
            ),
            (f"Each of the {REPORTS:,} reports", f"{contents}, {size // 1000} kB"),
        ]
        _store_copies(api, report)
        return table(("Measure", "Result"), rows + [_find(question) for question in QUESTIONS])

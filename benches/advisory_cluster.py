"""A report that the operator wrote, and the operator's memory with a large feed."""

import json
import os
import re
from pathlib import Path
from typing import Any

from benches.report import table
from benches.scale_cluster import Api
from scripts import cluster, oci, stacks
from scripts.paths import BINARY, ROOT
from scripts.servers import Servers, free_port, servers


def scanned_report(running: Servers, feed: Path) -> Any:
    """Starts a cluster whose operator scans a web application on Debian. Returns the report."""
    cluster.start_without_node(running)
    cluster.kubectl("create", f"--filename={ROOT / 'crds'}")
    cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
    api = Api()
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
        assessed = (it for it in reports if it.get("status", {}).get("findings"))
        return next((it for it in assessed if "not fetched yet" not in json.dumps(it)), None)

    return running.wait_for("findings", with_findings)


def child(program: str) -> Path:
    """The folder in /proc of this process's child that runs `program`."""
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    folders = (Path("/proc", child) for child in children)
    return next(it for it in folders if (it / "comm").read_text().strip() == program)


def measure(feed: Path) -> str:
    """Measures the operator's memory with `feed`, and returns a table."""
    with servers() as running:
        scanned_report(running, feed)
        status = (child(BINARY.name) / "status").read_text()
    peak = int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) >> 10
    row = ("The operator's peak memory, indexing included", f"{peak} MiB")
    return table(("Measure", "Result"), [row])

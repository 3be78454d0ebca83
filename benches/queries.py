"""Times `find` and `findings` over many copies of a report that the operator wrote."""

import argparse
import json
import os
import shlex
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benches import advisory_feeds
from benches.advisory_cluster import child, scanned_report
from benches.report import publish, table
from benches.scale_cluster import REPORTS, Api
from scripts import cluster
from scripts.paths import BINARY
from scripts.servers import run, servers

NAMESPACES = 100
REPORTS_EACH = 20
RUNS = 5
COMMANDS = (
    "find 'urllib3<2.2'",
    "find CVE-2024-3651",
    "find openssl",
    "find left-pad --allow-incomplete",
    "findings",
    "findings --since 7d --fixable",
    "findings -o csv",
    "findings -o html",
    "find 'urllib3<2.2' -o json",
    "find 'license:LGPL*'",
)


def _copy(original: Any, name: str) -> Any:
    metadata = {key: original["metadata"].get(key) for key in ("labels", "annotations")}
    return {**original, "metadata": {**metadata, "name": name}}


def _store_copies(report: Any, namespaces: int) -> None:
    """Copies the report into namespaces that the operator ignores, and marks them as watched."""
    api, watch = Api(), cluster.get("namespacewatches")["items"][0]

    def fill(namespace: str) -> None:
        api.add("namespaces", namespace)
        base = f"{REPORTS}/namespaces/{namespace}"
        api.send("POST", f"{base}/namespacewatches", _copy(watch, watch["metadata"]["name"]))
        for name in (f"copy-{number}" for number in range(REPORTS_EACH)):
            created = api.send(
                "POST", f"{base}/containersboms", {**_copy(report, name), "status": {}}
            )
            filled = {**created, "status": report["status"]}
            api.send("PUT", f"{base}/containersboms/{name}/status", filled)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, (f"team-{number}" for number in range(namespaces))))


def _processor_seconds() -> tuple[float, float]:
    """Returns the processor time of the finished commands, and that of the API server."""
    user, system = (child("kube-apiserver") / "stat").read_text().split()[13:15]
    own = os.times()
    server = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return own.children_user + own.children_system, server


def _time(command: str) -> tuple[str, ...]:
    times, before = [], _processor_seconds()
    for _ in range(RUNS):
        start = time.perf_counter()
        output = run(BINARY, *shlex.split(command))
        times.append(time.perf_counter() - start)
    spent = ((now - then) / RUNS for now, then in zip(_processor_seconds(), before, strict=True))
    seconds = (f"{each:.2f} s" for each in (statistics.median(times), *spent))
    return f"`{command}`", f"{len(output) // 1000:,} kB", *seconds


def main() -> None:
    """Measures, and publishes the results if the cluster has the default size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--namespaces", type=int, default=NAMESPACES)
    namespaces = parser.parse_args().namespaces
    with servers() as running:
        report = scanned_report(running, advisory_feeds.whole())
        _store_copies(report, namespaces)
        searched = json.loads(run(BINARY, "findings", "-o", "json"))["searched"]
        rows = [_time(command) for command in COMMANDS]
    status, size = report["status"], len(json.dumps(report, separators=(",", ":")))
    results = (
        f"{searched:,} reports were searched. Each has {len(status['packages'])} packages and "
        f"{len(status['findings'])} findings, in {size // 1000} kB.\n\n"
    ) + table(("Command", "Output", "Time", "Its processor time", "The API server's"), rows)
    if namespaces == NAMESPACES:
        publish("queries", "times", results)
    else:
        print(results)


if __name__ == "__main__":
    main()

"""Runs the operator on sample images against a throwaway API server, and prints its reports."""

import json
import shlex
import sys
import zipfile
from pathlib import Path

from scripts import cluster, samples
from scripts.cluster import get, kubectl
from scripts.paths import BINARY, ROOT
from scripts.servers import Servers, run, servers

KINDS = ("containersboms", "popularityreports")
# Two real vulnerabilities in Django, as its security releases announced them: the id, the day,
# the rating, what it is, and the first fixed release of each series.
VULNERABILITIES = (
    (
        *("CVE-2025-57833", "2025-09-03", "HIGH"),
        "SQL injection through the column aliases of a FilteredRelation",
        {"4.2": "4.2.24", "5.1": "5.1.12", "5.2": "5.2.6"},
    ),
    (
        *("CVE-2025-64459", "2025-11-05", "CRITICAL"),
        "SQL injection through the _connector argument of a query",
        {"4.2": "4.2.26", "5.1": "5.1.14", "5.2": "5.2.8"},
    ),
)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _show(program: str, *arguments: str) -> None:
    output = run(BINARY if program == BINARY.name else program, *arguments)
    print(f"\n$ {shlex.join((program, *arguments))}\n{output}", end="", flush=True)


def _write_feed(folder: Path) -> None:
    """Writes a feed. Its records keep their real dates, so it is stale and gives no all-clear."""
    (folder / "PyPI").mkdir(parents=True)
    with zipfile.ZipFile(folder / "PyPI/all.zip", "w") as archive:
        for name, day, rating, summary, fixes in VULNERABILITIES:
            ranges = [
                {"type": "ECOSYSTEM", "events": [{"introduced": series}, {"fixed": fixed}]}
                for series, fixed in fixes.items()
            ]
            record = {
                "id": name,
                "modified": f"{day}T00:00:00Z",
                "summary": summary,
                "database_specific": {"severity": rating},
                "affected": [
                    {"package": {"ecosystem": "PyPI", "name": "django"}, "ranges": ranges}
                ],
            }
            archive.writestr(f"{name}.json", json.dumps(record))


def _pretend_to_run(name: str, reference: str, digest: str) -> None:
    """Creates a Pod, with the status that a kubelet would give it."""
    kubectl("run", name, f"--image={reference}", "--labels=team=shop")
    container = {
        "name": name,
        "image": reference,
        "imageID": f"{reference.rpartition(':')[0]}@{digest}",
        "ready": True,
        "restartCount": 0,
        "state": {"running": {}},
    }
    patch = json.dumps({"status": {"phase": "Running", "containerStatuses": [container]}})
    kubectl("patch", "pod", name, "--subresource=status", "--type=merge", f"--patch={patch}")


def _finished_reports() -> int:
    """Counts the reports that are ready, and ends the demo at one that has failed."""
    statuses = (each.get("status", {}) for each in get(",".join(KINDS))["items"])
    ready = [it for each in statuses for it in each.get("conditions", []) if it["type"] == "Ready"]
    for condition in ready:
        if condition["status"] == "False":
            sys.exit(f"The demo failed: {condition['reason']}: {condition['message']}")
    return sum(condition["status"] == "True" for condition in ready)


def _affected_workloads() -> int:
    findings = json.loads(run(BINARY, "findings", "--output=json"))["findings"]
    return max((int(each["workloadCount"]) for each in findings), default=0)


def demonstrate(running: Servers) -> None:
    """Builds the images, runs the operator on them, and prints the reports."""
    _say("Building three images of one Django application:")
    _say("  shop           as installed")
    _say("  shop-stripped  with every dist-info folder deleted")
    _say("  shop-forged    stripped, then given newer releases' dist-info for three packages")
    images = samples.application_layers()

    _say("Starting etcd, kube-apiserver, a registry and the operator on loopback.")
    registry = cluster.start_registry(running)
    cluster.start_without_node(running)
    kubectl("create", "--filename", ROOT / "crds")
    kubectl("wait", "--for=condition=Established", "--filename", ROOT / "crds")
    _say("No feed is downloaded. The demo writes its own records of two real flaws in Django.")
    feed = running.folder / "feed"
    _write_feed(feed)
    flags = (f"--plain-http={registry}", f"--listen={cluster.LOOPBACK}:0", f"--advisories={feed}")
    running.start(BINARY, "operator", *flags, f"--cache-dir={running.folder}/cache")

    _say("There is no node, so the demo fills in each Pod's status as a kubelet would.")
    for name, layers in images.items():
        _pretend_to_run(name, *samples.push(registry, name, layers, running.folder))
    running.wait_for("the reports", lambda: _finished_reports() == len(KINDS) * len(images))
    running.wait_for("the findings", lambda: _affected_workloads() == len(images))

    for kind in KINDS:
        _show("kubectl", "get", kind)
    _show("layerprint", "find", "django")
    _show("layerprint", "findings")
    _say("\nTwo old records are no full feed, so the reports give no all-clear for anything else.")


def main() -> None:
    """Runs the demo, and leaves nothing running."""
    try:
        with servers() as running:
            demonstrate(running)
    except RuntimeError as error:
        sys.exit(f"The demo failed: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The servers are stopped.")
    _say("The servers are stopped, and their files removed.")


if __name__ == "__main__":
    main()

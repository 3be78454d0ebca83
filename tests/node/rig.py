"""The cluster that the node tests share, and their helpers."""

import json
import os
import re
import subprocess
import sys
import unittest
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

from scripts import image, node, oci, samples
from scripts.cluster import LOOPBACK, get, kubectl
from scripts.install import CHART
from scripts.servers import Servers, free_port, run
from scripts.servers import servers as throwaway_servers
from tests.node.services import ADVISORY, Services, advisory, osv_dump

OWN = ("--namespace", "layerprint")
TENANT = ("--namespace", "shop")
# These exist only in a cluster with node agents.
AGENT_METRICS = re.compile("layerprint_(agents|containers|loaded_vulnerabilities|runtime_packages)")
# The kernel cuts the name of a process to this length.
MAX_COMM_BYTES = 15
Object = dict[str, Any]

servers: Servers
services: Services
prometheus: str


def run_chapters(modules: Iterable[str]) -> bool:
    """Runs the modules' tests in order against a new cluster. Returns whether all passed."""
    node.isolate()
    image.build()
    with throwaway_servers() as running:
        start(running)
        suite = unittest.defaultTestLoader.loadTestsFromNames(list(modules))
        passed = unittest.TextTestRunner(verbosity=2, failfast=True).run(suite).wasSuccessful()
        if not passed:
            print(diagnosis(), file=sys.stderr)
    return passed


def start(running: Servers) -> None:
    global servers, services, prometheus
    servers = running
    node.start(servers)
    services = Services(node.NODE_ADDRESS)
    services.files["/osv/PyPI/all.zip"] = osv_dump(old_advisory())
    prometheus = _start_prometheus()
    for name in (OWN[1], TENANT[1], "unwatched"):
        kubectl("create", "namespace", name)
        servers.wait_for("an account", partial(get, "serviceaccount/default", "-n", name))
    kubectl("label", "namespace", OWN[1], "pod-security.kubernetes.io/enforce=restricted")


@cache
def old_advisory() -> Object:
    """The advisory that the feed has from the start."""
    return advisory(ADVISORY, "PyPI", "django", fixed="99.0")


def _start_prometheus() -> str:
    """Starts a Prometheus that scrapes the chart's Service, as the ServiceMonitor would have it."""
    discovery = {"role": "endpoints", "kubeconfig_file": os.environ["KUBECONFIG"]}
    labels = ("service_label_app_kubernetes_io_name", "endpoint_port_name")
    keep = {
        "action": "keep",
        "source_labels": [f"__meta_kubernetes_{label}" for label in labels],
        "regex": "layerprint;metrics",
    }
    job = {
        "job_name": "layerprint",
        "kubernetes_sd_configs": [discovery],
        "relabel_configs": [keep],
    }
    impatient = re.sub(r"for: \w+", "for: 2s", (CHART / "alerts/rules.yaml").read_text())
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(servers.write("rules.yaml", impatient))],
        "scrape_configs": [job],
    }
    address = f"{LOOPBACK}:{free_port()}"
    servers.start(
        "prometheus",
        f"--config.file={servers.write('prometheus.yaml', json.dumps(config))}",
        f"--storage.tsdb.path={servers.folder}/prometheus",
        f"--web.listen-address={address}",
    )
    return f"http://{address}"


def query(promql: str) -> list[float]:
    """The values of an instant query."""
    with urlopen(f"{prometheus}/api/v1/query?{urlencode({'query': promql})}") as answer:
        return [float(each["value"][1]) for each in json.load(answer)["data"]["result"]]


def make_install(**values: object) -> None:
    """Runs what `make install` runs. The values of earlier calls stay."""
    file = servers.write("values.json", json.dumps(values))
    repository = f"{node.REGISTRY}/layerprint"
    run(sys.executable, "-m", "scripts.install", "--plain-http", "--", repository, f"-f={file}")
    wait_for_rollout()


def wait_for_rollout() -> None:
    kubectl("rollout", "status", "deployment/layerprint", *OWN)
    servers.wait_for("old Pods to end", lambda: len(processes()) == len(operator_pods()))


def push(name: str, layers: Sequence[oci.Layer]) -> str:
    """Pushes an image called `name`, and returns its reference."""
    return samples.push(node.REGISTRY, name, [node.busybox_layer(), *layers], servers.folder)[0]


def run_pod(
    name: str,
    layers: Sequence[oci.Layer],
    namespace: Sequence[str] = TENANT,
    *,
    labels: str = "",
    command: Sequence[str] = node.SLEEP,
) -> None:
    """Pushes an image called `name`, and has the kubelet run it."""
    flags = (f"--image={push(name, layers)}", f"--labels={labels}")
    kubectl("run", name, *namespace, *flags, "--command", "--", *command)
    kubectl("wait", f"pod/{name}", *namespace, "--for=condition=Ready", "--timeout=4m")


def report(kind: str, name: str, ready: str = "True") -> Object:
    """Waits for the status of the tenant's report on the image called `name`."""

    def settled() -> Object | None:
        for each in get(kind, *TENANT)["items"]:
            status: Object = each.get("status", {})
            conditions = {it["type"]: it["status"] for it in status.get("conditions", [])}
            if f"/{name}:" in each["spec"]["image"] and conditions.get("Ready") == ready:
                return status
        return None

    return servers.wait_for(f"a {kind} of {name} with Ready={ready}", settled)


def python_packages(name: str) -> dict[str, Object]:
    packages = report("containersboms", name).get("packages", [])
    found = (each for each in packages if each["ecosystem"] == "pypi")
    return {each["name"].lower().replace("_", "-"): each for each in found}


def operator_pods() -> list[Object]:
    pods = get("pods", *OWN, "--selector=app.kubernetes.io/component=operator")["items"]
    return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]


def processes(program: str = "layerprint") -> list[Path]:
    """Returns a program's folders in /proc, which shows the node's containers too."""
    found = []
    for name in Path("/proc").glob("[0-9]*/comm"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if name.read_text() == f"{program[:MAX_COMM_BYTES]}\n":
                found.append(name.parent)
    return found


def diagnosis() -> str:
    commands = (
        ("get", "pods,layerprint", "--all-namespaces", "--output=wide"),
        ("get", "events", *OWN, "--field-selector=type=Warning,reason!=MissingClusterDNS"),
        ("logs", *OWN, "--selector=app.kubernetes.io/name=layerprint", "--tail=15", "--prefix"),
    )
    results = (
        subprocess.run(("kubectl", *each), capture_output=True, text=True) for each in commands
    )
    return "\n".join(each.stdout + each.stderr for each in results)

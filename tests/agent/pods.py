"""An image of real installs, and helpers that run it and read what the agent says of it."""

import json
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from scripts import node, oci, samples, stacks, tools
from scripts.cluster import crane, get, kubectl
from scripts.paths import BINARY, TOOLS
from tests.node import rig
from tests.node.rig import Object

DATE = "2025-06-15"
DEBIAN_PACKAGES = ("python3", "python3-pip", "nodejs", "curl", "git", "strace")
SITE_PACKAGES = "usr/local/lib/python3.11/dist-packages"
PROGRAMS = {
    "python": "python3 -c 'import fastapi, httpx, jwt'",
    "node": """cd /app && node -e 'require("express")(); require("jsonwebtoken")'""",
    "c": "curl --version && git --version",
}
AGENTS = (*rig.OWN, "--selector=app.kubernetes.io/component=agent")


@cache
def layers() -> list[oci.Layer]:
    """Debian, with a Python application and a Node.js one."""
    base = oci.layer_from_tar(stacks.debian_base("bookworm", DEBIAN_PACKAGES))
    python = oci.layer({SITE_PACKAGES: stacks.python_stack("api", DATE)})
    return [base, python, oci.layer({"app": stacks.npm_stack(DATE)})]


def django() -> Path:
    """A site-packages folder with Django alone."""
    return stacks.python_install("django", [f"django=={samples.versions()['django']}"])


def podman() -> Path:
    tools.conda("podman", ("podman=5",))
    return TOOLS / "podman/bin/podman"


def write_image(name: str, further: Sequence[oci.Layer] = ()) -> Path:
    """Writes a layout whose digest depends on `name`, so that it gets a report of its own."""
    folder = rig.servers.folder / name
    config = {"Env": ["PATH=/usr/local/bin:/usr/bin:/bin"], "Labels": {"name": name}}
    oci.write_image(folder, [*layers(), *further], config)
    return folder


@cache
def pushed(name: str) -> str:
    reference = f"{node.REGISTRY}/{name}:1"
    crane("push", write_image(name), reference)
    return reference


def start(name: str, image: str, script: str = "true") -> None:
    """Starts a Pod that runs `script`, and then sleeps."""
    command = ("sh", "-c", f"{script} && echo finished && exec sleep inf")
    quick = json.dumps({"spec": {"terminationGracePeriodSeconds": 1}})
    flags = (f"--image={image}", "--image-pull-policy=IfNotPresent", f"--overrides={quick}")
    kubectl("run", name, *rig.TENANT, *flags, "--command", "--", *command)


def wait(*names: str) -> None:
    """Waits until the Pods' scripts have ended."""
    rig.servers.wait_for(
        f"the Pods {names}",
        lambda: all("finished" in kubectl("logs", name, *rig.TENANT) for name in names),
    )


def execute(pod: str, script: str) -> str:
    return kubectl("exec", pod, *rig.TENANT, "--", "sh", "-c", script)


def copy_to(pod: str, folder: Path, target: str, *flags: str) -> None:
    """Copies what is in `folder` into a running container."""
    archive = subprocess.check_output(("tar", "-c", *flags, "-C", folder, "."))
    unpack = ("sh", "-c", f"mkdir -p {target} && tar -x -C {target}")
    subprocess.run(
        ("kubectl", "exec", "-i", pod, *rig.TENANT, "--", *unpack), input=archive, check=True
    )


def layerprint(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        (BINARY, *arguments, *rig.TENANT), capture_output=True, text=True, check=False
    )


def report_name(image: str) -> str:
    reports = get("containersboms", *rig.TENANT)["items"]
    for it in reports:
        if f"/{image}:" in it["spec"]["image"]:
            return str(it["metadata"]["name"])
    raise RuntimeError(f"{image} has no report")


def contents(image: str) -> Object:
    """The whole inventory of the image called `image`, as `export` gives it."""
    result = layerprint("export", report_name(image), "--output=json")
    if not result.stdout:
        raise RuntimeError(result.stderr)
    document: Object = json.loads(result.stdout)
    return document


def contents_once(image: str, what: str, holds: Callable[[Object], object]) -> Object:
    """Waits until `holds` is true of the image's inventory."""
    return rig.servers.wait_for(
        f"{what} in {image}", lambda: it if holds(it := contents(image)) else None
    )


def unexamined(inventory: Object) -> dict[str, str] | None:
    """Each workload that the agent could not examine, and why. None means no agent at all."""
    coverage = inventory["coverage"].get("containers")
    if coverage is None:
        return None
    return {it["workload"]: it["cause"] for it in coverage.get("unexamined", [])}


def observed(image: str) -> Object:
    return contents_once(image, "every container", lambda it: unexamined(it) == {})


def with_use(inventory: Object, use: str, pod: str) -> set[tuple[str, str]]:
    """The ecosystems and names of the image's outermost packages that have this use in a Pod."""
    return {
        (it["ecosystem"], it["name"].lower().replace("_", "-"))
        for it in inventory["packages"]
        if it.get("workloads", {}).get(f"Pod/{pod}", it.get("use")) == use
        and not it.get("parent")
        and not it.get("addedAtRuntime")
    }


def findings(inventory: Object) -> list[Object]:
    return list(inventory["vulnerabilities"]["findings"])


def additions(inventory: Object) -> list[Object]:
    return [it for it in inventory["packages"] if it.get("addedAtRuntime")]


@cache
def install_without_agent() -> None:
    advisories = {
        "url": f"{rig.services.url}/osv",
        "interval": "3s",
        "exploitation": {"enabled": False},
    }
    rig.make_install(
        targetNamespaces=["shop"], registries={"plainHttp": [node.REGISTRY]}, advisories=advisories
    )


@cache
def install_agent() -> None:
    """Upgrades the release to one with the agent, and with two replicas for it to report to."""
    install_without_agent()
    kubectl(
        "label",
        "--overwrite",
        "namespace",
        rig.OWN[1],
        "pod-security.kubernetes.io/enforce=privileged",
    )
    rig.make_install(replicas=2, agent={"enabled": True, "containerdRoot": node.CONTAINERD_ROOT})
    rig.servers.wait_for("the agent", lambda: rig.query("layerprint_agents") == [1, 1])


def agent_process() -> Path:
    """The agent's folder in /proc. Its scans have the same name, and are younger."""
    found = rig.processes("layerprint-agent")
    if not found:
        raise RuntimeError("no agent runs")
    return min(found, key=lambda it: int(it.name))

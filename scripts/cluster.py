"""A throwaway Kubernetes API server and registry, without root. scripts/node.py adds a node."""

import json
import os
import secrets
from pathlib import Path
from typing import Any

from scripts.servers import Servers, free_port, run

LOOPBACK = "127.0.0.1"
SERVICE_NETWORK = "10.96.0.0/24"
# The API server makes this pair itself, and its key signs service account tokens too.
CERTIFICATE, KEY = "pki/apiserver.crt", "pki/apiserver.key"


def kubectl(*arguments: str | Path, stdin: str | None = None) -> str:
    """Runs kubectl against the cluster that was started last."""
    return run("kubectl", *arguments, stdin=stdin)


def get(*arguments: str) -> Any:
    """What `kubectl get` finds, parsed."""
    return json.loads(kubectl("get", *arguments, "--output=json"))


def create(**resource: object) -> None:
    """Creates one object."""
    kubectl("create", "--filename=-", stdin=json.dumps(resource))


def start_api_server(servers: Servers, *flags: str, address: str, port: int) -> None:
    """Starts etcd and kube-apiserver, and points this process's KUBECONFIG at them."""
    folder = servers.folder
    clients, peers = (f"http://{LOOPBACK}:{free_port()}" for _ in range(2))
    servers.start(
        *("etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync", f"--listen-peer-urls={peers}"),
        *(f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"),
    )
    token = secrets.token_hex()
    servers.start(
        *("kube-apiserver", f"--etcd-servers={clients}", f"--cert-dir={folder}/pki"),
        *(f"--bind-address={address}", f"--advertise-address={address}", f"--secure-port={port}"),
        f"--service-cluster-ip-range={SERVICE_NETWORK}",
        "--endpoint-reconciler-type=none",
        "--authorization-mode=RBAC",
        f"--token-auth-file={servers.write('tokens.csv', f'{token},admin,admin,system:masters')}",
        "--service-account-issuer=https://kubernetes.default.svc",
        f"--service-account-key-file={folder / KEY}",
        f"--service-account-signing-key-file={folder / KEY}",
        *flags,
    )
    server = f"https://{address}:{port}"
    cluster = {"server": server, "certificate-authority": str(folder / CERTIFICATE)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "throwaway", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "throwaway", "context": {"cluster": "throwaway", "user": "admin"}}],
        "current-context": "throwaway",
    }
    os.environ["KUBECONFIG"] = str(servers.write("kubeconfig", json.dumps(config)))
    os.environ["KUBECACHEDIR"] = str(folder / "kubectl")
    for variable in ("NO_PROXY", "no_proxy"):
        os.environ[variable] = address
    servers.wait_for("the API server", lambda: kubectl("get", "--raw=/readyz"))
    servers.wait_for("the default namespace", lambda: get("namespace", "default"))


def start_without_node(servers: Servers) -> None:
    """An API server on loopback. With no controllers, Pods need no service account."""
    flag = "--disable-admission-plugins=ServiceAccount"
    start_api_server(servers, flag, address=LOOPBACK, port=free_port())


def start_registry(servers: Servers) -> str:
    """Starts crane's registry, which keeps everything in memory, and returns its host and port."""
    host = f"{LOOPBACK}:{free_port()}"
    servers.start("crane", "registry", "serve", f"--address={host}")
    servers.wait_for("the registry", lambda: crane("catalog", host) is not None)
    return host


def crane(*arguments: str | Path) -> str:
    """Runs crane against a plain HTTP registry."""
    return run("crane", "--insecure", *arguments).strip()

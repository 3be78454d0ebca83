"""The scale benchmark's images and Pods, and a quick client for the servers that hold them."""

import base64
import http.client
import json
import ssl
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scripts import cluster, oci, stacks

SITE_PACKAGES = "usr/local/lib/python3.11/site-packages"
REPORTS = "/apis/layerprint.dev/v1alpha1"


class Api:
    """A client for the latest API server, with one connection a thread. kubectl is too slow."""

    def __init__(self) -> None:
        config = json.loads(cluster.kubectl("config", "view", "--flatten", "--output=json"))
        server = config["clusters"][0]["cluster"]
        authority = base64.b64decode(server["certificate-authority-data"]).decode()
        self._host = urlsplit(server["server"]).netloc
        self._tls = ssl.create_default_context(cadata=authority)
        self._token = config["users"][0]["user"]["token"]
        self._local = threading.local()

    def send(self, method: str, path: str, body: object = None) -> Any:
        """Sends a request, and returns the parsed response."""
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPSConnection(self._host, context=self._tls)
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": f"application/{kind}"}
        self._local.connection.request(method, path, json.dumps(body) if body else None, headers)
        response = self._local.connection.getresponse()
        answer = json.load(response)
        if response.status >= http.HTTPStatus.BAD_REQUEST:
            raise RuntimeError(f"{method} {path}: {answer['message']}")
        return answer

    def hang_up(self) -> None:
        """Closes this thread's connection, before the server closes it for being idle."""
        if hasattr(self._local, "connection"):
            self._local.connection.close()

    def add(self, plural: str, name: str, labels: dict[str, str] | None = None) -> None:
        """Creates a namespace or a node."""
        self.send("POST", f"/api/v1/{plural}", {"metadata": {"name": name, "labels": labels}})

    def run_pod(self, namespace: str, deployment: str, replica: int, node: str, image: str) -> None:
        """Creates a Deployment's Pod, and gives it the status that a kubelet would."""
        name, pods = f"{deployment}-5d8f-{replica}", f"/api/v1/namespaces/{namespace}/pods"
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{deployment}-5d8f"}
        metadata = {
            "name": name,
            "labels": {"app": deployment, "pod-template-hash": "5d8f"},
            "ownerReferences": [{**owner, "uid": "1", "controller": True}],
        }
        container = {"name": "main", "image": image}
        spec = {"nodeName": node, "containers": [container]}
        self.send("POST", pods, {"metadata": metadata, "spec": spec})
        started = {**container, "imageID": image, "ready": True, "restartCount": 0}
        status = {"phase": "Running", "containerStatuses": [started]}
        self.send("PATCH", f"{pods}/{name}/status", {"status": status})

    def is_reported(self, namespace: str) -> bool:
        """Whether the namespace has a ready report of each kind."""
        for plural in ("popularityreports", "containersboms"):
            reports = self.send("GET", f"{REPORTS}/namespaces/{namespace}/{plural}")["items"]
            conditions = [each.get("status", {}).get("conditions", []) for each in reports]
            if not any(each and each[0]["status"] == "True" for each in conditions):
                return False
        return True


def push_images(registry: str, count: int, scratch: Path) -> tuple[list[str], set[str]]:
    """Pushes images of a base, a stack and a layer of their own. Returns them and their layers."""
    bases = [stacks.debian_base(suite) for suite in stacks.DEBIAN_SUITES]
    base_layers = [oci.layer_from_tar(base) for base in bases]
    middles = []
    for name in stacks.PYTHON_STACKS:
        old, new = ({SITE_PACKAGES: stacks.python_stack(name, date)} for date in stacks.DATES[:2])
        middles += [oci.layer(old), oci.layer(new, lambda path: ".dist-info" not in path)]

    connection = http.client.HTTPConnection(registry)
    pushed: set[str] = set()

    def upload(method: str, path: str, body: bytes, media_type: str) -> None:
        connection.request(method, path, body, {"Content-Type": media_type})
        response = connection.getresponse()
        if (answer := response.read()) and response.status != http.HTTPStatus.CREATED:
            raise RuntimeError(f"{path}: {answer!r}")

    images, layers = [], set()
    for number in range(count):
        (scratch / "main.py").write_text(f"print({number})\n")
        own = oci.layer({"app/main.py": scratch / "main.py"})
        parts = [base_layers[number // len(middles) % len(bases)], middles[number % len(middles)]]
        digest = oci.write_image(scratch / "image", [*parts, own])
        blobs = scratch / "image/blobs/sha256"
        manifest = (blobs / digest.removeprefix("sha256:")).read_bytes()
        layers |= {layer["digest"] for layer in json.loads(manifest)["layers"]}
        repository = f"/v2/app-{number}"
        # This registry keeps one store of blobs for all its repositories.
        for blob in (each for each in blobs.iterdir() if each.name not in pushed):
            pushed.add(blob.name)
            path = f"{repository}/blobs/uploads/?digest=sha256:{blob.name}"
            upload("POST", path, blob.read_bytes(), "application/octet-stream")
        upload("PUT", f"{repository}/manifests/1", manifest, f"{oci.MEDIA_TYPE}.manifest.v1+json")
        images.append(f"{registry}/app-{number}@{digest}")
    return images, layers

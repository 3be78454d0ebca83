"""A model from a registry that the chart's job extends, and then from a volume."""

import base64
import hashlib
import unittest

from scripts import image, node, oci, samples
from scripts.cluster import get, kubectl
from scripts.paths import BINARY
from scripts.servers import run
from tests.node import rig
from tests.node.services import zipped

SOURCES = {
    f"tillbook/{module}.py": f"NAME = {module!r}\n".encode() * (index + 1)
    for index, module in enumerate(("__init__", "billing", "ledger", "payroll", "rates"))
}
EARLIER_SOURCES = SOURCES | {
    "tillbook/billing.py": b"RATE = 1\n",
    "tillbook/ledger.py": b"ROWS = []\n",
}


def metadata(files: dict[str, bytes], version: str) -> dict[str, bytes]:
    def row(path: str) -> str:
        digest = base64.urlsafe_b64encode(hashlib.sha256(files[path]).digest()).decode()
        return f"{path},sha256={digest.rstrip('=')},{len(files[path])}\n"

    fields = f"Metadata-Version: 2.1\nName: tillbook\nVersion: {version}\n"
    folder = f"tillbook-{version}.dist-info"
    return {
        f"{folder}/METADATA": fields.encode(),
        f"{folder}/RECORD": "".join(map(row, files)).encode(),
    }


def publish(releases: dict[str, dict[str, bytes]]) -> None:
    links = ""
    for version, files in releases.items():
        wheel = f"tillbook-{version}-py3-none-any.whl"
        rig.services.files[f"/{wheel}"] = zipped(files | metadata(files, version))
        links += f'<a href="/{wheel}">{wheel}</a>'
    rig.services.files["/simple/tillbook/"] = links.encode()


def installed(files: dict[str, bytes]) -> list[oci.Layer]:
    return [image.layer_of({f"{samples.SITE_PACKAGES}/{name}": files[name] for name in files})]


def seen(name: str) -> tuple[str, str | None]:
    package = rig.python_packages(name)["tillbook"]
    return package["evidence"], package.get("version")


def wait_until_seen(name: str, evidence: str) -> None:
    rig.servers.wait_for(f"{name} as {evidence} 1.4", lambda: seen(name) == (evidence, "1.4"))


def job_outcome() -> rig.Object:
    status = get("job/now", *rig.OWN)["status"]
    return {key: status[key] for key in ("succeeded", "failed") if key in status}


class Learning(unittest.TestCase):
    def test_1_the_job_gives_a_stripped_and_a_forged_package_their_true_version(self) -> None:
        publish({"1.3": EARLIER_SOURCES, "1.4": SOURCES})
        rig.make_install(
            replicas=1,
            model={"reference": f"{node.REGISTRY}/model:latest", "interval": "1s"},
            learning={"enabled": True, "indexUrl": f"{rig.services.url}/simple"},
        )
        rig.run_pod("tillbook-stripped", installed(SOURCES))
        rig.run_pod("tillbook-forged", installed(SOURCES | metadata(EARLIER_SOURCES, "1.3")))
        self.assertEqual(seen("tillbook-stripped"), ("Inferred", None))
        self.assertEqual(seen("tillbook-forged"), ("Modified", "1.3"))
        (operator,) = rig.operator_pods()

        kubectl("create", "job", "now", "--from=cronjob/layerprint-learn", *rig.OWN)
        self.assertEqual(rig.servers.wait_for("the job", job_outcome), {"succeeded": 1})

        wait_until_seen("tillbook-stripped", "Fingerprint")
        wait_until_seen("tillbook-forged", "Conflict")
        (afterwards,) = rig.operator_pods()
        self.assertEqual(
            afterwards["status"]["containerStatuses"], operator["status"]["containerStatuses"]
        )

    def test_2_the_same_model_works_from_a_volume(self) -> None:
        folder = rig.servers.folder / "model"
        run(
            BINARY,
            "model",
            "pull",
            f"{node.REGISTRY}/model:latest",
            folder,
            "--plain-http",
            node.REGISTRY,
        )
        kubectl("create", "configmap", "model", *rig.OWN, f"--from-file={folder}")
        rig.make_install(
            model={"reference": "", "volume": {"configMap": {"name": "model"}}},
            learning={"enabled": False},
        )
        rig.run_pod("tillbook-again", installed(SOURCES | {"greeting.txt": b"a new image"}))
        wait_until_seen("tillbook-again", "Fingerprint")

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
    f"inhouse/{module}.py": f"NAME = {module!r}\n".encode() * (index + 1)
    for index, module in enumerate(("__init__", "billing", "ledger", "payroll", "rates"))
}
WHEEL = "inhouse-1.4-py3-none-any.whl"


def with_metadata(files: dict[str, bytes]) -> dict[str, bytes]:
    def row(path: str) -> str:
        digest = base64.urlsafe_b64encode(hashlib.sha256(files[path]).digest()).decode()
        return f"{path},sha256={digest.rstrip('=')},{len(files[path])}\n"

    return files | {
        "inhouse-1.4.dist-info/METADATA": b"Metadata-Version: 2.1\nName: inhouse\nVersion: 1.4\n",
        "inhouse-1.4.dist-info/RECORD": "".join(map(row, files)).encode(),
    }


def installed(files: dict[str, bytes]) -> list[oci.Layer]:
    return [image.layer_of({f"{samples.SITE_PACKAGES}/{name}": files[name] for name in files})]


def wait_until_recognised(name: str) -> str:
    found = rig.servers.wait_for("the release", lambda: rig.python_packages(name).get("inhouse"))
    return str(found["version"])


def job_outcome() -> rig.Object:
    status = get("job/now", *rig.OWN)["status"]
    return {key: status[key] for key in ("succeeded", "failed") if key in status}


class Learning(unittest.TestCase):
    def test_1_the_job_teaches_the_running_operator_a_release_it_could_not_verify(self) -> None:
        rig.services.files["/simple/inhouse/"] = f'<a href="/{WHEEL}">{WHEEL}</a>'.encode()
        rig.services.files[f"/{WHEEL}"] = zipped(with_metadata(SOURCES))
        rig.make_install(
            replicas=1,
            model={"reference": f"{node.REGISTRY}/model:latest", "interval": "1s"},
            learning={"enabled": True, "indexUrl": f"{rig.services.url}/simple"},
        )
        rig.run_pod("inhouse", installed(with_metadata(SOURCES)))
        rig.run_pod("inhouse-stripped", installed(SOURCES))
        self.assertEqual(rig.python_packages("inhouse")["inhouse"]["evidence"], "Declared")
        self.assertEqual(rig.python_packages("inhouse-stripped"), {})
        (operator,) = rig.operator_pods()

        kubectl("create", "job", "now", "--from=cronjob/layerprint-learn", *rig.OWN)
        self.assertEqual(rig.servers.wait_for("the job", job_outcome), {"succeeded": 1})

        self.assertEqual(wait_until_recognised("inhouse-stripped"), "1.4")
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
        rig.run_pod("inhouse-again", installed(SOURCES | {"greeting.txt": b"a new image"}))
        self.assertEqual(wait_until_recognised("inhouse-again"), "1.4")

"""An upgrade to two replicas under a user such as OpenShift assigns, behind a proxy."""

import unittest

from scripts import image, node, samples
from scripts.cluster import get, kubectl
from scripts.paths import BINARY
from scripts.servers import run
from tests.node import rig

ARBITRARY_USER = 1_000_680_000
TABLE = "name,os,layers,download_bytes,actual_bytes,software,pulls,stars\n" + "".join(
    f"made-up-{row},debian,{row % 7 + 1},{row + 1}000000,{row + 1}500000,bash,777,7\n"
    for row in range(60)
)


def sbom_versions() -> dict[str, str]:
    reports = get("containersboms", *rig.TENANT)["items"]
    metadata = (each["metadata"] for each in reports if "/shop" in each["spec"]["image"])
    return {each["name"]: each["resourceVersion"] for each in metadata}


class Upgrade(unittest.TestCase):
    before: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.before = sbom_versions()
        estimator = rig.servers.folder / "estimator.json"
        run(
            BINARY, "popularity", "train", rig.servers.write("table.csv", TABLE), "--out", estimator
        )
        kubectl("create", "configmap", "estimator", *rig.OWN, f"--from-file={estimator}")
        rig.make_install(
            replicas=2,
            podSecurityContext={"runAsUser": ARBITRARY_USER, "runAsGroup": 0},
            popularity={"estimator": {"configMap": "estimator"}},
            # This server is no proxy, so the operator works only if it goes to the API directly.
            proxy={"https": rig.services.url, "noProxy": [node.NODE_ADDRESS]},
        )
        greeting = image.layer_of({"greeting": b"a new image"})
        rig.run_pod("later", [*samples.application_layers()["shop-stripped"], greeting])

    def test_it_runs_as_the_arbitrary_user_on_a_read_only_root(self) -> None:
        processes = rig.processes()
        self.assertEqual(len(processes), 2)
        for process in processes:
            self.assertIn(f"Uid:\t{ARBITRARY_USER}\t", (process / "status").read_text())
            self.assertRegex((process / "mounts").read_text(), r"(?m)^\S+ / \S+ ro,")

    def test_a_new_image_is_scanned_and_old_sboms_are_not_rewritten(self) -> None:
        self.assertEqual(set(rig.python_packages("later")), set(samples.versions()))
        self.assertEqual(len(self.before), 3)
        self.assertEqual(sbom_versions(), self.before)

    def test_the_mounted_estimator_gives_the_estimate(self) -> None:
        self.assertEqual(
            rig.report("popularityreports", "later")["estimate"]["pulls"]["estimate"], 777
        )

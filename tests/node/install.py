"""The main job: install, run a Pod, read its reports."""

import unittest
from functools import partial
from urllib.request import urlopen

from scripts import node, samples
from scripts.cluster import get, kubectl
from tests.node import morning, rig
from tests.node.services import ADVISORY

API_KEY = "key-for-uploads"


def setUpModule() -> None:
    kubectl("create", "secret", "generic", "track", *rig.OWN, f"--from-literal=api-key={API_KEY}")
    rig.make_install(
        targetNamespaces=["shop"],
        registries={"plainHttp": [node.REGISTRY]},
        advisories={
            "url": f"{rig.services.url}/osv",
            "interval": "3s",
            "exploitation": {
                "kevUrl": f"{rig.services.url}/kev.json",
                "epssUrl": f"{rig.services.url}/epss.csv",
            },
        },
        dependencyTrack={"url": rig.services.url, "apiKeySecret": {"name": "track"}},
    )
    # A rate needs a sample from before the scans.
    rig.servers.wait_for("a first scrape", lambda: rig.query("layerprint_synced == 1"))
    morning.start_cronjob()
    rig.run_pod("bystander", [], ("--namespace", "unwatched"))
    for name, layers in samples.application_layers().items():
        rig.run_pod(name, layers)


class Install(unittest.TestCase):
    def test_the_stripped_images_packages_have_their_true_versions(self) -> None:
        found = rig.python_packages("shop-stripped")
        self.assertEqual(set(found), set(samples.versions()))
        # Two releases may have the same files, and then no version is stated.
        stated = {name: it["version"] for name, it in found.items() if "version" in it}
        self.assertLessEqual(stated.items(), samples.versions().items())
        self.assertGreaterEqual(len(stated), 0.95 * len(found))
        self.assertEqual({it["evidence"] for it in found.values()}, {"Fingerprint"})

    def test_forged_metadata_is_a_conflict_and_an_event(self) -> None:
        django = rig.python_packages("shop-forged")["django"]
        self.assertEqual(django["evidence"], "Conflict")
        self.assertEqual(django["version"], samples.versions()["django"])
        about_reports = "--field-selector=involvedObject.kind=ContainerSBOM"
        rig.servers.wait_for("an Event", lambda: get("events", *rig.TENANT, about_reports)["items"])

    def test_the_feed_finds_a_vulnerability_in_a_package_without_metadata(self) -> None:
        findings = rig.servers.wait_for(
            "a finding", lambda: rig.report("containersboms", "shop-stripped").get("findings")
        )
        self.assertEqual([each["id"] for each in findings], [ADVISORY])

    def test_the_popularity_report_has_an_estimate(self) -> None:
        status = rig.report("popularityreports", "shop-stripped")
        self.assertGreater(status["estimate"]["pulls"]["estimate"], 0)

    def test_inference_latency_is_on_the_first_container_port(self) -> None:
        rig.report("containersboms", "shop-stripped")
        (pod,) = rig.operator_pods()
        port = pod["spec"]["containers"][0]["ports"][0]["containerPort"]
        with urlopen(f"http://{pod['status']['podIP']}:{port}/metrics") as answer:
            values = dict(line.rsplit(" ", 1) for line in answer.read().decode().splitlines())
        self.assertGreater(float(values["layerprint_inference_duration_seconds_sum"]), 0)

    def test_sboms_are_uploaded_with_the_key_from_the_secret(self) -> None:
        self.assertEqual(
            set(rig.servers.wait_for("uploads", rig.services.upload_keys.copy)), {API_KEY}
        )

    def test_a_namespace_that_is_no_target_gets_no_report(self) -> None:
        rig.report("containersboms", "shop")
        self.assertEqual(get("layerprint", "--namespace=unwatched")["items"], [])

    def test_a_viewer_reads_its_own_reports_and_even_an_admin_writes_none(self) -> None:
        rig.report("containersboms", "shop")
        for role in ("view", "admin"):
            kubectl(
                "create",
                "rolebinding",
                role,
                *rig.TENANT,
                f"--clusterrole={role}",
                f"--user={role}",
            )
            rig.servers.wait_for(
                "the role", partial(get, "csbom,popr", *rig.TENANT, f"--as={role}")
            )
            with self.assertRaisesRegex(RuntimeError, "Forbidden"):
                get("csbom", "--namespace=unwatched", f"--as={role}")
            with self.assertRaisesRegex(RuntimeError, "Forbidden"):
                kubectl("delete", "csbom", "--all", *rig.TENANT, f"--as={role}")

    def test_the_operator_has_never_been_restarted(self) -> None:
        for name in samples.application_layers():
            rig.report("containersboms", name)
        (pod,) = rig.operator_pods()
        self.assertEqual(pod["status"]["containerStatuses"][0]["restartCount"], 0)

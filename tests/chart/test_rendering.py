"""What `helm template` makes of values."""

import re
import tempfile
import unittest
from pathlib import Path

import yaml

from scripts.image import VERSION
from scripts.install import CHART, split_tag
from scripts.paths import BINARY
from scripts.servers import run
from tests.chart.helm import Manifest, only, render

HERE = Path(__file__).parent
EVERYTHING = f"--values={HERE / 'everything.yaml'}"
MONITORING = [
    f"--api-versions=monitoring.coreos.com/v1/{kind}"
    for kind in ("ServiceMonitor", "PrometheusRule")
]


def pods(manifests: list[Manifest]) -> list[Manifest]:
    owners = [each["spec"] for each in manifests if each["kind"] in ("Deployment", "CronJob")]
    owners = [each["jobTemplate"]["spec"] if "jobTemplate" in each else each for each in owners]
    return [each["template"]["spec"] for each in owners]


def operator_arguments(*flags: str, **values: object) -> list[str]:
    return list(pods(render(*flags, **values))[0]["containers"][0]["args"])


class Rendering(unittest.TestCase):
    def test_the_chart_has_the_crates_version(self) -> None:
        self.assertEqual(yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"], VERSION)

    def test_the_binary_accepts_every_flag_that_the_chart_can_pass(self) -> None:
        rendered = pods(render(EVERYTHING)) + pods(render(targetNamespaces=["shop"]))
        self.assertEqual(len(rendered), 3)
        for pod in rendered:
            arguments = pod["containers"][0]["args"]
            # Arguments are checked in order, and the last one prints help in place of running.
            self.assertIn("Usage", run(BINARY, *arguments, "--help"))

    def test_every_path_in_a_flag_is_on_a_mounted_volume(self) -> None:
        volume = {"configMap": {"name": "model"}}
        for pod in pods(render(EVERYTHING)) + pods(render(model={"volume": volume})):
            container = pod["containers"][0]
            mounts = {each["mountPath"]: each["name"] for each in container["volumeMounts"]}
            folders = re.findall(r"=(/etc/layerprint/[\w-]+)", " ".join(container["args"]))
            self.assertTrue(folders)
            self.assertLessEqual(set(folders), set(mounts))
            self.assertEqual(set(mounts.values()), {each["name"] for each in pod["volumes"]})

    def test_defaults_fix_no_user_or_group_so_that_openshift_can(self) -> None:
        for pod in pods(render(EVERYTHING)):
            settings = pod["securityContext"] | pod["containers"][0]["securityContext"]
            self.assertFalse({"runAsUser", "runAsGroup", "fsGroup"} & set(settings))

    def test_advisories_are_on_and_what_discloses_the_cluster_is_off_by_default(self) -> None:
        flags = {each.partition("=")[0] for each in operator_arguments()}
        self.assertLessEqual({"--advisories", "--kev", "--epss"}, flags)
        self.assertFalse({"--hub-counts", "--dependency-track"} & flags)
        self.assertNotIn("CronJob", [each["kind"] for each in render()])

    def test_with_advisories_on_a_volume_kev_and_epss_are_not_fetched_either(self) -> None:
        claim = {"persistentVolumeClaim": {"claimName": "osv"}}
        for folder, own in (("advisories", {}), ("exploitation", claim)):
            arguments = operator_arguments(
                advisories={"volume": claim, "exploitation": {"volume": own}}
            )
            self.assertIn(f"--kev=/etc/layerprint/{folder}", arguments)
            self.assertFalse([each for each in arguments if "https://" in each])

    def test_a_selector_becomes_one_flag(self) -> None:
        expected = "--namespace-selector=tier notin (test,dev),!exempt,scan in (true)"
        self.assertIn(expected, operator_arguments(EVERYTHING))

    def test_each_bundle_of_authorities_is_projected_to_the_file_that_its_flag_names(self) -> None:
        manifests = render(EVERYTHING)
        (injected,) = (it for it in manifests if it["metadata"]["name"].endswith("-trusted-ca"))
        self.assertIn("config.openshift.io/inject-trusted-cabundle", injected["metadata"]["labels"])
        for pod in pods(manifests):
            (volume,) = (each for each in pod["volumes"] if each["name"] == "ca")
            sources = [each["configMap"] for each in volume["projected"]["sources"]]
            names = ["authorities", "more", injected["metadata"]["name"]]
            self.assertEqual([each["name"] for each in sources], names)
            for path in (each["items"][0]["path"] for each in sources):
                flag = f"--ca-bundle=/etc/layerprint/ca/{path}"
                self.assertIn(flag, pod["containers"][0]["args"])

    def test_only_several_replicas_get_a_disruption_budget(self) -> None:
        self.assertNotIn("PodDisruptionBudget", [each["kind"] for each in render()])
        manifests = render(replicas=2)
        budget, deployment = (only(it, manifests) for it in ("PodDisruptionBudget", "Deployment"))
        self.assertEqual(budget["spec"]["selector"], deployment["spec"]["selector"])

    def test_popularity_reports_can_be_turned_off_whatever_else_is_set(self) -> None:
        arguments = operator_arguments(EVERYTHING, popularity={"enabled": False})
        self.assertIn("--no-popularity", arguments)
        self.assertNotIn("--hub-counts", arguments)

    def test_disk_is_requested_unless_the_cache_has_a_volume(self) -> None:
        def requests(*flags: str) -> Manifest:
            return dict(pods(render(*flags))[0]["containers"][0]["resources"]["requests"])

        self.assertEqual(set(requests()), {"cpu", "memory", "ephemeral-storage"})
        self.assertNotIn("ephemeral-storage", requests(EVERYTHING))

    def test_large_numbers_are_not_written_with_an_exponent(self) -> None:
        self.assertIn("--cache-size=2000000", operator_arguments(EVERYTHING))

    def test_monitoring_objects_appear_only_where_their_kinds_exist(self) -> None:
        def kinds(*flags: str, **values: object) -> set[str]:
            rendered = render(*flags, **values)
            return {each["kind"] for each in rendered if "monitoring" in each["apiVersion"]}

        self.assertEqual(kinds(), set())
        self.assertEqual(kinds(*MONITORING), {"ServiceMonitor", "PrometheusRule"})
        self.assertEqual(kinds(metrics={"alerts": {"enabled": True}}), {"PrometheusRule"})
        self.assertEqual(
            kinds(*MONITORING, metrics={"alerts": {"enabled": False}}), {"ServiceMonitor"}
        )

    def test_the_service_monitor_selects_the_service_and_its_port(self) -> None:
        manifests = render(*MONITORING)
        monitor, service = only("ServiceMonitor", manifests)["spec"], only("Service", manifests)
        labels = service["metadata"]["labels"]
        self.assertLessEqual(monitor["selector"]["matchLabels"].items(), labels.items())
        self.assertEqual(monitor["endpoints"][0]["port"], service["spec"]["ports"][0]["name"])

    def test_the_rendered_alerts_pass_their_unit_tests(self) -> None:
        rules = only("PrometheusRule", render(*MONITORING))["spec"]
        tests = (HERE / "alerts.yaml").read_text()
        for rule in (rule for group in rules["groups"] for rule in group["rules"]):
            self.assertIn(rule["alert"], tests)
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "rules.yaml").write_text(yaml.safe_dump(rules))
            Path(scratch, "tests.yaml").write_text(tests)
            self.assertIn("SUCCESS", run("promtool", "test", "rules", f"{scratch}/tests.yaml"))

    def test_a_mistaken_value_is_refused_by_name(self) -> None:
        mistakes: list[tuple[str, dict[str, object]]] = [
            ("targetNamespace", {"targetNamespace": ["shop"]}),
            ("targetNamespaces", {"targetNamespaces": "shop"}),
            ("retention", {"retention": "a week"}),
            ("plainHttp", {"registries": {"plainHttp": ["http://registry.example"]}}),
            (
                "not both",
                {"targetNamespaces": ["a"], "targetNamespaceSelector": {"matchLabels": {"a": "b"}}},
            ),
            ("model.reference", {"learning": {"enabled": True, "indexUrl": "https://a.example"}}),
            ("indexUrl", {"learning": {"enabled": True}, "model": {"reference": "a.example/m"}}),
            ("apiKeySecret", {"dependencyTrack": {"url": "https://track.example"}}),
        ]
        for named, values in mistakes:
            with self.subTest(named), self.assertRaisesRegex(RuntimeError, named):
                render(**values)

    def test_make_install_does_not_take_a_registrys_port_for_a_tag(self) -> None:
        self.assertEqual(split_tag("host:5000/layerprint"), ("host:5000/layerprint", ""))
        self.assertEqual(split_tag("host:5000/layerprint:v1"), ("host:5000/layerprint", "v1"))

"""What installing the chart does to a real API server."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import yaml

from scripts import cluster
from scripts.cluster import create, get, kubectl
from scripts.install import CHART
from scripts.paths import ROOT
from scripts.servers import servers
from tests.chart.helm import NAMESPACE, Manifest, install, uninstall

OPERATOR = f"system:serviceaccount:{NAMESPACE}:layerprint"
DEFINITION = "containersboms.layerprint.dev"
TENANTS = {"shop": ["scan=true"], "exempted": ["scan=true", "exempt=yes"], "bank": ["scan=false"]}


def setUpModule() -> None:
    cluster.start_without_node(unittest.enterModuleContext(servers()))
    for name, labels in TENANTS.items():
        kubectl("create", "namespace", name)
        kubectl("label", "namespace", name, *labels)
    kubectl("create", "namespace", NAMESPACE)


def may(verb: str, resource: str, namespace: str, user: str = OPERATOR) -> bool:
    question = ("kubectl", "auth", "can-i", verb, resource, "-n", namespace, f"--as={user}")
    answer = subprocess.run(question, capture_output=True, text=True, check=False)
    return {"yes": True, "no": False}[answer.stdout.split()[0]]


def tenants_where_it_may(verb: str, resource: str) -> set[str]:
    return {name for name in TENANTS if may(verb, resource, name)}


class Permissions(unittest.TestCase):
    def setUp(self) -> None:
        self.addCleanup(uninstall)

    def test_secrets_can_be_got_by_name_and_never_listed(self) -> None:
        install()
        self.assertEqual(tenants_where_it_may("get", "secrets"), set(TENANTS))
        for verb in ("list", "watch", "create"):
            self.assertFalse(may(verb, "secrets", "shop"))

    def test_listed_namespaces_are_the_only_ones_within_reach(self) -> None:
        install(targetNamespaces=["shop"])
        for verb, resource in (("get", "secrets"), ("list", "pods"), ("create", DEFINITION)):
            self.assertEqual(tenants_where_it_may(verb, resource), {"shop"})

    def test_a_namespace_that_left_the_list_keeps_only_what_retires_its_reports(self) -> None:
        install(targetNamespaces=["shop", "bank"])
        kubectl("wait", "--for=condition=Established", "crd", "--all")
        operator = {"namespace": NAMESPACE, "name": "layerprint", "group": "earlier"}
        spec = {"watched": True, "since": "2026-01-01T00:00:00Z", "retentionSeconds": 1}
        create(
            apiVersion="layerprint.dev/v1alpha1",
            kind="NamespaceWatch",
            metadata={"name": "earlier", "namespace": "bank"},
            spec=spec | {"operator": operator},
        )
        self.addCleanup(kubectl, "delete", "namespacewatch/earlier", "--namespace=bank")
        install(targetNamespaces=["shop"])
        self.assertEqual(tenants_where_it_may("delete", DEFINITION), {"shop", "bank"})
        for verb, resource in (("get", "secrets"), ("list", "pods")):
            self.assertEqual(tenants_where_it_may(verb, resource), {"shop"})

    def test_any_user_may_see_that_the_operator_lives_and_no_more(self) -> None:
        install()
        self.assertTrue(may("list", "leases", NAMESPACE, "tenant"))
        self.assertFalse(may("patch", "leases", NAMESPACE, "tenant"))
        self.assertFalse(may("list", "leases", "kube-system", "tenant"))

    def test_a_selector_limits_secrets_to_the_namespaces_that_match(self) -> None:
        exemption = {"key": "exempt", "operator": "DoesNotExist"}
        selector = {"matchLabels": {"scan": "true"}, "matchExpressions": [exemption]}
        install(targetNamespaceSelector=selector)
        self.assertEqual(tenants_where_it_may("get", "secrets"), {"shop"})
        self.assertTrue(may("watch", "namespaces", "shop"))

    def test_without_tenant_secrets_only_the_named_secret_can_be_read(self) -> None:
        install(registries={"tenantSecrets": "none", "pullSecrets": ["bank/global"]})
        self.assertEqual(tenants_where_it_may("get", "secrets"), set())
        self.assertEqual(tenants_where_it_may("get", "secrets/global"), {"bank"})

    def test_the_learning_job_reads_the_targets_reports_and_nothing_else(self) -> None:
        learning = {"enabled": True, "indexUrl": "https://index.example"}
        install(learning=learning, model={"reference": "a.example/m"}, targetNamespaces=["shop"])
        job = f"{OPERATOR}-learn"
        self.assertTrue(may("list", DEFINITION, "shop", job))
        self.assertFalse(may("list", DEFINITION, "bank", job))
        self.assertFalse(may("patch", DEFINITION, "shop", job))
        self.assertFalse(may("get", "secrets", "shop", job))


class Objects(unittest.TestCase):
    def setUp(self) -> None:
        self.addCleanup(uninstall)

    def test_with_every_option_on_the_workloads_are_valid_and_restricted(self) -> None:
        install(**yaml.safe_load(Path(__file__).with_name("everything.yaml").read_text()))
        kubectl("label", "namespace", "bank", "pod-security.kubernetes.io/enforce=restricted")
        operator = get("deployment/layerprint", "-n", NAMESPACE)["spec"]
        job = get("cronjob/layerprint-learn", "-n", NAMESPACE)["spec"]["jobTemplate"]["spec"]
        kubectl("create", "priorityclass", "low")
        for name, owner in (("operator", operator), ("job", job)):
            metadata = {"name": name, "namespace": "bank"}
            create(apiVersion="v1", kind="Pod", metadata=metadata, spec=owner["template"]["spec"])
        self.assertEqual(len(get("pods", "-n", "bank")["items"]), 2)

    def test_the_plain_manifests_apply_and_grant_what_the_chart_does(self) -> None:
        self.addCleanup(kubectl, "delete", "-k", ROOT / "deploy", "-l", "app.kubernetes.io/name")
        kubectl("apply", "--kustomize", ROOT / "deploy")
        self.assertEqual(tenants_where_it_may("list", "pods"), set(TENANTS))

    def test_an_upgrade_brings_new_fields_and_keeps_the_reports(self) -> None:
        install(self.chart_without("overflow"))
        kubectl("wait", "--for=condition=Established", "crd", DEFINITION)
        self.assertNotIn("overflow", self.status_fields(get("crd", DEFINITION)))
        spec = {"image": "registry.example/shop:1", "digest": f"sha256:{'0' * 64}"}
        metadata = {"name": "shop", "namespace": "shop"}
        create(
            apiVersion="layerprint.dev/v1alpha1", kind="ContainerSBOM", metadata=metadata, spec=spec
        )
        before = get("csbom/shop", "-n", "shop")

        install()
        self.assertIn("overflow", self.status_fields(get("crd", DEFINITION)))
        self.assertEqual(get("csbom/shop", "-n", "shop"), before)

        uninstall()
        self.assertEqual(get("csbom/shop", "-n", "shop"), before)

    def test_definitions_that_are_not_kept_go_with_the_release(self) -> None:
        install(crds={"keep": False})
        uninstall()
        self.assertEqual(get("crds")["items"], [])

    def chart_without(self, field: str) -> Path:
        """Copies the chart without a ContainerSBOM field, to stand in for an earlier release."""
        chart = Path(self.enterContext(tempfile.TemporaryDirectory()), "layerprint")
        shutil.copytree(CHART, chart)
        file = chart / f"definitions/{DEFINITION}.yaml"
        definition = yaml.safe_load(file.read_text())
        del self.status_fields(definition)[field]
        file.write_text(yaml.safe_dump(definition))
        return chart

    @staticmethod
    def status_fields(definition: Manifest) -> Manifest:
        schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        fields: Manifest = schema["properties"]["status"]["properties"]
        return fields

"""Uninstalling the Helm release."""

import unittest

from scripts.cluster import get, kubectl
from scripts.paths import ROOT
from scripts.servers import run
from tests.node import rig


class Uninstall(unittest.TestCase):
    def test_1_the_reports_of_a_namespace_that_is_dropped_from_the_targets_stop(self) -> None:
        rig.make_install(targetNamespaces=["unwatched"])
        running = ("containersboms", *rig.TENANT, "--field-selector=status.usage.running=true")
        rig.servers.wait_for("the reports to stop", lambda: not get(*running)["items"])

    def test_2_it_leaves_only_the_reports_which_go_with_their_definitions(self) -> None:
        run("helm", "uninstall", "layerprint", *rig.OWN, "--wait")
        kinds = "deployments,services,roles,rolebindings,clusterroles,clusterrolebindings"
        ours = ("--all-namespaces", "--selector=app.kubernetes.io/name=layerprint")
        self.assertEqual(get(kinds, *ours)["items"], [])
        rig.servers.wait_for("the operator to end", lambda: not rig.processes())
        self.assertTrue(get("containersboms", *rig.TENANT)["items"])

        # With the operator gone, a finalizer on a report would make this hang.
        kubectl("delete", "--filename", ROOT / "crds", "--timeout=4m")
        self.assertEqual(get("crds")["items"], [])

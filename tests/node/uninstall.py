"""The end of the release."""

import unittest

from scripts.cluster import get, kubectl
from scripts.paths import ROOT
from scripts.servers import run
from tests.node import rig


class Uninstall(unittest.TestCase):
    def test_it_leaves_only_the_reports_which_go_with_their_definitions(self) -> None:
        run("helm", "uninstall", "layerprint", *rig.OWN, "--wait")
        kinds = "deployments,services,roles,rolebindings,clusterroles,clusterrolebindings"
        ours = ("--all-namespaces", "--selector=app.kubernetes.io/name=layerprint")
        self.assertEqual(get(kinds, *ours)["items"], [])
        rig.servers.wait_for("the operator to end", lambda: not rig.operator_processes())
        self.assertTrue(get("containersboms", *rig.TENANT)["items"])

        # With the operator gone, a finalizer on a report would make this hang.
        kubectl("delete", "--filename", ROOT / "crds", "--timeout=4m")
        self.assertEqual(get("crds")["items"], [])

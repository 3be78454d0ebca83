"""A security team's week: a finding is announced once, and ages until it is overdue."""

import json
import unittest
from functools import partial

from scripts import image, node
from scripts.cluster import get, kubectl
from scripts.paths import BINARY
from scripts.servers import run
from tests.node import rig
from tests.node.services import WEBHOOK, advisory, osv_dump

CVE = "CVE-2026-0005"
ANNOUNCED = "layerprint.dev/announced"


def build(version: str) -> str:
    metadata = f"Name: abacus\nVersion: {version}\n".encode()
    layer = image.layer_of({f"opt/site-packages/abacus-{version}.dist-info/METADATA": metadata})
    return rig.push(f"abacus-{version}", [layer])


def first_seen(version: str) -> str | None:
    findings = rig.report("containersboms", f"abacus-{version}").get("findings", [])
    return next((str(it["firstSeen"]) for it in findings if it["id"] == CVE), None)


def is_recorded() -> bool:
    reports = get("containersboms", *rig.TENANT)["items"]
    own = (it for it in reports if "abacus" in it["spec"]["image"])
    return all(ANNOUNCED in it["metadata"]["annotations"] for it in own)


def restart_operator() -> None:
    kubectl("rollout", "restart", "deployment/layerprint", *rig.OWN)
    rig.wait_for_rollout()


class Week(unittest.TestCase):
    def test_a_finding_keeps_its_age_and_is_announced_once(self) -> None:
        services, wait_for = rig.services, rig.servers.wait_for
        flags = (f"--image={build('1')}", "--", *node.SLEEP)
        kubectl("create", "deployment", "abacus", *rig.TENANT, *flags)
        rig.report("containersboms", "abacus-1")
        rig.make_install(
            replicas=2,
            notifications={"webhook": services.url + WEBHOOK, "interval": "1s"},
            metrics={"overdueAfter": {"critical": "1s"}},
        )
        wait_for("the summary", lambda: services.messages and is_recorded())
        self.assertEqual([it["kind"] for it in services.messages], ["Summary"])

        services.is_webhook_down = True
        new = advisory(CVE, "PyPI", "abacus", fixed="9")
        services.files["/osv/PyPI/all.zip"] = osv_dump(rig.old_advisory(), new)
        since = wait_for("the finding", partial(first_seen, "1"))
        wait_for("a second attempt", lambda: services.refused_calls > 1)
        services.is_webhook_down = False
        wait_for("the message", lambda: len(services.messages) > 1)

        kubectl("set", "image", "deployment/abacus", *rig.TENANT, f"*={build('2')}")
        restart_operator()
        self.assertEqual(wait_for("the finding", partial(first_seen, "2")), since)
        wait_for("the new image's record", is_recorded)
        self.assertEqual(len(rig.operator_pods()), 2)
        announced = [it for message in services.messages[1:] for it in message["findings"]]
        self.assertEqual([(it["id"], it["firstSeen"]) for it in announced], [(CVE, since)])

        overdue = json.loads(run(BINARY, "findings", "--older-than=1s", "-o", "json"))["findings"]
        self.assertIn((CVE, since), [(it["id"], it["firstSeen"]) for it in overdue])
        alert = 'ALERTS{alertname="LayerprintOverdueVulnerability",alertstate="firing"}'
        wait_for("the alert", partial(rig.query, alert))

"""The morning of a new advisory: it is found, alerts, is accepted, and comes back."""

import json
import subprocess
import unittest
from datetime import UTC, datetime, timedelta

from scripts import image, oci, samples
from scripts.cluster import create, get, kubectl
from scripts.paths import BINARY
from tests.node import rig
from tests.node.services import ADVISORY, EXPLOITED, advisory, osv_dump

FIX = "99.0"
ALERTS = ("LayerprintExploitedVulnerability", "LayerprintCriticalVulnerability")
WORKLOADS = ("Pod/checkout", "CronJob/nightly")


def layers(name: str) -> list[oci.Layer]:
    """A real urllib3, in an image of its own."""
    folders = sorted(samples.installs()[0].glob("urllib3*"))
    install = {f"{samples.SITE_PACKAGES}/{folder.name}": folder for folder in folders}
    return [oci.layer(install), image.layer_of({name: b""})]


def start_cronjob() -> None:
    """Starts the CronJob early, so that other tests run during the minute before its first Job."""
    reference = rig.push("nightly", layers("nightly"))
    container = {"name": "main", "image": reference, "command": ["/bin/busybox", "sleep", "2"]}
    pod = {
        "metadata": {"labels": {"team": "reporting"}},
        "spec": {"restartPolicy": "Never", "containers": [container]},
    }
    spec = {
        "schedule": "* * * * *",
        "successfulJobsHistoryLimit": 0,
        "jobTemplate": {"spec": {"template": pod}},
    }
    metadata = {"name": "nightly", "namespace": rig.TENANT[1]}
    create(apiVersion="batch/v1", kind="CronJob", metadata=metadata, spec=spec)


def setUpModule() -> None:
    rig.run_pod("checkout", layers("checkout"), labels="team=payments")
    rig.report("containersboms", "checkout")
    rig.report("containersboms", "nightly")
    kubectl("patch", "cronjob/nightly", *rig.TENANT, '--patch={"spec": {"schedule": "@yearly"}}')
    its_pods = ("pods", *rig.TENANT, "--selector=team=reporting")
    rig.servers.wait_for("the CronJob's Pod to go", lambda: not get(*its_pods)["items"])
    kubectl("create", "rolebinding", "reader", *rig.TENANT, "--clusterrole=view", "--user=reader")


def as_tenant(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = (str(BINARY), *arguments, "--as=reader")
    return subprocess.run(command, capture_output=True, text=True, check=False)


def firing() -> set[tuple[str, str]]:
    """Returns the firing alerts that name this module's workloads."""
    return {
        (alert, workload)
        for alert in ALERTS
        for workload in WORKLOADS
        if rig.query(f'ALERTS{{alertname="{alert}",alertstate="firing",workload="{workload}"}}')
    }


def wait_until_all_fire() -> None:
    rig.servers.wait_for("the alerts", lambda: len(firing()) == len(ALERTS) * len(WORKLOADS))


def expire(at: datetime) -> None:
    patch = json.dumps({"spec": {"expires": at.isoformat(timespec="seconds")}})
    kubectl("patch", "vex/accepted", *rig.TENANT, "--type=merge", f"--patch={patch}")


class Morning(unittest.TestCase):
    def test_1_a_new_advisory_reaches_a_pod_and_a_cronjob_between_its_runs(self) -> None:
        self.assertEqual(firing(), set())
        reports = len(get("containersboms", *rig.TENANT)["items"])
        ready = 'sum(layerprint_images{state="ready"})'
        rig.servers.wait_for("a scrape after the scans", lambda: rig.query(ready) == [reports])
        pulled = rig.query("layerprint_pulled_bytes_total")
        new = advisory(EXPLOITED, "PyPI", "urllib3", fixed=FIX)
        rig.services.files["/osv/PyPI/all.zip"] = osv_dump(rig.old_advisory(), new)
        wait_until_all_fire()
        self.assertEqual(rig.query("layerprint_pulled_bytes_total"), pulled)

        for name in ("checkout", "nightly"):
            status = rig.report("containersboms", name)
            self.assertTrue(status["usage"]["running"])
            self.assertEqual([each["id"] for each in status["findings"]], [EXPLOITED])
        critical = 'layerprint_image_critical_vulnerabilities{workload="CronJob/nightly"}'
        self.assertEqual(rig.query(critical), [1])
        found = as_tenant("find", EXPLOITED, *rig.TENANT)
        self.assertEqual(found.returncode, 0, found.stderr)
        for workload in WORKLOADS:
            self.assertRegex(found.stdout, f"{workload} .* urllib3 ")

    def test_2_it_tops_the_findings_with_its_owner_and_its_fix(self) -> None:
        rows = as_tenant("findings", *rig.TENANT).stdout.splitlines()
        self.assertGreater(len(rows), 2)
        for expected in (EXPLOITED, "urllib3", FIX, "payments"):
            self.assertIn(expected, rows[1])

    def test_3_an_exception_silences_it_and_only_the_clusters_admin_may_write_one(self) -> None:
        exception = {
            "apiVersion": "layerprint.dev/v1alpha1",
            "kind": "VulnerabilityException",
            "metadata": {"name": "accepted", "namespace": rig.TENANT[1]},
            "spec": {"vulnerability": EXPLOITED, "reason": "no proxy", "expires": "2999-01-01"},
        }
        file = rig.servers.write("exception.json", json.dumps(exception))
        kubectl(
            "create", "rolebinding", "owner", *rig.TENANT, "--clusterrole=admin", "--user=owner"
        )
        with self.assertRaisesRegex(RuntimeError, "Forbidden"):
            kubectl("create", f"--filename={file}", "--as=owner")
        kubectl("create", f"--filename={file}")
        rig.servers.wait_for("silence", lambda: not firing())
        self.assertIn("no proxy", as_tenant("findings", *rig.TENANT).stdout)

    def test_4_it_returns_at_the_expiry(self) -> None:
        expire(datetime.now(UTC) + timedelta(seconds=3))
        wait_until_all_fire()

    def test_5_a_namespace_that_is_not_watched_gets_no_all_clear(self) -> None:
        result = subprocess.run(
            (BINARY, "find", "urllib3", "-n", "unwatched"), capture_output=True, check=False
        )
        self.assertEqual(result.returncode, 4, result.stderr)

    def test_6_an_exception_in_the_operators_namespace_holds_for_a_tenant(self) -> None:
        create(
            apiVersion="layerprint.dev/v1alpha1",
            kind="VulnerabilityException",
            metadata={"name": "everywhere", "namespace": rig.OWN[1]},
            spec={"vulnerability": ADVISORY, "reason": "no admin site", "expires": "2999-01-01"},
        )
        excepted = "sum(layerprint_excepted_vulnerabilities)"
        images = len(samples.application_layers())
        rig.servers.wait_for("the exception", lambda: rig.query(excepted) == [images])

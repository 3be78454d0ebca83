"""An air gap: one built feed in a registry, and a Pod that is based on RHEL."""

import io
import json
import tarfile
import unittest
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from scripts import image, node, oci
from scripts.install import CHART
from scripts.paths import BINARY
from scripts.rpm_root import rpm_root
from scripts.servers import run
from tests.node import rig
from tests.node.services import EXPLOITED

UNFIXED = "CVE-2026-0004"
FIX = "1.4-4.el9"


def document(cve: str, status: str, purl: str) -> bytes:
    """Makes up a VEX document that rates a flaw on RHEL 9 as critical."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    helpers = {"rhel": {"cpe": "cpe:/o:redhat:enterprise_linux:9"}, "rpm": {"purl": purl}}
    products = [
        {"product": {"product_id": name, "product_identification_helper": helper}}
        for name, helper in helpers.items()
    ]
    pair = {
        "full_product_name": {"product_id": "both"},
        "product_reference": "rpm",
        "relates_to_product_reference": "rhel",
    }
    tracking = {"id": cve, "current_release_date": now}
    flaw = {
        "product_status": {status: ["both"]},
        "remediations": [{"category": "no_fix_planned", "product_ids": ["both"]}],
    }
    return json.dumps(
        {
            "document": {"aggregate_severity": {"text": "Critical"}, "tracking": tracking},
            "product_tree": {"branches": products, "relationships": [pair]},
            "vulnerabilities": [flaw],
        }
    ).encode()


def write_sources(folder: Path) -> None:
    (folder / "Red Hat VEX").mkdir(parents=True)
    (folder / "Red Hat VEX/archive_latest.txt").write_text("vex.tar.gz")
    (folder / "kev.json").write_bytes(rig.services.files["/kev.json"])
    (folder / "epss.csv").write_bytes(rig.services.files["/epss.csv"])
    with tarfile.open(folder / "Red Hat VEX/vex.tar.gz", "w:gz") as archive:
        for cve, status, purl in (
            (EXPLOITED, "fixed", f"pkg:rpm/redhat/greeter@{FIX}?arch=src&epoch=2"),
            (UNFIXED, "known_affected", "pkg:rpm/redhat/greeter?arch=src"),
        ):
            member, text = tarfile.TarInfo(f"2026/{cve.lower()}.json"), document(cve, status, purl)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))


class BuiltFeed(unittest.TestCase):
    def test_an_rpm_based_pod_gets_red_hats_findings_from_a_feed_in_a_registry(self) -> None:
        sources, feed = rig.servers.folder / "sources", rig.servers.folder / "feed"
        reference = f"oci://{node.REGISTRY}/feed:today"
        write_sources(sources)
        run(BINARY, "feed", "build", "--no-cache", f"--from={sources}", f"--out={feed}")
        run(BINARY, "feed", "push", f"--plain-http={node.REGISTRY}", feed, reference)
        # The chart's own addresses of KEV and EPSS cannot be reached from here.
        defaults = run("helm", "show", "values", "--jsonpath={.advisories.exploitation}", CHART)
        rig.make_install(advisories={"url": reference, "exploitation": json.loads(defaults)})

        packages = oci.layer({"var/lib/rpm": rpm_root("sqlite") / "root/var/lib/rpm"})
        rhel = image.layer_of({"etc/os-release": b'ID="rhel"\nVERSION_ID="9.4"\n'})
        rig.run_pod("ubi", [packages, rhel])

        def findings() -> list[tuple[object, ...]] | None:
            listed = rig.report("containersboms", "ubi").get("findings", [])
            found = (it for it in listed if it["package"] == "greeter")
            fields = ("id", "severity", "fixState", "fixedVersion", "exploited")
            return [tuple(map(it.get, fields)) for it in found if "exploited" in it] or None

        expected = [
            (EXPLOITED, "Critical", "Fixed", f"2:{FIX}", True),
            (UNFIXED, "Critical", "WontFix", None, False),
        ]
        self.assertEqual(rig.servers.wait_for("the findings", findings), expected)
        # Every package was built from the one source, and so has both flaws.
        count = len((rpm_root("sqlite") / "listed.txt").read_text().splitlines())
        for query in (
            'ALERTS{alertname="LayerprintUnfixedCriticalVulnerability",fix_state="WontFix"}',
            f'layerprint_image_fixable_critical_vulnerabilities{{workload="Pod/ubi"}} == {count}',
            f'layerprint_image_critical_vulnerabilities{{workload="Pod/ubi"}} == {2 * count}',
        ):
            rig.servers.wait_for(query, partial(rig.query, query))

"""A server that no package manager knows of."""

import re
import unittest
from functools import cache
from pathlib import Path

from scripts import image, tools
from scripts.cluster import kubectl
from scripts.paths import TOOLS
from scripts.servers import run
from tests.node import rig
from tests.node.services import advisory, osv_dump

# A build that the model did not learn.
VALKEY = ("valkey-server=9.1",)
FLAW = "CVE-2026-0003"


@cache
def server() -> Path:
    """Returns conda-forge's build of the Valkey server, which is downloaded once."""
    tools.conda("valkey", VALKEY)
    return TOOLS / "valkey/bin/valkey-server"


def as_after_make_install() -> dict[str, bytes]:
    """The server and its client in /usr/local, with their libraries and no records."""
    programs = (server(), server().with_name("valkey-cli"))
    files = {f"usr/local/bin/{program.name}": program.read_bytes() for program in programs}
    for library in map(Path, re.findall(r"=> (/\S+) \(0x", run("ldd", server()))):
        is_own = library.resolve().is_relative_to(TOOLS.resolve())
        place = f"usr/local/lib/{library.name}" if is_own else str(library.relative_to("/"))
        files[place] = library.read_bytes()
    return files


class Programs(unittest.TestCase):
    def test_a_source_built_server_is_listed_with_its_version_and_its_findings(self) -> None:
        version = re.findall(r"v=(\S+)", run(server(), "--version"))[0]
        flaw = advisory(FLAW, "Bitnami", "valkey", fixed="99.0.0")
        rig.services.files["/osv/Bitnami/all.zip"] = osv_dump(flaw)
        command = ["/usr/local/bin/valkey-server", "--save", ""]
        rig.run_pod("cache", [image.layer_of(as_after_make_install())], command=command)
        rig.servers.wait_for(
            "the server", lambda: "Ready to accept" in kubectl("logs", "cache", *rig.TENANT)
        )

        findings = rig.servers.wait_for(
            "a finding", lambda: rig.report("containersboms", "cache").get("findings")
        )
        self.assertEqual(
            [(it["id"], it["package"], it["version"]) for it in findings],
            [(FLAW, "valkey", version)],
        )
        packages = {it["purl"]: it for it in rig.report("containersboms", "cache")["packages"]}
        self.assertEqual(packages[f"pkg:generic/valkey@{version}"]["evidence"], "Fingerprint")

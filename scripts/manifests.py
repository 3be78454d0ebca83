"""Writes the chart's generated files and deploy/layerprint.yaml, or with --check names old ones."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from scripts import tools
from scripts.install import CHART, RELEASE
from scripts.paths import ROOT, TOOLS
from scripts.servers import run

HEADER = """\
# Generated from charts/layerprint by `make manifests`. Do not edit. Apply crds/ first.
apiVersion: v1
kind: Namespace
metadata:
  name: layerprint
  labels:
    pod-security.kubernetes.io/enforce: restricted
"""
HELM_TRACES = re.compile(r"^(# Source: .*| *app.kubernetes.io/managed-by: Helm|)\n", re.MULTILINE)


def generated() -> Iterator[tuple[Path, str]]:
    """Each generated file, with what it should hold."""
    # The chart holds copies, since Flux drops a link that leaves a chart's folder.
    for definition in sorted((ROOT / "crds").glob("*.yaml")):
        yield CHART / "definitions" / definition.name, definition.read_text()
    # Grafana's SDK is among the tools, and not in the Python that runs this.
    tools.python()
    for dashboard in json.loads(run(TOOLS / "python/bin/python", ROOT / "scripts/dashboards.py")):
        yield CHART / f"dashboards/{dashboard['uid']}.json", json.dumps(dashboard, indent=2) + "\n"
    # Plain manifests cannot ask whether the nodes account for disk.
    values = "--set=crds.install=false,metrics.dashboards.enabled=false,cache.diskRequest="
    rendered = run("helm", "template", RELEASE, CHART, "--namespace=layerprint", values)
    yield ROOT / "deploy/layerprint.yaml", HEADER + HELM_TRACES.sub("", rendered)


def main() -> None:
    """Writes or checks the files."""
    for copy in (CHART / "definitions").iterdir():
        if not (ROOT / "crds" / copy.name).exists():
            sys.exit(f"{copy.relative_to(ROOT)} is no longer in crds/; delete it")
    for path, text in generated():
        if "--check" not in sys.argv:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{path.relative_to(ROOT)} is out of date; run `make manifests`")


if __name__ == "__main__":
    main()

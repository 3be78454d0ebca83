"""Runs Helm with values given as keywords."""

import json
from pathlib import Path
from typing import Any

import yaml

from scripts.install import CHART
from scripts.servers import run

NAMESPACE = "layerprint"
Manifest = dict[str, Any]


def helm(*arguments: str | Path, **values: object) -> str:
    return run(
        "helm", *arguments, f"--namespace={NAMESPACE}", "--values=-", stdin=json.dumps(values)
    )


def render(*flags: str, **values: object) -> list[Manifest]:
    rendered = helm(
        "template", "layerprint", CHART, *flags, **{"crds": {"install": False}} | values
    )
    return [each for each in yaml.safe_load_all(rendered) if each]


def install(chart: Path = CHART, **values: object) -> None:
    helm(
        "upgrade",
        "--install",
        "--reset-values",
        "--create-namespace",
        "layerprint",
        chart,
        **values,
    )


def uninstall() -> None:
    run(
        "helm",
        "uninstall",
        "layerprint",
        f"--namespace={NAMESPACE}",
        "--wait",
        "--ignore-not-found",
    )


def only(kind: str, manifests: list[Manifest]) -> Manifest:
    (found,) = (each for each in manifests if each["kind"] == kind)
    return found

"""The Grafana dashboards, from which `make manifests` writes the chart's JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

Json = dict[str, object]
GRID_WIDTH = 24
SOURCE = {"type": "prometheus", "uid": "${datasource}"}
NAMESPACES = 'target_namespace=~"$namespace"'
# Series of these names have one colour on every panel.
COLOURS = {
    "red": ("Conflict", "critical", "failed"),
    "orange": ("Modified", "high", "incomplete", "Stale"),
    "yellow": ("medium", "pending", "Partial"),
    "green": ("Verified", "ready", "Current"),
    "blue": ("Declared", "low"),
    "purple": ("Fingerprint", "possible"),
}
OPTIONS: dict[str, Json] = {
    "stat": {"graphMode": "none", "reduceOptions": {"calcs": ["lastNotNull"]}},
    "bargauge": {"orientation": "horizontal", "displayMode": "basic"},
    "timeseries": {"tooltip": {"mode": "multi", "sort": "desc"}},
    "heatmap": {"calculate": False, "yAxis": {"unit": "s"}},
}


@dataclass(frozen=True)
class Panel:
    """One chart. `queries` maps each legend to its PromQL."""

    kind: str
    title: str
    description: str
    queries: Mapping[str, str]
    unit: str = "short"
    # What to show without data, which is never a zero.
    absent: str = field(default="Unknown", kw_only=True)


def _sum(metric: str, condition: str = "", by: str = "") -> str:
    selector = ", ".join(filter(None, (NAMESPACES, condition)))
    return f"sum{f' by ({by}) ' if by else ''}(layerprint_{metric}{{{selector}}})"


def _total(metric: str, condition: str = "") -> dict[str, str]:
    return {"": _sum(metric, condition)}


def _split(metric: str, label: str) -> dict[str, str]:
    return _each(label, _sum(metric, by=label))


def _each(label: str, query: str) -> dict[str, str]:
    return {"{{" + label + "}}": query}


def _top(query: str) -> dict[str, str]:
    return _each("target_namespace", f"sort_desc(topk(10, {query}))")


def _rate(metric: str, by: str = "", function: str = "rate") -> str:
    return f"sum{f' by ({by}) ' if by else ''}({function}(layerprint_{metric}[$__rate_interval]))"


def _quantile(quantile: float, histogram: str, by: str = "le") -> str:
    return f"histogram_quantile({quantile}, {_rate(f'{histogram}_bucket', by)})"


BY_NAMESPACE = "target_namespace"
INFERENCE = "inference_duration_seconds"

# fmt: off
INVENTORY = [
    ("Running now", [
        Panel("stat", "Images", "Counted once in each namespace.", _total("images")),
        Panel("stat", "Packages", "Counted once in each image.", _total("packages")),
        Panel("stat", "Found only by fingerprint", "No metadata names these packages.",
              _total("packages", 'evidence="Fingerprint"')),
        Panel("stat", "Conflicts", "Metadata claims one release, and the files are another.",
              _total("packages", 'evidence="Conflict"')),
        Panel("stat", "Coverage", "The share of files that a package accounts for.",
              {"": f"1 - {_sum('unaccounted_files')} / {_sum('files')}"}, "percentunit"),
    ]),
    ("Over time", [
        Panel("timeseries", "Images by state", "Only a ready image has a complete inventory.",
              _split("images", "state")),
        Panel("timeseries", "Packages by evidence", "How each package was identified.",
              _split("packages", "evidence")),
    ]),
    ("Where to look", [
        Panel("bargauge", "Hidden packages", "Packages whose metadata is missing or wrong.",
              _top(_sum("packages", 'evidence=~"Fingerprint|Modified|Conflict"', BY_NAMESPACE))),
        Panel("bargauge", "Unaccounted files", "The share of files that no package accounts for.",
              _top(f"{_sum('unaccounted_files', by=BY_NAMESPACE)}"
                   f" / ({_sum('files', by=BY_NAMESPACE)} > 0)"), "percentunit"),
        Panel("bargauge", "Images by estimated pulls",
              "A rough estimate: an image's features say little about its popularity.",
              {"{{magnitude}} and up": _sum("images_by_estimated_pulls", by="magnitude")}),
    ]),
    ("Vulnerabilities", [
        Panel("timeseries", "Findings by severity", "`possible` means an unknown version.",
              _split("vulnerabilities", "severity")),
        Panel("bargauge", "Critical and high findings", "The ten namespaces with the most.",
              _top(_sum("vulnerabilities", 'severity=~"critical|high"', BY_NAMESPACE))),
        Panel("bargauge", "Images by advisory state", "Only Current has every finding counted.",
              _split("images_by_advisory_state", "state")),
        Panel("bargauge", "Age of the advisories", "Since each ecosystem's last change.",
              _each("ecosystem", "time() - min by (ecosystem) "
                    "(layerprint_advisory_feed_updated_timestamp_seconds)"), "s"),
    ]),
]

OPERATOR = [
    ("Health", [
        Panel("stat", "Replicas watching", "Replicas whose watches have synced.",
              {"": "sum(layerprint_synced)"}),
        Panel("stat", "Memory", "The largest replica's resident memory.",
              {"": "max(layerprint_resident_memory_bytes)"}, "bytes"),
        Panel("stat", "Cache size", "The largest replica's layer indexes.",
              {"": "max(layerprint_cache_bytes)"}, "bytes"),
        Panel("stat", "Layers from the cache", "Of the layers needed since the replicas started.",
              {"": 'sum(layerprint_layers_total{source="cache"}) / sum(layerprint_layers_total)'},
              "percentunit"),
    ]),
    ("Inference", [
        Panel("timeseries", "Inference latency", "The time to recognise one image's packages.",
              {f"p{each}": _quantile(each / 100, INFERENCE) for each in (50, 90, 99)}, "s",
              absent="No scans"),
        Panel("heatmap", "Inference latency distribution", "Images in each band of latency.",
              _each("le", _rate(f"{INFERENCE}_bucket", "le", "increase")), absent="No scans"),
        Panel("timeseries", "Submodels run for an image", "Routing skips all the others.",
              {"mean": f"{_rate('submodels_run_total')} / {_rate(f'{INFERENCE}_count')}"},
              absent="No scans"),
    ]),
    ("Scanning", [
        Panel("timeseries", "Time in each stage", "The 90th percentile.",
              _each("stage", _quantile(0.9, "stage_duration_seconds", "stage, le")), "s",
              absent="No scans"),
        Panel("timeseries", "Scans", "A reused scan served a second namespace.",
              _each("result", _rate("scans_total", "result")), "ops"),
        Panel("timeseries", "Queues", "Work that is waiting.",
              _each("queue", "sum by (queue) (layerprint_queue_depth)")),
    ]),
    ("Registries and the API server", [
        Panel("timeseries", "Download rate", "Compressed layers read from registries.",
              {"pulled": _rate("pulled_bytes_total")}, "Bps"),
        Panel("timeseries", "Registry and scan errors", "By the reason in the Ready condition.",
              _each("reason", _rate("scan_errors_total", "reason")), "ops", absent="No errors"),
        Panel("timeseries", "Writes", "A cluster in which nothing changes causes none.",
              _each("kind", _rate("writes_total", "kind")) | {"failed": _rate("api_errors_total")},
              "ops"),
    ]),
]
# fmt: on


def _panel(panel: Panel) -> Json:
    instant = panel.kind in ("stat", "bargauge")
    shape = {"format": "heatmap"} if panel.kind == "heatmap" else {"instant": instant}
    targets = [
        {"refId": chr(ord("A") + index), "expr": query, "legendFormat": legend, **shape}
        for index, (legend, query) in enumerate(panel.queries.items())
    ]
    defaults: Json = {"unit": panel.unit, "noValue": panel.absent, "min": 0}
    if instant:
        # Grafana's own default turns anything above 80 red.
        defaults["color"] = {"mode": "fixed", "fixedColor": "blue"}
    coloured = any(
        label in panel.queries for label in ("{{state}}", "{{evidence}}", "{{severity}}")
    )
    overrides = [
        {
            "matcher": {"id": "byRegexp", "options": f"/^({'|'.join(names)})$/"},
            "properties": [{"id": "color", "value": {"mode": "fixed", "fixedColor": colour}}],
        }
        for colour, names in COLOURS.items()
        if coloured
    ]
    return {
        "type": panel.kind,
        "title": panel.title,
        "description": panel.description,
        "datasource": SOURCE,
        "targets": targets,
        "options": OPTIONS[panel.kind],
        "fieldConfig": {"defaults": defaults, "overrides": overrides},
    }


def _lay_out(rows: Sequence[tuple[str, Sequence[Panel]]]) -> Iterator[Json]:
    top = 0
    for title, panels in rows:
        whole_width = {"x": 0, "y": top, "w": GRID_WIDTH, "h": 1}
        yield {"type": "row", "title": title, "gridPos": whole_width}
        height = 4 if panels[0].kind == "stat" else 8
        edges = [GRID_WIDTH * index // len(panels) for index in range(len(panels) + 1)]
        for panel, left, right in zip(panels, edges, edges[1:], strict=False):
            place = {"x": left, "y": top + 1, "w": right - left, "h": height}
            yield _panel(panel) | {"gridPos": place}
        top += 1 + height


def _dashboard(name: str, rows: Sequence[tuple[str, Sequence[Panel]]], *variables: Json) -> Json:
    source = {"name": "datasource", "type": "datasource", "query": "prometheus"}
    return {
        "uid": f"layerprint-{name}",
        "title": f"layerprint / {name.title()}",
        "tags": ["layerprint"],
        "schemaVersion": 39,
        "time": {"from": "now-24h", "to": "now"},
        "refresh": "1m",
        "graphTooltip": 1,
        "links": [{"type": "dashboards", "tags": ["layerprint"], "keepTime": True}],
        "templating": {"list": [source, *variables]},
        "panels": [each | {"id": number} for number, each in enumerate(_lay_out(rows), 1)],
    }


def dashboards() -> list[Json]:
    """Both dashboards, in Grafana's model."""
    namespace: Json = {
        "name": "namespace",
        "type": "query",
        "datasource": SOURCE,
        "query": "label_values(layerprint_images, target_namespace)",
        "refresh": 2,
        "sort": 1,
        "multi": True,
        "includeAll": True,
        "allValue": ".+",
        "current": {"text": "All", "value": "$__all"},
    }
    return [_dashboard("inventory", INVENTORY, namespace), _dashboard("operator", OPERATOR)]

"""Runs the DARTER paper's experiments on the four public tables."""

import json
import subprocess
from collections.abc import Iterator
from statistics import mean
from typing import Any

from benches.report import publish, table
from scripts.paths import BINARY, DATA

TABLES = ("official", "community", "publishers", "five-apps")
ADVISERS = ("DIM", "DIM, any software", "Random, p = 0.1", "Random, p = 0.5", "Random, p = 0.9")

Json = dict[str, Any]


def evaluations() -> Iterator[tuple[str, Json]]:
    for name in TABLES:
        command = [str(BINARY), "popularity", "eval", str(DATA / f"popularity/{name}.csv")]
        for result in json.loads(subprocess.check_output([*command, "-o", "json"])):
            yield f"{name}, {result['target']}", result


def named(items: list[Json], name: str) -> Json:
    return next(item for item in items if item["name"] == name)


def msle(result: Json, method: str) -> float:
    return float(named(result["methods"], method)["errors"]["msle"]["mean"])


def against_constant(results: dict[str, Json]) -> str:
    forms = ("DARTER", "DARTER as published")
    ratios = {
        label: [msle(result, form) / msle(result, "Best constant") for form in forms]
        for label, result in results.items()
    }
    ratios["Average"] = [mean(column) for column in zip(*ratios.values(), strict=True)]
    rows = ([label, *(f"{ratio:.3f}" for ratio in pair)] for label, pair in ratios.items())
    return table(["Table, target", *forms], rows)


def errors(results: dict[str, Json], measure: str, style: str) -> str:
    def cell(method: Json) -> str:
        return format(method["errors"][measure]["mean"], style) if method["errors"] else "n/a"

    names = [method["name"] for method in next(iter(results.values()))["methods"]]
    rows = ([label, *map(cell, result["methods"])] for label, result in results.items())
    return table(["Table, target", *names], rows)


def cold_start(results: dict[str, Json]) -> str:
    def curve(result: Json, method: str) -> list[float]:
        points = named(result["methods"], method)["coldStart"]
        return [point["errors"]["msle"]["mean"] for point in points]

    def cells(result: Json) -> Iterator[str]:
        pairs = zip(curve(result, "DARTER"), curve(result, "Best constant"), strict=True)
        return (f"{own:.3f} / {constant:.3f}" for own, constant in pairs)

    points = next(iter(results.values()))["methods"][0]["coldStart"]
    rows = ([label, *cells(result)] for label, result in results.items())
    return table(["Table, target", *(f"{point['percent']}%" for point in points)], rows)


def advice(results: dict[str, Json]) -> str:
    def cell(score: Json) -> str:
        return f"{score['changes']['mean']:.1f}; {score['raised']:.0%} / {score['lowered']:.0%}"

    rows = (
        [label, *(cell(named(result["advice"], name)) for name in ADVISERS)]
        for label, result in results.items()
    )
    return table(["Table, target", *ADVISERS], rows)


def main() -> None:
    results = dict(evaluations())
    publish("popularity", "constant", against_constant(results))
    publish("popularity", "msle", errors(results, "msle", ".3f"))
    publish("popularity", "mae", errors(results, "medianAbsolute", ".3g"))
    publish("popularity", "cold-start", cold_start(results))
    publish("popularity", "advice", advice(results))


if __name__ == "__main__":
    main()

"""Draws the README's chart of hidden software from the tables of the other benchmarks."""

import re

from benches import chart
from scripts.paths import ROOT

Row = dict[str, str]


def _table(page: str, section: str) -> list[Row]:
    """Parses a page's table into rows. If two columns have the same title, the first wins."""
    text = (ROOT / "docs/benchmarks" / f"{page}.md").read_text()
    lines = text.split(f"<!-- {section} -->")[1].split(f"<!-- /{section} -->")[0].strip()
    header, _, *rows = ([cell.strip() for cell in it.split("|")[1:-1]] for it in lines.splitlines())
    return [dict(reversed([*zip(header, row, strict=True), ("", row[0])])) for row in rows]


def _number(cell: str) -> float:
    return float(re.split(r"[^\d.]", cell.replace(",", ""))[0])


def _bar(named: float, present: float) -> chart.Bar:
    return named / present, f"{named:.0f} of {present:.0f}"


def _by_share(page: str, section: str, image: str) -> dict[str, chart.Bar]:
    rows = (row for row in _table(page, section) if row["Image"] == image)
    totals = ((row["Scanner"], _number(row["Named"]), _number(row["Releases"])) for row in rows)
    return {scanner: _bar(share * total, total) for scanner, share, total in totals}


def _by_count(page: str, section: str, total: str) -> dict[str, chart.Bar]:
    rows = _table(page, section)
    return {
        it[""].removeprefix("All: "): _bar(_number(it["Named"]), _number(it[total])) for it in rows
    }


def _jars() -> dict[str, chart.Bar]:
    rows = [row for row in _table("jars", "named") if row["Release"] != "learned"]
    columns = {"layerprint": "Named", "Syft": "Syft", "Trivy": "Trivy"}
    present = sum(_number(row["Libraries"]) for row in rows)
    return {
        name: _bar(sum(_number(row[it]) for row in rows), present) for name, it in columns.items()
    }


def main() -> None:
    """Draws the chart. Each group's title says what the model had learned."""
    groups = {
        "Programs: unlearned builds": _by_count("native", "programs", "Present"),
        "Linked in: unlearned builds": _by_count("native", "linked", "Present"),
        "Stripped Python: never learned": _by_share("unlearned", "installed", "Metadata deleted"),
        "PyInstaller: never learned": _by_share("unlearned", "frozen", "PyInstaller, one file"),
        "Bundles: older releases learned": _by_count("bundles", "bundles", "Packages"),
        "Jars: other releases learned": _jars(),
    }
    chart.publish("overview", "Software without metadata that is named (longer is better)", groups)


if __name__ == "__main__":
    main()

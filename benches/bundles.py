"""How well the packages in JavaScript bundles are named, beside Retire.js, Syft and Trivy.

python3 -m benches.bundles [--without-peers] [--tuning] [--misses] [BUNDLER...]
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from benches import native_peers, report
from benches.native_peers import Sighting
from scripts import bundles, models, stacks

PAGE = "bundles"
LARGE_BYTES = 10_000
# Bundlers never list these: vue only re-exports other packages, and ncc adds a stub of its own.
UNLISTED = {"vue", "@vercel/ncc"}
COLUMNS = ("Packages", "Named", "Learned, over 10 kB", "Named", "Versions", "Wrong", "False")
PEERS = {"Retire.js": native_peers.retire, "Syft": native_peers.syft, "Trivy": native_peers.trivy}
# A title, whether the bundle is minified, and whether its source maps are kept.
FORMS = (("unminified", False, False), ("minified", True, False), ("with maps", True, True))


def bundles_by(bundler: str, date: str, *, minify: bool) -> Iterator[Path]:
    """Yields the bundles. ncc builds only for Node.js, and Next.js only minified scripts."""
    names = {"ncc": ["site"], "next": ["front"] * minify}.get(bundler, list(bundles.TARGETS))
    return (bundles.bundle(bundler, stack, date, minify=minify) for stack in names)


def shipped(made: Path, *, maps: bool) -> Path:
    """A folder with what a bundle's image would hold."""

    def copy(folder: Path) -> None:
        left_out = None if maps else shutil.ignore_patterns("*.map")
        shutil.copytree(made / "out", folder / "app", ignore=left_out)

    return stacks.cached(f"{made.name}-shipped", str(maps), copy)


def _score(
    made: Path, found: Sequence[Sighting], learned: set[str], *, misses: bool = False
) -> Counter[str]:
    releases = json.loads((made / "packages.json").read_text())
    names = {name for name, _, _ in releases}
    large = {name for name, _, size in releases if size > LARGE_BYTES} & learned
    named, versions = {it.name for it in found}, {it[:2] for it in found if it.version}
    right = versions & {(name, version) for name, version, _ in releases}
    wrong, false = {it for it in versions - right if it[0] in names}, named - names - UNLISTED
    if misses:
        print(made.name, "missed", large - named, "wrong", wrong, "false", false, file=sys.stderr)
    sets = (names, names & named, large, large & named, right, wrong, false)
    return Counter(dict(zip("abcdefg", map(len, sets), strict=True)))


def _cells(counts: Counter[str]) -> list[object]:
    present, named, large, large_named, *rest = (counts[key] for key in "abcdefg")
    shares = (f"{named} ({named / present:.0%})", f"{large_named} ({large_named / large:.0%})")
    return [present, shares[0], large, shares[1], *rest]


def _layerprint(model: Path) -> Callable[[Path], list[Sighting]]:
    def scan(folder: Path) -> list[Sighting]:
        sbom = native_peers.sbom(f"dir:{folder}", "--no-built-in-model", "--model", str(model))
        inside = (it for it in sbom["packages"] if "private=true" not in it["purl"])
        return [Sighting(it["name"], it.get("version"), it["location"]) for it in inside]

    return scan


def main() -> None:
    """Measures. Only a run with all bundlers, the last date and the peers rewrites the page."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundlers", nargs="*", default=bundles.BUNDLERS)
    parser.add_argument("--without-peers", action="store_true")
    parser.add_argument("--tuning", action="store_true", help="one date earlier")
    parser.add_argument("--misses", action="store_true", help="list what was missed")
    args = parser.parse_args()
    learned, date = stacks.DATES[:2] if args.tuning else stacks.DATES[1:]

    rows, totals = [], {name: Counter[str]() for name in ("layerprint", *PEERS)}
    purls = (unquote(purl) for purl, _ in bundles.packages_alone(learned))
    known = {purl.removeprefix("pkg:npm/").rpartition("@")[0] for purl in purls}
    with tempfile.TemporaryDirectory() as model:
        models.learn(
            [f"dir:{stacks.npm_stack(learned, it)}" for it in bundles.TARGETS], Path(model)
        )
        models.learn_scripts(Path(model), [learned])
        for bundler in args.bundlers:
            for form, minify, maps in FORMS:
                counts = Counter[str]()
                for made in bundles_by(bundler, date, minify=minify):
                    folder = shipped(made, maps=maps)
                    ours = _layerprint(Path(model))(folder)
                    counts += _score(made, ours, known, misses=args.misses)
                    for name, peer in () if args.without_peers else PEERS.items():
                        totals[name] += _score(made, peer(folder).sightings, known)
                totals["layerprint"] += counts
                rows += [[f"{bundler}, {form}", *_cells(counts)]] if counts else []
    rows += [[f"All: {name}", *_cells(counts)] for name, counts in totals.items() if counts]
    table = report.table(("Bundles", *COLUMNS), rows)
    if args.without_peers or args.tuning or args.bundlers != bundles.BUNDLERS:
        print(table)
    else:
        report.publish(PAGE, "bundles", table)


if __name__ == "__main__":
    main()

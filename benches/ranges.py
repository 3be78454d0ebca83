"""How often releases that the model did not learn get a version or a range, and whether it is true.

python3 -m benches.ranges [--tuning] [--misses] [bundles|jars|python|native]...
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from benches import advisory_feeds, disguises, report
from benches import bundles as bundle_cases
from benches import jars as jar_cases
from scripts import bundles, jars, models, native, stacks
from scripts.paths import BINARY, CACHE

DATABASES = {"npm": "npm", "maven": "Maven", "pypi": "PyPI"}
COLUMNS = (
    *("Releases", "Version or range", "With a High advisory", "Version or range", "Untrue"),
    *("Advisories on those", "Decided", "Wrongly"),
)
HELD_OUT_SPARKS = ("pyspark==3.2.4", "pyspark==4.1.1")
TUNING_SPARKS = ("pyspark==3.1.3", "pyspark==3.4.1", "pyspark==4.0.1")


class Release(NamedTuple):
    """A release that is truly in a scanned folder."""

    ecosystem: str
    name: str
    version: str

    @property
    def purl(self) -> str:
        """Its package URL."""
        return f"pkg:{self.ecosystem}/{quote(self.name.replace(':', '/'))}@{self.version}"


@dataclass(frozen=True)
class Case:
    """A folder to scan, the row that it counts for, and the releases that are scored."""

    row: str
    folder: Path
    releases: Sequence[Release]
    flags: Sequence[str] = ()


@cache
def _advisories(ecosystem: str) -> dict[str, dict[str, bool]]:
    """The advisories on each package, and whether each is High or Critical. Malware is left out."""
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    if ecosystem in DATABASES:
        with zipfile.ZipFile(advisory_feeds.whole() / DATABASES[ecosystem] / "all.zip") as archive:
            names = (name for name in archive.namelist() if "GHSA-" in name)
            records = [json.loads(archive.read(name)) for name in names]
        for record in (it for it in records if not it.get("withdrawn")):
            is_high = record.get("database_specific", {}).get("severity") in ("HIGH", "CRITICAL")
            for item in record.get("affected", ()):
                found[disguises.normalize(ecosystem, item["package"]["name"])][record["id"]] = (
                    is_high
                )
    return found


def _scan(reference: str, *flags: str, document: object = None) -> Any:
    feed = (f"--advisories={advisory_feeds.whole()}", f"--cache-dir={CACHE}/ranges", "--no-cache")
    command = (str(BINARY), "scan", reference, "--output=json", *feed, *flags)
    stdin = json.dumps(document).encode()
    return json.loads(subprocess.run(command, input=stdin, capture_output=True).stdout)


def _ids(scanned: Any, name: str, *, possible: bool) -> set[str]:
    findings = (it for it in scanned["vulnerabilities"]["findings"] if it["package"] == name)
    chosen = (it for it in findings if it.get("possible", False) == possible)
    return {known for it in chosen for known in (it["id"], *it.get("aliases", ()))}


@cache
def _true_ids(release: Release) -> set[str]:
    """The advisories that affect a release whose version is given."""
    components = [{"name": release.name, "purl": release.purl}]
    scanned = _scan("sbom:-", document={"bomFormat": "CycloneDX", "components": components})
    return _ids(scanned, scanned["packages"][0]["name"], possible=False)


def _numbers(version: str) -> list[int]:
    numbers = re.match(r"[\d.]*", version)
    return [int(it) for it in f"{numbers[0] if numbers else ''}.0.0.0".split(".") if it][:4]


def _holds(package: Any, version: str) -> bool:
    if "version" in package:
        return bool(package["version"] == version)
    bounds = package["versionRange"]
    is_below = "below" not in bounds or _numbers(version) < _numbers(bounds["below"])
    return is_below and _numbers(version) >= _numbers(bounds.get("atLeast", "0"))


def _score(case: Case, *, misses: bool) -> Counter[str]:
    scanned, counts = _scan(f"dir:{case.folder}", *case.flags), Counter[str]()
    for release in case.releases:
        named = [
            it
            for it in scanned["packages"]
            if (it["ecosystem"], disguises.normalize(it["ecosystem"], it["name"])) == release[:2]
            and "/_vendor/" not in it["location"]
        ]
        bounded = [it for it in named if it.keys() & {"version", "versionRange"}]
        is_untrue = bool(bounded) and not any(_holds(it, release.version) for it in bounded)
        advisories = _advisories(release.ecosystem).get(release.name, {})
        is_high = any(advisories.values())
        counts.update(all=1, bounded=bool(bounded), untrue=is_untrue, high=is_high)
        counts.update(high_bounded=is_high and bool(bounded), advisories=is_high * len(advisories))
        decided, wrong = set[str](), set[str]()
        if is_high and bounded:
            certain = _ids(scanned, bounded[0]["name"], possible=False)
            decided = advisories.keys() - (
                _ids(scanned, bounded[0]["name"], possible=True) - certain
            )
            wrong = decided & (certain ^ _true_ids(release))
            counts.update(decided=len(decided), wrong=len(wrong))
        if is_untrue or wrong or (misses and is_high and len(decided) < len(advisories)):
            found = [it.get("version") or it.get("versionRange") for it in named]
            verdict = "WRONG" if is_untrue or wrong else f"{len(decided)}/{len(advisories)}"
            print(case.row, release.name, release.version, found, verdict, file=sys.stderr)
    return counts


def _cells(counts: Counter[str]) -> list[object]:
    def share(part: str, whole: str) -> str:
        return f"{counts[part]} ({counts[part] / counts[whole]:.0%})" if counts[whole] else ""

    return [
        *(counts["all"], share("bounded", "all"), counts["high"], share("high_bounded", "high")),
        *(counts["untrue"], counts["advisories"], share("decided", "advisories"), counts["wrong"]),
    ]


def _locked_npm(date: str) -> Iterator[Release]:
    for stack in stacks.NPM_STACKS:
        lock = json.loads((stacks.npm_stack(date, stack) / "package-lock.json").read_text())
        for folder, entry in lock["packages"].items():
            if folder:
                yield Release("npm", folder.rpartition("node_modules/")[2], entry["version"])


def _bundles(scratch: Path, *, tuning: bool) -> Iterator[Case]:
    """Yields bundles of dates that are newer and older than all that the model learned."""
    *tuning_dates, older, newer = stacks.UNLEARNED_NPM_DATES
    learned_dates = stacks.DATES[:2]
    tuning_dates.append(stacks.DATES[2])
    dates = tuning_dates if tuning else [older, newer]
    models.learn_scripts(scratch, learned_dates)
    seen = {unquote(purl) for purl, _ in models.learned_scripts(learned_dates)}
    if not tuning:
        seen |= {unquote(it.purl) for date in tuning_dates for it in _locked_npm(date)}
    flags = ("--no-built-in-model", f"--model={scratch}")
    for form, minify, maps in bundle_cases.FORMS:
        for date, bundler in ((date, it) for date in dates for it in bundles.BUNDLERS):
            # The locked Next.js needs a later React than the older dates have.
            if bundler == "next" and date < stacks.DATES[0]:
                continue
            for made in bundle_cases.bundles_by(bundler, date, minify=minify):
                listed = json.loads((made / "packages.json").read_text())
                releases = [Release("npm", name, version) for name, version, _ in listed]
                unseen = [it for it in releases if unquote(it.purl) not in seen]
                folder = bundle_cases.shipped(made, maps=maps)
                yield Case(f"{date}, {form}", folder, unseen, flags)


def _jars(_: Path, *, tuning: bool) -> Iterator[Case]:
    pins = (jars.LEARNED_SPARK, jars.EARLIER_LEARNED_SPARK)
    learned = {(it.name, it.version) for pin in pins for it in jar_cases.libraries_of(pin)}
    learned |= {pom for jar in jars.after_fixes().iterdir() for pom in jars.coordinates(jar)}
    tuned = {(it.name, it.version) for pin in TUNING_SPARKS for it in jar_cases.libraries_of(pin)}
    seen = learned if tuning else learned | tuned
    for pin in (jars.LEARNED_SPARK, *(TUNING_SPARKS if tuning else HELD_OUT_SPARKS)):
        libraries = jar_cases.libraries_of(pin)
        if pin != jars.LEARNED_SPARK:
            libraries = [it for it in libraries if it.name in dict(learned)]
            libraries = [it for it in libraries if (it.name, it.version) not in seen]
        for form, disguise in (("alone", jar_cases.each_alone), ("relocated", jar_cases.relocated)):
            chosen = libraries if form == "alone" else jar_cases.small(libraries)
            releases = [Release("maven", it.name, it.version) for it in chosen]
            title = "Learned" if pin == jars.LEARNED_SPARK else f"Spark {pin.partition('==')[2]}"
            yield Case(f"{title}, {form}", jar_cases.disguised(disguise, chosen), releases)


def _python(scratch: Path, *, tuning: bool) -> Iterator[Case]:
    """Yields each date's stacks without their metadata, for a model of the other two dates."""
    for date in stacks.DATES[1:2] if tuning else stacks.DATES[::2]:
        others = [it for it in stacks.DATES if it != date]
        models.learn((image for it in others for image in models.stack_images(it)), scratch / date)
        flags = ("--no-built-in-model", f"--model={scratch / date}")
        learned = {it for other in others for it in disguises.truth(other)}
        for name in stacks.PYTHON_STACKS:
            folder = scratch / f"{name}-{date}"
            metadata = shutil.ignore_patterns("*.dist-info")
            shutil.copytree(
                stacks.python_stack(name, date), folder / "site-packages", ignore=metadata
            )
            pins = (pin.split("==") for pin in stacks.locked_pins(name, date))
            releases = [
                Release("pypi", disguises.normalize("pypi", it), version) for it, version in pins
            ]
            yield Case(date, folder, [it for it in releases if it not in learned], flags)


def _native(scratch: Path, *, tuning: bool) -> Iterator[Case]:
    for number, build in enumerate(native.builds("tuning" if tuning else "evaluation")):
        if build.version and not native.PROJECTS[build.project].unlearned:
            (folder := scratch / str(number)).mkdir()
            for file in build.files:
                shutil.copy(file, folder)
            yield Case(build.origin, folder, [Release("generic", build.project, build.version)])


PARTS: dict[str, Callable[..., Iterable[Case]]] = {
    "bundles": _bundles,
    "jars": _jars,
    "python": _python,
    "native": _native,
}


def main() -> None:
    """Measures, and rewrites docs/benchmarks/ranges.md unless it is tuning."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--tuning", action="store_true", help="the releases that chose the rules")
    parser.add_argument("--misses", action="store_true", help="list what stays undecided")
    args = parser.parse_args()
    for part in args.parts:
        rows = defaultdict[str, Counter[str]](Counter)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            for case in PARTS[part](Path(scratch), tuning=args.tuning):
                rows[case.row] += _score(case, misses=args.misses)
        rows["All"] = sum(rows.values(), Counter[str]())
        table = report.table(("", *COLUMNS), ([row, *_cells(it)] for row, it in rows.items()))
        if args.tuning:
            print(table)
        else:
            report.publish("ranges", part, table)


if __name__ == "__main__":
    main()

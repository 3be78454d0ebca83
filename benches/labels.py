"""Scores the findings against those that people have labelled true or false on public images.

python3 -m benches.labels [--check]    with --check, the page is left as it is
"""

import json
import lzma
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benches import advisory_feeds
from benches.report import publish, table
from scripts.paths import BINARY, CACHE, DATA

LABELS = DATA.resolve().with_name("labels") / "labels.jsonl.xz"
SYSTEM_TYPES = ("apk", "deb", "rpm")


class Scores(NamedTuple):
    """Precision and recall of the certain findings, and recall with the possible ones."""

    precision: float
    recall: float
    recall_with_possible: float


FLOORS = Scores(0.93, 0.74, 0.85)


class Outcome(NamedTuple):
    """A label, and whether its finding was reported as `certain`, as `possible` or `not` at all."""

    label: Any
    reported: str

    @property
    def is_true(self) -> bool:
        """Whether the labeller confirmed the finding."""
        return bool(self.label["label"] == "TP")

    @property
    def group(self) -> str:
        """The distribution of a system's package, or else `languages and runtimes`."""
        is_system = self.label["purl"].removeprefix("pkg:").startswith(SYSTEM_TYPES)
        return str(self.label["os"][0]) if is_system else "languages and runtimes"


def _images(feed: Path) -> list[list[Any]]:
    """Each image's labels, without those that need an archive which the feed lacks."""
    by_image = defaultdict(list)
    with lzma.open(LABELS) as lines:
        for label in map(json.loads, lines):
            if "needs" not in label or (feed / label["needs"]).exists():
                by_image[label["image"]].append(label)
    return list(by_image.values())


def _findings(labels: Sequence[Any], feed: Path, scratch: Path) -> dict[str, list[Any]]:
    """The findings on each labelled purl. A package's location in the document is its position."""
    purls = sorted({label["purl"] for label in labels})
    components: list[dict[str, object]] = [
        {"name": purl, "purl": purl, "evidence": {"occurrences": [{"location": f"/{position}"}]}}
        for position, purl in enumerate(purls)
    ]
    if system := labels[0]["os"]:
        components.append({"type": "operating-system", "name": system[0], "version": system[1]})
    document = json.dumps({"bomFormat": "CycloneDX", "components": components}).encode()
    exploitation = DATA / "exploitation"
    flags = (f"--advisories={feed}", f"--kev={exploitation}", f"--epss={exploitation}")
    command = (BINARY, "scan", "sbom:-", "--output=json", f"--cache-dir={scratch}/cache", *flags)
    report = json.loads(subprocess.run(command, input=document, capture_output=True).stdout)
    by_id = {it["id"]: purls[int(it["location"][1:])] for it in report["packages"]}
    found = defaultdict(list)
    for finding in report["vulnerabilities"]["findings"]:
        found[by_id[finding["packageId"]]].append(finding)
    return found


def _outcomes(scratch: Path) -> Iterator[Outcome]:
    sources = advisory_feeds.whole()
    built = advisory_feeds.build(sources, scratch)
    for labels in _images(sources):
        found = _findings(labels, sources, scratch)
        if found != _findings(labels, built, scratch):
            raise SystemExit(f"the built feed gives other findings on {labels[0]['image']}")
        for label in labels:
            doubts = [
                finding.get("possible", False)
                for finding in found[label["purl"]]
                if {finding["id"], *finding.get("aliases", ())} & set(label["ids"])
            ]
            yield Outcome(label, "not" if not doubts else "possible" if all(doubts) else "certain")


def _scores(outcomes: Sequence[Outcome]) -> Scores:
    true = Counter(it.reported for it in outcomes if it.is_true)
    certain = sum(it.reported == "certain" for it in outcomes)
    return Scores(
        true["certain"] / certain if certain else float("nan"),
        true["certain"] / true.total(),
        (true["certain"] + true["possible"]) / true.total(),
    )


def _row(title: str, outcomes: Sequence[Outcome]) -> list[object]:
    return [title, len(outcomes), *(f"{it:.3f}".replace("nan", "") for it in _scores(outcomes))]


def _disagreement(outcome: Outcome) -> str | None:
    """Names the kind of a missed true finding, or of a certain one that is labelled false."""
    label = outcome.label
    if not outcome.is_true:
        is_wrong = outcome.reported == "certain"
        return "Labelled false, and the publisher's record says affected" if is_wrong else None
    kinds = {
        "the kernel's flaws on its headers, which are not matched": "/kernel-" in label["purl"],
        "Oracle Linux, whose errata this feed lacks": outcome.group == "ol",
        "a package of a module, for a flaw that Red Hat states of another": "rpmmod="
        in label["purl"],
        "the publisher's record excludes the version": label.get("beyond") == "record excludes it"
        or label.get("redHat") in ("Not affected", "fixed"),
        "the feed has no record of the flaw on that package": True,
    }
    kind = next(kind for kind, holds in kinds.items() if holds)
    return f"Missed: {kind}" if outcome.reported == "not" else None


def main() -> None:
    """Fails below any of `FLOORS`, or if a built feed gives other findings than its sources."""
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        outcomes = list(_outcomes(Path(scratch)))
    groups = sorted({it.group for it in outcomes})
    rows = [_row(group, [it for it in outcomes if it.group == group]) for group in groups]
    header = ("Packages", "Labels", "Precision", "Recall", "With possible findings")
    scores = table(header, [*rows, _row("**All**", outcomes)])
    if sys.argv[1:] == ["--check"]:
        print(scores)
    else:
        kinds = Counter(filter(None, map(_disagreement, outcomes))).most_common()
        publish("labels", "scores", scores)
        publish("labels", "disagreements", table(("Disagreement", "Labels"), kinds))
    if any(score < floor for score, floor in zip(_scores(outcomes), FLOORS, strict=True)):
        raise SystemExit(f"the scores are below {FLOORS}")


if __name__ == "__main__":
    main()

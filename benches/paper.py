"""The PraxiPaaS paper's experiments, on 3,000 Debian releases.

python3 -m benches.paper [SECTION...]
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benches import praxi, report
from scripts.paths import BINARY, CACHE, DATA

LISTINGS = CACHE / "listings.jsonl"
CROWDED = ("--packages-per-layer", "100", "--layers", "1000")
LITERAL = ("--method", "paper", "--folds", "1", "--layers", "5000")
# Labels are limited, since similarity can chain most into one submodel, which takes quadratic time.
COSINE_LABELS = "600"
PROPOSERS = {"lookup": "listing lookup", "paper": "the paper's method, unconfirmed"}
RUNS = 5

Evaluation = dict[str, Any]


def _layerprint(*arguments: str | Path) -> str:
    return subprocess.run(
        (BINARY, *arguments), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def _evaluate(*arguments: str | Path) -> Evaluation:
    return dict(json.loads(_layerprint("model", "eval", "-o", "json", *arguments)))


def _f1(score: Evaluation) -> str:
    return f"{score['f1']:.3f}"


def _accuracy() -> str:
    rows = []
    for title, flags in (("2", ()), ("100", CROWDED)):
        listed, stripped = (
            _evaluate(LISTINGS, *flags),
            _evaluate(LISTINGS, *flags, "--strip-metadata"),
        )
        scores = (listed["releases"], stripped["names"], stripped["releases"])
        rows.append(
            [title, *map(_f1, scores), listed["releases"]["wrong"] + stripped["releases"]["wrong"]]
        )
    header = (
        "Packages a layer",
        "Name and version",
        "Name, no metadata",
        "Name and version, no metadata",
        "Wrong releases",
    )
    return report.table(header, rows)


def _ablation() -> str:
    variants: tuple[tuple[str, tuple[str | Path, ...], tuple[str, ...]], ...] = (
        ("Built-in releases", (), ("--paths-only",)),
        ("Built-in releases", (), ()),
        ("Built-in releases", (), ("--method", "lookup")),
        ("Debian listings", (LISTINGS,), ("--paths-only",)),
        ("Debian listings", (LISTINGS,), ("--paths-only", "--method", "lookup")),
        ("Debian listings", (LISTINGS,), ("--paths-only", "--method", "paper", "--folds", "1")),
    )
    rows = []
    for title, corpus, flags in variants:
        result = _evaluate(
            *corpus, *flags, "--strip-metadata", "--packages-per-layer", "100", "--layers", "200"
        )
        evidence = "paths" if "--paths-only" in flags else "paths and contents"
        proposer = next((PROPOSERS[flag] for flag in flags if flag in PROPOSERS), "LightGBM")
        times = (f"{1000 * result[key]:.0f} ms" for key in ("inference", "recognition"))
        rows.append(
            [title, evidence, proposer, _f1(result["names"]), _f1(result["releases"]), *times]
        )
    return report.table(
        (
            "Releases",
            "Evidence",
            "Proposed by",
            "Name F1",
            "Name and version F1",
            "Inference",
            "With confirmation",
        ),
        rows,
    )


def _routing() -> str:
    variants = {
        "By package": (),
        "By package, λ = 10": ("--lambda", "10"),
        "By package, 60 labels a submodel": ("--labels-per-submodel", "60"),
        "By cosine, τ = 0.9": ("--labels", COSINE_LABELS, "--routing", "cosine", "--tau", "0.9"),
        "DeltaSherlock (monolithic)": ("--routing", "monolithic"),
    }
    rows = []
    for title, flags in variants.items():
        result = _evaluate(LISTINGS, *LITERAL, *flags)
        scores = (f"{result[key]['weightedF1']:.3f}" for key in ("singleReleases", "releases"))
        times = (f"{result[key]:.2f} s" for key in ("training", "slowestTraining"))
        rows.append([title, result["labels"], *scores, *times])
    fingerprints = _layerprint("model", "eval", LISTINGS, "--layers", "1", "-o", "fingerprints")
    baseline = praxi.evaluate(fingerprints.splitlines())
    seconds = f"{baseline.training_seconds:.2f} s"
    rows.append(
        [
            "Praxi (Vowpal Wabbit)",
            rows[-1][1],
            f"{baseline.weighted_f1:.3f}",
            "n/a",
            seconds,
            seconds,
        ]
    )
    return report.table(
        ("Routing", "Labels", "One package", "Two packages", "Training", "Adding a release"), rows
    )


def _seconds(*arguments: str | Path) -> float:
    start = time.perf_counter()
    _layerprint(*arguments)
    return time.perf_counter() - start


def _cost() -> str:
    *known, last = LISTINGS.read_text().splitlines()
    trainings, additions = [], []
    with tempfile.TemporaryDirectory() as scratch:
        most, one, model = (Path(scratch, name) for name in ("most.jsonl", "one.jsonl", "model"))
        most.write_text("\n".join(known))
        one.write_text(last)
        for _ in range(RUNS):
            shutil.rmtree(model, ignore_errors=True)
            trainings.append(_seconds("learn", "listings", most, "--model", model))
            before = set(_layerprint("model", "info", "--packages", "--model", model).splitlines())
            additions.append(_seconds("learn", "listings", one, "--model", model))
            after = set(_layerprint("model", "info", "--packages", "--model", model).splitlines())
    timed = [_evaluate(LISTINGS, "--layers", "1") for _ in range(RUNS)]
    inference, recognition = (
        1000 * statistics.median(each[key] for each in timed)
        for key in ("inference", "recognition")
    )
    rows = (
        ("Training everything, whole command", f"{statistics.median(trainings):.1f} s"),
        ("Adding a release, whole command", f"{statistics.median(additions):.3f} s"),
        ("Submodels that this changes", f"{len(after - before)} of {len(after) - 1}"),
        ("Inference for 192 images", f"{inference:.1f} ms"),
        ("The same with tokenising and confirmation", f"{recognition:.1f} ms"),
    )
    return report.table(("At 3,000 labels", f"Median of {RUNS}"), rows)


SECTIONS: dict[str, Callable[[], str]] = {
    "accuracy": _accuracy,
    "ablation": _ablation,
    "cost": _cost,
    "routing": _routing,
}


def main() -> None:
    """Measures, and rewrites the tables of docs/benchmarks/paper.md."""
    packed = DATA / "listings/debian-python3.jsonl.zst"
    subprocess.run(
        ("zstd", "--quiet", "--decompress", "--force", packed, "-o", LISTINGS), check=True
    )
    for section in sys.argv[1:] or SECTIONS:
        report.publish("paper", section, SECTIONS[section]())


if __name__ == "__main__":
    main()

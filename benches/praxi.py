"""The paper's Praxi baseline: Vowpal Wabbit, one against all, on the same fingerprints as ours."""

import importlib
import json
import random
import sys
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from scripts import stacks

PASSES = 3
WEIGHT_BITS = 28


@dataclass(frozen=True)
class Result:
    """The result of training on three folds and testing on the fourth."""

    training_seconds: float
    weighted_f1: float


def _weighted_f1(pairs: list[tuple[int, int]]) -> float:
    actual, predicted = Counter(label for label, _ in pairs), Counter(guess for _, guess in pairs)
    right = Counter(label for label, guess in pairs if label == guess)
    return sum(
        2 * right[label] / (count + predicted[label]) * count for label, count in actual.items()
    ) / len(pairs)


def evaluate(fingerprints: Iterable[str]) -> Result:
    """Trains and tests Praxi on the lines of `layerprint model eval -o fingerprints`."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    sys.path.insert(0, str(stacks.python_install("vowpalwabbit", ["vowpalwabbit==9.11.9"], python)))
    workspace = importlib.import_module("vowpalwabbit").Workspace

    training: list[tuple[int, str]] = []
    held_out: list[tuple[int, str]] = []
    for row in map(json.loads, fingerprints):
        if "fold" in row:
            features = " ".join(f"t{tag}:{count}" for tag, count in row["tags"])
            (training if row["fold"] else held_out).append((row["labels"][0] + 1, features))
    model = workspace(
        oaa=max(label for label, _ in training),
        bit_precision=WEIGHT_BITS,
        loss_function="logistic",
        quiet=True,
    )
    shuffler = random.Random(0)
    start = time.process_time()
    for _ in range(PASSES):
        shuffler.shuffle(training)
        for label, features in training:
            model.learn(f"{label} | {features}")
    seconds = time.process_time() - start
    return Result(
        seconds,
        _weighted_f1([(label, model.predict(f"| {features}")) for label, features in held_out]),
    )

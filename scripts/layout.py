"""Checks that the scanner's stages name no ecosystem, and that its modules import one way."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from scripts.paths import ROOT

SOURCE = ROOT / "crates/scanner/src"
STAGES = ("layer", "fingerprint", "evidence", "advisory")
# Any other use of these words would be a rule that belongs in ecosystem/.
ECOSYSTEM_WORDS = re.compile(
    r"(?-i:Ecosystem::(?!Generic|ALL)[A-Z])|(?<![a-z])(pypi|python|pyc|pycache|wheels?|dist-info|npm"
    r"|node_modules|dpkg|debian|ubuntu|alpine|apk|rpm|maven|jars?|golang|cargo(?!_pkg)|gems?|composer"
    r"|nuget|conda)(?![a-z])",
    re.IGNORECASE,
)


def _code(file: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines, without comments and without the tests at the end."""
    text = (
        "" if file.stem == "tests" else file.read_text().partition("#[cfg(test)]\nmod tests {")[0]
    )
    return enumerate((re.sub(r"(^|\s)//.*", "", line) for line in text.splitlines()), 1)


def faults(source: Path) -> Iterator[str]:
    """What is wrong with the modules under `source`."""
    imports: dict[str, set[str]] = defaultdict(set)
    for file in sorted(source.rglob("*.rs")):
        module = file.relative_to(source).parts[0].removesuffix(".rs")
        lines = list(_code(file))
        code = " ".join(line for _, line in lines)
        groups = re.findall(r"\bcrate::(\w+|\{[^;]*\})", code)
        names = (name for group in groups for name in re.findall(r"(?:^|[{,])\s*(\w+)", group))
        imports[module] |= {it for it in names if it != module and any(source.glob(f"{it}*"))}
        for number, line in lines if module in STAGES else ():
            if word := ECOSYSTEM_WORDS.search(line):
                yield f"{file}:{number}: {module}/ names an ecosystem: {word[0]}"
    # The table of ecosystems defines `Ecosystem`, which the inventory only passes on.
    imports["inventory"].discard("ecosystem")
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        yield f"modules import each other: {' <- '.join(error.args[1])}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(SOURCE)) or None)

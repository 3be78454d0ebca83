"""Puts a benchmark's results on standard output and into its page of the manual."""

import re
from collections.abc import Iterable, Sequence

from scripts.paths import ROOT


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "---|" * len(header))
    return "\n".join(lines)


def publish(page: str, section: str, markdown: str) -> None:
    """Replaces what stands between `<!-- section -->` and `<!-- /section -->` on the page."""
    print(f"\n{page}: {section}\n\n{markdown}", flush=True)
    path = ROOT / "docs/benchmarks" / f"{page}.md"
    start, end = f"<!-- {section} -->", f"<!-- /{section} -->"
    pattern = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    text, count = pattern.subn(lambda _: f"{start}\n{markdown}\n{end}", path.read_text())
    if count != 1:
        raise SystemExit(f"{path} needs exactly one {start} ... {end}")
    path.write_text(text)

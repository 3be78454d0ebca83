"""Prints the built-in dates of end of life, from a folder of endoflife.date's product files.

python3 scripts/support_dates.py FOLDER > crates/scanner/src/ecosystem/advisories/support.tsv
"""

import sys
from datetime import date
from pathlib import Path

import yaml

PRODUCTS = """almalinux alpine-linux amazon-linux centos centos-stream debian dotnet eclipse-temurin
erlang fedora mageia nodejs opensuse oracle-linux perl php python rhel rocky-linux ruby sles
ubuntu""".split()  # noqa: SIM905
HEADER = """\
# When the support of each release cycle ends. `ended` stands for a day that is past but not known.
#
# Source: endoflife.date, by its contributors, under the MIT licence. scripts/support_dates.py
# writes this file.
product\tcycle\tend\textended_end
"""


def _cell(value: date | bool | None) -> str:
    return value.isoformat() if isinstance(value, date) else "ended" if value else "-"


def table(folder: Path) -> str:
    """The text of the table. A product's file is YAML, or a page with YAML as its front matter."""
    rows = []
    for product in PRODUCTS:
        with next(folder.glob(f"{product}.*")).open() as file:
            for cycle in next(yaml.safe_load_all(file))["releases"]:
                ends = [_cell(cycle.get(field)) for field in ("eol", "eoes")]
                rows.append("\t".join([product, cycle["releaseCycle"], *ends]) + "\n")
    return HEADER + "".join(rows)


if __name__ == "__main__":
    sys.stdout.write(table(Path(sys.argv[1])))

"""Rebuilds the built-in popularity estimators from the tables that their README credits."""

import subprocess

from scripts.paths import BINARY, DATA, ROOT

CONTEXTS = {
    "official": ("Docker Official Images", 2023),
    "community": ("little-used community images", 2017),
}


def main() -> None:
    for name, (description, year) in CONTEXTS.items():
        table = DATA / "popularity" / f"{name}.csv"
        out = ROOT / f"crates/popularity/models/{name}.json"
        flags = ["--out", str(out), "--description", description, "--year", str(year)]
        subprocess.run([str(BINARY), "popularity", "train", str(table), *flags], check=True)


if __name__ == "__main__":
    main()

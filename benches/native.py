"""How well native code is recognised in builds that the model did not learn, beside its peers.

python3 -m benches.native [--without-peers] [--set tuning] [--misses]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from benches import native_peers, report
from benches.native_peers import Answer, Sighting, elf_files
from scripts import native, oci, stacks
from scripts.paths import BINARY, ROOT

PAGE = "native"
COLUMNS = ("Present", "Named", "With their version", "Wrong versions")
OTHERS = tomllib.loads((stacks.LOCKS / "native-others.toml").read_text())
# The keys of `process.versions` that are learned projects.
IN_NODE = {"ares": "c-ares", "uv": "libuv"} | {
    name: name for name in ("brotli", "icu", "nghttp2", "openssl", "sqlite", "zlib", "zstd")
}

Scanners = Mapping[str, Callable[[Path], Answer]]
# Maps each top-level folder of a scan to the projects in it, with their versions where known.
Truth = dict[str, dict[str, str | None]]


def _top(sighting: Sighting) -> str:
    return sighting.path.split("/")[1]


def _is_version(reported: str, true: str) -> bool:
    """Whether the versions match, ignoring a distributor's suffix as in `3.0.19+quic`."""
    return true == reported or true.startswith((f"{reported}+", f"{reported}-"))


def _score(truth: Truth, sightings: Sequence[Sighting], *, misses: bool) -> list[object]:
    counts = Counter[str]()
    for top, projects in truth.items():
        for name, true in projects.items():
            found = [it.version for it in sightings if (_top(it), it.name) == (top, name)]
            right = [_is_version(version, true) for version in found if version and true]
            counts.update(present=1, named=bool(found), right=any(right), wrong=not all(right))
            if misses and (not found or (true and not (right and all(right)))):
                print(f"{top}: {name} {true} was reported as {found}", file=sys.stderr)
    shares = (
        f"{counts[key]} ({counts[key] / counts['present']:.0%})" for key in ("named", "right")
    )
    return [counts["present"], *shares, counts["wrong"]]


def _place(name: str, files: Mapping[str, Path]) -> Path:
    def copy(folder: Path) -> None:
        for target, source in files.items():
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, folder / target)

    return stacks.cached(f"placed-{name}", repr(files), copy)


def _label(build: native.Build) -> str:
    return f"{build.project}-{build.version}-{build.origin}"


def _programs(builds: Sequence[native.Build], scanners: Scanners, *, misses: bool) -> str:
    truth: Truth = {_label(build): {build.project: build.version} for build in builds}
    named = _place("builds", {f"{_label(b)}/{file.name}": file for b in builds for file in b.files})
    renamed = {f"{_label(b)}/{n}": file for b in builds for n, file in enumerate(b.files)}
    answers = {name: scan(named) for name, scan in scanners.items()}
    answers["layerprint, files renamed"] = native_peers.layerprint(_place("renamed", renamed))
    rows = (
        [name, *_score(truth, answer.sightings, misses=misses and name == "layerprint")]
        for name, answer in answers.items()
    )
    return report.table(("Scanner", *COLUMNS), rows)


def _carriers(purpose: str) -> tuple[Path, Truth]:
    """Each wheel's ELF files in a folder of their own, without what the wheel declares of them."""
    install = stacks.wheels(purpose)
    ask = (sys.executable, "-B", ROOT / "benches/native_truth.py")
    truth = json.loads(subprocess.check_output(ask, env={**os.environ, "PYTHONPATH": str(install)}))
    programs = set(elf_files(install))
    files: dict[str, Path] = {}
    for record in install.glob("*.dist-info/RECORD"):
        wheel = record.parent.name.split("-")[0].lower().replace("_", "-")
        paths = (line.split(",")[0] for line in record.read_text().splitlines())
        files |= {f"{wheel}/{p}": install / p for p in paths if install / p in programs}
    files = {path: file for path, file in sorted(files.items()) if path.split("/")[0] in truth}

    node = Path(shutil.which("node") or sys.exit("node is not on PATH")).resolve()
    stated = json.loads(subprocess.check_output((node, "-p", "JSON.stringify(process.versions)")))
    needs = subprocess.check_output(("ldd", node), text=True)
    if purpose == "evaluation" and not any(name in needs for name in ("libnode", "libssl")):
        truth["node"] = {name: stated[key] for key, name in IN_NODE.items() if key in stated}
        files["node/node"] = node
    return _place("carriers", files), truth


def _linked(purpose: str, scanners: Scanners, *, misses: bool) -> str:
    folder, truth = _carriers(purpose)
    rows = []
    for name, scan in scanners.items():
        answer = scan(folder)
        cells = _score(truth, answer.sightings, misses=misses and name == "layerprint")
        rows.append([name, *cells, f"{answer.seconds:.2f} s"])
    title = f"In {len(truth)} carriers"
    return report.table((title, *COLUMNS, "Time"), rows)


def _other_projects() -> Path:
    """The ELF files of Debian packages that are none of the learned projects, by package."""

    def unpack(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            stacks.download_debs("trixie", "amd64", OTHERS["packages"].split(), Path(scratch))
            for deb in Path(scratch).glob("*.deb"):
                root, kept = Path(scratch, "root"), folder / deb.name.split("_")[0]
                subprocess.run(("dpkg-deb", "--extract", deb, root), check=True)
                kept.mkdir()
                for number, file in enumerate(elf_files(root)):
                    shutil.move(file, kept / f"{number}-{file.name}")
                shutil.rmtree(root)

    return stacks.cached("native-others", OTHERS["packages"], unpack)


def _false_reports(forks: Sequence[native.Build]) -> str:
    def row(title: str, files: int, found: Sequence[object], false: Iterable[str]) -> list[object]:
        names = sorted(false)
        return [title, f"{files:,}", len(found), len(names), ", ".join(names)]

    placed = _place(
        "forks", {f"{b.project}/{b.origin}/{f.name}": f for b in forks for f in b.files}
    )
    in_forks = native_peers.layerprint(placed).sightings
    as_original = (f"{_top(it)} as {it.name}" for it in in_forks if it.name != _top(it))
    rows = [row("Forks and namesakes", len(list(elf_files(placed))), in_forks, as_original)]

    others = _other_projects()
    found = native_peers.layerprint(others).sightings
    embeds = OTHERS["embeds"]
    false = (f"{it.name} in {it.path}" for it in found if it.name not in embeds.get(_top(it), ()))
    rows.append(row("Other projects", len(list(elf_files(others))), found, false))

    with tempfile.TemporaryDirectory() as layout:
        oci.write_image(Path(layout), [oci.layer_from_tar(stacks.debian_base("bookworm"))])
        packages = native_peers.sbom(f"oci:{layout}")["packages"]
    gained = [it["purl"] for it in packages if it["evidence"] in ("Fingerprint", "Inferred")]
    rows.append(["Intact Debian 12", "all", len(gained), len(gained), ", ".join(gained)])
    return report.table(("Input", "ELF files", "Reports", "False", "Which"), rows)


def _ablation(builds: Sequence[native.Build]) -> str:
    others = list(elf_files(_other_projects()))
    files = [file for build in builds for file in build.files] + others
    program = BINARY.parent / "examples/ablation"
    lines = subprocess.check_output(program, input="\n".join(map(str, files)), text=True)
    answers = dict(zip(files, map(json.loads, lines.splitlines()), strict=True))
    rows = []
    for method, title in (("lookup", "Lookup"), ("trained", "LightGBM")):
        for stage, suffix in (("proposed", " alone"), ("confirmed", " and confirmation")):
            found = {file: set(answer[method][stage]) for file, answer in answers.items()}
            named = sum(any(b.project in found[file] for file in b.files) for b in builds)
            false = sum(
                len(found[f] - set(OTHERS["embeds"].get(f.parent.name, ()))) for f in others
            )
            seconds = sum(answer[method]["seconds"] for answer in answers.values())
            time = f"{seconds:.2f} s" if stage == "confirmed" else ""
            rows.append([title + suffix, f"{named} of {len(builds)}", f"{false:,}", time])
    return report.table(("Method", "Named", "False reports in other projects", "Time"), rows)


def main() -> None:
    """Measures. Only a run on the evaluation set with the peers rewrites the page."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-peers", action="store_true")
    parser.add_argument("--set", choices=("tuning", "evaluation"), default="evaluation")
    parser.add_argument("--misses", action="store_true", help="list what was missed")
    args = parser.parse_args()

    scanners = {"layerprint": native_peers.layerprint}
    if not args.without_peers:
        scanners |= {"Syft": native_peers.syft, "Trivy": native_peers.trivy}
    builds = native.builds(args.set)
    forks = [build for build in builds if native.PROJECTS[build.project].unlearned]
    learned = [build for build in builds if build not in forks]
    sections = {
        "programs": _programs(learned, scanners, misses=args.misses),
        "linked": _linked(args.set, scanners, misses=args.misses),
        "false": _false_reports(forks),
        "ablation": _ablation(learned),
    }
    for section, markdown in sections.items():
        if args.without_peers or args.set != "evaluation":
            print(f"\n{markdown}")
        else:
            report.publish(PAGE, section, markdown)


if __name__ == "__main__":
    main()

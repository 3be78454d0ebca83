"""Bundles of the npm stacks, as real bundlers write them.

python3 -m scripts.bundles BUNDLER STACK DATE [--minify] [--esm]    prints the bundle's folder

That holds `out`, with a source map beside each script, and `packages.json`, which lists what the
bundler says that it put in: each release's name, version and the bytes of those modules.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from scripts import stacks

DRIVER = Path(__file__).with_suffix(".cjs")
BUNDLERS = ("esbuild", "webpack", "rollup", "ncc", "next")
TARGETS = {"site": "node", "front": "browser"}
# This package's files are mostly Babel and PostCSS, so it would be found wherever those are.
PREBUNDLED = {"@vue/compiler-sfc"}
ENTRIES = {
    "site": """
        import express from "express"; import _ from "lodash";
        import axios from "axios"; import jwt from "jsonwebtoken";
        express().get("/", async (request, response) =>
          response.json(_.pick(await axios.get(jwt.verify(request.query.token, "key").url), "data"))
        ).listen(8080);
    """,
    "front": """
        import React from "react"; import { createRoot } from "react-dom/client";
        import { createApp, h } from "vue"; import $ from "jquery";
        import moment from "moment"; import DOMPurify from "dompurify";
        createRoot($("#a")[0]).render(React.createElement("p", null, moment().fromNow()));
        createApp({ render: () => h("p", DOMPurify.sanitize(location.hash)) }).mount("#b");
    """,
}
NEXT_PAGE = """
    import { useEffect } from "react";
    export default function Page() { useEffect(() => { import("../entry.js"); }, []); return null; }
"""


def _tools(bundler: str) -> Path:
    name = "esbuild" if bundler in ("esbuild", "alone") else "bundlers"
    return stacks.npm_stack(stacks.DATES[-1], name) / "node_modules"


def _drive(bundler: str, stack: str, project: Path, out: Path, *flags: str) -> None:
    command = ["node", str(DRIVER), bundler, TARGETS[stack], str(out.resolve()), *flags]
    settings = {**os.environ, "NODE_PATH": str(_tools(bundler))}
    subprocess.run(command, cwd=project, env=settings, check=True, stdout=sys.stderr)


def _build_with_next(project: Path, out: Path) -> list[str]:
    """Builds with Next.js, copies the browser's scripts to `out`, and returns their sources."""
    for tool in _tools("next").iterdir():
        if not (project / "node_modules" / tool.name).exists():
            shutil.copytree(tool, project / "node_modules" / tool.name, copy_function=os.link)
    (project / "pages").mkdir()
    (project / "pages/index.js").write_text(NEXT_PAGE)
    (project / "next.config.js").write_text("module.exports = {productionBrowserSourceMaps: true}")
    command = ("node", "node_modules/next/dist/bin/next", "build")
    settings = {**os.environ, "NEXT_TELEMETRY_DISABLED": "1"}
    subprocess.run(command, cwd=project, env=settings, check=True, stdout=sys.stderr)
    shutil.copytree(project / ".next/static/chunks", out)
    maps = (json.loads(file.read_text()) for file in out.rglob("*.map"))
    parts = (part.get("map", part) for whole in maps for part in whole.get("sections", [whole]))
    return [unquote(source) for part in parts for source in part["sources"]]


def _packages(project: Path, modules: Iterable[str]) -> list[tuple[str, str, int]]:
    sizes = Counter[tuple[str, str]]()
    for path in {found[0] for it in modules if (found := re.search("node_modules/[^?]*", it))}:
        folder = re.match(r".*node_modules/((@[^/]+/)?[^/]+)", path)
        if folder and (manifest := project / folder[0] / "package.json").exists():
            size = (project / path).stat().st_size if (project / path).is_file() else 0
            sizes[folder[1], json.loads(manifest.read_text())["version"]] += size
    return sorted((*release, size) for release, size in sizes.items())


def bundle(bundler: str, stack: str, date: str, *, minify: bool, esm: bool = False) -> Path:
    """Bundles a stack, and returns the folder that holds `out` and `packages.json`."""
    install = stacks.npm_stack(date, stack)

    def build(folder: Path) -> None:
        project, out = folder / "project", folder / "out"
        shutil.copytree(install, project, symlinks=True, copy_function=os.link)
        (project / "entry.js").write_text(ENTRIES[stack])
        if bundler == "next":
            modules = _build_with_next(project, out)
        else:
            _drive(bundler, stack, project, out, *["minify"] * minify, *["esm"] * esm)
            modules = json.loads((folder / "out.json").read_text())
        (folder / "packages.json").write_text(json.dumps(_packages(project, modules)))
        shutil.rmtree(project)

    name = f"bundle-{bundler}-{stack}-{date}{'-minified' * minify}{'-esm' * esm}"
    return stacks.cached(name, install.name + ENTRIES[stack] + _tools(bundler).parent.name, build)


def of_release(release: str, *flags: str) -> Path:
    """A folder whose `out` is esbuild's bundle of `NAME@VERSION` and its dependencies."""

    def build(folder: Path) -> None:
        project = folder / "project"
        project.mkdir()
        (project / "package.json").write_text("{}")
        options = ("--silent", "--ignore-scripts", "--no-audit", f"--before={stacks.DATES[-1]}")
        subprocess.run(("npm", "install", *options, release), cwd=project, check=True)
        name = release.rpartition("@")[0]
        (project / "entry.js").write_text(f'globalThis.all = require("{name}");')
        _drive("esbuild", "site", project, folder / "out", *flags)
        shutil.rmtree(project)

    return stacks.cached(f"bundle-{quote(release, safe='')}", repr(flags), build)


def packages_alone(date: str) -> Iterator[tuple[str, Path]]:
    """Each of the stacks' packages as a purl, and its own code: as it is, and minified."""
    return _alone(date, {stack: stacks.npm_stack(date, stack) for stack in TARGETS})


def releases_around_fixes() -> Iterator[tuple[str, Path]]:
    """The same for the releases on both sides of those packages' High and Critical fixes."""
    return _alone("around-fixes", {stacks.NPM_STACK: stacks.npm_releases_around_fixes()})


def _alone(title: str, installs: Mapping[str, Path]) -> Iterator[tuple[str, Path]]:
    def build(folder: Path) -> None:
        for stack, install in installs.items():
            _drive("alone", stack, install, folder)

    recipe = " ".join(install.name for install in installs.values())
    for script in sorted(stacks.cached(f"packages-by-themselves-{title}", recipe, build).iterdir()):
        name, _, version = unquote(script.stem).rpartition("@")
        if name not in PREBUNDLED:
            yield f"pkg:npm/{quote(name)}@{version}", script


def heavy_folder() -> Path:
    """Nothing but bundles and their source maps, about 100 MB of them, for measuring speed."""
    made = [
        bundle("esbuild", stack, date, minify=minify) / "out"
        for stack in TARGETS
        for date in stacks.DATES
        for minify in (False, True)
    ]

    def copy(folder: Path) -> None:
        for number, out in enumerate(made * 3):
            shutil.copytree(out, folder / f"app-{number}")

    return stacks.cached("bundle-heavy", repr(made), copy)


def main() -> None:
    """Prints the folder of one bundle."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundler", choices=BUNDLERS)
    parser.add_argument("stack", choices=TARGETS)
    parser.add_argument("date", choices=(*stacks.DATES, *stacks.UNLEARNED_NPM_DATES))
    parser.add_argument("--minify", action="store_true")
    parser.add_argument("--esm", action="store_true", help="write an ES module")
    args = parser.parse_args()
    print(bundle(args.bundler, args.stack, args.date, minify=args.minify, esm=args.esm))


if __name__ == "__main__":
    main()

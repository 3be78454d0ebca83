"""An application that Yarn installed with Plug'n'Play, made once.

python3 -m tests.ecosystems.yarn inlined|separate    prints its folder

The argument says whether the list of packages is in the loader, or in a file beside it.
"""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from scripts import stacks

YARN = "@yarnpkg/cli-dist@4.9.2"
# Yarn patches resolve, and makes a virtual instance of what has peer dependencies.
DEPENDENCIES = {
    "lodash": "4.17.20",
    "milliseconds": "npm:ms@2.1.3",
    "resolve": "1.9.0",
    "ws": "8.17.1",
    "own": "file:../own",
}


def _install(is_inlined: bool, folder: Path) -> None:
    tool, app, own = folder / "tool", folder / "root/app", folder / "root/own"
    npm = ("npm", "install", "--silent", "--no-audit", "--ignore-scripts", "--prefix", tool, YARN)
    subprocess.run(npm, check=True, stdout=sys.stderr)
    for project, fields in ((app, {"private": True, "dependencies": DEPENDENCIES}), (own, {})):
        project.mkdir(parents=True)
        manifest = {"name": project.name, "version": "1.0.0", **fields}
        (project / "package.json").write_text(json.dumps(manifest))
    (app / "yarn.lock").touch()
    registry = subprocess.check_output(("npm", "config", "get", "registry"), text=True).strip()
    settings = {
        "YARN_NPM_REGISTRY_SERVER": registry,
        "YARN_UNSAFE_HTTP_WHITELIST": urlsplit(registry).hostname or "",
        "YARN_GLOBAL_FOLDER": str(folder / "root/root/.yarn/berry"),
        "YARN_PNP_ENABLE_INLINING": str(is_inlined).lower(),
        "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
        "YARN_ENABLE_TELEMETRY": "false",
    }
    yarn = (tool / "node_modules/.bin/yarn", "install")
    subprocess.run(yarn, check=True, cwd=app, env=os.environ | settings, stdout=sys.stderr)
    for unwanted in (tool, own):
        shutil.rmtree(unwanted)


if __name__ == "__main__":
    install = partial(_install, sys.argv[1] == "inlined")
    print(stacks.cached(f"yarn-{sys.argv[1]}", f"{YARN} {DEPENDENCIES}", install) / "root")

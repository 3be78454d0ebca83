"""Real installs, made once with each ecosystem's own tools, which are fetched from Debian.

python3 -m tests.ecosystems.installs NAME    prints the folder that NAME.sh has filled

The script's second line names the Debian packages that it needs. It runs in a root of those
packages, without a network, and writes its result to /out.
"""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from scripts import stacks

SUITE = "bookworm"
SHELL_PACKAGES = ("bash", "coreutils", "dash", "findutils", "grep", "gzip", "sed", "tar")
ENTER = 'mount --rbind /dev "$0/dev" && mount --rbind /proc "$0/proc" && chroot "$0" sh /install.sh'
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/tmp"}


def _install(script: str, folder: Path) -> None:
    root = folder / "tools"
    packages = ",".join((*SHELL_PACKAGES, *script.splitlines()[1].partition(":")[2].split()))
    extract = ("mmdebstrap", "--quiet", "--variant=extract", f"--include={packages}", SUITE, root)
    subprocess.run(extract, check=True, stdout=sys.stderr)
    for name in ("dev", "proc", "tmp", "out"):
        (root / name).mkdir(exist_ok=True)
    (root / "install.sh").write_text(script)
    enter = ("unshare", "--map-root-user", "--mount", "--net", "sh", "-c", ENTER, root)
    subprocess.run(enter, check=True, env=ENVIRONMENT, stdout=sys.stderr)
    (root / "out").rename(folder / "out")
    shutil.rmtree(root)


if __name__ == "__main__":
    SCRIPT = Path(__file__).with_name(f"{sys.argv[1]}.sh").read_text()
    print(stacks.cached(f"{sys.argv[1]}-install", SCRIPT, partial(_install, SCRIPT)) / "out")

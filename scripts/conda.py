"""Creates a conda environment with py-rattler, for machines without micromamba.

python3 -m scripts.conda PREFIX SPEC...
"""

import asyncio
import importlib
import sys
from collections.abc import Sequence

from scripts.paths import TOOLS
from scripts.tools import CHANNEL


async def create(prefix: str, specs: Sequence[str]) -> None:
    """Solves `specs` for this machine and links the packages into `prefix`."""
    sys.path.insert(0, str(TOOLS / "rattler"))
    rattler = importlib.import_module("rattler")
    downloads = TOOLS / "downloads"
    records = await rattler.solve(
        [CHANNEL],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "channels"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))

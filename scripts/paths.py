"""Where the checkout keeps what it installs and builds."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
CACHE = ROOT / ".cache"
BINARY = ROOT / "target/release/layerprint"

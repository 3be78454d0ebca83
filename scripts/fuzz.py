"""Seeds each fuzz target and runs it. `make fuzz` calls this, with the tools that a build needs.

python3 -m scripts.fuzz [--seconds 60] [--jobs 2] [TARGET...]

An input that fails is kept in fuzz/artifacts. To repeat it:
trap '' PIPE; FUZZ_TARGET=NAME target/debug/fuzz FILE
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from fuzz.seeds import seeds_for
from scripts.paths import ROOT

FUZZ = ROOT / "fuzz"
PROGRAM = ROOT / "target/debug/fuzz"


def _build() -> list[str]:
    """Returns the targets' names. There is no sanitizer, since the parsers have no unsafe code."""
    environment = os.environ | {"RUSTC_WORKSPACE_WRAPPER": str(FUZZ / "instrument.sh")}
    command = ("cargo", "build", "--locked", "--workspace", "--bin", "fuzz")
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    listing = subprocess.run(PROGRAM, env={}, check=False, capture_output=True, text=True)
    return listing.stdout.split()


def _seed(target: str) -> None:
    corpus = FUZZ / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds_for(target)):
        (corpus / f"seed-{number}").write_bytes(seed)


def _fuzz(target: str, seconds: int) -> bool:
    limits = (f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=512")
    command = (PROGRAM, *limits, f"-artifact_prefix=artifacts/{target}-", f"corpus/{target}")
    environment = os.environ | {"FUZZ_TARGET": target}
    # SIGPIPE stays ignored, as Rust's own `main` leaves it, which this program lacks.
    result = subprocess.run(
        command, cwd=FUZZ, env=environment, check=False, capture_output=True, restore_signals=False
    )
    log = result.stderr.decode(errors="replace")
    done = re.search(r"^#(\d+)\s+DONE +cov: (\d+)", log, re.MULTILINE)
    print(f"{target}: {f'{done[1]} runs, {done[2]} edges' if done else log[-4000:]}", flush=True)
    return result.returncode == 0


def main() -> None:
    """Fails if any target crashed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="default: all in fuzz/src/main.rs")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at once")
    args = parser.parse_args()
    known = _build()
    if not known or set(args.targets) - set(known):
        parser.error(f"the targets are: {', '.join(known)}")
    targets = args.targets or known
    (FUZZ / "artifacts").mkdir(exist_ok=True)
    for target in targets:
        _seed(target)
    with ThreadPoolExecutor(args.jobs) as pool:
        passed = list(pool.map(lambda target: _fuzz(target, args.seconds), targets))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

"""Runs throwaway servers, with their files and logs in a folder that goes when they do."""

import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")
# The timeout is generous, for a loaded machine. Nothing waits this long when all is well.
PATIENCE_SECONDS = 240
LOG_TAIL_LINES = 20


def run(*command: str | Path, stdin: str | None = None) -> str:
    """The command's output. If it fails, the error holds what it said."""
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}: {result.stderr}{result.stdout}")
    return result.stdout


def free_port() -> int:
    """A port that nothing on loopback listens on."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Servers:
    """Processes that share a folder."""

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.folder = folder
        self._cleanup = cleanup
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    def write(self, name: str, text: str) -> Path:
        """Makes a file in the folder."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start(self, *command: str | Path) -> None:
        """Runs a server, which logs to a file named after its program."""
        name = Path(command[0]).name
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._processes[name] = self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)

    def log_tail(self, name: str) -> str:
        """The last lines that a server wrote."""
        lines = (self.folder / f"{name}.log").read_text(errors="replace").splitlines()
        return "\n".join(lines[-LOG_TAIL_LINES:])

    def wait_for(self, what: str, probe: Callable[[], Result | None]) -> Result:
        """Polls until `probe` gives something true without failing, or a server exits."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        failure = ""
        while time.monotonic() < deadline:
            for name, process in self._processes.items():
                if process.poll() is not None:
                    raise RuntimeError(f"{name} exited:\n{self.log_tail(name)}")
            try:
                if result := probe():
                    return result
            except (RuntimeError, OSError) as error:
                failure = f": {error}"
            time.sleep(0.3)
        raise RuntimeError(f"gave up waiting for {what}{failure}")


@contextmanager
def servers() -> Iterator[Servers]:
    """Ends every server and removes the folder afterwards, also on a signal."""
    for each in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="layerprint-"))
        yield Servers(Path(folder), cleanup)

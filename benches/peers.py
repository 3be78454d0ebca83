"""Command lines for Syft and Trivy that print CycloneDX and stay off the network."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

TRIVY_OFFLINE = (
    "--offline-scan",
    "--skip-db-update",
    "--skip-java-db-update",
    "--skip-version-check",
    "--disable-telemetry",
)


def syft(image: Path | str) -> list[str]:
    """Scans an OCI layout, or a reference in a plain-HTTP registry."""
    settings = ("SYFT_CHECK_FOR_APP_UPDATE=false", "SYFT_REGISTRY_INSECURE_USE_HTTP=true")
    source = f"oci-dir:{image}" if isinstance(image, Path) else f"registry:{image}"
    return ["env", *settings, "syft", "scan", source, "--quiet", "--output", "cyclonedx-json"]


def trivy(image: Path | str, cache: Path, *, warm: bool = False) -> list[str]:
    """Like `syft`, for Trivy. It caches layers in `cache` only if `warm` is set."""
    _write_empty_java_database(cache / "java-db")
    source = ("--input",) if isinstance(image, Path) else ("--insecure", "--image-src", "remote")
    storage = ("--cache-dir", str(cache), "--cache-backend", "fs" if warm else "memory")
    output = ("--quiet", "--format", "cyclonedx")
    return ["trivy", "image", *output, *TRIVY_OFFLINE, *storage, *source, str(image)]


def _write_empty_java_database(folder: Path) -> None:
    """Trivy stops at a jar without this database. With it empty, only metadata names a jar."""
    if folder.exists():
        return
    folder.mkdir(parents=True)
    (folder / "metadata.json").write_text(json.dumps({"Version": 1}))
    with closing(sqlite3.connect(folder / "trivy-java.db")) as database:
        database.execute("CREATE TABLE artifacts (id, group_id, artifact_id)")
        database.execute("CREATE TABLE indices (artifact_id, version, sha1, archive_type)")

"""How many libraries each scanner names in jars that have lost what named them.

python3 -m benches.jars [-v]    with -v, also prints what layerprint missed or added
"""

import json
import random
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benches import peers
from benches.report import publish, table
from scripts import jars, oci, stacks
from scripts.paths import BINARY, CACHE

UNLEARNED_SPARK = "pyspark==4.1.1"
LOG4J = "org.apache.logging.log4j:log4j-core"
# The fat jar and the relocated jar each hold this many libraries.
MERGED = 25
# Spark ships these shaded: Maven's shade plugin moved their libraries, and kept the POMs.
SHADED = ("hadoop-client-runtime", "hadoop-shaded-guava", "parquet-jackson", "spark-core")


@dataclass(frozen=True)
class Library:
    """A jar with exactly one POM, which gives the right answer."""

    jar: Path
    name: str
    version: str


Disguise = Callable[[Sequence[Library], Path], None]


def _classes(jar: Path) -> set[str]:
    with zipfile.ZipFile(jar) as archive:
        names = (name for name in archive.namelist() if name.endswith(".class"))
        return {name for name in names if "-info" not in name and "META-INF" not in name}


def libraries_of(spark: str) -> list[Library]:
    """The libraries that a release of Spark ships."""
    found = sorted(jars.spark_jars(spark).glob("*.jar"))
    poms = {jar: jars.coordinates(jar) for jar in found if _classes(jar)}
    own = {jar: pom[0] for jar, pom in poms.items() if len(pom) == 1}
    return [Library(jar, *pom) for jar, pom in own.items() if pom[0].split(":")[1] in jar.name]


def each_alone(libraries: Sequence[Library], folder: Path) -> None:
    """Writes each library's classes to a jar without a name."""
    for number, library in enumerate(libraries):
        jars.merge([library.jar], folder / f"lib{number}.jar")


def _fat(libraries: Sequence[Library], folder: Path) -> None:
    for start in range(0, len(libraries), MERGED):
        merged = libraries[start : start + MERGED]
        jars.merge((library.jar for library in merged), folder / f"app{start}.jar")


def _unpacked(libraries: Sequence[Library], folder: Path) -> None:
    for library in libraries:
        with zipfile.ZipFile(library.jar) as archive:
            archive.extractall(folder / "classes", _classes(library.jar))


def relocated(libraries: Sequence[Library], folder: Path) -> None:
    """Writes a fat jar in which half of the Java packages are renamed and half get a prefix."""
    paths = {path for library in libraries for path in _classes(library.jar)}
    owners = sorted({".".join(path.split("/")[:-1][:2]) for path in paths} - {""})
    moves = {old: f"com.acme.lib{n}" if n % 2 else f"shaded.{old}" for n, old in enumerate(owners)}
    jars.merge((library.jar for library in libraries), folder / "merged.jar")
    jars.relocate(folder / "merged.jar", moves, folder / "app.jar")
    (folder / "merged.jar").unlink()


def small(libraries: Sequence[Library]) -> list[Library]:
    """The libraries that are small enough to relocate within seconds."""
    return [it for it in libraries if it.jar.stat().st_size < 1 << 20]


def disguised(disguise: Disguise, libraries: Sequence[Library]) -> Path:
    """A folder with the libraries in a disguise."""
    recipe = f"{disguise.__name__} {libraries}"
    return stacks.cached("disguised-jars", recipe, partial(disguise, libraries))


def _sample(libraries: Sequence[Library]) -> list[Library]:
    """Picks Log4j, and random small libraries."""
    log4j = [library for library in libraries if library.name == LOG4J]
    return log4j + random.Random(0).sample(small(libraries), MERGED - 1)


def _cases() -> Iterator[tuple[str, str, Path, set[tuple[str, str]]]]:
    """Yields each case's disguise, release, folder and the learned libraries in it."""
    learned = libraries_of(jars.LEARNED_SPARK)
    names = {library.name for library in learned}
    other = [it for it in libraries_of(UNLEARNED_SPARK) if it.name in names]
    earlier = libraries_of(jars.EARLIER_LEARNED_SPARK)
    versions = {(library.name, library.version) for library in (*learned, *earlier)}
    versions |= {pom for jar in jars.after_fixes().iterdir() for pom in jars.coordinates(jar)}
    other = [library for library in other if (library.name, library.version) not in versions]
    disguises: dict[str, Disguise] = {
        "No POM, manifest or file name": each_alone,
        "Merged into fat jars": _fat,
        "Unpacked": _unpacked,
        "Relocated by Jar Jar Links": relocated,
    }
    for release, libraries in (("learned", learned), ("another", other)):
        for title, disguise in disguises.items():
            chosen = _sample(libraries) if disguise in (_unpacked, relocated) else libraries
            folder = disguised(disguise, chosen)
            yield title, release, folder, {(library.name, library.version) for library in chosen}

    folder = jars.spark_jars(UNLEARNED_SPARK)
    shaded = [jar for jar in sorted(folder.glob("*.jar")) if jar.name.startswith(SHADED)]
    inside = {pom for jar in shaded for pom in jars.coordinates(jar) if pom[0] in names}
    stripped = [Library(jar, "", "") for jar in shaded]
    folder = disguised(each_alone, stripped)
    yield "Shaded by Maven, without their POMs", "mostly another", folder, inside


def _scan(command: Sequence[str | Path]) -> set[tuple[str, str]]:
    output = subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout
    purls = (component.get("purl", "") for component in json.loads(output).get("components", ()))
    paths = (urlsplit(purl).path for purl in purls if purl.startswith("pkg:maven/"))
    parts = (unquote(path).removeprefix("maven/").partition("@") for path in paths)
    return {(name.replace("/", ":"), version) for name, _, version in parts}


def main() -> None:
    """Publishes the table."""
    rows, image = [], CACHE / "jars/image"
    for title, release, folder, truth in _cases():
        shutil.rmtree(image, ignore_errors=True)
        oci.write_image(image, [oci.layer({"app": folder})])
        ours = _scan((BINARY, "scan", f"oci:{image}", "--no-cache", "--output", "cyclonedx-json"))
        others = map(_scan, (peers.syft(image), peers.trivy(image, CACHE / "jars/trivy")))
        names = {name for name, _ in truth}
        found = {name for name, _ in ours}
        wrong = {it for it in ours - truth if it[0] in names and it[1]}
        log4j = ("yes" if LOG4J in found else "no") if LOG4J in names else ""
        counts = (len(names), len(found & names), log4j, len(ours & truth), len(wrong))
        named = (len({name for name, _ in each} & names) for each in others)
        rows.append((title, release, *counts, len(found - names), *named))
        if "-v" in sys.argv:
            print(title, release, "misses", names - found, "adds", found - names, "wrong", wrong)
    header = ("Libraries", "Named", "Log4j", "Right version", "Wrong version", "Others")
    publish("jars", "named", table(("Disguise", "Release", *header, "Syft", "Trivy"), rows))


if __name__ == "__main__":
    main()

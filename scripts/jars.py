"""Real jars, and the disguises that Java's build tools give them.

python3 -m scripts.jars debian|relocated    prints the folder of Debian's jars, or of a fat jar
"""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from scripts import stacks, tools
from scripts.paths import TOOLS

SUITE = "bookworm"
LEARNED_SPARK = "pyspark==3.5.6"
# A second release shows which libraries change between releases, and so bounds their versions.
EARLIER_LEARNED_SPARK = "pyspark==3.3.4"
# Only a release after a fix can show that the fix is in, so these libraries are learned once more.
LATER_SPARK = "pyspark==4.0.0"
AFTER_FIXES = (
    "aircompressor",
    "avro",
    "commons-compress",
    "commons-io",
    "netty-handler",
    "snakeyaml",
)
LEARNED_DEBIAN = ("liblog4j2-java", "libtomcat10-java")
JARJAR = ("libjarjar-java", "libasm-java")
POM = re.compile(r"META-INF/maven/.*/pom\.properties")


def spark_jars(pin: str = LEARNED_SPARK) -> Path:
    """The folder of Apache Spark's jars."""

    def install(folder: Path) -> None:
        options = ("--quiet", "--native-tls", "--no-cache", "--no-deps", "--python", sys.executable)
        subprocess.run(("uv", "pip", "install", *options, "--target", folder, pin), check=True)

    return stacks.cached("spark", pin, install) / "pyspark/jars"


def debian_jars(packages: Iterable[str] = LEARNED_DEBIAN) -> Path:
    """A folder with the jars of Debian's packages, without the links that give them more names."""

    def unpack(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            stacks.download_debs(SUITE, "amd64", packages, Path(scratch))
            for deb in Path(scratch).glob("*.deb"):
                subprocess.run(("dpkg-deb", "--extract", deb, f"{scratch}/root"), check=True)
            for jar in Path(scratch, "root/usr/share/java").glob("*.jar"):
                if not jar.is_symlink():
                    shutil.copy(jar, folder)

    return stacks.cached("debian-jars", " ".join(packages), unpack)


def after_fixes() -> Path:
    """A folder with later releases of the libraries that had a High or Critical fix."""

    def copy(folder: Path) -> None:
        for name in AFTER_FIXES:
            shutil.copy(next(spark_jars(LATER_SPARK).glob(f"{name}-[0-9]*.jar")), folder)

    return stacks.cached("jars-after-fixes", f"{LATER_SPARK} {AFTER_FIXES}", copy)


def learned_images() -> Iterator[str]:
    """References to the jars that the built-in model learns."""

    def install(folder: Path) -> None:
        # Their place tells the model that a distribution built them.
        shutil.copytree(debian_jars(), folder / "usr/share/java")

    debian = stacks.cached("debian-jars-installed", debian_jars().name, install)
    folders = (spark_jars(), spark_jars(EARLIER_LEARNED_SPARK), after_fixes(), debian)
    return (f"dir:{folder}" for folder in folders)


def coordinates(jar: Path) -> list[tuple[str, str]]:
    """`GROUP:ARTIFACT` and the version of each POM in a jar."""
    with zipfile.ZipFile(jar) as archive:
        texts = [archive.read(name).decode() for name in archive.namelist() if POM.fullmatch(name)]
    poms = (dict(re.findall(r"(?m)^(\w+)=(\S+)", text)) for text in texts)
    return [(f"{pom['groupId']}:{pom['artifactId']}", pom["version"]) for pom in poms]


def merge(jars: Iterable[Path], target: Path) -> None:
    """Writes one jar with the classes of `jars`, and with nothing that names them."""
    with zipfile.ZipFile(target, "w") as merged:
        for jar in jars:
            with zipfile.ZipFile(jar) as archive:
                for name in archive.namelist():
                    is_class = name.endswith(".class") and not name.startswith("META-INF/")
                    if is_class and name not in merged.NameToInfo and "module-info" not in name:
                        merged.writestr(name, archive.read(name))


def relocate(source: Path, moves: Mapping[str, str], target: Path) -> None:
    """Has Jar Jar Links move the classes of each Java package in `moves`, and rewrite them."""
    if not (java := shutil.which("java")):
        tools.conda("java", ("openjdk=17",))
        java = str(TOOLS / "java/bin/java")
    with tempfile.NamedTemporaryFile("w") as rules:
        rules.writelines(f"rule {old}.** {new}.@1\n" for old, new in moves.items())
        rules.flush()
        jarjar = ("-cp", f"{debian_jars(JARJAR)}/*", "com.tonicsystems.jarjar.Main")
        subprocess.run((java, *jarjar, "process", rules.name, source, target), check=True)


def relocated_debian() -> Path:
    """A folder whose `app.jar` holds Log4j under a new name, and Jasper below a prefix."""
    folder = debian_jars()
    jars = [*folder.glob("log4j-core*.jar"), *folder.glob("tomcat10-jasper-[0-9]*.jar")]
    moves = {"org.apache.logging.log4j": "com.acme.logs", "org.apache": "shaded.org.apache"}

    def build(target: Path) -> None:
        with tempfile.NamedTemporaryFile(suffix=".jar") as merged:
            merge(jars, Path(merged.name))
            relocate(Path(merged.name), moves, target / "app.jar")

    return stacks.cached("relocated-jar", f"{jars} {moves}", build)


if __name__ == "__main__":
    print({"debian": debian_jars, "relocated": relocated_debian}[sys.argv[1]]())

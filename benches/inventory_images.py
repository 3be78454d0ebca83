"""An image for each ecosystem, with the packages that the ecosystem's own tool lists in it."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scripts import oci, stacks, tools
from scripts.jars import LEARNED_SPARK, spark_jars
from scripts.paths import DATA, TOOLS
from scripts.rpm_root import rpm_root

DATE = "2025-06-15"
DATABASES = DATA / "package-databases"
TOOLCHAINS = ("go-nocgo=1", "ruby=3", "dotnet-sdk=9", "php=8", "python=3")
Listed = Iterable[Iterable[str]]


@dataclass(frozen=True)
class Case:
    """`listed` holds names and versions; `purl_type` picks the scanners' packages to compare."""

    layer: oci.Layer
    purl_type: str
    tool: str
    listed: Listed


def _output(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] = {}) -> str:
    return subprocess.check_output(command, text=True, cwd=cwd, env={**os.environ, **env})


def _columns(text: str) -> Listed:
    return [line.split()[:2] for line in text.splitlines()]


def _toolchains() -> Path:
    tools.conda("toolchains", TOOLCHAINS)
    return TOOLS.resolve() / "toolchains"


def _program(name: str) -> Path:
    return Path(shutil.which(name) or sys.exit(f"{name} is not on PATH")).resolve()


def _with_release(distribution: str, version: str, contents: Mapping[str, Path]) -> oci.Layer:
    """Builds a layer with release files, without which Trivy lists no system package."""
    text = f"ID={distribution}\nVERSION_ID={version}\n"
    legacy = {
        "alpine": ("alpine-release", version),
        "ubuntu": ("lsb-release", f"DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE={version}\n"),
        "almalinux": ("almalinux-release", f"AlmaLinux release {version} (Seafoam Ocelot)\n"),
    }

    def write(folder: Path) -> None:
        for name, content in (("os-release", text), legacy.get(distribution, ("os-release", text))):
            (folder / name).write_text(content)

    return oci.layer({**contents, "etc": stacks.cached(distribution, text, write)})


def _dpkg() -> Case:
    tarball = stacks.debian_base("bookworm")
    unpack = partial(_output, "tar", "-xf", tarball, "./var/lib/dpkg", "--one-top-level=.")
    root = stacks.cached("dpkg-database", str(tarball), lambda folder: unpack(cwd=folder))
    query = ("--show", "--showformat=${Package} ${Version}\n")
    listed = _columns(_output("dpkg-query", f"--admindir={root}/var/lib/dpkg", *query))
    return Case(oci.layer_from_tar(tarball), "deb", "`dpkg-query --show`", listed)


def _chisel() -> Case:
    manifest = DATABASES / "chisel-manifest.wall"
    lines = map(json.loads, _output("zstd", "-dc", manifest).splitlines())
    listed = [(line["name"], line["version"]) for line in lines if line.get("kind") == "package"]
    layer = _with_release("ubuntu", "24.04", {"var/lib/chisel/manifest.wall": manifest})
    return Case(layer, "deb", "the manifest's lines", listed)


def _apk() -> Case:
    database = DATABASES / "apk-installed"
    listed = re.findall(r"^P:(.*)\nV:(.*)$", database.read_text(), re.MULTILINE)
    layer = _with_release("alpine", "3.18.0", {"lib/apk/db/installed": database})
    return Case(layer, "apk", "the database's lines", listed)


def _rpm(backend: str) -> Case:
    folder = rpm_root(backend)
    layer = _with_release(
        "almalinux", "9.4", {top: folder / "root" / top for top in ("usr", "var")}
    )
    return Case(layer, "rpm", "`rpm -qa`", _columns((folder / "listed.txt").read_text()))


def _azure_linux() -> Case:
    manifest = DATABASES / "rpm-container-manifest-2"
    rows = [line.split("\t") for line in manifest.read_text().splitlines() if line]
    listed = [(row[0], f"{row[8]}:{row[1]}") for row in rows]
    layer = _with_release("mariner", "2.0", {"var/lib/rpmmanifest/container-manifest-2": manifest})
    return Case(layer, "rpm", "the manifest's lines", listed)


def _python() -> Case:
    sites = {
        f"opt/{name}/site-packages": stacks.python_stack(name, DATE) for name in ("shop", "tools")
    }
    pip = (sys.executable, "-m", "pip", "list", "--format=json", "--disable-pip-version-check")
    found = json.loads(_output(*pip, *(f"--path={site}" for site in sites.values())))
    return Case(oci.layer(sites), "pypi", "`pip list`", [(p["name"], p["version"]) for p in found])


def _conda() -> Case:
    prefix = _toolchains()
    found = json.loads(_output("micromamba", "list", "--json", "--no-pip", "--prefix", prefix))
    packages = found["packages"] if isinstance(found, dict) else found
    layer = oci.layer({"opt/conda/envs/app/conda-meta": prefix / "conda-meta"})
    return Case(layer, "conda", "`micromamba list`", [(p["name"], p["version"]) for p in packages])


def _npm() -> Case:
    app = stacks.npm_stack(DATE)
    found = json.loads(_output("npm", "query", ":root *", "--offline", cwd=app))
    listed = [(package["name"], package["version"]) for package in found]
    return Case(oci.layer({"app": app}), "npm", "`npm query`", listed)


def _java() -> Case:
    jars = sorted(spark_jars().glob("*.jar"))
    listed = []
    for jar in jars:
        with zipfile.ZipFile(jar) as archive:
            for name in archive.namelist():
                if re.fullmatch(r"META-INF/maven/.*/pom\.properties", name):
                    pom = dict(re.findall(r"(?m)^(\w+)=(\S+)", archive.read(name).decode()))
                    listed.append((f"{pom['groupId']}/{pom['artifactId']}", pom["version"]))

    def pack(folder: Path) -> None:
        with zipfile.ZipFile(folder / "spark.war", "w", strict_timestamps=False) as war:
            for jar in jars[1::2]:
                war.write(jar, f"WEB-INF/lib/{jar.name}")

    war = stacks.cached("spark-war", LEARNED_SPARK, pack) / "spark.war"
    contents = {"opt/spark.war": war} | {f"opt/jars/{jar.name}": jar for jar in jars[::2]}
    return Case(oci.layer(contents), "maven", "the POMs that Maven embedded", listed)


def _go() -> Case:
    programs = {f"bin/{name}": _program(name) for name in ("etcd", "helm", "prometheus")}
    text = _output(
        _toolchains() / "bin/go", "version", "-m", *programs.values(), env={"GOTOOLCHAIN": "local"}
    )
    listed = [("stdlib", version) for version in re.findall(r"(?m)^\S+: go(\S+)", text)]
    listed += re.findall(r"(?m)^\t(?:dep|=>)\t(\S+)\t(v\S+).*\n(?!\t=>)", text)
    return Case(oci.layer(programs), "golang", "`go version -m`", listed)


def _cargo() -> Case:
    program = _program("uv")
    dump = ("objcopy", "--dump-section", ".dep-v0=/dev/stdout", program, os.devnull)
    crates = json.loads(zlib.decompress(subprocess.check_output(dump)))["packages"]
    listed = [(each["name"], each["version"]) for each in crates if each.get("kind") != "build"]
    return Case(oci.layer({"bin/uv": program}), "cargo", "the section, by `objcopy`", listed)


def _gems() -> Case:
    prefix = _toolchains()
    script = "Gem::Specification.each { |gem| puts %(#{gem.name} #{gem.version}) }"
    listed = _columns(_output(prefix / "bin/ruby", "-e", script))
    homes = {f"usr/{path}": prefix / path for path in ("lib/ruby/gems", "share/rubygems")}
    layer = oci.layer({path: home for path, home in homes.items() if home.exists()})
    return Case(layer, "gem", "`Gem::Specification.each`", listed)


def _composer() -> Case:
    def install(folder: Path) -> None:
        options = ("--quiet", "--variant=extract", "--include=composer")
        _output("mmdebstrap", *options, "bookworm", folder / "debian")
        libraries, app = folder / "debian/usr/share/php", folder / "app"
        wanted = {}
        for number, source in enumerate(sorted((libraries / "Symfony/Component").iterdir())):
            name, version = f"example/{source.name.lower()}", f"1.{number}.0"
            copy = shutil.copytree(source, folder / "packages" / source.name)
            (copy / "composer.json").write_text(json.dumps({"name": name, "version": version}))
            wanted[name] = version
        local = {"type": "path", "url": "../packages/*", "options": {"symlink": False}}
        app.mkdir()
        manifest = {"require": wanted, "repositories": [local, {"packagist.org": False}]}
        (app / "composer.json").write_text(json.dumps(manifest))
        php = (_toolchains() / "bin/php", f"-dinclude_path={libraries}", "-derror_reporting=1")
        composer = partial(_output, *php, folder / "debian/usr/bin/composer", "-n", cwd=app)
        offline = {"COMPOSER_DISABLE_NETWORK": "1", "COMPOSER_HOME": str(folder / "home")}
        composer("install", "--quiet", env=offline)
        (folder / "listed.txt").write_text(composer("show", env=offline))

    folder = stacks.cached("composer", "bookworm", install)
    listed = _columns((folder / "listed.txt").read_text())
    return Case(oci.layer({"app": folder / "app"}), "composer", "`composer show`", listed)


def _dotnet() -> Case:
    def publish(folder: Path) -> None:
        home = _toolchains() / "lib/dotnet"
        switches = ("CLI_TELEMETRY_OPTOUT", "CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "NOLOGO")
        env = {f"DOTNET_{switch}": "true" for switch in switches} | {"HOME": str(folder)}
        env |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_ROOT": str(home)}
        feed = f'<packageSources><clear/><add key="local" value="{folder}/feed"/></packageSources>'
        (folder / "nuget.config").write_text(f"<configuration>{feed}</configuration>")
        (folder / "feed").mkdir()
        reference = ""
        for number, name in enumerate(("Example.Core", "Example.Client", "Example.App")):
            settings = f"<TargetFramework>net9.0</TargetFramework><Version>1.{number}.0</Version>"
            groups = f"<PropertyGroup>{settings}</PropertyGroup><ItemGroup>{reference}</ItemGroup>"
            project = folder / name / f"{name}.csproj"
            project.parent.mkdir()
            project.write_text(f'<Project Sdk="Microsoft.NET.Sdk">{groups}</Project>')
            verb, output = ("publish", "app") if name.endswith("App") else ("pack", "feed")
            options = ("--disable-build-servers", "-p:NuGetAudit=false", "-o", folder / output)
            _output(home / "dotnet", verb, project, *options, cwd=folder, env=env)
            reference = f'<PackageReference Include="{name}" Version="1.{number}.0"/>'
        listing = ("list", project, "package", "--include-transitive")
        (folder / "listed.txt").write_text(_output(home / "dotnet", *listing, cwd=folder, env=env))

    folder = stacks.cached("dotnet", " ".join(TOOLCHAINS), publish)
    listed = re.findall(r"> (\S+) .*?(\S+)\s*\n", (folder / "listed.txt").read_text())
    return Case(oci.layer({"app": folder / "app"}), "nuget", "`dotnet list package`", listed)


def _runtimes() -> Case:
    python, node, java = (
        (_toolchains() / "bin/python3").resolve(),
        _program("node"),
        _program("java"),
    )
    versions = {"python": python, "node": node, "openjdk": java}
    listed = [
        (name, re.findall(r"\d[\d.]+", _output(path, "--version"))[0])
        for name, path in versions.items()
    ]
    contents = {f"usr/local/bin/{path.name}": path for path in (python, node)}
    contents |= {"opt/jdk/bin/java": java, "opt/jdk/release": java.parent.parent / "release"}
    return Case(oci.layer(contents), "generic", "`--version`", listed)


CASES: dict[str, Callable[[], Case]] = {
    "dpkg": _dpkg,
    "Chisel": _chisel,
    "apk": _apk,
    "rpm, SQLite": partial(_rpm, "sqlite"),
    "rpm, NDB": partial(_rpm, "ndb"),
    "rpm, Berkeley DB": partial(_rpm, "bdb"),
    "rpm, Azure Linux manifest": _azure_linux,
    "Python": _python,
    "conda": _conda,
    "npm": _npm,
    "Java": _java,
    "Go": _go,
    "cargo-auditable": _cargo,
    "RubyGems": _gems,
    "Composer": _composer,
    ".NET": _dotnet,
    "Runtimes": _runtimes,
}

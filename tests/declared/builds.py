"""Real Go and .NET programs, built once.

python3 -m tests.declared.builds go|dotnet    prints their folder
"""

import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

from scripts import stacks, tools
from scripts.paths import TOOLS

GO_SOURCE = """package main
var version, apiVersion string
var fallback = "9.9.9"
func main() { println(version, apiVersion, fallback) }
"""
# Each program has its flags, and is built from an untagged checkout of github.com/acme/vault.
GO_BUILDS = {
    "unstamped": (),
    "stamped": ("-ldflags=-X main.version=1.22.5",),
    "trimmed": ("-trimpath", "-ldflags=-X main.version=1.15.0"),
    "trimmed-stripped": ("-trimpath", "-ldflags=-s -w -buildid= -X main.version=v1.15.0"),
    "trimmed-two": ("-trimpath", "-ldflags=-X main.apiVersion=1.0.3 -X main.version=1.15.0"),
    "trimmed-other": ("-trimpath", "-buildvcs=false", "-ldflags=-X main.apiVersion=1.0.3"),
    "stripped-two": ("-trimpath", "-ldflags=-s -X main.apiVersion=1.0.3 -X main.version=1.15.0"),
    "described": ("-trimpath", "-ldflags=-X main.version=v1.15.0-4-gabcdef0"),
}
# These files are laid out as etcd's repository is since 3.5, with one version for all its modules.
ETCD_FILES = {
    "api/go.mod": "module go.etcd.io/etcd/api/v3\n",
    "api/version/version.go": 'package version\nvar Oldest, Version = "3.0.0", "3.5.9"\n',
    "server/go.mod": """module go.etcd.io/etcd/server/v3
require go.etcd.io/etcd/api/v3 v3.5.0
replace go.etcd.io/etcd/api/v3 => ../api
""",
    "server/main.go": """package main
import "go.etcd.io/etcd/api/v3/version"
func main() { println(version.Oldest, version.Version) }
""",
}
ETCD_BUILDS = {"etcd": ("-trimpath",), "etcd-stripped": ("-trimpath", "-ldflags=-s")}
PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType><TargetFramework>net9.0</TargetFramework>
<PublishSingleFile>true</PublishSingleFile><SelfContained>false</SelfContained>
<EnableSingleFileAnalyzer>false</EnableSingleFileAnalyzer>
<UseCurrentRuntimeIdentifier>true</UseCurrentRuntimeIdentifier>
<DebugType>none</DebugType><NuGetAudit>false</NuGetAudit>
</PropertyGroup><ItemGroup><PackageReference Include="Newtonsoft.Json" Version="13.0.3"/>
</ItemGroup></Project>"""
NUSPEC = """<package><metadata><id>Newtonsoft.Json</id><version>13.0.3</version>
<authors>test</authors><description>The SDK's own copy</description></metadata></package>"""


def _run(*command: str | Path, cwd: Path, env: Mapping[str, str] = {}) -> None:
    subprocess.run(command, check=True, cwd=cwd, env={**os.environ, **env}, stdout=sys.stderr)


def _go(folder: Path) -> None:
    tools.conda("go", ("go-nocgo=1",))
    go, source = TOOLS.resolve() / "go/bin/go", folder / "source"
    source.mkdir()
    (source / "main.go").write_text(GO_SOURCE)
    env = {"CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOPROXY": "off"}
    env["GOCACHE"] = str(folder / "cache")
    _run(go, "mod", "init", "github.com/acme/vault", cwd=source, env=env)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (("init", "--quiet"), ("add", "."), ("commit", "--quiet", "-m", "Build")):
        _run(*git, *step, cwd=source)
    for name, flags in GO_BUILDS.items():
        _run(go, "build", *flags, "-o", folder / name, cwd=source, env=env)
    for path, text in ETCD_FILES.items():
        (folder / "modules" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "modules" / path).write_text(text)
    for name, flags in ETCD_BUILDS.items():
        server = folder / "modules/server"
        _run(go, "build", "-buildvcs=false", *flags, "-o", folder / name, cwd=server, env=env)
    shutil.rmtree(folder / "cache")


def _dotnet(folder: Path) -> None:
    """`app/shop` is a single file, and `dotnet` links to the installation that built it."""
    tools.conda("dotnet", ("dotnet-sdk=9",))
    home, source, feed = TOOLS.resolve() / "dotnet/lib/dotnet", folder / "source", folder / "feed"
    (folder / "dotnet").symlink_to(home)
    source.mkdir()
    feed.mkdir()
    with zipfile.ZipFile(feed / "Newtonsoft.Json.13.0.3.nupkg", "w") as package:
        package.writestr("Newtonsoft.Json.nuspec", NUSPEC)
        library = next(home.glob("sdk/*/Newtonsoft.Json.dll"))
        package.writestr(f"lib/net9.0/{library.name}", library.read_bytes())
    (source / "shop.csproj").write_text(PROJECT)
    (source / "Main.cs").write_text("Newtonsoft.Json.JsonConvert.SerializeObject(1);")
    switches = ("CLI_TELEMETRY_OPTOUT", "CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "NOLOGO")
    env = {f"DOTNET_{name}": "true" for name in (*switches, "SYSTEM_GLOBALIZATION_INVARIANT")}
    env |= {"HOME": str(folder), "DOTNET_ROOT": str(home), "LD_LIBRARY_PATH": str(home.parent)}
    options = ("--source", feed, "--disable-build-servers", "--verbosity", "quiet")
    _run(home / "dotnet", "publish", source, *options, "-o", folder / "app", cwd=folder, env=env)


if __name__ == "__main__":
    GO_RECIPE = str((GO_SOURCE, GO_BUILDS, ETCD_FILES, ETCD_BUILDS))
    BUILDS = {"go": (_go, GO_RECIPE), "dotnet": (_dotnet, PROJECT)}
    build, recipe = BUILDS[sys.argv[1]]
    print(stacks.cached(f"{sys.argv[1]}-programs", recipe, build))

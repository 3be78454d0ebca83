"""Rebuilds python-names.gz, which says what project a top-level Python module belongs to.

It learns from pigar's table of every project's modules, and from the listings of Debian's Python
packages in $LAYERPRINT_DATA. The scanner's python/names.rs reads the result.
"""

import gzip
import hashlib
import json
import re
import sqlite3
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from scripts import stacks
from scripts.paths import DATA, ROOT

PIGAR = "pigar==2.2.0"
FILTER_BYTES = 5 << 18
FILTER_PROBES = 8
# Only a generic name such as `tests` or `utils` is shipped by this many unrelated projects.
GENERIC_PROVIDERS = 30
NAMESPACE_MEMBERS = 5
HOST_MODULES = 6
# An ambiguous module is matched against the advisories of this many other projects.
RIVALS = 8
# Modules of the standard library that the Python which runs this may lack, and start-up hooks.
NO_PROJECTS = "annotationlib compression _pyrepl sitecustomize usercustomize"
WELL_KNOWN, MATURE, KNOWN, GUESS, AMBIGUOUS, GENERIC = "W", "M", "K", "G", "A", "-"


@dataclass(frozen=True)
class Project:
    """A project on the index."""

    name: str
    version: str
    modules: int
    # A project such as `j01.form` is part of a namespace, and any other module is a copy.
    is_dotted: bool

    def major(self) -> int:
        """The major version, which exposes forks: they keep the original's, and fall behind."""
        number = re.match(r"\d{1,2}(?!\d)", self.version)
        return int(number[0]) if number else 0

    def is_placeholder(self) -> bool:
        """Whether it only reserves a name, as `sklearn` and `bs4` do."""
        return self.version.startswith("0.0")


def spell(module: str) -> str:
    """The form in which modules are looked up. It keeps case, as imports do."""
    return re.sub(r"[-_.]", "-", module)


def normalize(name: str) -> str:
    """The form in which projects are looked up."""
    return spell(name).lower()


def _providers() -> tuple[dict[str, list[Project]], dict[str, str]]:
    """The projects that have each module, and every project's latest version."""
    database = stacks.python_install(PIGAR, [PIGAR]) / "pigar/.db.sqlite3"
    query = """SELECT m.name, d.name, d.version FROM top_level_module_names m
               JOIN distributions d ON d.id = m.distribution_id"""
    with closing(sqlite3.connect(database)) as connection:
        rows = [row for row in connection.execute(query) if row[0].isidentifier()]
        versions = connection.execute("SELECT name, version FROM distributions").fetchall()
    counts = Counter(project for _, project, _ in rows)
    providers = defaultdict(list)
    for module, project, version in rows:
        providers[spell(module)].append(
            Project(normalize(project), version, counts[project], "." in project)
        )
    return providers, {normalize(project): version for project, version in versions}


def _packaged_by_debian(namespaces: set[str]) -> dict[str, set[str]]:
    """The projects that each module belongs to in Debian, which packages only what is used."""
    listings = DATA / "listings/debian-python3.jsonl.zst"
    projects = defaultdict(set)
    for line in subprocess.check_output(("zstd", "-dc", listings)).splitlines():
        paths = (file["path"] for file in json.loads(line)["files"])
        below = [path.split("/")[4:] for path in paths if "/python3/dist-packages/" in path]
        names = {top.split("-")[0] for top, *_ in below if top.endswith("-info")}
        if len(names) == 1:
            name = normalize(names.pop().removesuffix(".egg"))
            for module in filter(None, map(_module, below)):
                top, _, member = module.partition(".")
                if not member or top in namespaces:
                    projects[spell(module)].add(name)
    return projects


def _module(path: list[str]) -> str | None:
    if len(path) == 1 and path[0].endswith((".py", ".so")):
        return path[0].split(".")[0]
    return ".".join(path[:-1]) if path[-1] == "__init__.py" and len(path) <= 3 else None


def _choose(module: str, providers: list[Project]) -> tuple[str, str]:
    """The project that most likely installed `module`, and how sure that is."""
    bare = module.strip("-")
    related = [each for each in providers if bare in each.name or each.name in bare]
    if len(providers) >= GENERIC_PROVIDERS and 2 * len(related) < len(providers):
        return GENERIC, ""

    def imitators(project: Project) -> int:
        return sum(project.name in other.name for other in providers) - 1

    wrappers = {
        form.format(bare) for form in ("py{}", "py-{}", "python-{}", "{}py", "{}-py", "{}-python")
    }
    real = [each for each in providers if not each.is_placeholder()] or providers
    namesake = next((each for each in real if each.name == module), None)
    wrapper = max((each for each in real if each.name in wrappers), key=imitators, default=None)
    if wrapper and (namesake is None or imitators(wrapper) > 0):
        if namesake is None:
            return KNOWN, wrapper.name
        return (GUESS if imitators(wrapper) > 1 else AMBIGUOUS), wrapper.name
    if namesake:
        if wrapper is None:
            return KNOWN, module
        # The wrapper counts as one imitator of the namesake.
        stands_out = imitators(namesake) > 1 and namesake.major() > wrapper.major()
        return (GUESS if stands_out else AMBIGUOUS), module
    best = max(real, key=lambda each: (imitators(each), not each.is_dotted, each.major()))
    # A placeholder of the module's name shows that people look for its project under that name.
    is_reserved = any(each.name == module for each in providers)
    is_namesake = best.name.replace("-", "") == bare.replace("-", "")
    if 4 * imitators(best) < len(providers) - 1 and not (is_namesake or is_reserved):
        # No project stands out, and in-house code has such names too.
        return AMBIGUOUS, module
    if is_namesake and len(providers) == 1:
        return KNOWN, best.name
    return (GUESS if is_namesake or is_reserved or imitators(best) > 1 else AMBIGUOUS), best.name


def _rivals(project: str, own: list[Project]) -> list[str]:
    """The other projects that have the module, those with the fewest other modules first."""
    ranked = sorted(own, key=lambda each: (each.is_placeholder(), each.modules, each.name))
    return list(dict.fromkeys(each.name for each in ranked if each.name != project))[:RIVALS]


def _hosts(project: str, own: list[Project], providers: dict[str, list[Project]]) -> list[str]:
    """Other projects that bring this module along with their own, as pymongo brings `bson`."""
    real = (each for each in own if not each.is_placeholder())
    hosts = (each for each in real if each.name != project and each.modules <= HOST_MODULES)
    if project == "pkg-resources":
        # setuptools ships pkg_resources, but publishes no list of its modules.
        return ["setuptools"]
    # A project that others have copied into their own wheels is in wide use.
    copied = {each.name: len(providers.get(each.name, ())) for each in hosts}
    return sorted((name for name in copied if copied[name] > 1), key=lambda it: -copied[it])[:3]


def _rows(
    providers: dict[str, list[Project]], projects: set[str], mature: set[str]
) -> Iterator[tuple[str, str, str]]:
    namespaces = {
        module
        for module, own in providers.items()
        if sum(each.name.startswith(f"{module}-") for each in own) >= NAMESPACE_MEMBERS
    }
    debian = _packaged_by_debian(namespaces)
    no_projects = set(map(spell, (*sys.stdlib_module_names, *NO_PROJECTS.split())))
    any_spelling = defaultdict[str, list[Project]](list)
    for spelling, own in providers.items():
        any_spelling[spelling.lower()] += own
    for spelling in sorted({*providers, *debian, *no_projects}):
        module, own = spelling.lower(), providers.get(spelling, [])
        packaged = debian.get(spelling, set()) & projects
        trust, project = _choose(module, own) if own else (GENERIC, "")
        if len(any_spelling[module]) > len(own) > 0:
            trust = GENERIC if _choose(module, any_spelling[module])[0] == GENERIC else trust
        if spelling in no_projects or (module in namespaces and project != module):
            trust = GENERIC
        elif (
            len(packaged) == 1
            and module not in namespaces
            and (trust != GENERIC or not own or packaged == {module})
        ):
            trust, project = WELL_KNOWN, packaged.pop()
        elif trust == KNOWN and project in mature:
            trust = MATURE
        rivals = _rivals(project, own) if trust == AMBIGUOUS else []
        names = [",".join([project, *rivals]), *_hosts(project, own, any_spelling)]
        if trust == GENERIC:
            yield spelling, trust, ""
        elif names != [module] or trust not in {KNOWN, MATURE}:
            yield spelling, trust, " ".join(names)


def _namesakes(providers: dict[str, list[Project]], projects: set[str]) -> set[str]:
    """Each project's name as its module spells it, or with ` -` if it has only other modules."""
    spellings = {
        spelling
        for spelling, own in providers.items()
        if any(each.name == spelling.lower() for each in own)
    }
    listed = {each.name for own in providers.values() for each in own}
    others = listed - {spelling.lower() for spelling in spellings}
    return spellings | (projects - listed) | {f"{name} -" for name in others}


def _filter(keys: set[str]) -> bytes:
    """Builds a Bloom filter of `keys`."""
    bits = bytearray(FILTER_BYTES)
    for key in keys:
        digest = hashlib.sha256(key.encode()).digest()
        for probe in range(FILTER_PROBES):
            bit = int.from_bytes(digest[4 * probe : 4 * probe + 4], "little") % (8 * FILTER_BYTES)
            bits[bit // 8] |= 1 << bit % 8
    return bytes(bits)


def main() -> None:
    """Writes the filter, and then a sorted line for each exception."""
    providers, versions = _providers()
    projects = set(versions)
    mature = {name for name in projects if not re.match(r"0|1(\.0)*$", versions[name])}
    rows = {
        module: f"{module} {trust}{project}\n"
        for module, trust, project in _rows(providers, projects, mature)
    }
    table = "".join(rows[module] for module in sorted(rows)).encode()
    keys = _namesakes(providers, projects) | {f"{name} {MATURE}" for name in mature}
    content = gzip.compress(_filter(keys) + table, mtime=0)
    (ROOT / "crates/scanner/models/python-names.gz").write_bytes(content)
    print(f"{len(projects):,} projects, {len(rows):,} exceptions, {len(content):,} bytes")


if __name__ == "__main__":
    main()

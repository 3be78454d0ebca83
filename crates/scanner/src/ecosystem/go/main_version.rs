//! Chooses a main module's version among the ones that its build stamped into it.

use itertools::Itertools;

use super::stamps::Stamp;
use crate::declared::Claim;

const VERSION_VARIABLES: [&str; 12] = [
    "version",
    "ver",
    "gitversion",
    "buildversion",
    "appversion",
    "binaryversion",
    "releaseversion",
    "versionstring",
    "release",
    "semver",
    "tag",
    "gittag",
];

/// Whether Go gave the module no version, or made one up for a commit that has no tag.
pub fn is_unreleased(main: &Claim) -> bool {
    main.release.version.as_deref().is_none_or(is_pseudo_version)
}

/// The `-X` flags among the build's settings, if it recorded its linker's flags.
pub fn stamps_in_flags(modules: &str) -> Option<Vec<Stamp>> {
    let flags = modules.lines().find_map(|line| line.strip_prefix("build\t-ldflags="))?;
    let stamps = flags.split([' ', '"', '\'', '\\']).filter_map(|word| {
        let (variable, value) = word.trim_start_matches("-X=").split_once('=')?;
        Some(Stamp { variable: Some(variable.to_owned()), value: value.to_owned() })
    });
    Some(stamps.collect())
}

/// Gives `main` the one version that `stamps` agree on. `others` are the program's other modules.
pub fn apply(stamps: &[Stamp], main: &mut Claim, others: &[Claim]) {
    let module = main.release.name.as_str();
    let is_toolchain = |version: &String| {
        let mut toolchains = others.iter().filter(|other| other.release.name == "stdlib");
        toolchains.any(|stdlib| stdlib.release.version.as_deref() == version.strip_prefix('v'))
    };
    let versions = |wanted| {
        let stamps = stamps.iter().filter(move |stamp| meaning(stamp, module) == Some(wanted));
        stamps.filter_map(|stamp| release_version(&stamp.value))
    };
    let own = versions(Meaning::Own).all_equal_value().ok().map(|version| (version, false));
    let unattributed = || {
        let candidates = versions(Meaning::Unattributed);
        let version = candidates.filter(|it| !is_toolchain(it)).all_equal_value().ok()?;
        let is_doubtful = !fits_path(&version, module) || is_anothers(&version, module, others);
        Some((version, is_doubtful))
    };
    if let Some((version, is_doubtful)) = own.or_else(unattributed) {
        main.details.guessed = is_doubtful || follows_a_tag(&version);
        main.release.version = Some(version);
    } else {
        main.details.guessed = main.release.version.is_some();
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// In the module's own variable for its version.
    Own,
    /// In a variable without a name, or in a library's that prints its program's version.
    Unattributed,
}

fn meaning(stamp: &Stamp, module: &str) -> Option<Meaning> {
    let Some(variable) = &stamp.variable else { return Some(Meaning::Unattributed) };
    let (package, name) = variable.rsplit_once('.')?;
    let name = name.to_lowercase();
    // As in `main.rancherVersion`.
    let is_named_for_module = name.strip_suffix("version").is_some_and(|start| {
        module.rsplit('/').take(2).any(|part| part.eq_ignore_ascii_case(start))
    });
    if !is_named_for_module && !VERSION_VARIABLES.contains(&name.as_str()) {
        return None;
    }
    let below = package.strip_prefix(module).filter(|it| it.is_empty() || it.starts_with('/'));
    if package == "main" || below.is_some_and(|below| !below.starts_with("/vendor/")) {
        return Some(Meaning::Own);
    }
    package.ends_with("/version").then_some(Meaning::Unattributed)
}

/// `v1.2.3`, unless `value` is a placeholder or no version at all.
fn release_version(value: &str) -> Option<String> {
    let value = value.trim_start_matches('v');
    let is_release = !value.starts_with("0.0.0") && !is_pseudo_version(value);
    (is_release && semver::Version::parse(value).is_ok()).then(|| format!("v{value}"))
}

/// Such as `v0.0.0-20240131093000-0123456789ab`, perhaps with `+dirty`.
fn is_pseudo_version(version: &str) -> bool {
    let mut parts = version.split('+').next().unwrap_or_default().rsplit(['-', '.']);
    let mut next_is = |length, radix| {
        parts.next().is_some_and(|it| it.len() == length && it.chars().all(|c| c.is_digit(radix)))
    };
    next_is(12, 16) && next_is(14, 10)
}

/// `git describe` writes `v1.2.3-4-gabcdef0` for a later commit, which sorts before its tag.
fn follows_a_tag(version: &str) -> bool {
    let mut parts = version.split('-').tuple_windows();
    parts.any(|(count, commit)| count.parse::<u32>().is_ok() && commit.starts_with('g'))
}

/// From its second major version on, a module's path ends in that number.
fn fits_path(version: &str, module: &str) -> bool {
    let major = version.split('.').next().unwrap_or_default();
    let last = module.rsplit(['/', '.']).next().unwrap_or_default();
    let is_numbered = last.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
    if is_numbered { last == major } else { matches!(major, "v0" | "v1") }
}

/// Whether a dependency from another repository has this version, so that the stamp may be its.
fn is_anothers(version: &str, module: &str, others: &[Claim]) -> bool {
    let is_sibling = |name: &str| name.split('/').take(2).eq(module.split('/').take(2));
    let mut releases = others.iter().map(|other| &other.release);
    releases.any(|other| other.version.as_deref() == Some(version) && !is_sibling(&other.name))
}

//! Chooses a main module's version among its stamps, the values set with the linker's `-X` flag.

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

/// Returns the build's `-X` flags, or `None` if it did not record its linker flags.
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
        let stamps = stamps.iter().filter(move |stamp| attribution(stamp, module) == Some(wanted));
        stamps.filter_map(|stamp| release_version(&stamp.value))
    };
    let own = versions(Attribution::Own).all_equal_value().ok().map(|version| (version, false));
    let unattributed = || {
        let candidates = versions(Attribution::Unattributed);
        let version = candidates.filter(|it| !is_toolchain(it)).all_equal_value().ok()?;
        let is_doubtful =
            !major_matches_path(&version, module) || matches_a_dependency(&version, module, others);
        Some((version, is_doubtful))
    };
    if let Some((version, is_doubtful)) = own.or_else(unattributed) {
        main.details.guessed = is_doubtful || follows_a_tag(&version);
        main.release.version = Some(version);
    } else {
        main.details.guessed = main.release.version.is_some();
    }
}

/// Whose version a stamp is thought to hold.
#[derive(Clone, Copy, PartialEq)]
enum Attribution {
    /// The stamp is in the main module's own version variable.
    Own,
    /// The variable's name is unknown, or it belongs to a library that prints the program's
    /// version.
    Unattributed,
}

fn attribution(stamp: &Stamp, module: &str) -> Option<Attribution> {
    let Some(variable) = &stamp.variable else { return Some(Attribution::Unattributed) };
    let (package, name) = variable.rsplit_once('.')?;
    let name = name.to_lowercase();
    // A variable may be named after the module, as `main.rancherVersion` is.
    let is_named_for_module = name.strip_suffix("version").is_some_and(|start| {
        module.rsplit('/').take(2).any(|part| part.eq_ignore_ascii_case(start))
    });
    if !is_named_for_module && !VERSION_VARIABLES.contains(&name.as_str()) {
        return None;
    }
    let below = package.strip_prefix(module).filter(|it| it.is_empty() || it.starts_with('/'));
    if package == "main" || below.is_some_and(|below| !below.starts_with("/vendor/")) {
        return Some(Attribution::Own);
    }
    package.ends_with("/version").then_some(Attribution::Unattributed)
}

/// Returns `value` in the form `v1.2.3`, or `None` if it is a placeholder or not a version.
fn release_version(value: &str) -> Option<String> {
    let value = value.trim_start_matches('v');
    let is_release = !value.starts_with("0.0.0") && !is_pseudo_version(value);
    (is_release && semver::Version::parse(value).is_ok()).then(|| format!("v{value}"))
}

/// A pseudo-version looks like `v0.0.0-20240131093000-0123456789ab`, perhaps with `+dirty`.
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
fn major_matches_path(version: &str, module: &str) -> bool {
    let major = version.split('.').next().unwrap_or_default();
    let last = module.rsplit(['/', '.']).next().unwrap_or_default();
    let is_numbered = last.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
    if is_numbered { last == major } else { matches!(major, "v0" | "v1") }
}

/// Whether a dependency from another repository has this version, and so may own the stamp.
fn matches_a_dependency(version: &str, module: &str, others: &[Claim]) -> bool {
    let is_sibling = |name: &str| name.split('/').take(2).eq(module.split('/').take(2));
    let mut releases = others.iter().map(|other| &other.release);
    releases.any(|other| other.version.as_deref() == Some(version) && !is_sibling(&other.name))
}

//! Red Hat's main release line, and the extended support lines that keep updating one release.
//!
//! An extended line fixes a vulnerability in a build that sorts below the main line's fix, so it
//! takes precedence for its own builds.

use itertools::Itertools;

use crate::advisory::rules::Role;
use crate::ecosystem::advisories::distribution::{
    ReleaseLines, ReleaseScheme, components, major, minor,
};
use crate::ecosystem::rpm::build_info::MAX_REPOSITORIES;
use crate::ecosystem::version::pieces::split_digits;
use crate::inventory::Os;

pub const RELEASES: ReleaseScheme = ReleaseScheme { of_package: lines, of_record: line_of_product };

/// These kinds of extended support apply to one minor release.
const EXTENDED: [&str; 4] = ["eus", "e4s", "aus", "tus"];
/// This kind of extended support follows the end of a major release.
const EXTENDED_LIFECYCLE: &str = "els";

pub fn lines(os: &Os, version: &str) -> Option<ReleaseLines> {
    let built_for = built_for(version);
    // A build for a later minor release must have come from the main line.
    let may_hold_build = |line: &String| {
        let own = line.rsplit_once('.').and_then(|(_, minor)| minor.parse::<u32>().ok());
        own.zip(built_for).is_none_or(|(own, (_, minor))| minor <= own)
    };
    let repositories = os.repositories.iter().take(MAX_REPOSITORIES);
    let subscribed = repositories.filter_map(|it| extended_line(it, os)).filter(may_hold_build);
    // An image may not list its repositories, but a version shows which release it was built for.
    let implied = built_for.into_iter().flat_map(|(major, minor)| {
        EXTENDED.map(|kind| (format!("{kind}:{major}.{minor}"), Role::Clears))
    });
    let lines = subscribed.map(|line| (line, Role::Decides)).chain(implied);
    Some(lines.unique_by(|(line, _)| line.clone()).chain([(major(os)?, Role::Adds)]).collect())
}

/// Returns `8` for `enterprise_linux:8::baseos`, and `eus:8.4` for `rhel_eus:8.4::baseos`.
fn line_of_product(product: &str) -> Option<String> {
    let (name, release) = product.split_once(':')?;
    if name == "enterprise_linux" {
        return components(release, 1);
    }
    let kind = name.strip_prefix("rhel_").or_else(|| name.strip_prefix("enterprise_linux_"))?;
    let kind = kind.trim_end_matches("_long_life");
    is_extended(kind).then(|| Some(format!("{kind}:{}", components(release, 2)?)))?
}

/// Returns the line of a CPE such as `cpe:/o:redhat:enterprise_linux:8::baseos`.
pub fn line_of_cpe(cpe: &str) -> Option<String> {
    line_of_product(cpe.split_once(":redhat:")?.1)
}

/// Returns the main line that an extended lifecycle continues, such as `7` for `els:7`.
pub fn main_line_before(line: &str) -> Option<&str> {
    line.strip_prefix(EXTENDED_LIFECYCLE)?.strip_prefix(':')?.split('.').next()
}

/// Returns the extended support line of a CPE, or of a content set such as
/// `rhel-8-for-x86_64-baseos-eus-rpms__8_DOT_4`.
fn extended_line(repository: &str, os: &Os) -> Option<String> {
    if repository.starts_with("cpe:") {
        return line_of_cpe(repository).filter(|line| line.contains(':'));
    }
    let kind = repository.split('-').find(|word| is_extended(word))?;
    let release = match repository.split_once("__") {
        _ if kind == EXTENDED_LIFECYCLE => major(os)?,
        Some((_, release)) => release.replace("_DOT_", "."),
        None => minor(os)?,
    };
    Some(format!("{kind}:{release}"))
}

fn is_extended(kind: &str) -> bool {
    kind == EXTENDED_LIFECYCLE || EXTENDED.contains(&kind)
}

/// Returns the major and minor release in a version that ends like `-18.el8_4` or
/// `-1.module+el8.4.0+10613`.
pub fn built_for(version: &str) -> Option<(u32, u32)> {
    let (_, release) = version.rsplit_once('-')?;
    let (_, tag) = [".el", "+el", "_el"].into_iter().find_map(|start| release.split_once(start))?;
    let (major, rest) = split_digits(tag);
    let separator = if release.contains(".module") { '.' } else { '_' };
    Some((major.parse().ok()?, split_digits(rest.strip_prefix(separator)?).0.parse().ok()?))
}

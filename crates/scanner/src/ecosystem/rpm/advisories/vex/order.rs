//! How the versions of Red Hat's packages and modules compare with installed ones.

use std::cmp::Ordering;

use itertools::Itertools;

use super::super::red_hat::built_for;
use super::super::streams::upstream;
use super::super::without_any_epoch;
use crate::advisory::rules::Order;
use crate::ecosystem::rpm::compare_versions;

/// A version with this prefix is compared without any epoch.
pub const UNKNOWN_EPOCH: &str = "?:";
/// A module's version is a release of RHEL, followed by a time between these two.
const EARLIEST_TIME: &str = "00000000000000";
const LATEST_TIME: &str = "99999999999999";

/// rpm's order. A rebuild tags its builds in its own way, so its tags are not compared.
pub struct BuildOrder {
    pub is_rebuild: bool,
}

/// The order of a module's versions, which are written like `3.9-8100020240826142629.d47b87a4`.
pub struct ModuleOrder;

impl Order for BuildOrder {
    fn compare(&self, left: &str, right: &str) -> Option<Ordering> {
        let mut both = [left, right];
        if both.iter().any(|it| it.starts_with(UNKNOWN_EPOCH)) {
            both = both.map(without_any_epoch);
        }
        if !self.is_rebuild {
            return Some(compare_versions(both[0], both[1]));
        }
        let [left, right] = both.map(without_tags);
        Some(compare_versions(&left, &right))
    }
}

impl Order for ModuleOrder {
    fn compare(&self, left: &str, right: &str) -> Option<Ordering> {
        Some(number(left)?.cmp(&number(right)?))
    }
}

pub fn is_module_version(version: &str) -> bool {
    number(version).is_some()
}

/// Returns the version of the module that a package came in. If its label does not state that, it
/// returns the latest and the earliest that a module for the package's release of RHEL may have.
pub fn module_versions(label: Option<&str>, version: &str) -> Vec<String> {
    let written = |number: &str| format!("{}-{number}.0", upstream(version));
    let stated = label.and_then(|label| label.split(':').nth(2)).map(written);
    if let Some(stated) = stated.filter(|it| is_module_version(it)) {
        return vec![stated];
    }
    let release = built_for(version).filter(|_| version.contains(".module"));
    let guesses = release.into_iter().cartesian_product([LATEST_TIME, EARLIEST_TIME]);
    guesses.map(|((major, minor), time)| written(&format!("{major}{minor:02}00{time}"))).collect()
}

pub fn is_latest_guess(version: &str) -> bool {
    version.contains(LATEST_TIME)
}

/// A package's release may be a time too, but then it ends with a tag such as `el9`.
fn number(version: &str) -> Option<u128> {
    let (digits, context) = version.rsplit_once('-')?.1.split_once('.')?;
    let is_hash = context.bytes().all(|it| it.is_ascii_hexdigit());
    (digits.len() > LATEST_TIME.len() && is_hash).then(|| digits.parse().ok())?
}

/// Turns `7.29.0-59.el7_9.1` and `7.29.0-59.el7.centos.1` into `7.29.0-59.1`. What follows
/// `.module` is the number of a build, which means nothing in another build system.
fn without_tags(version: &str) -> String {
    let Some((upstream, release)) = version.rsplit_once('-') else { return version.into() };
    let is_tag = |piece: &str| {
        let release = piece.strip_prefix("el");
        piece == "centos" || release.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
    };
    let pieces = release.split('.').take_while(|piece| !piece.starts_with("module"));
    format!("{upstream}-{}", pieces.filter(|piece| !is_tag(piece)).join("."))
}

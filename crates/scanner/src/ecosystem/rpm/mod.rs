//! Red Hat, SUSE and the other distributions that use rpm.

pub mod advisories;
mod berkeley;
mod btree;
pub mod build_info;
mod header;
mod ndb;
pub mod origin;
pub mod reader;
mod sqlite;
mod wal;

use std::cmp::Ordering;

use super::{Descriptor, Ecosystem};
use crate::declared::{Level, RegisteredReader};
use crate::fingerprint::DefaultRules;
pub use header::source_of_rpm;

pub static DESCRIPTOR: Descriptor = Descriptor {
    is_os: true,
    compare_versions: |left, right| Some(compare_versions(left, right)),
    is_third_party: |_, supplier, os| supplier.is_some_and(|it| origin::is_foreign(it, Some(os))),
    readers: &[
        RegisteredReader::new("rpm", 3, Level::Distribution, &reader::Rpm),
        RegisteredReader::new("build-info", 2, Level::Distribution, &build_info::BuildInfo),
    ],
    recognition: Some(&DefaultRules(Ecosystem::Rpm)),
    databases: advisories::databases,
    route: advisories::route,
    ..Descriptor::DEFAULT
};

/// rpm sorts a version with an empty release above one with no release.
pub(super) fn compare_versions(left: &str, right: &str) -> Ordering {
    rpm_version::rpm_evr_compare(left, right).then(left.contains('-').cmp(&right.contains('-')))
}

//! Alpine, Wolfi and the other distributions that use apk.

pub mod advisories;
pub mod reader;
pub mod version;

use self::version::Version;
use super::{Descriptor, Ecosystem};
use crate::advisory::rules::databases;
use crate::declared::{Level, RegisteredReader};
use crate::fingerprint::DefaultRules;

pub static DESCRIPTOR: Descriptor = Descriptor {
    is_os: true,
    compare_versions: |left, right| Some(Version::parse(left).cmp(&Version::parse(right))),
    is_third_party: |_, supplier, os| {
        supplier.is_some_and(|it| reader::is_third_party(it, false, &os.id))
    },
    readers: &[RegisteredReader::new("apk", 3, Level::Distribution, &reader::Apk)],
    recognition: Some(&DefaultRules(Ecosystem::Apk)),
    databases: || databases(advisories::DATABASES),
    route: advisories::route,
    ..Descriptor::DEFAULT
};

//! The advisories on Packagist's packages.

use std::cmp::Ordering;

use crate::advisory::rules::Order;
use crate::ecosystem::advisories::language::Language;
use crate::inventory::Ecosystem::Composer;

pub static DATABASE: Language =
    Language { name: "Packagist", ecosystem: Composer, order: &ReleaseOrder };

/// Composer's order without its branches, such as `dev-main`, which would sort before every fix.
struct ReleaseOrder;

impl Order for ReleaseOrder {
    fn compare(&self, left: &str, right: &str) -> Option<Ordering> {
        Composer.compare(left, right).filter(|_| !left.starts_with("dev-"))
    }
}

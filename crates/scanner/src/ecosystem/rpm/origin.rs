//! Tells a vendor's rpm from the distribution's own, by the vendor that its header names.

use crate::declared::Claim;
use crate::inventory::Os;

/// Each row pairs the prefix of a distribution's `ID` with the prefixes of its own vendor names.
const VENDORS: [(&str, &[&str]); 13] = [
    ("rhel", &["red hat"]),
    ("centos", &["centos"]),
    ("fedora", &["fedora project"]),
    ("almalinux", &["almalinux", "cloudlinux"]),
    ("rocky", &["rocky"]),
    // MySQL and Oracle's JDK have other vendors that start with `Oracle`.
    ("ol", &["oracle america"]),
    ("amzn", &["amazon linux", "amazon.com"]),
    ("sle", &["suse"]),
    ("opensuse", &["opensuse", "suse"]),
    ("mariner", &["microsoft"]),
    ("azurelinux", &["microsoft"]),
    ("photon", &["vmware", "broadcom"]),
    ("mageia", &["mageia"]),
];
/// Only a distribution builds these packages, so they show its vendor name even if it is unlisted.
const CORE_PACKAGES: [&str; 3] = ["filesystem", "glibc", "setup"];
/// rpm lists the keys that it trusts as packages of this name.
const PUBLIC_KEY_PACKAGE: &str = "gpg-pubkey";

/// Sets `third_party` on the packages of one rpm database.
pub fn mark_third_parties(claims: &mut [Claim], os: Option<&Os>) {
    let vendor = |claim: &Claim| claim.details.supplier.clone().unwrap_or_default();
    let core = claims.iter().filter(|claim| CORE_PACKAGES.contains(&&*claim.release.name));
    let core: Vec<_> = core.take(CORE_PACKAGES.len()).map(vendor).collect();
    let is_own = |vendor: &String| core.contains(vendor) || is_listed(vendor, os) == Some(true);
    // An empty vendor suggests a third party only if the distribution fills in the field itself.
    let names_itself = claims.iter().map(vendor).any(|it| !it.is_empty() && is_own(&it));
    for claim in claims.iter_mut().filter(|claim| claim.release.name != PUBLIC_KEY_PACKAGE) {
        let vendor = vendor(claim);
        claim.details.third_party = !is_own(&vendor) && (names_itself || is_foreign(&vendor, os));
    }
}

/// Whether `vendor` is known not to be the distribution's own.
pub fn is_foreign(vendor: &str, os: Option<&Os>) -> bool {
    !vendor.is_empty() && is_listed(vendor, os) == Some(false)
}

/// Whether `VENDORS` lists `vendor` for `os`. Returns `None` if the distribution is unknown.
fn is_listed(vendor: &str, os: Option<&Os>) -> Option<bool> {
    let (id, vendor) = (&os?.id, vendor.to_lowercase());
    let (_, vendors) = VENDORS.iter().find(|(start, _)| id.starts_with(start))?;
    Some(vendors.iter().any(|start| vendor.starts_with(start)))
}

//! JavaFX, which Bitnami's records on Java include and nearly every JDK leaves out.

use crate::advisory::osv;
use crate::ecosystem::advisories::qualifier;
use crate::inventory::Package;

/// The purl qualifier of a JDK that has JavaFX, and the variant of the records on it.
pub const JAVAFX: &str = "javafx";
/// The files of a JDK or JRE that only JavaFX brings.
pub const FILES: [&str; 6] = [
    "lib/javafx.properties",
    "jre/lib/javafx.properties",
    "lib/ext/jfxrt.jar",
    "jre/lib/ext/jfxrt.jar",
    "jmods/javafx.base.jmod",
    "lib/libglass.so",
];
/// Only JavaFX's browser and media player contain these. Apple describes WebKit's flaws by its own
/// products.
const PARTS: [&str; 8] =
    ["WebKit", "Safari", "macOS", "iOS", "libxml2", "libxslt", "GStreamer", "GLib"];

pub fn is_in(package: &Package) -> bool {
    qualifier(package, JAVAFX).is_some()
}

/// Whether a record on Java is about nothing but JavaFX.
pub fn is_subject_of(record: &osv::Record<'_>) -> bool {
    let details = record.details.as_deref().unwrap_or_default();
    match details.split_once("(component: ") {
        Some((_, component)) => component.starts_with("JavaFX)"),
        None => details.split(|c: char| !c.is_alphanumeric()).any(|word| PARTS.contains(&word)),
    }
}

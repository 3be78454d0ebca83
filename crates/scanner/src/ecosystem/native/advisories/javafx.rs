//! JavaFX, which Bitnami's records on Java include and nearly every JDK leaves out.

use crate::advisory::osv;
use crate::ecosystem::advisories::qualifier;
use crate::inventory::Package;

/// This is the purl qualifier of a JDK that has JavaFX, and the variant of advisories on JavaFX.
pub const JAVAFX: &str = "javafx";
/// A JDK or JRE has these files only if it includes JavaFX.
pub const FILES: [&str; 6] = [
    "lib/javafx.properties",
    "jre/lib/javafx.properties",
    "lib/ext/jfxrt.jar",
    "jre/lib/ext/jfxrt.jar",
    "jmods/javafx.base.jmod",
    "lib/libglass.so",
];
/// In a JDK, only JavaFX's browser and media player contain these components. Apple's products are
/// listed because Apple describes WebKit's vulnerabilities by them.
const COMPONENT_WORDS: [&str; 8] =
    ["WebKit", "Safari", "macOS", "iOS", "libxml2", "libxslt", "GStreamer", "GLib"];

pub fn is_in(package: &Package) -> bool {
    qualifier(package, JAVAFX).is_some()
}

/// Returns whether a record on Java is only about JavaFX.
pub fn is_subject_of(record: &osv::Record<'_>) -> bool {
    let details = record.details.as_deref().unwrap_or_default();
    match details.split_once("(component: ") {
        Some((_, component)) => component.starts_with("JavaFX)"),
        None => details
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| COMPONENT_WORDS.contains(&word)),
    }
}

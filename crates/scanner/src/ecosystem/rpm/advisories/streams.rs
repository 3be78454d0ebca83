//! Module streams, such as `nodejs:22` and `nodejs:24`, which share their packages' names.
//!
//! OSV has no field for the stream. An erratum names it in its summary, and most streams are
//! named after the version that they follow.

use itertools::Itertools;

use super::{without_any_epoch, without_release};
use crate::advisory::osv;
use crate::advisory::rules::Affected;
use crate::ecosystem::advisories::distribution::Variants;
use crate::ecosystem::advisories::qualifier;
use crate::inventory::Package;

pub const STREAMS: Variants = Variants { of_package, of_record, concerns };

fn of_package(package: &Package) -> Option<String> {
    Some(of_label(&qualifier(package, "rpmmod")?))
}

/// Returns the stream in a module's label, which goes on with a version and a context.
pub fn of_label(label: &str) -> String {
    label.split(':').take(2).join(":")
}

/// Returns the streams in a summary such as "Important: idm:DL1 and idm:client security update".
fn of_record(record: &osv::Record<'_>, _: &osv::Item<'_>) -> Vec<String> {
    let words = record.summary.iter().flat_map(|summary| summary.split([' ', ',']));
    words.filter(|word| word.trim_matches(':').contains(':')).map(str::to_owned).collect()
}

fn concerns(stream: Option<&str>, version: &str, affected: &Affected) -> bool {
    let is_modular = stream.is_some() || version.contains(".module");
    affected.versions.fixes().all(|fix| {
        is_modular == fix.contains(".module")
            && (!is_modular || is_same_stream(stream, version, &affected.variants, fix))
    })
}

/// Whether `fix` belongs to the installed package's stream. The streams `named` in the advisory
/// decide if they can, and otherwise the upstream versions do.
fn is_same_stream(own: Option<&str>, version: &str, named: &[String], fix: &str) -> bool {
    let named = || named.iter().filter_map(|stream| stream.split_once(':'));
    let own = own.and_then(|stream| stream.split_once(':'));
    let same_module: Vec<_> = named().filter(|it| own.is_some_and(|own| own.0 == it.0)).collect();
    if own.is_some_and(|own| !same_module.is_empty() && !same_module.contains(&own)) {
        return false;
    }
    if same_module.len() == 1 {
        return true;
    }
    let (version, fix) = (upstream(version), upstream(fix));
    let follows = |series| (is_in_series(series, version), is_in_series(series, fix));
    match own.into_iter().chain(named()).map(|it| follows(it.1)).find(|it| it.0 || it.1) {
        Some((installed, fixed)) => installed && fixed,
        None => version.split('.').next() == fix.split('.').next(),
    }
}

pub fn upstream(version: &str) -> &str {
    let version = without_any_epoch(version);
    without_release(version).unwrap_or(version)
}

pub fn is_in_series(series: &str, version: &str) -> bool {
    version.strip_prefix(series).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

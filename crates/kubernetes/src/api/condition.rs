//! The types of a report's conditions. All but `Ready` are present only while they are true.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;

/// The report holds complete results.
pub const READY: &str = "Ready";
/// The last scan failed in a way that a retry cannot fix.
pub const STALLED: &str = "Stalled";
/// The results are from an earlier model or release, because scanning again failed.
pub const OUTDATED: &str = "Outdated";

pub fn find<'a>(conditions: &'a [Condition], kind: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == kind)
}

pub fn is_true(conditions: &[Condition], kind: &str) -> bool {
    find(conditions, kind).is_some_and(|condition| condition.status == "True")
}

//! What an answer about a cluster leaves out, for standard error.

use std::collections::BTreeMap;

use layerprint_kubernetes::query::{Gap, SearchCoverage};

use super::{count, remark};

/// More would push the answer off the screen. JSON has them all.
const WARNINGS_SHOWN: usize = 5;

/// `nothing` is the start of a sentence, such as `No match`, if nothing was found.
pub fn explain(reach: &SearchCoverage, nothing: Option<&str>) {
    warn(&reach.gaps);
    if let Some(nothing) = nothing {
        let searched = count(reach.searched, "report");
        remark(&if reach.gaps.is_empty() {
            format!("{nothing} in {searched} of {}.", count(reach.namespaces, "watched namespace"))
        } else {
            format!("Unknown: not everything could be checked. Searched {searched}.")
        });
    }
    if reach.stopped > 0 {
        let count = count(reach.stopped, "report");
        remark(&format!("--include-stopped adds {count} on images that no longer run."));
    }
    if let Some(namespaces) = &reach.limited_to {
        remark(&format!("You may not read every namespace. Searched: {}.", namespaces.join(", ")));
    }
}

fn warn(gaps: &[Gap]) {
    // Those of a whole namespace come first.
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for gap in gaps {
        by_reason.entry((!gap.origin.image.is_empty(), &gap.reason)).or_default().push(gap);
    }
    for ((_, reason), gaps) in by_reason.iter().take(WARNINGS_SHOWN) {
        remark(&match (gaps[0].place().as_str(), gaps.len() - 1) {
            ("", _) => format!("warning: {reason}"),
            (first, 0) => format!("warning: {first}: {reason}"),
            (first, others) => format!("warning: {first} and {others} more: {reason}"),
        });
    }
    if let others @ 1.. = by_reason.len().saturating_sub(WARNINGS_SHOWN) {
        remark(&format!("warning: {}; the JSON lists them", count(others, "more cause")));
    }
}

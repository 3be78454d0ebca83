//! Ends the exceptions that have expired. The operator does so too, but it may be gone.

use jiff::Timestamp;
use layerprint_scanner::advisory::triage::Exception;
use layerprint_scanner::advisory::{Finding, Marker};
use layerprint_scanner::inventory::Package;

use crate::api::Contents;

/// A marker that removes expired exceptions from findings.
struct Expiry {
    now: Timestamp,
    knows_exploited: bool,
}

pub fn without_expired_exceptions(mut contents: Contents) -> Contents {
    let Contents { sbom, assessment } = &mut contents;
    let knows_exploited = assessment.summary.exploited.is_some()
        || assessment.findings.iter().any(|finding| finding.exploited.is_some());
    let expiry = Expiry { now: Timestamp::now(), knows_exploited };
    assessment.summary.reopen_gaps(|exception| expiry.ends(exception));
    if assessment.findings.iter().any(|finding| expiry.has_passed(finding)) {
        assessment.mark(sbom, &expiry);
    }
    contents
}

impl Expiry {
    fn has_passed(&self, finding: &Finding) -> bool {
        finding.exception.as_ref().is_some_and(|it| self.ends(it))
    }

    fn ends(&self, exception: &Exception) -> bool {
        exception.expires.is_some_and(|time| time <= self.now)
    }
}

impl Marker for Expiry {
    fn mark(&self, _: &Package, finding: &mut Finding) {
        if self.has_passed(finding) {
            finding.exception = None;
        }
    }

    fn knows_exploited(&self) -> bool {
        self.knows_exploited
    }
}

//! The sentences about a finding that all formats share.

use crate::advisory::triage::Exception;
use crate::advisory::{Finding, FixState};

pub fn remedy(finding: &Finding) -> String {
    match (&finding.fixed_version, finding.fix_state()) {
        (Some(version), _) => format!("Upgrade {} to {version}.", finding.package),
        (None, FixState::Deferred) => "The distribution has deferred a fix.".to_owned(),
        (None, FixState::WontFix) => "The distribution plans no fix.".to_owned(),
        (None, _) => "No fix is known.".to_owned(),
    }
}

pub fn doubt(finding: &Finding) -> String {
    let version = &finding.version;
    format!("It is not certain that this is release {version}, or that the flaw reaches it.")
}

pub fn acceptance(exception: &Exception) -> String {
    let until = exception.expires.map(|time| format!(" until {time:.0}")).unwrap_or_default();
    format!("Accepted by {}{until}: {}", exception.source, exception.reason)
}

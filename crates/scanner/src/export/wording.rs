//! The sentences about a finding that all formats share.

use crate::advisory::Finding;
use crate::advisory::triage::Exception;

pub fn remedy(finding: &Finding) -> String {
    match &finding.fixed_version {
        Some(version) => format!("Upgrade {} to {version}.", finding.package),
        None => "No fix is known.".to_owned(),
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

//! The sentences that every format says of a finding.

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
    format!("The package could not be identified for certain. Release {version} is affected.")
}

pub fn acceptance(exception: &Exception) -> String {
    let until = exception.expires.map(|time| format!(" until {time:.0}")).unwrap_or_default();
    format!("Accepted by {}{until}: {}", exception.source, exception.reason)
}

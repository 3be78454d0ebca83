//! The sentences about a finding that all formats share.

use crate::advisory::triage::Exception;
use crate::advisory::{Finding, FixState};
use crate::inventory::Packages;
use crate::text::printable;

/// A package inside another cannot be upgraded by itself, so the outermost one is named.
pub fn remedy(finding: &Finding, packages: &Packages<'_>) -> String {
    match (&finding.fixed_version, finding.fix_state()) {
        (Some(version), _) => {
            let (name, package) = (&finding.package, packages.get(&finding.package_id));
            match package.and_then(|it| packages.ancestors(it).last()) {
                Some(carrier) => {
                    format!("Upgrade {} to a build with {name} {version}.", carrier.name)
                }
                None => format!("Upgrade {name} to {version}."),
            }
        }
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

/// Makes a Markdown code span, which is the only place where text becomes no link and no mention.
/// The characters that would end the span or a table's cell are replaced with look-alikes.
pub fn code_span(text: &str) -> String {
    let text = printable(text.trim()).replace('`', "'").replace('|', "¦");
    if text.is_empty() { text } else { format!("`{text}`") }
}

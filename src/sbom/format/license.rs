//! Tells SPDX expressions from the free text that metadata often has instead.

use spdx::{Expression, LicenseId, ParseMode};

/// `text` as an expression of listed licences and exceptions, if it is one.
pub fn expression(text: &str) -> Option<String> {
    let mode =
        ParseMode { allow_deprecated: true, allow_postfix_plus_on_gpl: true, ..ParseMode::STRICT };
    let parsed = Expression::parse_mode(text, mode).ok()?;
    let is_listed = |term: &spdx::LicenseReq| {
        term.license.id().is_some_and(|id| id.name != "NOASSERTION")
            && term.addition.as_ref().is_none_or(|addition| addition.id().is_some())
    };
    // The parser takes operators in any case; SPDX 2.3 does not.
    let words = text.split_whitespace().map(|word| match word.to_uppercase() {
        operator if matches!(operator.as_str(), "AND" | "OR" | "WITH") => operator,
        _ => word.to_owned(),
    });
    let all_listed = parsed.requirements().all(|term| is_listed(&term.req));
    all_listed.then(|| words.collect::<Vec<_>>().join(" "))
}

/// One expression that demands all of `expressions`.
pub fn all_of(expressions: &[String]) -> String {
    let grouped = expressions.iter().map(|expression| {
        if expressions.len() > 1 && expression.contains("OR") {
            format!("({expression})")
        } else {
            expression.clone()
        }
    });
    grouped.collect::<Vec<_>>().join(" AND ")
}

/// A reader refuses a whole CycloneDX document for one id that its own copy of the list lacks, so
/// only the licences that OSI or the FSF has reviewed, which every copy has, are given as ids.
pub fn established_id(text: &str) -> Option<&'static str> {
    let is_established = |id: &LicenseId| id.is_osi_approved() || id.is_fsf_free_libre();
    spdx::license_id(text).filter(is_established).map(|id| id.name).filter(|&name| name == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_licences_make_an_expression() {
        let with = "Apache-2.0 WITH LLVM-exception";
        assert_eq!(expression(with).as_deref(), Some(with));
        assert_eq!(expression("MIT  or GPL-2.0").as_deref(), Some("MIT OR GPL-2.0"));
        for text in ["BSD", "MIT AND", "LicenseRef-mine", "NOASSERTION", "", "é"] {
            assert_eq!(expression(text), None, "{text}");
        }
    }

    #[test]
    fn a_choice_keeps_its_meaning_beside_another_licence() {
        assert_eq!(all_of(&["MIT OR ISC".into(), "Zlib".into()]), "(MIT OR ISC) AND Zlib");
    }
}

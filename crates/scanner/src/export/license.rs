//! Tells SPDX expressions from the free text that metadata often has instead.

use std::collections::HashSet;
use std::sync::LazyLock;

use spdx::{Expression, ParseMode};

use crate::inventory::Ecosystem;

/// Returns `text` as an SPDX expression, if it is one and has only listed licences and exceptions.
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

/// Joins a package's `expressions` with `OR` or `AND`, as its ecosystem means a list.
pub fn joined(ecosystem: Ecosystem, expressions: &[String]) -> String {
    if ecosystem.lists_alternative_licenses() {
        return expressions.join(" OR ");
    }
    let grouped = expressions.iter().map(|expression| {
        if expressions.len() > 1 && expression.contains("OR") {
            format!("({expression})")
        } else {
            expression.clone()
        }
    });
    grouped.collect::<Vec<_>>().join(" AND ")
}

/// A reader refuses a whole CycloneDX document for one id that its own copy of the SPDX list lacks,
/// so only common licences, which every copy has, are given as ids. Readers do not check
/// expressions in that way.
pub fn is_common_id(text: &str) -> bool {
    const IDS: &str = "0BSD AGPL-3.0-only AGPL-3.0-or-later Apache-1.1 Apache-2.0 Artistic-1.0 \
        Artistic-2.0 BlueOak-1.0.0 BSD-2-Clause BSD-3-Clause BSD-4-Clause BSL-1.0 CC-BY-3.0 \
        CC-BY-4.0 CC0-1.0 CDDL-1.0 CDDL-1.1 EPL-1.0 EPL-2.0 GPL-1.0-or-later GPL-2.0-only \
        GPL-2.0-or-later GPL-3.0-only GPL-3.0-or-later ISC LGPL-2.0-only LGPL-2.0-or-later \
        LGPL-2.1-only LGPL-2.1-or-later LGPL-3.0-only LGPL-3.0-or-later MIT MIT-0 MPL-1.1 MPL-2.0 \
        MS-PL OpenSSL PHP-3.01 PostgreSQL PSF-2.0 Python-2.0 Ruby SSPL-1.0 Unlicense X11 Zlib";
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| IDS.split(' ').collect());
    SET.contains(text)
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
        let listed = ["MIT OR ISC".into(), "Zlib".into()];
        assert_eq!(joined(Ecosystem::Deb, &listed), "(MIT OR ISC) AND Zlib");
        assert_eq!(joined(Ecosystem::Maven, &listed), "MIT OR ISC OR Zlib");
    }
}

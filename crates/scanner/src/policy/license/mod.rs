//! Decides whether a package can be had without certain licences.
//!
//! Metadata gives a licence as an SPDX expression at best, and often as free text, so expressions
//! are read word by word and nothing is refused.

mod mention;

use std::str::FromStr;

use itertools::Itertools;
use wildmatch::WildMatch;

use self::mention::mentions;
use crate::inventory::Package;

/// After one of these words, `or` belongs to a licence's name, as in `GPL 2 or later`.
const NO_ALTERNATIVE: [&str; 8] =
    ["later", "any", "at", "higher", "newer", "greater", "above", "lesser"];

/// A licence's name or SPDX id, in which `*` stands for any text.
#[derive(Debug, Clone)]
pub struct LicensePattern(Vec<WildMatch>);

/// One pair of parentheses, as far as it has been read.
#[derive(Clone, Copy)]
struct Group {
    /// Whether each of the finished alternatives is bound.
    earlier: bool,
    /// Whether the alternative that is being read is bound.
    current: bool,
}

impl FromStr for LicensePattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.is_empty() {
            return Err("name a licence, such as AGPL-3.0-only or 'AGPL*'");
        }
        let is_free_text = !text.contains(['*', '?']) && spdx::license_id(text).is_none();
        let meant = mentions(text).into_iter().filter(|_| is_free_text).map(|it| it.as_pattern());
        let all = meant.chain([text.to_owned()]);
        Ok(Self(all.map(|it| WildMatch::new_case_insensitive(&it)).collect()))
    }
}

impl LicensePattern {
    /// Returns the package's licences that a pattern matches, unless it offers a way around them.
    pub fn binding<'a>(patterns: &[Self], package: &'a Package) -> Vec<&'a str> {
        let all = package.licenses.iter().map(String::as_str);
        let mut bound = all.filter(|text| Self::binds_text(patterns, text)).collect_vec();
        if package.ecosystem.lists_alternative_licenses() && bound.len() < package.licenses.len() {
            bound.clear();
        }
        bound
    }

    fn binds_text(patterns: &[Self], text: &str) -> bool {
        let matches = |name: &str| patterns.iter().flat_map(|it| &it.0).any(|it| it.matches(name));
        let is_bound = |words: &[&str]| {
            let license = words.split(|it| it.eq_ignore_ascii_case("with")).next().unwrap_or(&[]);
            let name = license.join(" ");
            // A word such as `GPL` may be part of another licence's name, which `mentions` knows.
            let is_named =
                |word: &&str| matches(word.trim_end_matches(',')) && mentions(word).is_empty();
            !name.is_empty()
                && (matches(&name)
                    || license.iter().any(is_named)
                    || mentions(&name)
                        .iter()
                        .flat_map(mention::Mention::names)
                        .any(|it| matches(&it)))
        };
        // In Debian's expressions, a comma ends all alternatives.
        text.split(", and ").flat_map(|it| it.split(';')).any(|it| evaluate(it, is_bound))
    }
}

/// An `AND` is bound if any of its terms is, and an `OR` if all are.
fn evaluate(expression: &str, is_bound: impl Fn(&[&str]) -> bool) -> bool {
    const EMPTY: Group = Group { earlier: true, current: false };
    let spaced = expression.replace('(', " ( ").replace(')', " ) ").replace('|', " or ");
    let spaced = spaced.replace(" and/or ", " or ");
    let words = spaced.split_whitespace().collect_vec();
    let (mut outer, mut group, mut start) = (Vec::new(), EMPTY, 0);
    let close = |outer: Group, inner: Group| Group {
        current: outer.current || (inner.earlier && inner.current),
        ..outer
    };
    for (position, word) in words.iter().enumerate() {
        let is_or = word.eq_ignore_ascii_case("or") && starts_alternative(&words[position + 1..]);
        if !is_or && !word.eq_ignore_ascii_case("and") && !matches!(*word, "(" | ")") {
            continue;
        }
        group.current |= is_bound(&words[start..position]);
        start = position + 1;
        match *word {
            "(" => outer.push(std::mem::replace(&mut group, EMPTY)),
            ")" => group = outer.pop().map_or(group, |outer| close(outer, group)),
            _ if is_or => group = Group { earlier: group.earlier && group.current, current: false },
            _ => {}
        }
    }
    group.current |= is_bound(&words[start..]);
    let whole = outer.into_iter().rfold(group, |inner, outer| close(outer, inner));
    whole.earlier && whole.current
}

fn starts_alternative(rest: &[&str]) -> bool {
    rest.iter().find(|word| **word != "(").is_some_and(|word| {
        let word = word.to_lowercase();
        let word = word.trim_end_matches([',', '.']);
        let is_version = word == "version" || word.trim_start_matches('v').parse::<f32>().is_ok();
        !is_version && !NO_ALTERNATIVE.contains(&word)
    })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::LicensePattern;

    fn binds(patterns: &str, text: &str) -> bool {
        let patterns = patterns.split(',').map(|it| it.parse().unwrap()).collect_vec();
        LicensePattern::binds_text(&patterns, text)
    }

    #[test]
    fn names_count_as_publishers_write_them() {
        for (pattern, text, expected) in [
            ("AGPL*", "GNU AFFERO GPL 3.0", true),
            ("AGPL-3.0-only", "GNU AFFERO GPL 3.0", true),
            ("agpl", "GNU Affero General Public License v3 or later (AGPLv3+)", true),
            ("AGPL-3.0-or-later", "GNU Affero General Public License v3 or later", true),
            ("AGPLv3", "https://www.gnu.org/licenses/agpl-3.0.txt", true),
            ("GPL*", "GNU AFFERO GPL 3.0", false),
            ("GPL*", "GNU Lesser General Public License v2.1", false),
            ("GPL*", "GNU Library or Lesser General Public License (LGPL)", false),
            ("LGPL*", "GNU Library or Lesser General Public License (LGPL)", true),
            ("GPL-3.0", "GPL-3.0-or-later", true),
            ("GPL-3.0*", "GPL-2.0-or-later", false),
            ("GPL-2.0*", "GPL version 2 or (at your option) any later version", true),
            ("GPL*", "MIT BSD GPL2+", true),
            ("GPL*", "GPL-2.0-only WITH Classpath-exception-2.0", true),
            ("GPL*", "Apache-2.0 WITH GPL-exception", false),
            ("SSPL*", "Server Side Public License, v 1", true),
            ("BSD-3-Clause", "BSD-2-Clause", false),
            ("*", "", false),
        ] {
            assert_eq!(binds(pattern, text), expected, "{pattern} on {text}");
        }
    }

    #[test]
    fn a_choice_is_bound_only_if_every_alternative_is() {
        for (patterns, text, expected) in [
            ("AGPL*", "MIT OR AGPL-3.0-only", false),
            ("AGPL*,MIT", "MIT OR AGPL-3.0-only", true),
            ("AGPL*", "MIT AND AGPL-3.0-only", true),
            ("AGPL*", "(MIT OR ISC) AND AGPL-3.0-only", true),
            ("AGPL*", "MIT OR ISC AND AGPL-3.0-only", false),
            ("AGPL*", "Dual Licensed - GNU AFFERO GPL 3.0 or Artifex Commercial License", false),
            ("GPL*", "BSD-3-clause and/or GPL-3+", false),
            ("BSD*", "GPL-2+ or Artistic, and BSD-3-clause", true),
        ] {
            assert_eq!(binds(patterns, text), expected, "{patterns} on {text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn expressions_are_judged_as_the_spdx_crate_judges_them(
            text in prop::sample::select(&["MIT", "ISC", "AGPL-3.0-only"][..])
                .prop_map(String::from)
                .prop_recursive(4, 16, 2, |part| {
                    (part.clone(), "AND|OR", part, any::<bool>()).prop_map(|(a, op, b, is_grouped)| {
                        if is_grouped { format!("({a} {op} {b})") } else { format!("{a} {op} {b}") }
                    })
                }),
        ) {
            let expression = spdx::Expression::parse(&text).unwrap();
            let is_avoidable = expression.evaluate(|it| !it.to_string().starts_with("AGPL"));
            prop_assert_eq!(binds("AGPL*", &text), !is_avoidable);
        }
    }
}

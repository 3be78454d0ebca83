//! Converts licence names to SPDX expressions, where that takes no guessing.

use itertools::Itertools;
use spdx::{Expression, ParseMode};

use super::limits;

const MAX_LICENSES: usize = 64;

/// Each of these lower-case spellings names exactly one licence.
const SPELLINGS: &[(&str, &[&str])] = &[
    ("MIT", &["expat", "mit license", "the mit license", "the mit license (mit)"]),
    ("ISC", &["isc license", "isc license (iscl)"]),
    (
        "Apache-2.0",
        &[
            "apache 2",
            "apache-2",
            "apache 2.0",
            "asl 2.0",
            "apache license 2.0",
            "apache license, version 2.0",
            "apache license version 2.0",
            "the apache license, version 2.0",
            "the apache software license, version 2.0",
            "http://www.apache.org/licenses/license-2.0.txt",
            "https://www.apache.org/licenses/license-2.0.txt",
        ],
    ),
    ("BSD-3-Clause", &["bsd 3-clause", "3-clause bsd", "bsd 3-clause license", "new bsd"]),
    ("BSD-2-Clause", &["bsd 2-clause", "2-clause bsd", "bsd 2-clause license"]),
    ("MPL-2.0", &["mpl 2.0", "mplv2.0", "mozilla public license 2.0 (mpl 2.0)"]),
    ("PSF-2.0", &["python software foundation license"]),
    ("CC0-1.0", &["cc0"]),
];

/// Normalises the names, and drops duplicates, placeholders and whole licence texts.
pub fn normalize_all<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let is_name = |name: &&str| {
        !matches!(*name, "" | "UNKNOWN")
            && name.len() <= limits::MAX_FIELD_BYTES
            && !name.contains('\n')
    };
    let written = names.into_iter().map(str::trim).filter(is_name).unique().take(MAX_LICENSES);
    written.map(normalize).unique().collect()
}

fn normalize(name: &str) -> String {
    identifier(name).or_else(|| expression(name)).unwrap_or_else(|| name.to_owned())
}

fn expression(text: &str) -> Option<String> {
    // Debian's comma changes how `and` and `or` bind.
    if text.contains(',') {
        return None;
    }
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    let words = spaced.split_whitespace().map(|word| match word {
        "and" | "or" | "with" => word.to_uppercase(),
        _ => identifier(word).unwrap_or_else(|| word.to_owned()),
    });
    let joined = words.collect::<Vec<_>>().join(" ").replace("( ", "(").replace(" )", ")");
    Expression::parse_mode(&joined, ParseMode::STRICT).is_ok().then_some(joined)
}

fn identifier(name: &str) -> Option<String> {
    let lower = name.to_ascii_lowercase();
    let spelled = SPELLINGS.iter().find(|(_, spellings)| spellings.contains(&lower.as_str()));
    let mut listed = spdx::identifiers::LICENSES.iter().map(|license| license.name);
    gnu_identifier(&lower).or_else(|| {
        let id =
            spelled.map(|(id, _)| *id).or_else(|| listed.find(|id| id.eq_ignore_ascii_case(name)));
        id.map(str::to_owned)
    })
}

/// `GPL-2+`, `GPLv2+` and `GPL-2.0+` are all `GPL-2.0-or-later`.
fn gnu_identifier(lower: &str) -> Option<String> {
    let (family, version) = lower.split_once(['-', 'v'])?;
    let (number, scope) =
        version.strip_suffix('+').map_or((version, "only"), |number| (number, "or-later"));
    let minor = if number.contains('.') { "" } else { ".0" };
    let id = format!("{}-{number}{minor}-{scope}", family.to_uppercase());
    spdx::license_id(&id).map(|_| id)
}

#[cfg(test)]
mod tests {
    use super::normalize;

    #[test]
    fn unambiguous_names_become_spdx_and_others_stay_as_written() {
        for (written, expected) in [
            ("Expat", "MIT"),
            ("BSD-3-clause", "BSD-3-Clause"),
            ("GPL-2+", "GPL-2.0-or-later"),
            ("LGPL-2.1", "LGPL-2.1-only"),
            ("(GPLv2+ or LGPLv3+) and MIT", "(GPL-2.0-or-later OR LGPL-3.0-or-later) AND MIT"),
            ("Apache-2.0 WITH LLVM-exception", "Apache-2.0 WITH LLVM-exception"),
            ("BSD", "BSD"),
            ("GPL-1+ or Artistic", "GPL-1+ or Artistic"),
        ] {
            assert_eq!(normalize(written), expected);
        }
    }
}

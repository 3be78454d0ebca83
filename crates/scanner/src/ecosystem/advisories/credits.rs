//! The licences and owners of the sources in `credits.tsv`.

use crate::advisory::built::Credit;
use crate::ecosystem::data;

/// A source without a row is credited by its name, with no licence asserted.
pub fn credit(name: &str) -> Credit {
    let rows = data::rows(include_str!("credits.tsv"));
    let [_, license, credit] = rows.into_iter().find(|row| row[0] == name).unwrap_or_default();
    Credit {
        name: name.into(),
        license: if license.is_empty() { "NOASSERTION" } else { license }.into(),
        credit: if credit.is_empty() { name } else { credit }.into(),
    }
}

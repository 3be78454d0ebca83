//! A result that a released version wrote with `-o json`. The file is frozen: every later release
//! must open it whole.

use layerprint_scanner::export::Format;
use layerprint_scanner::import;
use serde_json::Value;

use crate::support::documents::render;

#[test]
fn a_stored_result_is_written_again_with_every_field() {
    let stored = include_str!("stored-result.json");
    let imported = import::read(stored.as_bytes(), "").unwrap();
    let written = render(&imported.sbom, imported.assessment.as_ref(), Format::Json);
    let [mut stored, written] = [stored, &written].map(|it| it.parse::<Value>().unwrap());
    stored["formatVersion"] = 1.into();
    assert_eq!(written, stored);
}

#[test]
fn a_result_of_a_later_format_is_refused() {
    let later = include_str!("stored-result.json").replacen('{', r#"{"formatVersion": 2,"#, 1);
    assert!(import::read(later.as_bytes(), "").unwrap_err().to_string().contains("upgrade"));
}

//! The specification's cases for each type of package URL that we write.
//!
//! A release has no subpath, so one is left out of what is expected.

use layerprint_scanner::inventory::{Ecosystem, Release};
use serde_json::Value;

use super::data;

/// The release that a reader would make of a case's components.
fn release(ecosystem: Ecosystem, parts: &Value) -> Release {
    let text = |key| parts[key].as_str().map(str::to_owned);
    let mut release = Release::new(ecosystem, text("name").unwrap_or_default(), text("version"));
    match text("namespace") {
        Some(vendor) if ecosystem.is_os() => release.vendor = Some(vendor),
        Some(group) if ecosystem == Ecosystem::Maven => {
            release.name = format!("{group}:{}", release.name);
        }
        Some(scope) => release.name = format!("{scope}/{}", release.name),
        None => {}
    }
    for (key, value) in parts["qualifiers"].as_object().into_iter().flatten() {
        let value = value.as_str().unwrap().to_owned();
        if key == "epoch" && ecosystem == Ecosystem::Rpm {
            release.version = release.version.map(|version| format!("{value}:{version}"));
        } else {
            release.qualifiers.insert(key.clone(), value);
        }
    }
    release
}

#[test]
fn every_valid_case_is_built_parsed_and_made_canonical_as_specified() {
    let (mut checked, mut wrong) = (0, Vec::new());
    let with_cases = "apk cargo composer conda deb gem golang maven npm nuget pypi rpm";
    for ecosystem in with_cases.split(' ').map(|name| name.parse::<Ecosystem>().unwrap()) {
        let file: Value = serde_json::from_slice(&data(&format!("purl/{ecosystem}.json"))).unwrap();
        for case in file["tests"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|case| case["expected_failure"] == false)
        {
            let (input, expected) = (&case["input"], &case["expected_output"]);
            let ours =
                input.as_str().map_or_else(|| Ok(release(ecosystem, input)), str::parse::<Release>);
            let agrees = ours.as_ref().is_ok_and(|ours| match expected.as_str() {
                Some(purl) => purl.split('#').next() == Some(&ours.purl()),
                None => *ours == release(ecosystem, expected),
            });
            checked += 1;
            if !agrees {
                wrong.push(format!("{input}: {:?}, not {expected}", ours.map(|ours| ours.purl())));
            }
        }
    }
    println!("{checked} cases");
    assert!(checked > 150 && wrong.is_empty(), "of {checked}:\n{}", wrong.join("\n"));
}

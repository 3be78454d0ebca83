#![no_main]

use std::cmp::Ordering;

use layerprint_fuzz::package::Ecosystem;
use layerprint_fuzz::version::Version;

libfuzzer_sys::fuzz_target!(|lines: &str| {
    let Some((left, right)) = lines.split_once('\n') else { return };
    for ecosystem in Ecosystem::ALL {
        let [left, right] = [left, right].map(|text| Version::parse(ecosystem, text));
        assert_eq!(left.partial_cmp(&right), right.partial_cmp(&left).map(Ordering::reverse));
    }
});

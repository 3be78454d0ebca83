//! Versions come from images, so any text must compare, and sanely.

use std::cmp::Ordering;

use layerprint_scanner::advisory::State;
use layerprint_scanner::advisory::rules::Order;
use layerprint_scanner::inventory::Ecosystem;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::feeds::{Folder, advisory, package};
use crate::support::version::Version;

const ODD_VERSION: &str = "([0-9]{1,2}|[0-9]{25}|[-._+~:^! ]|[a-crvé]|rc|dev|post|_p|-r|sp){1,8}";

#[test]
fn upstream_versions_order_their_letters_previews_and_patch_levels() {
    let parse = |text| Version::parse(Ecosystem::Generic, text).unwrap();
    for ascending in [
        "1.0.2 1.0.2z 1.0.2za 1.1.1-pre9 1.1.1 1.1.1a 1.1.1w 3.0.0-alpha1 3.0.0 3.0.7 3.0.10",
        "9.3 9.3p1 9.3p2 9.10p1",
        "3.13.0a5 3.13.0b1 3.13.0rc2 3.13.0 3.13.1",
        "7.1.1-9 7.1.1-21 7.1.2-0",
    ] {
        let versions: Vec<_> = ascending.split(' ').map(parse).collect();
        assert!(versions.is_sorted_by(|left, right| left < right), "{ascending}");
    }
    for (left, right) in [("16.3", "16.3.0"), ("1_1_1w", "1.1.1w"), ("2.1.12-stable", "v2.1.12")] {
        assert_eq!(parse(left), parse(right));
    }
}

#[test]
fn a_placeholder_has_no_place_in_any_order() {
    let placeholders = "${revision} 1.0-${build} @project.version@ UNKNOWN null latest dev \
        dev-fix-12 main-20240101 3f2a9c1 0+unknown";
    for ecosystem in Ecosystem::ALL {
        for text in placeholders.split(' ') {
            assert_eq!(ecosystem.compare(text, "1.0"), None, "{text} in {ecosystem}");
        }
    }
    for text in ["r09", "v20200101", "RELEASE82", "20240101a", "2.0.0.Final"] {
        assert!(Ecosystem::Maven.compare(text, "1.0").is_some(), "{text}");
    }
}

#[test]
fn a_placeholder_is_a_gap_only_if_advisories_name_the_package() {
    let feed = Folder::of("Maven", &[advisory("A-1", "Maven", "a:named", "introduced=1 fixed=2")]);
    for (name, state) in [("named", State::Partial), ("other", State::Current)] {
        let packages = ["pkg:maven/a/sound@1".to_owned(), format!("pkg:maven/a/{name}@unknown")];
        assert_eq!(feed.assess(None, &packages.map(|purl| package(&purl))).summary.state, state);
    }
}

#[test]
fn builds_of_one_release_for_several_javas_are_the_same_version() {
    for build in ["12.8.2", "12.8.2.jre8"] {
        assert!(Ecosystem::Maven.is_same(build, "12.8.2.jre11"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_two_versions_compare_the_same_from_both_sides(left in ODD_VERSION, right in ODD_VERSION) {
        for ecosystem in Ecosystem::ALL {
            let [left, right] = [&left, &right].map(|text| Version::parse(ecosystem, text));
            prop_assert_eq!(left.partial_cmp(&left), Some(Ordering::Equal));
            let mirrored = right.partial_cmp(&left).map(Ordering::reverse);
            prop_assert_eq!(left.partial_cmp(&right), mirrored);
        }
    }

    #[test]
    fn plain_numbers_compare_as_numbers_in_every_ecosystem(left: [u8; 3], right: [u8; 3]) {
        for ecosystem in Ecosystem::ALL {
            let parse = |[a, b, c]: [u8; 3]| Version::parse(ecosystem, &format!("{a}.{b}.{c}"));
            prop_assert_eq!(parse(left).partial_cmp(&parse(right)), Some(left.cmp(&right)));
        }
    }
}

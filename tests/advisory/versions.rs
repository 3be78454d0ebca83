//! Versions come from images, so any text must compare, and sanely.

use std::cmp::Ordering;

use layerprint::advisory::Version;
use layerprint::inventory::Ecosystem;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ODD_VERSION: &str = "([0-9]{1,2}|[0-9]{25}|[-._+~:^! ]|[a-crvé]|rc|dev|post|_p|-r|sp){1,8}";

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

//! The gems that come with a real Ruby.

use layerprint_scanner::inventory::{Evidence, Sbom};

use super::fixture::{Tampered, Workshop, application};
use crate::support::run;

fn home(place: &str) -> Tampered {
    Tampered::new(&application(&["gems"]), place).without(|name| name == "default")
}

fn releases(sbom: &Sbom, evidence: Evidence) -> Vec<&str> {
    let gems = sbom
        .packages
        .iter()
        .filter(|it| it.purl.starts_with("pkg:gem/") && it.evidence == evidence);
    gems.map(|package| package.purl.as_str()).collect()
}

#[test]
fn learned_gems_are_found_with_their_versions_once_their_specifications_are_deleted() {
    let (workshop, intact) = (Workshop::new(), home("usr/lib/ruby/gems/3.4.0"));
    run(&mut workshop.command(&["learn", "image", "--no-cache", &intact.reference()])).success();
    let declared = intact.scan();
    let truth = releases(&declared, Evidence::Declared);
    assert!(truth.len() > 20, "{truth:?}");
    assert_eq!(releases(&intact.scan_with_only(&workshop.model()), Evidence::Verified), truth);

    let stripped = home("usr/local/bundle").without(|name| name.ends_with(".gemspec"));
    let found = stripped.scan_with_only(&workshop.model());
    assert_eq!(releases(&found, Evidence::Fingerprint), truth);
}

#[test]
fn an_unlearned_gem_without_its_specification_is_unrecognised_and_a_removed_one_is_gone() {
    let sbom = home("bundle")
        .without(|name| name.starts_with("rake-") && name.ends_with(".gemspec"))
        .scan();
    let [folder] = &sbom.coverage.unrecognized[..] else { panic!("{:?}", sbom.coverage) };
    assert!(folder.path.starts_with("/bundle/gems/rake-"));

    let sbom = home("bundle")
        .without(|name| name.starts_with("rake-") && !name.ends_with(".gemspec"))
        .scan();
    assert!(sbom.packages.len() > 20 && sbom.packages.iter().all(|package| package.name != "rake"));
}

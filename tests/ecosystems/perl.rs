//! Perl's distributions.

use layerprint_scanner::inventory::Ecosystem;
use serde_json::json;

use super::{install, scan_folder};
use crate::support::contents::{complete, layer, purls, releases};
use crate::support::version::Version;

#[test]
#[ignore = "needs Debian"]
fn cpanm_and_make_install_each_leave_a_distribution_with_its_last_version() {
    // A packlist has absolute paths, which start with the folder's name.
    let sbom = scan_folder(install("perl").parent().unwrap());
    assert_eq!(purls(&sbom), ["pkg:cpan/EXAMPLE/libtill-perl@6.72", "pkg:cpan/Till-Book@1.10"]);
    assert_eq!(sbom.coverage.files - sbom.coverage.unaccounted_files, 2);
}

#[test]
fn an_upgrade_leaves_one_release_and_a_packlist_alone_has_no_version() {
    let library = "usr/local/lib/perl5/site_perl/5.40.0/x86_64-linux-gnu";
    let image = ["A-1.10", "A-1.9", "Removed-1"].iter().fold(layer(), |image, dist| {
        let record = json!({"name": dist.split('-').next(), "dist": dist});
        image.file(&format!("{library}/.meta/{dist}/install.json"), record.to_string())
    });
    let image = ["A", "B/C", "D"]
        .iter()
        .fold(image, |image, module| image.file(&format!("{library}/auto/{module}/.packlist"), ""));
    let log = "=head2 Monday: C<Module> L<D|D>\n\nC<VERSION: 0.04>\n";
    let sbom =
        complete([image.file("usr/local/lib/perl5/5.40.0/x86_64-linux-gnu/perllocal.pod", log)]);
    assert_eq!(releases(&sbom), ["A 1.9", "B-C ?", "D 0.04"]);
}

#[test]
fn a_version_with_one_dot_is_a_decimal_fraction() {
    let ascending = "1.002003 1.2.4 1.10 1.10_01 1.9 v1.901 2".split(' ');
    let versions: Vec<_> =
        ascending.map(|it| Version::parse(Ecosystem::Cpan, it).unwrap()).collect();
    assert!(versions.is_sorted_by(|left, right| left < right));
}

//! Erlang and Elixir.

use std::fs;

use layerprint_scanner::inventory::Ecosystem;

use super::{affected, install, purls_of, scan_folder};
use crate::support::contents::{complete, layer, purls, releases, scan_layers};
use crate::support::feeds::{Folder, advisory};
use crate::support::package;

fn application(name: &str, version: &str) -> String {
    format!("{{application,{name},[{{vsn,\"{version}\"}}]}}.")
}

#[test]
#[ignore = "needs Debian"]
fn a_mix_release_has_its_runtimes_and_its_hex_packages_with_their_findings() {
    let folder = install("erlang");
    let sbom = scan_folder(&folder.join("app"));
    let otp = format!("erlang {}", fs::read_to_string(folder.join("otp-version")).unwrap().trim());
    assert_eq!(releases(&sbom), ["elixir 1.14.0", &otp, "jose 1.11.5", "shop 0.1.0"]);
    let (jose, shop) = (package(&sbom, "jose"), package(&sbom, "shop"));
    assert_eq!(jose.licenses, ["MIT"]);
    assert_eq!(shop.depends_on, [jose.id.as_str()]);

    let flaws =
        ["jose", "shop", "crypto"].map(|it| advisory(it, "Hex", it, "introduced=0 fixed=9.0.0"));
    assert_eq!(affected(&Folder::of("Hex", &flaws).assess_image(&sbom)), ["jose", "shop?"]);
}

#[test]
#[ignore = "needs Debian"]
fn a_whole_install_of_otp_is_one_package_with_the_version_that_it_states() {
    let folder = install("erlang");
    let sbom = scan_folder(&folder.join("usr"));
    let otp = fs::read_to_string(folder.join("otp-version")).unwrap();
    assert_eq!(package(&sbom, "erlang").version.as_deref(), Some(otp.trim()));
    assert_eq!(purls_of(&sbom, Ecosystem::Hex), ["pkg:hex/jose@1.11.5"]);
}

#[test]
fn a_build_folder_tells_hex_packages_from_the_projects_own_and_from_git() {
    let image = ["plug", "forked", "own"].iter().fold(layer(), |image, name| {
        image.file(
            &format!("app/_build/prod/lib/{name}/ebin/{name}.app"),
            application(name, "1.0.0"),
        )
    });
    let image = image.file("app/deps/plug/.hex", "").file("app/deps/forked/.git/HEAD", "");
    let sample = "app/_build/prod/lib/plug/test/a/ebin/a.app";
    let expected = [
        "pkg:hex/forked@1.0.0?installed_from=git",
        "pkg:hex/own@1.0.0?installed_from=folder",
        "pkg:hex/plug@1.0.0",
    ];
    assert_eq!(purls(&complete([image.file(sample, application("a", "1"))])), expected);
}

#[test]
fn only_the_applications_own_version_counts_and_a_missing_one_is_a_problem() {
    let text = r#"%% {vsn, "0.1"}
        {application, 'a', [{description, "a \"{vsn\" ]"}, {env, [{vsn, "0.2"}, {mark, $]}]},
        {vsn, <<"1.2.3">>}]}."#;
    assert_eq!(releases(&complete([layer().file("lib/a/ebin/a.app", text)])), ["a 1.2.3"]);
    let sbom = scan_layers([layer().file("lib/a/ebin/a.app", "{application, a, [{env, [")]);
    assert_eq!(sbom.problems[0].cause, "it states no version");
}

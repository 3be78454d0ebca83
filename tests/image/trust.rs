//! Which certificates are accepted.

use layerprint_scanner::image::{Pull, Settings};

use super::{assert_refused, image_of, keyring, paths, registries, scan_command};
use crate::support::front::{Action, Front};
use crate::support::registry::{PASSWORD, Registry, docker_config};
use crate::support::{LayerBuilder, TestImage, run, scan};

const UNKNOWN: &str = "unknown authority; name that with --ca-bundle";

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let registry = Registry::secure();
    let reference = registry.push(&image_of("hello"), "app");
    assert_refused(&[&reference], UNKNOWN);

    let registries = registries(Settings {
        ca_bundles: vec![registry.ca_file()],
        allowed_hosts: vec![registry.host.clone()],
        ..Settings::default()
    });
    let login = keyring(&docker_config(&registry.host, PASSWORD));
    let image = registries.open(Pull::new(&reference, &login)).unwrap();
    assert_eq!(paths(&image, None).unwrap(), ["hello"]);
    assert_refused(&[&reference, "--ca-bundle", "Cargo.toml"], "holds no PEM certificate");
}

#[test]
fn an_ordinary_self_signed_certificate_is_trusted_only_when_it_is_in_a_bundle() {
    let (registry, other, image) =
        (Registry::self_signed(), Registry::self_signed(), image_of("a"));
    let reference = registry.push(&image, "app");
    let [own, others] = [&registry, &other].map(|it| it.ca_file().display().to_string());
    assert_refused(&[&reference], UNKNOWN);
    assert_refused(&[&reference, "--ca-bundle", &others], UNKNOWN);
    let sbom = scan(&reference, &["--ca-bundle", &others, "--ca-bundle", &own]);
    assert_eq!(sbom.image.layers, image.layer_digests);
}

#[test]
fn feeds_catalogues_and_package_indexes_have_the_same_trust_and_proxy() {
    let server = Registry::self_signed();
    let layer = LayerBuilder::default()
        .file("app/node_modules/a/package.json", r#"{"name": "a", "version": "1.0.0"}"#)
        .file("usr/lib/python3/site-packages/unlearned/__init__.py", "__version__ = '1.0'\n");
    let (image, url) = (TestImage::new([layer]), format!("https://{}/absent/", server.host));
    let empty = tempfile::tempdir().unwrap();
    let with_feed = ["--advisories", empty.path().to_str().unwrap(), "--kev"];
    for flags in [&["--advisories"][..], &with_feed, &["--index-url"]] {
        let proxy = Front::start(&server.host, |_| Action::Tunnel);
        let mut command = scan_command(&[&image.reference()]);
        command.args(flags).arg(&url).env("HTTPS_PROXY", format!("http://{}", proxy.host));
        let distrusts = |command: &mut _| {
            let asked = proxy.requests(&server.host).len();
            let result = run(command);
            assert!(proxy.requests(&server.host).len() > asked, "{flags:?} {result:?}");
            (result.stdout + &result.stderr).contains(UNKNOWN)
        };
        assert!(distrusts(&mut command), "{flags:?}");
        assert!(!distrusts(command.arg("--ca-bundle").arg(server.ca_file())), "{flags:?}");
    }
}

//! Which certificates are accepted.

use layerprint::http::{Http, describe};
use layerprint::image::{Pull, Settings};

use crate::registry::{PASSWORD, Registry, docker_config};
use crate::support::scan;
use crate::{assert_refused, image_of, keyring, paths, registries};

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
fn clients_for_other_servers_have_the_same_trust() {
    let server = Registry::self_signed();
    let get = |http: Http| {
        let client = http.blocking_client().no_proxy().build().unwrap();
        client.get(format!("https://{}/v2/", server.host)).send()
    };
    assert!(describe(&get(Http::default()).unwrap_err()).contains(UNKNOWN));
    assert_eq!(get(Http::new(&[server.ca_file()]).unwrap()).unwrap().status(), 200);
}

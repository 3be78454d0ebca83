//! Files as OCI artifacts.

use std::fs;

use layerprint_scanner::image::{Pull, artifact};
use serde_json::json;

use super::{image_of, keyring, open, registries, settings};
use crate::support::registry::{PASSWORD, Registry, docker_config};

const TYPE: &str = "application/vnd.example.model.v1";

#[test]
fn pushed_files_come_back_under_the_same_digest_within_the_size_bound() {
    let (registry, folder) = (Registry::private(), tempfile::tempdir().unwrap());
    let registries = registries(settings(&[&registry.host]));
    let login = keyring(&docker_config(&registry.host, PASSWORD));
    let reference = format!("{}/model:1", registry.host);
    let target = Pull::new(&reference, &login);
    let files = [("a.json".to_owned(), b"{}".to_vec()), ("parts/b".to_owned(), vec![1; 3 << 20])];

    let digest = artifact::push(&registries, target, TYPE, files.clone()).unwrap();
    assert_eq!(registries.check(target).unwrap(), digest);
    let pull = |kind, limit| artifact::pull(&registries, target, kind, folder.path(), limit);
    assert_eq!(pull(TYPE, 1 << 20).unwrap_err().reason(), "TooLarge");
    assert!(pull("other", 4 << 20).unwrap_err().to_string().contains(TYPE));
    assert_eq!(pull(TYPE, 4 << 20).unwrap(), digest);
    for (name, bytes) in files {
        assert_eq!(fs::read(folder.path().join(name)).unwrap(), bytes);
    }
    assert_eq!(registries.open(target).unwrap_err().reason(), "NotAnImage");
}

#[test]
fn files_go_to_and_from_a_registry_that_states_no_locations() {
    let (registry, folder) = (Registry::crane(), tempfile::tempdir().unwrap());
    let (registries, nobody) = (registries(settings(&[&registry.host])), keyring("{}"));
    let reference = format!("{}/model:1", registry.host);
    let target = Pull::new(&reference, &nobody);
    artifact::push(&registries, target, TYPE, [("a".to_owned(), b"x".to_vec())]).unwrap();
    artifact::pull(&registries, target, TYPE, folder.path(), 1).unwrap();
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"x");
}

#[test]
fn an_image_and_a_file_name_that_leaves_the_folder_are_refused() {
    let (registry, folder) = (Registry::start(), tempfile::tempdir().unwrap());
    let (registries, nobody) = (registries(settings(&[&registry.host])), keyring("{}"));
    let pull = |reference: &str| {
        let inner = folder.path().join("inner");
        artifact::pull(&registries, Pull::new(reference, &nobody), TYPE, &inner, 1 << 20)
            .unwrap_err()
    };
    let image = registry.push(&image_of("hello"), "app");
    assert!(open(&registries, &image).is_ok());
    assert!(pull(&image).to_string().starts_with("it is a container image, not an artifact"));

    let mut blob = registry.push_blob("model", "{}");
    blob["mediaType"] = TYPE.into();
    blob["annotations"] = json!({"org.opencontainers.image.title": "../outside"});
    let media_type = "application/vnd.oci.image.manifest.v1+json";
    let manifest =
        json!({"schemaVersion": 2, "mediaType": media_type, "config": blob, "layers": [blob]});
    registry.push_manifest("model", manifest.to_string());
    assert!(pull(&format!("{}/model", registry.host)).to_string().contains("not a path inside"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

//! `layerprint learn image` and `layerprint learn listings`.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use super::fixture::{Tampered, Workshop, listing, recognised_version};
use crate::support::{LayerBuilder, TestImage, run};

#[test]
fn in_house_releases_are_recognised_once_their_listings_are_learned() {
    let workshop = Workshop::new();
    assert!(
        workshop
            .learn(&[("billing", "1.0"), ("billing", "1.1")])
            .contains("learned 2 releases, trained 1 submodel")
    );
    let model = workshop.model();
    let version = |version| recognised_version(&[model.to_str().unwrap()], "billing", version);
    assert_eq!(
        [version("1.0"), version("1.1"), version("1.2")],
        [Some("1.0".into()), Some("1.1".into()), None]
    );
}

#[test]
fn the_same_releases_in_any_order_and_steps_give_the_same_bytes() {
    let (at_once, in_steps) = (Workshop::new(), Workshop::new());
    let releases = [("billing", "1.0"), ("ledger", "2.0"), ("billing", "1.1"), ("audit", "0.1")];
    at_once.learn(&releases);
    for release in releases.into_iter().rev() {
        in_steps.learn(&[release]);
    }
    assert_eq!(at_once.model_bytes(), in_steps.model_bytes());
    assert!(
        at_once
            .learn(&releases)
            .contains("learned 0 releases, trained 0 submodels, 4 already known")
    );
}

#[test]
fn adding_a_release_changes_its_own_submodel_alone() {
    let workshop = Workshop::new();
    workshop.learn(&[("billing", "1.0"), ("ledger", "2.0")]);
    let before = workshop.packages();
    workshop.learn(&[("billing", "1.1")]);
    let after = workshop.packages();
    assert_eq!(before["ledger"], after["ledger"]);
    assert_ne!(before["billing"][0], after["billing"][0]);
}

#[test]
fn a_kill_leaves_a_whole_model_and_learning_goes_on_from_it() {
    let (killed, undisturbed) = (Workshop::new(), Workshop::new());
    let listings = || (0..200).map(|number| listing(&format!("service{number}"), "1.0"));
    for workshop in [&killed, &undisturbed] {
        workshop.learn(&[("billing", "1.0")]);
    }
    let file = killed.write_listings(listings());
    for milliseconds in [5, 20, 80, 320] {
        let mut learner = killed
            .command(&["learn", "listings"])
            .arg(&file)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        sleep(Duration::from_millis(milliseconds));
        learner.kill().and_then(|()| learner.wait()).unwrap();
        assert!(killed.packages().contains_key("billing"));
    }
    killed.learn_file(&file).success();
    undisturbed.learn_file(&file).success();
    assert_eq!(killed.model_bytes(), undisturbed.model_bytes());
}

#[test]
fn a_listings_file_as_windows_saves_it_gives_the_same_model() {
    let (clean, windows) = (Workshop::new(), Workshop::new());
    clean.learn(&[("billing", "1.0"), ("ledger", "2.0")]);
    let backslashed = listing("ledger", "2.0").to_string().replace("ledger/", r".\\ledger\\");
    let text = format!("\u{feff}{}\r\n\r\n{backslashed}\r\n", listing("billing", "1.0"));
    windows.learn_file(&windows.write(text)).success();
    assert_eq!(clean.model_bytes(), windows.model_bytes());
}

#[test]
fn a_bad_line_is_named_and_nothing_is_learned() {
    let file = |path| json!([{"path": path}]);
    for (line, cause) in [
        (json!({"purl": "pkg:pypi/a", "files": file("a.py")}), "line 2: the purl has no version"),
        (json!({"purl": "a==1", "files": file("a.py")}), "line 2: not a package URL"),
        (
            json!({"purl": "pkg:pypi/a@1", "files": file("../a.py")}),
            "line 2: the path \"../a.py\" leaves",
        ),
        (json!({"purl": "pkg:pypi/a@1", "files": []}), "line 2: the release has no files"),
        (json!({"purl": "pkg:pypi/a@1"}), "missing field `files`"),
    ] {
        let workshop = Workshop::new();
        workshop
            .learn_file(&workshop.write_listings([listing("billing", "1.0"), line]))
            .fails_with(cause);
        assert!(!workshop.model().exists());
    }
}

#[test]
fn a_tampered_package_is_not_learned() {
    let install = Tampered::pinned("vine==5.0.0");
    install.edit("vine/utils.py", |text| text + "# patched\n");
    let result =
        run(&mut Workshop::new().command(&["learn", "image", "--no-cache", &install.reference()]));
    result.fails_with("skipped pkg:pypi/vine@5.0.0, whose files differ");
}

#[test]
fn an_image_without_metadata_has_nothing_to_teach() {
    let image = TestImage::new([LayerBuilder::default().file("app/main.py", "")]);
    let result =
        run(&mut Workshop::new().command(&["learn", "image", "--no-cache", &image.reference()]));
    result.fails_with("has no package whose metadata");
}

#[test]
fn an_image_that_cannot_be_read_does_not_hold_up_the_others() {
    let (install, workshop) = (Tampered::pinned("vine==5.0.0"), Workshop::new());
    let images = ["oci:/nowhere", &install.reference()];
    let result = run(workshop.command(&["learn", "image", "--no-cache"]).args(images));
    assert_eq!(result.code, Some(4));
    assert!(result.stderr.contains("oci:/nowhere"), "{}", result.stderr);
    assert_eq!(workshop.packages()["vine"][1..], ["5.0.0"]);
}

#[test]
fn files_that_two_packages_share_exactly_get_no_version() {
    let (workshop, mut renamed) = (Workshop::new(), listing("billing", "1.0"));
    renamed["purl"] = json!("pkg:pypi/billing-fork@7.0");
    workshop.learn_file(&workshop.write_listings([listing("billing", "1.0"), renamed])).success();
    assert_eq!(recognised_version(&[workshop.model().to_str().unwrap()], "billing", "1.0"), None);
}

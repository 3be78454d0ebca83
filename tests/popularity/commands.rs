//! `estimate`, `improve`, `train` and `eval`, as a user runs them.

use layerprint_popularity::{Estimators, Features, Report};
use serde_json::Value;

use super::fixture::{Folder, STORED, debian_with, table};
use crate::support::{LayerBuilder, TestImage};

fn report(command: &str, image: &TestImage, flags: &[&str]) -> Report {
    let reference = image.reference();
    let arguments = [&[command, &reference, "--no-cache", "-o", "json"], flags].concat();
    serde_json::from_str(&Folder::new().run(&arguments).success()).unwrap()
}

#[test]
fn features_come_from_the_files_that_a_container_would_see() {
    let base = LayerBuilder::default()
        .file("etc/os-release", "ID=alpine\nVERSION_ID=3.20.3\n")
        .executable("bin/busybox", "applets")
        .symlink("bin/ash", "/bin/busybox")
        .symlink("usr/bin/wget", "/bin/busybox")
        .hard_link("bin/tar", "bin/busybox")
        .executable("usr/bin/git", "git");
    let application = LayerBuilder::default()
        .whiteout("usr/bin/git")
        .executable("usr/local/bin/python3.12", "python")
        .executable("opt/java/openjdk/bin/java", "java")
        .symlink("usr/bin/node", "/missing")
        .executable("app/node_modules/x/bin/zip", "script");
    let image = TestImage::new([base, application]);
    let stored = image.layer_digests.iter().map(|it| image.blob_path(it).metadata().unwrap().len());

    let features = report("estimate", &image, &[]).features;

    assert_eq!(features.os.as_deref(), Some("alpine:3.20"));
    assert_eq!(features.software, ["ash", "java", "python"]);
    assert_eq!((features.layers, features.download_bytes), (Some(2), Some(stored.sum())));
}

#[test]
fn each_kind_of_image_gets_its_own_built_in_context() {
    let estimators = Estimators::built_in();
    let [official, community] = ["nginx:1.27", "quay.io/team/app"]
        .map(|name| estimators.report(name, &Features::default()));
    let context = |it: &Report| (it.context.name.clone(), it.context.year, it.context.images);
    assert_eq!(context(&official), ("official".into(), Some(2023), 142));
    assert_eq!(context(&community), ("community".into(), Some(2017), 470));
    assert!(official.pulls.low > community.pulls.high);
    assert!(official.pulls.path[0].ends_with("(assumed)"), "{:?}", official.pulls.path);
    assert_eq!(
        report("estimate", &debian_with(&[]), &["--context", "official"]).context.images,
        142
    );
}

#[test]
fn either_form_learns_a_rule_that_is_there() {
    let folder = Folder::new();
    folder.write("world.csv", table());
    for form in ["regularized", "published"] {
        folder
            .run(&["train", "world.csv", "--out", "e.json", "--repeats", "1", "--form", form])
            .success();
        let path = folder.path("e.json");
        let flags = ["--estimator", path.to_str().unwrap()];
        let with = report("estimate", &debian_with(&["curl", "python"]), &flags);
        let without = report("estimate", &debian_with(&["python"]), &flags);
        assert_eq!((with.context.name.as_str(), with.context.images), ("world", 80));
        assert!((with.pulls.low..=with.pulls.high).contains(&1000), "{with:#?}");
        assert!(without.pulls.estimate > 40 * with.pulls.estimate, "{without:#?}");
        assert!(with.pulls.error.estimator < with.pulls.error.constant / 10.0);
    }
}

#[test]
fn a_table_without_signal_gives_no_advice_and_says_so() {
    let folder = Folder::new();
    let flatten = |line: &str| format!("{},7,0\n", line.rsplitn(3, ',').last().unwrap());
    let table = table();
    let (header, rows) = table.split_once('\n').unwrap();
    folder
        .write("flat.csv", format!("{header}\n{}", rows.lines().map(flatten).collect::<String>()));
    folder.run(&["train", "flat.csv", "--out", "e.json", "--repeats", "1"]).success();
    let path = folder.path("e.json");

    let Report { pulls, .. } =
        report("improve", &debian_with(&["curl"]), &["--estimator", path.to_str().unwrap()]);

    assert_eq!((pulls.estimate, pulls.advice.as_str()), (7, "nothing worth changing"));
    assert!(pulls.reliability.starts_with("no better"), "{}", pulls.reliability);
}

#[test]
fn improve_keeps_to_the_constraints_and_the_target() {
    let image = debian_with(&["curl", "python3"]);
    let improve =
        |flags: &[&str]| report("improve", &image, &[&["--estimator", STORED], flags].concat());
    let pulls = improve(&[]).pulls;
    let promised = pulls.recommendation.unwrap();
    let kept = report("estimate", &debian_with(&["python3"]), &["--estimator", STORED]).pulls;

    assert_eq!(promised.changes, ["remove curl"]);
    assert_eq!((promised.estimate, promised.gain), (kept.estimate, kept.estimate - pulls.estimate));
    assert_eq!(improve(&["--keep", "curl"]).pulls.advice, "nothing worth changing");
    assert_eq!(improve(&["--keep-os"]).stars.advice, "nothing worth changing");
    assert_eq!(improve(&["--target-pulls", "20k"]).pulls.advice, "remove curl");
    assert_eq!(improve(&["--target-pulls", "5M"]).pulls.advice, "no allowed changes reach 5M");
}

#[test]
fn both_ways_are_drawn_in_one_tree() {
    let image = debian_with(&["curl", "python3"]);
    let draw = |command| {
        Folder::new().run(&[command, &image.reference(), "--estimator", STORED]).success()
    };
    let (estimate, improve) = (draw("estimate"), draw("improve"));
    let marked = |text: &str, mark| text.lines().filter(|line| line.ends_with(mark)).count();

    assert!(estimate.contains("  all images\n  ├─ has curl"), "{estimate}");
    assert_eq!([marked(&estimate, "◀ this image"), marked(&estimate, "the changes")], [2, 0]);
    assert!(improve.contains("Advice:    remove curl\n"), "{improve}");
    assert!(marked(&improve, "◀ after the changes") > 0, "{improve}");
}

#[test]
fn an_estimator_of_format_1_still_gives_its_estimates() {
    let features =
        Features { software: vec!["curl".into(), "python".into()], ..Features::default() };
    let estimators = Estimators::open(STORED.as_ref()).unwrap();
    let Report { pulls, stars, .. } = estimators.report("nginx", &features);
    assert_eq!((pulls.estimate, stars.estimate), (1411, 12));
    assert_ne!(estimators.id(), Estimators::built_in().id());
}

#[test]
fn a_bad_estimator_is_named_with_the_cause() {
    let (folder, stored) = (Folder::new(), std::fs::read_to_string(STORED).unwrap());
    folder.write("t.csv", table());
    for (contents, cause) in [
        (stored.replace("\"format\": 1", "\"format\": 2"), "it has format 2"),
        (stored.replace("\"value\": 1", "\"value\": -1"), "a leaf is negative"),
        (stored[..200].to_owned(), "not an estimator"),
        (" ".repeat(2 << 20), "larger than 1 MiB"),
    ] {
        folder.write("e.json", contents);
        let result = folder.run(&["estimate", "--table", "t.csv", "--estimator", "e.json"]);
        result.fails_with(cause);
        result.fails_with("e.json");
    }
}

#[test]
fn eval_scores_every_method_and_dim_against_chance() {
    let folder = Folder::new();
    folder.write("t.csv", table());
    let json = folder.run(&["eval", "t.csv", "--repeats", "1", "-o", "json"]).success();
    let pulls = &serde_json::from_str::<Value>(&json).unwrap()[0];
    let methods = pulls["methods"].as_array().unwrap();
    let errors: Vec<_> =
        methods.iter().map(|it| it["errors"]["msle"]["mean"].as_f64().unwrap()).collect();

    assert_eq!(errors.len(), 9);
    // Half of the counts lie ln 10 above their logarithmic mean, and half below.
    assert!((errors[8] - 10f64.ln().powi(2)).abs() < 0.5, "{errors:?}");
    assert!(errors[0] < 0.5 && errors[7] > errors[8], "{errors:?}");
    assert!(methods[0]["coldStart"][0]["errors"].is_null(), "six rows are too few to fit");
    let (dim, random) = (&pulls["advice"][0], &pulls["advice"][6]);
    assert_eq!((dim["raised"].as_f64(), dim["lowered"].as_f64()), (Some(0.5), Some(0.0)));
    assert!(random["changes"]["mean"].as_f64() > dim["changes"]["mean"].as_f64());

    let text = folder.run(&["eval", "t.csv", "--repeats", "1"]).success();
    for part in ["PULLS MSLE", "Best constant", "Cold start, stars", "Random, p = 0.9"] {
        assert!(text.contains(part), "{text}");
    }
}

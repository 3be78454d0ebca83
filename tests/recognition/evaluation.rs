//! `layerprint model eval` and `layerprint model tune`.

use serde_json::Value;

use super::fixture::Workshop;
use crate::support::run;

fn six_packages() -> Workshop {
    let workshop = Workshop::new();
    let names = ["audit", "billing", "catalog", "gateway", "ledger", "orders"];
    workshop
        .learn(&names.iter().flat_map(|&name| [(name, "1.0"), (name, "1.1")]).collect::<Vec<_>>());
    workshop
}

fn evaluate(workshop: &Workshop, flags: &[&str]) -> Value {
    let report =
        run(workshop.command(&["model", "eval", "--layers", "50", "-o", "json"]).args(flags));
    serde_json::from_str(&report.success()).unwrap()
}

#[test]
fn releases_with_the_same_paths_are_told_apart_by_contents_alone() {
    let workshop = six_packages();
    let (contents, paths) = (evaluate(&workshop, &[]), evaluate(&workshop, &["--paths-only"]));
    assert_eq!(
        [&contents["releases"]["f1"], &paths["names"]["f1"], &paths["releases"]["recall"]],
        [1.0, 1.0, 0.0]
    );
    assert_eq!(paths["releases"]["wrong"], 0);
}

#[test]
fn routing_decides_how_many_submodels_there_are() {
    let workshop = six_packages();
    for (flags, submodels) in [
        (&["--routing", "package"][..], 6),
        (&["--labels-per-submodel", "4"], 3),
        (&["--routing", "cosine", "--tau", "0.99"], 6),
        (&["--routing", "cosine", "--tau", "0.1"], 1),
        (&["--routing", "monolithic", "--method", "paper", "--folds", "1"], 1),
    ] {
        assert_eq!(evaluate(&workshop, flags)["submodels"], submodels, "{flags:?}");
    }
}

#[test]
fn tuned_settings_are_applied_and_lose_no_release() {
    let workshop = six_packages();
    let versions =
        || workshop.packages().into_values().map(|row| row[1..].to_vec()).collect::<Vec<_>>();
    let before = versions();
    let flags = ["model", "tune", "--layers", "50", "--training-time", "600", "--apply"];
    assert!(run(&mut workshop.command(&flags)).success().contains("Meets the objectives"));
    assert!(
        run(&mut workshop.command(&["model", "info"]))
            .success()
            .contains("--labels-per-submodel 12")
    );
    assert_eq!(versions(), before);
}

#[test]
fn an_objective_out_of_reach_is_said_to_be_so() {
    let result = run(&mut six_packages().command(&[
        "model",
        "tune",
        "--layers",
        "50",
        "--training-time",
        "0",
    ]));
    assert_eq!(result.code, Some(3));
    assert!(result.stdout.contains("Closest to the objectives"));
}

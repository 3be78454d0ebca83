//! DARTER on the public tables, and our CART against scikit-learn's.

use layerprint_popularity::cart::{Cart, Criterion};
use layerprint_popularity::darter::Form;
use layerprint_popularity::matrix::{Matrix, OsDetail};
use layerprint_popularity::sample::Target;
use layerprint_popularity::stats::{mean, percentile};
use layerprint_popularity::table::{Counts, Table};
use layerprint_popularity::tree::Tree;
use layerprint_popularity::{Context, Estimator, Estimators, Features, Kind};
use serde_json::{Value, json};

use crate::support::{data, python, run};

fn table(name: &str) -> Table {
    Table::open(&data(&format!("popularity/{name}.csv")), Counts::Required).unwrap()
}

#[test]
fn the_default_is_never_far_behind_the_best_constant_and_ahead_on_average() {
    let built_in = Estimators::built_in();
    let mut ratios = Vec::new();
    for (name, kind) in [
        ("official", Some(Kind::Official)),
        ("community", Some(Kind::Community)),
        ("publishers", None),
        ("five-apps", None),
    ] {
        let context = Context { name: name.into(), description: None, year: None, images: 0 };
        let trained =
            Estimator::train(&table(name), context, Form::Regularized, 10, &|| ()).unwrap();
        for target in Target::ALL {
            let error = trained.fitted(target).error;
            ratios.push(error.estimator / error.constant);
            if let Some(stored) = kind.map(|kind| built_in.get(kind).fitted(target).error) {
                assert!((stored.estimator - error.estimator).abs() < 1e-9, "run `make models`");
            }
        }
    }
    println!("{ratios:.3?}");
    assert!(ratios.iter().all(|&ratio| ratio <= 1.03) && mean(ratios.clone()) < 1.0, "{ratios:?}");
}

/// The tree as the rows that reach each node.
fn partition(tree: &Tree, images: &[&Features], rows: &[usize]) -> Value {
    match tree {
        Tree::Leaf(leaf) => json!({"rows": rows, "value": leaf.value}),
        Tree::Split { question, yes, no } => {
            let (left, right): (Vec<_>, Vec<_>) =
                rows.iter().partition(|&&row| question.answer(images[row]));
            json!({"rows": rows, "children": [partition(yes, images, &left), partition(no, images, &right)]})
        }
    }
}

#[test]
fn cart_agrees_with_scikit_learn_at_every_node() {
    let mut cases = Vec::new();
    for table in ["official", "community"].map(table) {
        let sample = table.sample(Target::Pulls).unwrap();
        let matrix = Matrix::new(sample.images.clone(), OsDetail::Release);
        let columns: Vec<_> = matrix.columns.iter().map(|column| &column.values).collect();
        let rows: Vec<_> = (0..sample.counts.len()).collect();
        let threshold = percentile(sample.counts.iter().copied(), 80);
        let labels: Vec<_> = sample.counts.iter().map(|&it| f64::from(it >= threshold)).collect();
        let logs: Vec<_> = sample.counts.iter().map(|count| count.ln_1p()).collect();
        for (name, criterion, targets) in [
            ("gini", Criterion::Gini { weight: 0.75 }, &labels),
            ("squared_error", Criterion::Squared, &logs),
            ("absolute_error", Criterion::Absolute, &sample.counts),
        ] {
            for (depth, min_leaf) in [(3, 10), (6, 1)] {
                let tree = Cart { matrix: &matrix, targets, criterion, depth, min_leaf }.fit(&rows);
                cases.push(json!({"criterion": name, "weight": 0.75, "depth": depth, "minLeaf": min_leaf,
                    "columns": columns, "targets": targets, "tree": partition(&tree, &sample.images, &rows)}));
            }
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(std::io::BufWriter::new(&file), &cases).unwrap();
    println!(
        "{}",
        run(python("tests/conformance/popularity/referee.py").arg(file.path())).success()
    );
}

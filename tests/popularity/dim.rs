//! DIM against brute force, on random trees, images and constraints.

use fastrand::Rng;
use jiff::civil::date;
use layerprint_popularity::Features;
use layerprint_popularity::darter::{Darter, Form, Settings};
use layerprint_popularity::dim::{Change, Constraints, improve};
use layerprint_popularity::sample::Target;
use layerprint_popularity::tree::{Leaf, Measure, Question, Tree};

const PROGRAMS: [&str; 5] = ["curl", "git", "nginx", "pip", "python"];
const SYSTEMS: [&str; 4] = ["alpine:3.4", "centos:7", "debian:8", "debian:13"];
/// These stand for every release that is supported at the start of 2027: the trees cannot tell the
/// others from them.
const SUPPORTED: [&str; 3] = ["alpine:3.23", "debian:13", "ubuntu:26.04"];

fn leaf(value: f64) -> Tree {
    Tree::Leaf(Leaf { value, images: 10 })
}

fn split(question: Question, yes: Tree, no: Tree) -> Tree {
    Tree::Split { question, yes: Box::new(yes), no: Box::new(no) }
}

fn darter(classifier: Tree, popular: Tree, uncommon: Tree) -> Darter {
    let settings =
        Settings { form: Form::Published, depth: 3, min_leaf: 1, popular_weight: 0.6, trust: 1.0 };
    Darter { settings, threshold: 1.0, classifier, popular, uncommon }
}

fn defaults() -> Constraints {
    Constraints { today: date(2027, 1, 1), ..Constraints::default() }
}

fn pick(random: &mut Rng, names: &[&str]) -> String {
    random.choice(names).unwrap().to_string()
}

fn some_programs(random: &mut Rng, in_four: u8) -> Vec<String> {
    PROGRAMS.into_iter().filter(|_| random.u8(..4) < in_four).map(str::to_owned).collect()
}

fn random_tree(random: &mut Rng, depth: u8, values: u32) -> Tree {
    if depth == 0 {
        return leaf(random.u32(..values).into());
    }
    let at_most = |measure, limit| Question::AtMost { measure, limit, if_unknown: true };
    let question = match random.u8(..8) {
        0 => at_most(Measure::Layers, random.u64(..4)),
        1 => at_most(Measure::DownloadBytes, random.u64(..1000)),
        2 => at_most(Measure::ActualBytes, random.u64(..3000)),
        3 => at_most(Measure::Programs, random.u64(..5)),
        4 => Question::Family(pick(random, &["alpine", "centos", "debian"])),
        5 => Question::Release(pick(random, &SYSTEMS)),
        _ => Question::Has(pick(random, &PROGRAMS)),
    };
    split(question, random_tree(random, depth - 1, values), random_tree(random, depth - 1, values))
}

fn random_case(random: &mut Rng) -> (Darter, Features, Constraints) {
    let [classifier, popular, uncommon] =
        [2, 200, 100].map(|values| random_tree(random, 3, values));
    let bytes = random.u64(200..1000);
    let image = Features {
        waste: None,
        os: (random.u8(..8) > 0).then(|| pick(random, &SYSTEMS)),
        layers: Some(random.u64(1..4)),
        download_bytes: Some(bytes),
        actual_bytes: Some(bytes * random.u64(1..4)),
        software: some_programs(random, 2),
    };
    let constraints = Constraints {
        pulls: random.bool().then(|| random.u64(100..200)),
        keep: some_programs(random, 1),
        may_add: some_programs(random, 2),
        may_remove: some_programs(random, 2),
        keep_os: random.u8(..4) == 0,
        min_download_bytes: random.bool().then(|| random.u64(..500)),
        max_download_bytes: (random.u8(..4) == 0).then(|| random.u64(500..1000)),
        ..defaults()
    };
    (darter(classifier, popular, uncommon), image, constraints)
}

/// Each set of programs that the rules allow, with the number of changes that it takes.
fn allowed_programs(image: &Features, rules: &Constraints) -> Vec<(Vec<String>, usize)> {
    let names = |list: &[String], program: &str| list.iter().any(|name| name == program);
    let sets = (0..1 << PROGRAMS.len()).filter_map(|bits| {
        let chosen = PROGRAMS.into_iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
        let set: Vec<_> = chosen.map(|(_, name)| name.to_owned()).collect();
        let changed: Vec<_> =
            PROGRAMS.into_iter().filter(|it| names(&set, it) != image.has(it)).collect();
        let is_allowed = |program: &&str| {
            let is_removable =
                ["curl", "git"].contains(program) || names(&rules.may_remove, program);
            if image.has(program) {
                is_removable && !names(&rules.keep, program)
            } else {
                names(&rules.may_add, program)
            }
        };
        let touches_python = changed.contains(&"pip") || changed.contains(&"python");
        let strands_pip = touches_python && names(&set, "pip") && !names(&set, "python");
        (changed.iter().all(is_allowed) && !strands_pip).then_some((set, changed.len()))
    });
    sets.collect()
}

/// Visits every image that the rules allow, with the number of changes that it takes.
fn each_allowed(image: &Features, rules: &Constraints, mut visit: impl FnMut(&Features, usize)) {
    let (download, actual) = (image.download_bytes.unwrap(), image.actual_bytes.unwrap());
    let sizes = (1..=100).map(|left| (left, download * left / 100, actual * left / 100));
    let sizes: Vec<_> = sizes
        .filter(|&(left, bytes, _)| {
            let is_reachable =
                left == 100 || rules.min_download_bytes.map_or(left >= 50, |it| bytes >= it);
            is_reachable && rules.max_download_bytes.is_none_or(|it| bytes <= it)
        })
        .collect();
    let rebases = SUPPORTED.into_iter().filter(|_| image.os.is_some() && !rules.keep_os);
    let systems: Vec<_> = rebases.map(|os| Some(os.to_owned())).chain([image.os.clone()]).collect();
    for (software, edits) in allowed_programs(image, rules) {
        let mut other = Features { software, ..image.clone() };
        for os in &systems {
            other.os.clone_from(os);
            for layers in 1..=image.layers.unwrap() {
                for &(left, download, actual) in &sizes {
                    (other.layers, other.download_bytes, other.actual_bytes) =
                        (Some(layers), Some(download), Some(actual));
                    let changed = [other.os != image.os, other.layers != image.layers, left < 100];
                    visit(&other, edits + changed.into_iter().filter(|&it| it).count());
                }
            }
        }
    }
}

#[test]
fn a_recommendation_keeps_its_promise_and_the_constraints_and_none_is_smaller() {
    let mut random = Rng::with_seed(5);
    let mut by_length = [0; 10];
    for _ in 0..1000 {
        let (darter, image, rules) = random_case(&mut random);
        let present = darter.estimate(&image);
        let is_better = |estimate: f64| match rules.pulls {
            Some(goal) => present < goal as f64 && estimate >= goal as f64,
            None => estimate > present && estimate >= 1.1 * present,
        };
        let plan = improve(&darter, &image, &rules, Target::Pulls);
        let applied = plan.as_ref().map(|plan| {
            let applied =
                plan.changes.iter().fold(image.clone(), |image, change| change.apply(image));
            assert_eq!(darter.path(&applied).leaf, plan.path.leaf);
            assert!(is_better(plan.path.leaf.value));
            applied
        });

        let (mut fewest, mut is_allowed) = (usize::MAX, false);
        each_allowed(&image, &rules, |other, changes| {
            is_allowed |= applied.as_ref() == Some(other);
            if changes < fewest && is_better(darter.estimate(other)) {
                fewest = changes;
            }
        });
        let length = plan.as_ref().map(|plan| plan.changes.len());
        assert_eq!(length.unwrap_or(usize::MAX), fewest, "{plan:?} {image:?} {rules:?}");
        assert_eq!(is_allowed, plan.is_some(), "{plan:?} {image:?} {rules:?}");
        by_length[length.unwrap_or(0)] += 1;
    }
    assert!(by_length[..4].iter().all(|&cases| cases > 10), "too few kinds of case: {by_length:?}");
}

fn changes(tree: Tree, image: &Features, rules: &Constraints) -> Option<Vec<Change>> {
    let darter = darter(leaf(0.0), leaf(0.0), tree);
    improve(&darter, image, rules, Target::Pulls).map(|plan| plan.changes)
}

#[test]
fn a_tie_goes_to_the_nearest_path_and_then_to_the_highest_estimate() {
    let has = |program: &str| Question::Has(program.to_owned());
    let image = Features { software: vec!["curl".into(), "git".into()], ..Features::default() };
    let near_or_high = split(has("curl"), split(has("git"), leaf(10.0), leaf(20.0)), leaf(90.0));
    assert_eq!(changes(near_or_high, &image, &defaults()).unwrap(), [Change::Remove("git".into())]);

    let few = Question::AtMost { measure: Measure::Programs, limit: 1, if_unknown: true };
    let equally_near = split(few, split(has("curl"), leaf(90.0), leaf(20.0)), leaf(10.0));
    assert_eq!(changes(equally_near, &image, &defaults()).unwrap(), [Change::Remove("git".into())]);
}

#[test]
fn a_release_is_no_longer_advised_once_its_support_has_ended() {
    let tree = || split(Question::Family("alpine".into()), leaf(90.0), leaf(10.0));
    let image = Features { os: Some("debian:12".into()), ..Features::default() };
    assert_eq!(changes(tree(), &image, &defaults()).unwrap(), [Change::Rebase("alpine:3.23")]);
    let later = Constraints { today: date(2040, 1, 1), ..defaults() };
    assert_eq!(changes(tree(), &image, &later), None);
}

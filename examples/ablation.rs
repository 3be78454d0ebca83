//! What each stage of recognition by strings would report alone. `benches/native.py` scores it.
//!
//! Reads paths from standard input, and prints a line of JSON for each.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use anyhow::Context;
use itertools::Itertools;
use layerprint_scanner::ecosystem::native::program::Program;
use layerprint_scanner::fingerprint::Model;
use layerprint_scanner::fingerprint::strings::{Candidate, Excerpt, Sketch, StringModel, confirm};
use serde_json::{Value, json};

/// A plain lookup: for each learned string, the builds that have it.
fn index(model: &StringModel) -> HashMap<u32, Vec<Candidate<'_>>> {
    let builds = model
        .profiles()
        .iter()
        .flat_map(|profile| profile.builds().iter().map(move |build| Candidate { profile, build }));
    builds
        .flat_map(|it| it.build.strings.tokens.iter().map(move |&token| (token, it)))
        .into_group_map()
}

fn stages(sketch: &Sketch, candidates: &[Candidate<'_>], start: Instant) -> Value {
    let proposed: BTreeSet<_> = candidates.iter().map(|it| &it.build.release.name).collect();
    let confirmed: Vec<_> = confirm(sketch, candidates, Excerpt::IsAPart)
        .into_iter()
        .map(|it| it.release.name)
        .collect();
    json!({ "proposed": proposed, "confirmed": confirmed, "seconds": start.elapsed().as_secs_f64() })
}

fn main() -> anyhow::Result<()> {
    let model = Model::built_in();
    let index = index(model.strings());
    for path in std::io::stdin().lines() {
        let path = path?;
        let program = Program::read(&std::fs::read(&path)?, &path).context("no program")?;
        let sketch = program.with_symbols();
        let start = Instant::now();
        let holders = sketch.strings.tokens.iter().filter_map(|token| index.get(token)).flatten();
        let holders: Vec<_> =
            holders.copied().unique_by(|it| std::ptr::from_ref(it.build)).collect();
        let lookup = stages(&sketch, &holders, start);
        let start = Instant::now();
        let trained = stages(&sketch, &model.strings().propose(&sketch.strings), start);
        println!("{}", json!({ "lookup": lookup, "trained": trained }));
    }
    Ok(())
}

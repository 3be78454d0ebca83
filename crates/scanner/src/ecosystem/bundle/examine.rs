//! Names the packages in one script, and says whether there may be more.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::namesakes::ExplicitEvidence;
use super::script::{self, COMPANIONS, NamedPackage, Script, Trace};
use super::versions::VersionFinder;
use crate::fingerprint::Model;
use crate::fingerprint::strings::{Excerpt, Sketch, confirm};
use crate::inventory::{Ecosystem, Release, VersionRange};
use crate::layer::Node;

/// A smaller script in which no package is found is taken for the application's own code.
const MIN_BUNDLE_BYTES: u64 = 16 << 10;

/// The packages that were found in one script, and what kind of script it is.
#[derive(Default)]
pub struct ExaminedScript {
    pub packages: BTreeMap<String, BundledPackage>,
    /// Whether the script is a bundle that does not name all its modules.
    pub is_partly_named: bool,
    pub is_a_server: bool,
}

/// What a script shows of one package.
#[derive(Default)]
pub struct BundledPackage {
    /// A bundle can have several releases.
    pub versions: BTreeSet<String>,
    /// This counts only if there is no version.
    pub range: Option<VersionRange>,
    /// Whether a fingerprint matched the package's code.
    pub is_recognized: bool,
    /// Whether the name comes only from a banner, and the model does not know it.
    pub is_guessed: bool,
}

pub fn examine(model: &Model, file: Node<'_>) -> ExaminedScript {
    let read = |file: Node<'_>| postcard::from_bytes::<Script>(file.extract(script::ID)?).ok();
    let beside = |suffix: &&str| file.parent()?.child(&format!("{}{suffix}", file.name()));
    let mut script = read(file);
    let inline_map = script.as_mut().and_then(|it| Some(*it.inline_map.take()?));
    let map = script.as_ref().and_then(|it| file.parent()?.resolve(it.map.as_ref()?));
    // The map that a script names is usually the one beside it.
    let files = COMPANIONS.iter().filter_map(beside).chain(map).unique_by(|it| it.id());
    let companions: Vec<_> = files.filter_map(read).chain(inline_map).collect();
    let all = || companions.iter().chain(&script);
    let traces = all().flat_map(|it| it.traces.iter().cloned()).collect();
    let names_every_module = all().any(|it| it.names_every_module);
    let explicit = ExplicitEvidence { traces: &traces, names_every_module };
    let recognized = script.iter().flat_map(|it| recognize(model, it, &explicit)).collect();
    let mut packages = combine(model, recognized, &traces);
    // A source map has the lines as their authors wrote them, so it comes before its script.
    let lines =
        all().filter(|it| it.names_every_module).chain(&script).find_map(|it| it.lines.as_ref());
    let versions = VersionFinder::new(model, script.as_ref(), lines);
    for (name, package) in &mut packages {
        if package.versions.is_empty() && !explicit.has(Trace::Copies, name) {
            let (version, range) = versions.of(name);
            (package.versions, package.range) = (version.into_iter().collect(), range);
        }
    }
    let Some(script) = &script else {
        return ExaminedScript { packages, ..ExaminedScript::default() };
    };
    let is_large = file.content().is_some_and(|it| it.size >= MIN_BUNDLE_BYTES);
    let is_a_bundle = if script.is_minified || script.has_module_cache {
        is_large || !packages.is_empty()
    } else {
        packages.len() > 1
    };
    ExaminedScript {
        is_partly_named: is_a_bundle && !names_every_module,
        is_a_server: script.runtime.is_a_server(file, !packages.is_empty()),
        packages,
    }
}

/// Returns the releases whose fingerprints match the script's literals or lines.
fn recognize(model: &Model, script: &Script, explicit: &ExplicitEvidence<'_>) -> Vec<Release> {
    let tags: Vec<_> = script.tags.iter().flatten().copied().unique().collect();
    let matches = |sketch: &Sketch| {
        let mut candidates = model.strings().propose(&sketch.strings);
        candidates.retain(|candidate| explicit.is_worth_confirming(candidate.build, script, &tags));
        confirm(sketch, &candidates, Excerpt::IsNoEvidence)
    };
    let lines = script.lines.iter().filter(|_| !script.names_every_module);
    let found: Vec<_> = [&script.sketch].into_iter().chain(lines).flat_map(matches).collect();
    let names = found.iter().map(|it| &*it.release.name).collect();
    let owned = found.iter().map(|it| &it.release).filter_map(|release| {
        let owner = explicit.owner(&release.name, &names)?;
        let version = release.version.clone().filter(|_| owner == release.name);
        Some(Release::new(Ecosystem::Npm, owner, version))
    });
    owned.collect()
}

/// Combines the fingerprint matches and the traces into one entry for each package.
fn combine(
    model: &Model,
    recognized: Vec<Release>,
    traces: &BTreeSet<(Trace, NamedPackage)>,
) -> BTreeMap<String, BundledPackage> {
    let mut packages = BTreeMap::<String, BundledPackage>::new();
    for release in &recognized {
        packages.entry(release.name.clone()).or_default().is_recognized = true;
    }
    // Traces are sorted with the most reliable kind first.
    for (trace, NamedPackage { name, version }) in traces.iter().cloned() {
        let is_known =
            |name: &&str| packages.contains_key(*name) || model.has(Ecosystem::Npm, name);
        let known = [Some(&*name), name.strip_suffix(".js")].into_iter().flatten().find(is_known);
        let package = match (trace, known.map(str::to_owned)) {
            (Trace::Module, _) => packages.entry(name).or_default(),
            (Trace::Banner, Some(known)) => packages.entry(known).or_default(),
            (Trace::Banner, None) if version.is_some() => packages
                .entry(name)
                .or_insert(BundledPackage { is_guessed: true, ..BundledPackage::default() }),
            (Trace::Manifest, _) => match packages.get_mut(&name) {
                Some(package) if package.versions.is_empty() => package,
                _ => continue,
            },
            (Trace::Banner, None) | (Trace::Origin | Trace::Mark | Trace::Copies, _) => continue,
        };
        package.versions.extend(version);
    }
    for release in recognized {
        if let Some(package) = packages.get_mut(&release.name).filter(|it| it.versions.is_empty()) {
            package.versions.extend(release.version);
        }
    }
    packages
}

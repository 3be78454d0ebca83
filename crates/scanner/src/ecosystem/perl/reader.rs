//! Distributions, from the `auto/MODULE/.packlist` that every installer writes for each.
//!
//! A packlist has only files. The version is in cpanm's `.meta/DISTRIBUTION/install.json`, or else
//! in the log `perllocal.pod`. Their claims are named after the main module, which joins them.

use std::collections::HashMap;

use serde::Deserialize;

use crate::declared::{
    Claim, Collector, MetadataFile, ParseResult, ParsedFile, Reader, SourceFile, is_cached,
    prefix_before,
};
use crate::inventory::{Ecosystem, Release, SourcePackage};
use crate::layer::{Extracted, Node, split_path};

const LOG: &str = "perllocal.pod";
const RECORD: &str = "install.json";
const RECORDS: &str = ".meta";

pub struct Distributions;

/// What cpanm and cpm record of an install.
#[derive(Deserialize)]
struct Record {
    /// This is the main module, such as `LWP`.
    name: String,
    /// This is the distribution with its version, such as `libwww-perl-6.72`.
    dist: String,
    /// This is its file on CPAN, whose folder is named after its author.
    #[serde(default)]
    pathname: String,
}

impl Reader for Distributions {
    fn wants(&self, path: &str) -> bool {
        let is_record = |folder: &str| folder.rsplit('/').nth(2) == Some(RECORDS);
        prefix_before(path, LOG).is_some()
            || prefix_before(path, RECORD).is_some_and(is_record)
            || packlist(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        if let Some((_, module)) = packlist(source.file.path) {
            let mut claim = Claim::new(Ecosystem::Cpan, &module.replace('/', "-"), "");
            // A path may be followed by attributes, such as `type=file`.
            for path in source.text()?.lines().filter_map(|line| line.split(" type=").next()) {
                claim.files.push(path, None, false)?;
            }
            parsed.claim(claim)?;
        } else if split_path(source.file.path).1 == RECORD {
            parsed.claim(source.json::<Record>()?.claim())?;
        } else {
            for entry in source.text()?.split("C<Module> L<").skip(1) {
                let version =
                    entry.split_once("C<VERSION: ").and_then(|(_, it)| it.split('>').next());
                let module = entry.split(['|', '>']).next().unwrap_or_default();
                parsed.claim_or_note(|| Ok(module_claim(module, version.unwrap_or_default())));
            }
        }
        Ok(())
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        packlist(&file.path).is_some() && !is_cached(file.node)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let library = packlist(file.path).and_then(|(library, _)| collector.tree.resolve(library));
        if let (Some(claim), Some(library)) = (parsed.claims.pop(), library) {
            let files = collector.listed(collector.tree.root(), &claim.files);
            collector.install(file, claim, library, files);
        }
    }

    fn finish(&self, collector: &mut Collector<'_>) {
        let mut libraries = HashMap::new();
        for position in 0..collector.entries.len() {
            let package = &collector.entries[position].package;
            let Some(root) = package.root.filter(|_| package.release.ecosystem == Ecosystem::Cpan)
            else {
                continue;
            };
            let library = collector.tree.node(root);
            let recorded =
                libraries.entry(root).or_insert_with(|| recorded_releases(library, collector));
            let release = &mut collector.entries[position].package.release;
            if let Some(recorded) = recorded.get(&release.name) {
                release.clone_from(recorded);
            }
        }
    }
}

impl Record {
    /// The distribution's own name travels as the claim's source package.
    fn claim(&self) -> Claim {
        let dist = self.dist.trim_end_matches("-TRIAL");
        let (name, version) = dist.rsplit_once('-').unwrap_or((dist, ""));
        let mut claim = module_claim(&self.name, version);
        claim.release.source = Some(SourcePackage { name: name.to_owned(), version: None });
        claim.release.vendor = self.pathname.split('/').nth(2).map(str::to_owned);
        claim
    }
}

fn module_claim(module: &str, version: &str) -> Claim {
    Claim::new(Ecosystem::Cpan, &module.replace("::", "-"), version)
}

/// Splits a packlist's path into its library's folder and its module's, such as `Try/Tiny`.
fn packlist(path: &str) -> Option<(&str, &str)> {
    path.strip_suffix("/.packlist")?.rsplit_once("/auto/")
}

/// Gathers the release that was last installed into `library` for each main module.
fn recorded_releases(library: Node<'_>, collector: &mut Collector<'_>) -> HashMap<String, Release> {
    let log = format!("{}/{LOG}", library.path());
    // A perl that was built from source logs its site's installs in its own library.
    let logs = [log.replace("site_perl/", ""), log];
    let records = library.child(RECORDS).into_iter().flat_map(Node::children);
    let records = records.filter_map(|folder| Some(folder.child(RECORD)?.path()));
    let mut releases = HashMap::<String, Release>::new();
    for (path, is_log) in logs.map(|it| (it, true)).into_iter().chain(records.map(|it| (it, false)))
    {
        for Claim { mut release, .. } in
            collector.companion(&path).into_iter().flat_map(|it| it.0.claims)
        {
            let module = release.name.clone();
            release.name = release.source.take().map_or(release.name, |source| source.name);
            // cpanm keeps the records of the releases that it has upgraded.
            let versions = releases
                .get(&module)
                .and_then(|it| it.version.as_ref())
                .zip(release.version.as_ref());
            let is_older = versions.is_some_and(|(known, own)| {
                Ecosystem::Cpan.compare_versions(own, known).is_some_and(std::cmp::Ordering::is_lt)
            });
            if is_log || !is_older {
                releases.insert(module, release);
            }
        }
    }
    releases
}

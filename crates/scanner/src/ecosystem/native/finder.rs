//! Lists the programs that no distribution's package owns, and what is linked into them.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::{BoundedRelease, Contents};
use super::identify::{identify, with_ranges};
use super::program::{self, Program, Sketches};
use super::sboms::{self, Sboms};
use super::upstream;
use crate::declared::{Declarations, is_cached};
use crate::ecosystem::python::recognition::starts_with_build_hash;
use crate::evidence::{Discoveries, Finder, Phase, Search};
use crate::fingerprint::strings::{Build, Match};
use crate::fingerprint::{Model, TrainingSet, split_library};
use crate::inventory::{Ecosystem, Evidence, Problem, Release, VersionRange};
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Extractors, FileTree, Node};
use crate::threads;

/// A package is learned from this many of its programs, those with the most strings.
const MAX_LEARNED_FILES: usize = 3;
/// Every static program links a C library, so one without a version is not worth reporting.
const C_LIBRARIES: [&str; 2] = ["glibc", "musl"];
/// Fewer files than this are not worth a thread.
const MIN_FILES_PER_THREAD: usize = 8;

pub struct Programs;

/// What was recognised in one program. `files` are all of its hard links.
struct ExaminedProgram<'t> {
    files: Vec<Node<'t>>,
    matches: Vec<(Match, Option<VersionRange>)>,
    crates: Vec<Release>,
}

impl Finder for Programs {
    fn phase(&self) -> Phase {
        Phase::Contents
    }

    fn extractors(&self) -> Extractors<'static> {
        &[&Sketches, &Sboms]
    }

    fn find(
        &self,
        model: &Model,
        mut search: Search<'_>,
        budget: &Budget,
    ) -> Result<Discoveries, Exceeded> {
        let extracts = search.tree.extracts(program::ID, budget)?;
        let present = extracts.iter().filter(|file| !file.deleted && !is_cached(file.node));
        let files: Vec<_> = present.map(|it| it.node).filter(|it| it.content().is_some()).collect();
        search.discoveries.programs = Some(files.iter().map(|file| file.id()).collect());

        let mut examined = examine(model, &search, &files, budget)?;
        // Files that state a version come first, so they create the package that the others join.
        examined.sort_by_key(|it| it.identity().is_none_or(|own| own.release.version.is_none()));
        let mut contents = Contents::of(&mut search, budget);
        for ExaminedProgram { files, matches, crates } in examined {
            let (own, linked): (Vec<_>, Vec<_>) =
                matches.into_iter().partition(|it| it.0.is_main_project);
            if let Some((Match { release, .. }, range)) = own.into_iter().next() {
                contents.add_files(
                    BoundedRelease { release, range },
                    Evidence::Fingerprint,
                    &files,
                )?;
            } else if let Some(release) = bundled_library(files[0]) {
                contents.add_files(release, Evidence::Declared, &files)?;
            }
            let is_owned = contents.is_owned(files[0]);
            for (Match { release, .. }, range) in linked {
                if is_owned || release.version.is_some() || !C_LIBRARIES.contains(&&*release.name) {
                    contents.add_part(
                        BoundedRelease { release, range },
                        Evidence::Fingerprint,
                        files[0],
                    )?;
                }
            }
            for release in crates {
                contents.add_part(release, Evidence::Inferred, files[0])?;
            }
        }
        declare_sboms(&mut contents, budget)?;
        Ok(search.discoveries)
    }

    fn teach(
        &self,
        tree: &FileTree<'_>,
        declared: &Declarations,
        training_set: &mut TrainingSet,
        budget: &Budget,
    ) -> Result<(), Exceeded> {
        for package in declared.packages.iter().filter(|it| it.release.ecosystem.is_os()) {
            budget.check()?;
            let files = package.files.iter().map(|file| tree.node(file.node));
            let programs = files.filter(|file| file.content().is_some()).filter_map(Program::of);
            let counted = programs.map(|program| (program.sketch.phrase_count(), program));
            let distinctive = counted.filter(|(phrases, _)| *phrases >= Build::MIN_PHRASES);
            let release = upstream::release(&package.release);
            // A C library's own static programs look like every other static program.
            let is_c_library = C_LIBRARIES.contains(&&*release.name);
            let distinctive =
                distinctive.filter(|(_, program)| program.is_library() || !is_c_library);
            for (_, program) in
                distinctive.k_largest_by_key(MAX_LEARNED_FILES, |(phrases, _)| *phrases)
            {
                training_set.builds.extend(program.builds(&release));
            }
        }
        Build::forget_shared(&mut training_set.builds);
        Ok(())
    }
}

impl ExaminedProgram<'_> {
    fn identity(&self) -> Option<&Match> {
        self.matches.iter().map(|(found, _)| found).find(|found| found.is_main_project)
    }
}

fn examine<'t>(
    model: &Model,
    search: &Search<'_>,
    files: &[Node<'t>],
    budget: &Budget,
) -> Result<Vec<ExaminedProgram<'t>>, Exceeded> {
    let crates = search.packages().filter(|it| it.release.ecosystem == Ecosystem::Cargo);
    let audited: FxHashSet<_> = crates.map(|package| package.location.as_str()).collect();
    // BusyBox and Git have hundreds of hard links, which share one extract.
    let mut positions = FxHashMap::default();
    let mut linked = Vec::<Vec<Node<'t>>>::new();
    for &file in files.iter().filter(|file| !search.is_owned_by_os(file.id())) {
        let key = (file.extract(program::ID).map(<[u8]>::as_ptr), search.owner(file.id()));
        let position = *positions.entry(key).or_insert(linked.len());
        linked.resize_with(linked.len().max(position + 1), Vec::new);
        linked[position].push(file);
    }
    threads::map_chunks(&linked, MIN_FILES_PER_THREAD, |share| {
        let mut examined = Vec::new();
        for files in share {
            budget.check()?;
            let Some(program) = Program::of(files[0]) else { continue };
            let matches =
                with_ranges(model.strings(), &program, identify(model.strings(), &program));
            let is_audited = audited.contains(&*files[0].absolute_path());
            let crates = program.crates.into_iter().filter(|_| !is_audited);
            let crates = crates.map(|it| Release::new(Ecosystem::Cargo, it.name, Some(it.version)));
            let mut found =
                ExaminedProgram { files: files.clone(), matches, crates: crates.collect() };
            budget.charge((1 + found.matches.len() + found.crates.len()) * size_of::<Match>())?;
            let name = found.identity().map(|own| own.release.name.clone());
            found.files.sort_by_key(|file| Reverse(Some(file.name()) == name.as_deref()));
            examined.push(found);
        }
        Ok(examined)
    })
}

/// Names a library that auditwheel copied into a wheel after its file.
fn bundled_library(file: Node<'_>) -> Option<Release> {
    let project = file.parent()?.name().strip_suffix(".libs")?;
    // Some projects add their own name, to keep their copy apart from other wheels'.
    let is_added = |word: &str| starts_with_build_hash(word) || word.eq_ignore_ascii_case(project);
    let mut words = split_library(file.name())?.0.split('-');
    let name = words.next().into_iter().chain(words.take_while(|word| !is_added(word))).join("-");
    Some(Release::new(Ecosystem::Generic, name, None))
}

fn declare_sboms(contents: &mut Contents<'_, '_>, budget: &Budget) -> Result<(), Exceeded> {
    for file in contents.search.tree.extracts(sboms::ID, budget)? {
        let subject = sboms::subject(&file).filter(|it| !file.deleted && !is_cached(*it));
        let Some(subject) = subject.filter(|it| !contents.search.is_owned_by_os(it.id())) else {
            continue;
        };
        match postcard::from_bytes(file.bytes).unwrap_or(sboms::ParsedSbom::Ok(Vec::new())) {
            Ok(releases) => {
                for release in releases {
                    contents.add_part(release, Evidence::Declared, subject)?;
                }
            }
            Err(cause) => {
                contents
                    .search
                    .discoveries
                    .problems
                    .push(Problem { path: file.node.absolute_path(), cause });
            }
        }
    }
    Ok(())
}

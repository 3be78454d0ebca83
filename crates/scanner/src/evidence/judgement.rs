//! Compares what metadata claims with what the files show, by a table of cases.

use crate::declared::Declaration;
use crate::fingerprint::{Fit, Recognition, Rulebook, builds_unlike_record, files_unlike_record};
use crate::layer::{FileTree, Node, NodeId};

/// In a package with fewer source files, the next release often changes only one of them too.
const MIN_SOURCES_BESIDE_A_PATCH: usize = 4;
/// This is a line or two. A file that grew or shrank by more may be another release's.
const MAX_PATCH_BYTES: u64 = 160;

/// What a declared package's files say about its metadata.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Judgement {
    Verified,
    Declared,
    Modified,
    /// Its files are those of another learned release.
    Disproved,
    /// Its files are the ones that its own record lists for another version.
    Relabelled,
    /// Its own code states another version.
    Restated,
    /// It is what it claims, and another release's metadata was left beside it.
    Overwrote,
}

/// The inputs to a judgement. The "claim" is the release that the metadata names. A "rival" is
/// another learned release, with which the files agree.
#[expect(clippy::struct_excessive_bools, reason = "they are the columns of a table")]
#[derive(Clone, Copy, Default)]
struct Signals {
    /// A vendor or a distribution ships it, and may have patched it.
    is_copy: bool,
    claim: ClaimStatus,
    has_rival: bool,
    /// The files alone show which learned release they are.
    is_settled: bool,
    rival_fits_better: bool,
    /// No unlearned release can have the very files of the rival.
    rival_is_unique: bool,
    records_other_version: bool,
    states_other_version: bool,
    is_unlike_record: bool,
    has_modified_files: bool,
    has_stale_neighbour: bool,
}

/// How the files compare with the learned release that the metadata names.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum ClaimStatus {
    #[default]
    Unlearned,
    Agrees,
    /// No file contradicts it, and none confirms it.
    Open,
    Contradicted,
}

fn judgement(signals: Signals) -> Judgement {
    use ClaimStatus::{Agrees, Contradicted, Open, Unlearned};
    use Judgement::{Declared, Disproved, Modified, Overwrote, Relabelled, Restated, Verified};
    #[expect(clippy::match_same_arms, reason = "each row is a case of its own")]
    match signals {
        Signals { is_copy: true, claim: Agrees, .. } => Verified,
        Signals { is_copy: true, .. } => Declared,
        Signals {
            records_other_version: true,
            is_unlike_record: false,
            is_settled: false,
            claim: Unlearned | Open | Contradicted,
            ..
        } => Relabelled,
        Signals { has_rival: true, claim: Contradicted, .. } => Disproved,
        Signals { has_rival: true, is_settled: true, rival_fits_better: true, .. } => Disproved,
        Signals { has_rival: true, claim: Unlearned, is_unlike_record: true, .. } => Disproved,
        Signals { has_rival: true, claim: Unlearned, records_other_version: true, .. } => Disproved,
        Signals {
            has_rival: true,
            claim: Unlearned,
            is_settled: true,
            rival_is_unique: true,
            ..
        } => Disproved,
        Signals { states_other_version: true, claim: Unlearned | Open | Contradicted, .. } => {
            Restated
        }
        Signals { has_modified_files: true, .. } => Modified,
        Signals { has_stale_neighbour: true, .. } => Overwrote,
        Signals { claim: Agrees, .. } => Verified,
        Signals { .. } => Declared,
    }
}

/// Returns the judgement, and the files that differ from the claim.
pub fn judge(
    rules: Rulebook,
    tree: &FileTree<'_>,
    package: &Declaration,
    recognition: Option<&Recognition>,
    is_copy: bool,
    states_other_version: bool,
) -> (Judgement, Vec<NodeId>) {
    let claimed = recognition.and_then(|recognition| recognition.fit_of(package));
    let rival = recognition.map(Recognition::best).filter(|best| {
        package.release.version.is_some()
            && !best.release.has_version_of(&package.release)
            && best.agrees()
    });
    let mut modified = if is_copy { Vec::new() } else { files_unlike_record(rules, package, tree) };
    let is_unlike_record = !modified.is_empty();
    // Another build of a release regenerates some sources, and its own record vouches for them.
    if let Some(claimed) = claimed.filter(|fit| is_unlike_record || fit.tally.other_builds == 0) {
        // Image builders routinely edit a distribution's data files, such as `os-release`.
        let matters = |&&id: &&NodeId| {
            let file = tree.node(id);
            !package.release.ecosystem.is_os()
                || rules.is_code(file.name())
                || file.content().is_some_and(|content| content.executable)
        };
        modified.extend(claimed.differing.iter().filter(matters));
    }
    let signals = Signals {
        is_copy,
        claim: match claimed {
            None => ClaimStatus::Unlearned,
            Some(fit) if fit.agrees() => ClaimStatus::Agrees,
            Some(fit) if fit.differing.is_empty() => ClaimStatus::Open,
            Some(_) => ClaimStatus::Contradicted,
        },
        has_rival: rival.is_some(),
        is_settled: recognition.is_some_and(|found| found.is_settled),
        rival_fits_better: (rival.zip(claimed))
            .is_some_and(|(rival, claimed)| rival.tally.agreeing() > claimed.tally.agreeing()),
        rival_is_unique: rival.is_some_and(|rival| is_unique(rules, tree, rival, package)),
        records_other_version: package.recorded_version.is_some(),
        states_other_version,
        is_unlike_record,
        has_modified_files: !modified.is_empty(),
        has_stale_neighbour: package.stale_version.is_some(),
    };
    (judgement(signals), modified)
}

/// Whether a `Modified` package is the release that it claims with a patch, and not another release
/// under that one's metadata. Another release differs more, or fits a learned one better.
pub fn is_a_patch(
    rules: Rulebook,
    tree: &FileTree<'_>,
    package: &Declaration,
    recognition: Option<&Recognition>,
    modified: &[NodeId],
) -> bool {
    let &[changed] = modified else { return false };
    let sources = package.files.iter().filter(|file| rules.is_source(tree.node(file.node).name()));
    let claimed = recognition.and_then(|found| found.fit_of(package));
    let has_closer_release = (recognition.zip(claimed))
        .is_some_and(|(found, claimed)| found.best().tally.agreeing() > claimed.tally.agreeing());
    let recorded =
        package.files.iter().find(|it| it.node == changed).and_then(|it| it.recorded_size);
    let by_record =
        recorded.zip(tree.node(changed).content()).map(|(size, it)| size.abs_diff(it.size));
    let by_model = claimed.map(|fit| fit.tally.learned_bytes.abs_diff(fit.tally.found_bytes));
    by_record.max(by_model).is_some_and(|bytes| bytes <= MAX_PATCH_BYTES)
        && sources.count() >= MIN_SOURCES_BESIDE_A_PATCH
        && !has_closer_release
        && builds_unlike_record(rules, package, tree).is_empty()
}

/// Whether the files can only be the rival's. An unlearned release may have the same files as a
/// learned one, if only its metadata changed.
fn is_unique(rules: Rulebook, tree: &FileTree<'_>, rival: &Fit, package: &Declaration) -> bool {
    let rules = rules.of(package.release.ecosystem);
    let length = |version: &Option<String>| version.as_ref().map_or(0, String::len) as u64;
    let manifest = rules.manifest(package, tree).and_then(Node::content);
    let only_the_version_was_edited =
        rival.manifest_size.zip(manifest).is_some_and(|(learned, found)| {
            learned.saturating_add(length(&package.release.version))
                == found.size.saturating_add(length(&rival.release.version))
        });
    rival.tally.stating_version > 0
        || rival.tally.confirmed_changelogs > 0
        || rival.tally.distinctive >= rules.min_distinctive_files()
        || only_the_version_was_edited
}

#[cfg(test)]
mod tests {
    use super::ClaimStatus::{Agrees, Contradicted, Open};
    use super::Judgement::{
        Declared, Disproved, Modified, Overwrote, Relabelled, Restated, Verified,
    };
    use super::{Signals, judgement};

    #[test]
    fn each_case_gives_its_verdict() {
        let none = Signals::default();
        let rival = Signals { has_rival: true, ..none };
        let settled = Signals { is_settled: true, ..rival };
        let relabelled = Signals { records_other_version: true, ..none };
        let restated = Signals { states_other_version: true, ..none };
        for (case, signals, expected) in [
            ("an intact copy", Signals { is_copy: true, claim: Agrees, ..none }, Verified),
            ("a patched copy", Signals { is_copy: true, claim: Contradicted, ..rival }, Declared),
            ("an edited version", relabelled, Relabelled),
            ("an edited record", Signals { claim: Agrees, ..relabelled }, Verified),
            ("another release's files", Signals { claim: Contradicted, ..rival }, Disproved),
            (
                "a better fit",
                Signals { claim: Open, rival_fits_better: true, ..settled },
                Disproved,
            ),
            ("an equal fit", Signals { claim: Open, ..settled }, Declared),
            ("a borrowed record", Signals { is_unlike_record: true, ..rival }, Disproved),
            ("the rival's record", Signals { records_other_version: true, ..settled }, Disproved),
            ("files that name the rival", Signals { rival_is_unique: true, ..settled }, Disproved),
            ("files that releases may share", settled, Declared),
            ("code that says otherwise", restated, Restated),
            ("a release that misstates itself", Signals { claim: Agrees, ..restated }, Verified),
            ("an edited file", Signals { has_modified_files: true, ..none }, Modified),
            ("an install over another", Signals { has_stale_neighbour: true, ..none }, Overwrote),
            ("a learned release", Signals { claim: Agrees, ..none }, Verified),
            ("an unlearned one", none, Declared),
        ] {
            assert_eq!(judgement(signals), expected, "{case}");
        }
    }
}

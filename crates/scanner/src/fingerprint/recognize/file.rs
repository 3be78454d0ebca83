//! Compares what an image has under one name with one file of a learned release.

use super::fit::Fit;
use crate::fingerprint::Rulebook;
use crate::fingerprint::model::CatalogFile;
use crate::fingerprint::names::{Role, is_changelog, is_readme};
use crate::layer::{Content, Node, NodeId};

/// A file of the image, with the properties that are compared with each release.
pub struct ImageFile<'t> {
    node: Node<'t>,
    content: Option<Content>,
    stated_version: Option<&'t str>,
}

impl<'t> ImageFile<'t> {
    pub fn new(rules: Rulebook, node: Node<'t>) -> Self {
        let stated_version = rules.all().find_map(|rules| rules.stated_version(node));
        Self { node, content: node.follow().and_then(Node::content), stated_version }
    }
}

/// What one file's contents say about the release.
#[derive(Clone, Copy)]
enum Agreement {
    Confirmed,
    /// The file is native code that matches none of the learned builds.
    OtherBuild,
    /// The file is bytecode whose source had the learned size.
    SameSize,
    /// The file is bytecode that does not say how large its source was.
    Unknown,
    Differs(NodeId),
}

impl Fit {
    /// Adds one file to the tally. `builds` has that file from each learned build of the release.
    pub(super) fn record(
        &mut self,
        rules: Rulebook,
        builds: &[&CatalogFile<'_>],
        found: &[ImageFile<'_>],
    ) {
        let Some(entry) = builds.first() else { return };
        let presence = &mut self.tally.tiers[entry.role.tier()];
        presence.listed += 1;
        presence.present += usize::from(!found.is_empty());
        if entry.role == Role::Optional {
            self.tally.missing_changelogs +=
                usize::from(found.is_empty() && is_changelog(rules, entry.name));
            self.tally.present_readmes += usize::from(!found.is_empty() && is_readme(entry.name));
        }
        self.files.extend(found.iter().map(|file| file.node.id()));
        let is_named =
            |file: &ImageFile<'_>| builds.iter().any(|entry| entry.name == file.node.name());
        self.tally.same_name +=
            usize::from(entry.role.differs_between_builds() && found.iter().any(is_named));

        let Some(learned) = builds.iter().find(|entry| entry.is_described()) else { return };
        let compared = compare(rules, builds, found);
        if entry.role == Role::Metadata {
            self.record_metadata(
                rules,
                learned,
                matches!(compared, Some((Agreement::Confirmed, ..))),
            );
            return;
        }
        self.tally.described += 1;
        if let Some((agreement, file, content)) = compared {
            self.record_contents(rules, learned, agreement, file, content);
        }
    }

    fn record_metadata(&mut self, rules: Rulebook, learned: &CatalogFile<'_>, is_confirmed: bool) {
        self.tally.confirmed_metadata += usize::from(is_confirmed);
        self.tally.confirmed_changelogs +=
            usize::from(is_confirmed && rules.any(|it| it.is_revision_log(learned.name)));
        self.manifest_size = self
            .manifest_size
            .or(learned.size.filter(|_| rules.any(|it| it.is_manifest(learned.name))));
    }

    fn record_contents(
        &mut self,
        rules: Rulebook,
        learned: &CatalogFile<'_>,
        agreement: Agreement,
        file: &ImageFile<'_>,
        content: Content,
    ) {
        let tally = &mut self.tally;
        match agreement {
            Agreement::Confirmed => {
                tally.confirmed += 1;
                tally.distinctive += usize::from(content.size > 0 && learned.role.tier() == 0);
                tally.programs +=
                    usize::from(content.executable || learned.role.differs_between_builds());
                // A distribution's revisions all ship the same upstream changelog.
                tally.confirmed_changelogs += usize::from(
                    !self.release.ecosystem.is_os() && is_changelog(rules, learned.name),
                );
            }
            Agreement::OtherBuild => tally.other_builds += 1,
            Agreement::SameSize => tally.same_size += 1,
            Agreement::Unknown => tally.unknown_bytecode += 1,
            Agreement::Differs(file) => self.differing.push(file),
        }
        let is_contradicted = matches!(agreement, Agreement::Differs(_));
        let states_it = file.stated_version.is_some_and(|stated| self.release.has_version(stated));
        tally.stating_version += usize::from(!is_contradicted && states_it);

        let is_comparable =
            learned.role == Role::Source && !matches!(agreement, Agreement::Unknown);
        if let Some(learned_size) = learned.size.filter(|_| is_comparable) {
            let size = source_size(rules, file.node).unwrap_or(content.size);
            tally.learned_bytes = tally.learned_bytes.saturating_add(learned_size);
            tally.found_bytes = tally.found_bytes.saturating_add(size);
        }
    }
}

/// Compares the file itself, or its bytecode if the file is gone.
fn compare<'a, 't>(
    rules: Rulebook,
    builds: &[&CatalogFile<'_>],
    found: &'a [ImageFile<'t>],
) -> Option<(Agreement, &'a ImageFile<'t>, Content)> {
    let (name, varies) = (builds[0].name, builds[0].role.differs_between_builds());
    let described = || builds.iter().filter(|entry| entry.is_described());
    let files = || found.iter().filter_map(|file| Some((file, file.content?)));
    let originals =
        || files().filter(|(file, _)| file.node.name() == name || !rules.is_code(file.node.name()));

    if let Some((file, content)) =
        originals().find(|(_, content)| described().any(|entry| entry.matches(content)))
    {
        return Some((Agreement::Confirmed, file, content));
    }
    if let Some((file, content)) = originals().next() {
        let agreement =
            if varies { Agreement::OtherBuild } else { Agreement::Differs(file.node.id()) };
        return Some((agreement, file, content));
    }
    let (bytecode, content) = files().next()?;
    let agreement = match source_size(rules, bytecode.node) {
        size if described().any(|entry| entry.size.is_none() || entry.size == size) => {
            Agreement::SameSize
        }
        Some(_) if !varies => Agreement::Differs(bytecode.node.id()),
        _ => Agreement::Unknown,
    };
    Some((agreement, bytecode, content))
}

fn source_size(rules: Rulebook, file: Node<'_>) -> Option<u64> {
    rules.bytecodes().find_map(|bytecode| bytecode.source_size(file)).map(u64::from)
}

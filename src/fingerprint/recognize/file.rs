//! Compares what an image has under one name with one file of a learned release.

use std::num::NonZeroU16;

use super::fit::Fit;
use crate::fingerprint::model::Entry;
use crate::fingerprint::names::{Role, is_changelog, is_code, is_readme};
use crate::layer::{Content, Node, NodeId};

/// What one file's contents say about the release.
#[derive(Clone, Copy)]
enum Agreement {
    Confirmed,
    /// Native code that is none of the learned builds.
    OtherBuild,
    /// Bytecode whose source had the learned size.
    SameSize,
    /// Bytecode that does not say how large its source was.
    Unknown,
    Differs(NodeId),
}

impl Fit {
    /// `builds` is the file in each learned build of the release, and `mark` is its version's.
    pub(super) fn record(
        &mut self,
        builds: &[&Entry<'_>],
        found: &[Node<'_>],
        mark: Option<NonZeroU16>,
    ) {
        let Some(entry) = builds.first() else { return };
        let presence = &mut self.tally.tiers[entry.role.tier()];
        presence.listed += 1;
        presence.present += usize::from(!found.is_empty());
        if entry.role == Role::Optional {
            self.tally.missing_changelogs +=
                usize::from(found.is_empty() && is_changelog(entry.name));
            self.tally.present_readmes += usize::from(!found.is_empty() && is_readme(entry.name));
        }
        self.files.extend(found.iter().map(|node| node.id()));
        let is_named = |node: &Node<'_>| builds.iter().any(|entry| entry.name == node.name());
        self.tally.same_name +=
            usize::from(entry.role.differs_between_builds() && found.iter().any(is_named));

        let Some(learned) = builds.iter().find(|entry| entry.is_described()) else { return };
        let compared = compare(builds, found);
        if entry.role == Role::Metadata {
            self.record_metadata(learned, matches!(compared, Some((Agreement::Confirmed, _))));
            return;
        }
        self.tally.described += 1;
        if let Some((agreement, content)) = compared {
            self.record_contents(learned, agreement, content, mark);
        }
    }

    fn record_metadata(&mut self, learned: &Entry<'_>, is_confirmed: bool) {
        self.tally.confirmed_metadata += usize::from(is_confirmed);
        self.tally.confirmed_changelogs +=
            usize::from(is_confirmed && learned.name.starts_with("changelog.Debian"));
        self.manifest_size =
            self.manifest_size.or(learned.size.filter(|_| learned.name == "METADATA"));
    }

    fn record_contents(
        &mut self,
        learned: &Entry<'_>,
        agreement: Agreement,
        content: Content,
        mark: Option<NonZeroU16>,
    ) {
        let tally = &mut self.tally;
        match agreement {
            Agreement::Confirmed => {
                tally.confirmed += 1;
                tally.distinctive += usize::from(content.size > 0 && learned.role.tier() == 0);
                tally.programs +=
                    usize::from(content.executable || learned.role.differs_between_builds());
                // A distribution's revisions all ship the same upstream changelog.
                tally.confirmed_changelogs +=
                    usize::from(!self.release.ecosystem.is_os() && is_changelog(learned.name));
            }
            Agreement::OtherBuild => tally.other_builds += 1,
            Agreement::SameSize => tally.same_size += 1,
            Agreement::Unknown => tally.unknown_bytecode += 1,
            Agreement::Differs(file) => self.differing.push(file),
        }
        let is_contradicted = matches!(agreement, Agreement::Differs(_));
        tally.stating_version +=
            usize::from(!is_contradicted && mark.is_some() && content.stated_version == mark);

        let size = content.source_size.map_or(content.size, u64::from);
        let is_comparable =
            learned.role == Role::Source && !matches!(agreement, Agreement::Unknown);
        if let Some(learned_size) = learned.size.filter(|_| is_comparable) {
            tally.learned_bytes = tally.learned_bytes.saturating_add(learned_size);
            tally.found_bytes = tally.found_bytes.saturating_add(size);
        }
    }
}

/// The file itself decides, and its bytecode only where it is gone.
fn compare(builds: &[&Entry<'_>], found: &[Node<'_>]) -> Option<(Agreement, Content)> {
    let (name, varies) = (builds[0].name, builds[0].role.differs_between_builds());
    let described = || builds.iter().filter(|entry| entry.is_described());
    let files = || found.iter().filter_map(|node| Some((*node, node.follow()?.content()?)));
    let originals = || files().filter(|(node, _)| node.name() == name || !is_code(node.name()));

    if let Some((_, content)) =
        originals().find(|(_, content)| described().any(|entry| entry.matches(content)))
    {
        return Some((Agreement::Confirmed, content));
    }
    if let Some((node, content)) = originals().next() {
        return Some((
            if varies { Agreement::OtherBuild } else { Agreement::Differs(node.id()) },
            content,
        ));
    }
    let (node, bytecode) = files().next()?;
    let agreement = match bytecode.source_size.map(u64::from) {
        size if described().any(|entry| entry.size.is_none() || entry.size == size) => {
            Agreement::SameSize
        }
        Some(_) if !varies => Agreement::Differs(node.id()),
        _ => Agreement::Unknown,
    };
    Some((agreement, bytecode))
}

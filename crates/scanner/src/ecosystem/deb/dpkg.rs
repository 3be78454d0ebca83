//! Debian packages: dpkg's database, and the `status.d` folder of distroless images.

use itertools::Itertools;

use super::origin;
use crate::declared::{
    Claim, Collector, MetadataFile, ParseError, ParseResult, ParsedFile, Reader, SourceFile,
    Stanza, extension, license, prefix_before, stanzas,
};
use crate::inventory::Ecosystem;
use crate::layer::split_path;

pub struct Dpkg;

/// The kinds of file that dpkg keeps about its packages.
#[derive(Clone, Copy, PartialEq)]
enum FileKind<'a> {
    /// A status file lists packages. The value is the path prefix of the root that it describes.
    Status(&'a str),
    List,
    Checksums,
    Copyright,
}

fn file_kind(path: &str) -> Option<FileKind<'_>> {
    let (folder, name) = split_path(path);
    if let Some(prefix) = prefix_before(folder, "var/lib/dpkg/status.d") {
        return Some(if extension(name) == "md5sums" {
            FileKind::Checksums
        } else {
            FileKind::Status(prefix)
        });
    }
    match name {
        "status" => prefix_before(folder, "var/lib/dpkg").map(FileKind::Status),
        "copyright" => {
            prefix_before(split_path(folder).0, "usr/share/doc").map(|_| FileKind::Copyright)
        }
        _ => prefix_before(folder, "var/lib/dpkg/info").and_then(|_| match extension(name) {
            "list" => Some(FileKind::List),
            "md5sums" => Some(FileKind::Checksums),
            _ => None,
        }),
    }
}

impl Reader for Dpkg {
    fn wants(&self, path: &str) -> bool {
        file_kind(path).is_some()
    }

    fn follows_link(&self, path: &str) -> bool {
        file_kind(path).is_some_and(|kind| kind != FileKind::Copyright)
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        match file_kind(source.file.path) {
            Some(FileKind::Status(_)) => {
                for stanza in stanzas(&text).filter(|&stanza| is_installed(stanza)) {
                    parsed.claim_or_note(|| claim(stanza));
                }
            }
            Some(FileKind::List) => {
                text.lines().try_for_each(|path| parsed.files.push(path, None, false))?;
            }
            Some(FileKind::Checksums) => {
                for (_, path) in text.lines().filter_map(|line| line.split_once(' ')) {
                    parsed.files.push(path.trim_start(), None, false)?;
                }
            }
            Some(FileKind::Copyright) => parsed.licenses = licenses(&text),
            None => {}
        }
        Ok(())
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some(FileKind::Status(prefix)) = file_kind(file.path) else { return };
        for mut claim in parsed.claims {
            let name = &claim.release.name;
            let arch = claim.release.qualifiers.get("arch").map_or("", String::as_str);
            let info = format!("{prefix}var/lib/dpkg/info/{name}");
            let mut first_of =
                |paths: &[String]| paths.iter().find_map(|it| collector.companion(it));
            let list = first_of(&[format!("{info}:{arch}.list"), format!("{info}.list")]);
            let has_full_list = list.is_some();
            let checksums = [format!("{info}:{arch}"), info, file.path.to_owned()];
            let list = list.or_else(|| first_of(&checksums.map(|stem| stem + ".md5sums")));
            let (list, layer) = list.unzip();
            let list = list.unwrap_or_default();
            let distribution = collector.system(prefix).map_or("", |os| &os.id);
            let (maintainer, full_list) =
                (claim.details.supplier.as_deref(), has_full_list.then_some(&list.files));
            claim.details.third_party |=
                origin::is_third_party(&claim.release, maintainer, full_list, distribution);
            let conffiles = std::mem::replace(&mut claim.files, list.files);
            // If the limit on paths is reached, the package is still listed, without its conffiles.
            conffiles.for_each(|path, _, _| drop(claim.files.push(path, None, true)));
            claim.release.licenses = copyright_licenses(collector, prefix, &claim.release.name);
            collector.install_in_system(file, prefix, claim, layer);
        }
    }
}

/// Returns the licences in the copyright file that every Debian package has.
pub fn copyright_licenses(
    collector: &mut Collector<'_>,
    prefix: &str,
    package: &str,
) -> Vec<String> {
    let copyright = collector.companion(&format!("{prefix}usr/share/doc/{package}/copyright"));
    copyright.map(|(parsed, _)| parsed.licenses).unwrap_or_default()
}

/// A package's files are on disk in all but two states. Distroless images record no state.
fn is_installed(stanza: Stanza<'_>) -> bool {
    let state = stanza.get("Status").and_then(|status| status.split_whitespace().next_back());
    !matches!(state, Some("not-installed" | "config-files")) && !stanza.0.trim().is_empty()
}

fn claim(stanza: Stanza<'_>) -> ParseResult<Claim> {
    let (Some(name), Some(version)) = (stanza.get("Package"), stanza.get("Version")) else {
        return Err(ParseError::Malformed("an entry has no Package or no Version field"));
    };
    let source = stanza.get("Source").unwrap_or(name);
    let (source, source_version) = match source.split_once('(') {
        Some((source, version)) => (source.trim(), Some(version.trim_end_matches(')').trim())),
        None => (source, None),
    };
    let mut claim = Claim::new(Ecosystem::Deb, name, version)
        .presumably_from("debian")
        .qualified("arch", stanza.get("Architecture"))
        .built_from(source, source_version)
        .supplied_by(stanza.get("Maintainer"))
        .requiring(related(stanza, "Pre-Depends").chain(related(stanza, "Depends")))
        .providing(related(stanza, "Provides"));
    claim.details.third_party = origin::names_a_vendor(stanza);
    let conffiles = stanza.get("Conffiles").unwrap_or_default().lines();
    for path in conffiles.filter_map(|line| line.split_whitespace().next()) {
        claim.files.push(path, None, true)?;
    }
    Ok(claim)
}

/// Returns the package names in a field such as `libc6 (>= 2.34), awk | mawk:any`.
fn related(stanza: Stanza<'_>, field: &str) -> impl Iterator<Item = String> {
    stanza.get(field).unwrap_or_default().split(',').map(|alternatives| {
        let relations = alternatives.split('|').map(str::trim);
        relations.filter_map(|relation| relation.split([' ', '(', ':']).next()).join("|")
    })
}

/// Returns a copyright file's `License` fields, or else the common licences that it refers to.
fn licenses(text: &str) -> Vec<String> {
    let fields = text.lines().filter_map(|line| line.strip_prefix("License:"));
    let named = license::normalize_all(fields);
    if !named.is_empty() {
        return named;
    }
    license::normalize_all(text.split("/usr/share/common-licenses/").skip(1).filter_map(|rest| {
        let mut words = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c));
        Some(words.next()?.trim_end_matches('.'))
    }))
}

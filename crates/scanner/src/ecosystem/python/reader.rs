//! Python distributions: `dist-info`, `egg-info`, and the copies that a `vendor.txt` names.

use super::recognition::BYTECODE_FOLDER;
use super::{origin, vendored};
use crate::declared::{
    Claim, Collector, MetadataFile, OwnedFile, ParseError, ParseResult, ParsedFile, PathList,
    Reader, SourceFile, Stanza, extension, is_cached, is_sample_name, limits, stanzas,
};
use crate::inventory::{Ecosystem, Release};
use crate::layer::{Extracted, Node, split_path};

pub struct Python;

/// The kinds of metadata file that this reader parses.
#[derive(Clone, Copy, PartialEq)]
enum InfoFile {
    Metadata,
    /// An `.egg-info` that is a file, as distutils wrote it.
    LoneMetadata,
    Record,
    DirectUrl,
    /// A file with one path or name on each line.
    Lines,
    VendorList,
}

fn info_file(path: &str) -> Option<InfoFile> {
    let (folder, name) = split_path(path);
    let in_wheel = || folder.ends_with(".dist-info");
    let in_egg = || folder.ends_with(".egg-info") || folder.ends_with(".egg/EGG-INFO");
    match name {
        "METADATA" if in_wheel() => Some(InfoFile::Metadata),
        "PKG-INFO" if in_egg() => Some(InfoFile::Metadata),
        "RECORD" if in_wheel() => Some(InfoFile::Record),
        origin::DIRECT_URL if in_wheel() => Some(InfoFile::DirectUrl),
        "INSTALLER" if in_wheel() => Some(InfoFile::Lines),
        "installed-files.txt" | "top_level.txt" if in_wheel() || in_egg() => Some(InfoFile::Lines),
        "vendor.txt" | "vendored.txt" if is_vendor_folder(folder) => Some(InfoFile::VendorList),
        _ => name.ends_with(".egg-info").then_some(InfoFile::LoneMetadata),
    }
}

fn is_vendor_folder(path: &str) -> bool {
    matches!(split_path(path).1, "_vendor" | "vendor" | "_vendored" | "vendored")
}

pub(super) fn is_package(folder: Node<'_>) -> bool {
    ["__init__.py", "__init__.pyc"].iter().any(|init| folder.child(init).is_some())
}

/// Returns whether the path goes through a sample folder inside an installed package.
fn is_sample(file: Node<'_>) -> bool {
    let mut folders = file.ancestors().take_while(|folder| !folder.name().ends_with("-packages"));
    folders.any(|folder| is_sample_name(folder.name()) && folder.parent().is_some_and(is_package))
}

impl Reader for Python {
    fn wants(&self, path: &str) -> bool {
        info_file(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        match info_file(source.file.path) {
            Some(InfoFile::Metadata | InfoFile::LoneMetadata) => {
                parsed.claim(claim(&text)?).map(drop)
            }
            Some(InfoFile::Record) => parse_record(&text, parsed),
            Some(InfoFile::DirectUrl) => origin::parse(&text, parsed),
            Some(InfoFile::Lines) => {
                let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
                lines.try_for_each(|line| parsed.files.push(line, None, false))
            }
            Some(InfoFile::VendorList) => {
                text.lines().filter_map(pinned).try_for_each(|pin| parsed.claim(pin).map(drop))
            }
            None => Ok(()),
        }
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        self.wants(&file.path) && !is_sample(file.node) && !is_cached(file.node)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let (info_file, folder) = (info_file(file.path), split_path(file.path).0);
        let root_path =
            if info_file == Some(InfoFile::Metadata) { split_path(folder).0 } else { folder };
        let Some(root) = collector.tree.resolve(root_path) else { return };
        let info = (info_file == Some(InfoFile::Metadata)).then_some(folder);
        if info_file == Some(InfoFile::VendorList) {
            vendored::mark_partial(root, &mut parsed.claims);
        }
        for claim in parsed.claims {
            let claim = claim.installed_from(info.and_then(|info| origin::of(collector, info)));
            let record = info.and_then(|info| listing(collector, info, "RECORD"));
            let recorded_version =
                record.as_ref().and_then(|record| other_version(record, &claim.release));
            if record.as_ref().is_some_and(|record| is_uninstalled(record, root)) {
                continue;
            }
            let files = match record {
                Some(record) => Some(collector.listed(root, &record)),
                None => info.and_then(|info| files_without_record(collector, root, info)),
            };
            let files = files.unwrap_or_else(|| {
                let module = Ecosystem::Pypi.normalize(&claim.release.name).replace('-', "_");
                module_files(collector, root, &module)
            });
            let package = &mut collector.install(file, claim, root, files).package;
            package.vendored = is_vendor_folder(root_path);
            package.recorded_version = recorded_version;
        }
    }
}

pub fn claim(text: &str) -> ParseResult<Claim> {
    let headers = stanzas(text).next().unwrap_or(Stanza(""));
    let (Some(name), Some(version)) = (headers.get("Name"), headers.get("Version")) else {
        return Err(ParseError::Malformed("it has no Name or no Version field"));
    };
    let claim = Claim::new(Ecosystem::Pypi, name, version)
        .supplied_by(supplier(headers).as_deref())
        .requiring(headers.all("Requires-Dist").filter_map(required_name));
    let claim = claim.licensed(headers.get("License-Expression").or(headers.get("License")));
    if !claim.release.licenses.is_empty() {
        return Ok(claim);
    }
    let classifiers = headers.all("Classifier").filter(|line| line.starts_with("License ::"));
    let names = classifiers.filter_map(|line| line.rsplit(":: ").next());
    Ok(claim.licensed(names.filter(|&name| name != "OSI Approved")))
}

/// An address field usually holds the name too.
fn supplier(headers: Stanza<'_>) -> Option<String> {
    let field = |name| {
        headers.get(name).filter(|it| *it != "UNKNOWN" && it.len() <= limits::MAX_FIELD_BYTES)
    };
    let party =
        |(name, address)| match (field(name), field(address).and_then(|it| it.split(',').next())) {
            (Some(name), Some(address)) if !address.contains('<') => {
                Some(format!("{name} <{address}>"))
            }
            (name, address) => address.or(name).map(|it| it.replace('"', "")),
        };
    [("Author", "Author-email"), ("Maintainer", "Maintainer-email")].into_iter().find_map(party)
}

/// Returns a dependency's name, or `None` if only an optional extra needs it.
fn required_name(requirement: &str) -> Option<&str> {
    let (wanted, marker) = requirement.split_once(';').unwrap_or((requirement, ""));
    let name = wanted.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?;
    (!marker.contains("extra")).then_some(name)
}

/// Returns whether `record` lists sources, and all their folders and modules are gone.
fn is_uninstalled(record: &PathList, root: Node<'_>) -> bool {
    let (mut has_sources, mut is_there) = (false, false);
    record.for_each(|path, _, _| {
        let top = path.split('/').next().unwrap_or_default();
        if !is_there && !top.ends_with("-info") && !matches!(top, ".." | "bin" | BYTECODE_FOLDER) {
            has_sources |= extension(path) == "py";
            is_there = is_present(root, path);
        }
    });
    // PyInstaller leaves metadata beside a program that holds the sources.
    has_sources && !is_there && !is_pyinstallers(root)
}

/// Whether PyInstaller gathered the files in `folder`.
pub fn is_pyinstallers(folder: Node<'_>) -> bool {
    folder.child("base_library.zip").is_some()
}

/// Returns whether the package or module that holds `path` exists. A namespace folder alone does
/// not count, because other distributions may have left it.
fn is_present(root: Node<'_>, path: &str) -> bool {
    let mut folder = root;
    for name in path.split('/') {
        let is_namespace = |it: &Node<'_>| {
            it.is_folder() && !is_package(*it) && it.child(BYTECODE_FOLDER).is_none()
        };
        match folder.child(name).or_else(|| folder.child(&format!("{name}c"))) {
            Some(namespace) if is_namespace(&namespace) => folder = namespace,
            other => return other.is_some(),
        }
    }
    true
}

/// Rows are `PATH,HASH,SIZE`. A CSV reader would buffer every field of a row, however many.
fn parse_record(text: &str, parsed: &mut ParsedFile) -> ParseResult {
    for row in text.lines().filter(|row| !row.is_empty()) {
        let mut fields = row.rsplitn(3, ',');
        let last = fields.next().unwrap_or_default();
        let (path, size) = (fields.last().unwrap_or(last), last.parse().ok());
        match path.strip_prefix('"').and_then(|path| path.strip_suffix('"')) {
            Some(quoted) => parsed.files.push(&quoted.replace("\"\"", "\""), size, false)?,
            None => parsed.files.push(path, size, false)?,
        }
    }
    Ok(())
}

/// Parses a pinned requirement such as `requests[socks]==2.32.3  # why`.
fn pinned(line: &str) -> Option<Claim> {
    let (name, version) = line.split(['#', ';']).next()?.split_once("==")?;
    let name = name.split('[').next()?.trim();
    let is_name = name.len() <= limits::MAX_FIELD_BYTES && name.starts_with(char::is_alphanumeric);
    is_name.then_some(Claim::new(Ecosystem::Pypi, name, version.split_whitespace().next()?))
}

/// Returns the lines of the file `name` in the metadata folder `info`, if there are any.
pub(super) fn listing(collector: &mut Collector<'_>, info: &str, name: &str) -> Option<PathList> {
    Some(collector.companion(&format!("{info}/{name}"))?.0.files).filter(|lines| !lines.is_empty())
}

/// Returns the version of the `dist-info` folder that `record` lists, if it differs from `claimed`.
fn other_version(record: &PathList, claimed: &Release) -> Option<String> {
    let public = |version: &str| version.parse().ok().map(pep440_rs::Version::without_local);
    let (name, version) =
        (Ecosystem::Pypi.normalize(&claimed.name), public(claimed.version.as_ref()?)?);
    let mut recorded = None;
    record.for_each(|path, _, _| {
        let folder =
            path.strip_suffix(".dist-info/METADATA").and_then(|stem| stem.rsplit_once('-'));
        if let Some((_, version)) =
            folder.filter(|(other, _)| Ecosystem::Pypi.normalize(other) == name)
        {
            recorded.get_or_insert_with(|| version.to_owned());
        }
    });
    recorded.filter(|recorded| public(recorded).is_some_and(|recorded| recorded != version))
}

fn files_without_record<'t>(
    collector: &mut Collector<'t>,
    root: Node<'t>,
    info: &str,
) -> Option<Vec<OwnedFile>> {
    let [installed, top_level] =
        ["installed-files.txt", "top_level.txt"].map(|name| listing(collector, info, name));
    let info = collector.tree.resolve(info);
    if let Some((info, installed)) = info.zip(installed) {
        return Some(collector.listed(info, &installed));
    }
    let mut files = Vec::new();
    top_level?.for_each(|module, _, _| files.extend(module_files(collector, root, module)));
    files.extend(info.map(|info| collector.below(info, None)).unwrap_or_default());
    Some(files)
}

/// A folder without `__init__.py` is a namespace, which other distributions share.
fn module_files<'t>(collector: &mut Collector<'t>, root: Node<'t>, module: &str) -> Vec<OwnedFile> {
    let package = root.child(module).filter(|&folder| is_package(folder));
    let top = package.or_else(|| root.child(&format!("{module}.py")));
    top.map(|top| collector.below(top, None)).unwrap_or_default()
}

//! What recognition needs to know of each ecosystem.

use std::borrow::Cow;

use super::Role;
use crate::declared::Declaration;
use crate::inventory::Ecosystem;
use crate::layer::{FileTree, Node};

/// How likely a folder is to be one that packages are installed into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RootLikelihood {
    Usual,
    Possible,
    Unusual,
}

/// One ecosystem's rules for recognition. Only an ecosystem that has rules is learned.
///
/// One ecosystem's packages ship another's files, so the methods that take a name, a path or a
/// file are asked of every ecosystem. `own` then says whether the package is of this one.
pub trait RecognitionRules: Sync {
    fn ecosystem(&self) -> Ecosystem;

    /// Returns the folder that an evaluation installs releases into.
    fn example_root(&self) -> &'static str {
        ""
    }

    /// Says how likely it is that packages are installed into `root`.
    fn place(&self, root: Node<'_>) -> RootLikelihood {
        if root.parent().is_none() { RootLikelihood::Usual } else { RootLikelihood::Unusual }
    }

    /// Whether its package manager installs many packages into folders of this name.
    fn is_install_folder(&self, _name: &str) -> bool {
        false
    }

    /// Whether its packages lie side by side in a root, which may be any folder.
    fn shares_root(&self) -> bool {
        false
    }

    /// Whether the folder's place and name show it to be a package's, outside an install folder.
    fn is_package_folder(&self, _folder: Node<'_>) -> bool {
        false
    }

    /// Whether a folder of this name only groups packages.
    fn is_scope(&self, _name: &str) -> bool {
        false
    }

    /// Whether a package is the only user of every folder in its listing, apart from scopes.
    fn has_own_folders(&self) -> bool {
        false
    }

    /// Whether a file of this name shows that its folder is one package's alone.
    fn marks_own_folder(&self, _name: &str) -> bool {
        false
    }

    /// Whether a package inside another is installed there as it was published.
    fn nests_installs(&self) -> bool {
        false
    }

    /// Returns the root at which to look for the files of a package that has no install root.
    fn presumed_root<'t>(&self, _: &Declaration, _: &'t FileTree<'_>) -> Option<Node<'t>> {
        None
    }

    /// Returns the package's folder, if it was installed under another name than its own.
    fn alias<'t>(&self, _: &Declaration, _root: Node<'t>) -> Option<Node<'t>> {
        None
    }

    /// Returns the package's manifest, if its size can show that only the version was edited.
    fn manifest<'t>(&self, _: &Declaration, _: &'t FileTree<'_>) -> Option<Node<'t>> {
        None
    }

    /// Whether this is the name of the file that `manifest` returns.
    fn is_manifest(&self, _name: &str) -> bool {
        false
    }

    /// Whether a metadata file of this name changes with every revision of a package.
    fn is_revision_log(&self, _name: &str) -> bool {
        false
    }

    /// Returns how many confirmed files identify a release. A package with that many changes at
    /// least one of them in every release.
    fn min_distinctive_files(&self) -> usize {
        usize::MAX
    }

    /// Returns the extensions of the ecosystem's source code, and of what that is compiled to.
    fn code_extensions(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns the role of a file, or `None` to leave it to the general rules.
    fn role(&self, _path: &str, _own: bool) -> Option<Role> {
        None
    }

    /// Whether an installer regenerates the file for each install, so that it identifies no
    /// release.
    fn is_written_at_install(&self, _path: &str, _own: bool) -> bool {
        false
    }

    /// Strips from a shared library's name whatever differs between builds.
    fn without_build<'a>(&self, stem: &'a str) -> &'a str {
        stem
    }

    fn bytecode(&self) -> Option<&'static dyn Bytecode> {
        None
    }

    /// Returns the version that a source file or its bytecode states.
    fn stated_version<'t>(&self, _file: Node<'t>) -> Option<&'t str> {
        None
    }

    /// Returns the version that the package's code states, if that shows its metadata to be false.
    fn contradicting_version(&self, _: &Declaration, _: &FileTree<'_>) -> Option<String> {
        None
    }
}

/// Compiled files that stand for their sources, and may be all that is left of them.
pub trait Bytecode: Sync {
    /// Returns the name of the folder, beside the sources, that bytecode is kept in.
    fn folder(&self) -> &'static str;

    /// Returns the name of the source file, if `name` is that of a bytecode file.
    fn source_name(&self, name: &str) -> Option<String>;

    fn source_size(&self, file: Node<'_>) -> Option<u32>;

    /// Returns where one of several compilers would put a source's bytecode. Evaluations use this.
    fn example_path(&self, source: &str, compiler: u8) -> Option<String>;
}

/// Every ecosystem's rules. Where two give a file a role, the earlier one decides.
#[derive(Clone, Copy)]
pub struct Rulebook(pub &'static [&'static dyn RecognitionRules]);

/// The rules of an ecosystem whose packages are simply installed into the image's root.
pub struct DefaultRules(pub Ecosystem);

impl RecognitionRules for DefaultRules {
    fn ecosystem(&self) -> Ecosystem {
        self.0
    }
}

impl Rulebook {
    pub fn learns(self, ecosystem: Ecosystem) -> bool {
        self.any(|rules| rules.ecosystem() == ecosystem)
    }

    pub fn of(self, ecosystem: Ecosystem) -> &'static dyn RecognitionRules {
        self.all()
            .find(|rules| rules.ecosystem() == ecosystem)
            .unwrap_or(&DefaultRules(Ecosystem::Generic))
    }

    pub fn all(self) -> impl Iterator<Item = &'static dyn RecognitionRules> {
        self.0.iter().copied()
    }

    pub fn any(self, holds: impl FnMut(&'static dyn RecognitionRules) -> bool) -> bool {
        self.all().any(holds)
    }

    pub fn bytecodes(self) -> impl Iterator<Item = &'static dyn Bytecode> {
        self.all().filter_map(RecognitionRules::bytecode)
    }

    pub fn is_bytecode_folder(self, name: &str) -> bool {
        self.bytecodes().any(|bytecode| bytecode.folder() == name)
    }

    pub fn is_install_folder(self, name: &str) -> bool {
        self.any(|rules| rules.is_install_folder(name))
    }

    pub fn is_code(self, name: &str) -> bool {
        let Some((_, extension)) = name.rsplit_once('.') else { return false };
        self.any(|rules| rules.code_extensions().contains(&extension))
    }

    pub fn is_source(self, name: &str) -> bool {
        self.is_code(name) && self.bytecodes().all(|bytecode| bytecode.source_name(name).is_none())
    }

    /// `path` is relative to the root of a package of `ecosystem`.
    pub fn is_written_at_install(self, ecosystem: Ecosystem, path: &str) -> bool {
        self.any(|rules| rules.is_written_at_install(path, rules.ecosystem() == ecosystem))
    }

    /// Returns a folder's entries, and those of its bytecode folder.
    pub fn with_bytecode(self, folder: Node<'_>) -> impl Iterator<Item = Node<'_>> {
        let compiled = self.bytecodes().filter_map(move |bytecode| folder.child(bytecode.folder()));
        folder.children().chain(compiled.flat_map(Node::children))
    }

    /// Returns the name that a file or folder has in every build. Bytecode gets its source's name,
    /// and build tags, minor library versions and architectures are left out.
    pub fn canonical_name(self, name: &str) -> Cow<'_, str> {
        if let Some(source) = self.bytecodes().find_map(|bytecode| bytecode.source_name(name)) {
            return source.into();
        }
        if let Some((stem, major)) = super::names::split_library(name) {
            let stem = self.all().fold(stem, |stem, rules| rules.without_build(stem));
            let unchanged = stem.len() + ".so".len() + major.len() == name.len();
            return if unchanged { name.into() } else { format!("{stem}.so{major}").into() };
        }
        let is_triplet = ["-linux-gnu", "-linux-gnueabihf"].iter().any(|end| name.ends_with(end));
        if is_triplet { "linux-gnu".into() } else { name.into() }
    }
}

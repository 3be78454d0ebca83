//! Every ecosystem's readers.

use std::sync::LazyLock;

use super::{
    FINDERS, apk, binary, bitnami, composer, conda, deb, dotnet, gem, java, native, nix, npm,
    os_release, python, rpm, unread,
};
use crate::declared::Registered;
use crate::layer::Extractor;

/// A package can contain those of its own reader and of the readers after it.
pub static READERS: &[Registered] = &[
    Registered { id: "os-release", version: 2, reader: &os_release::OsRelease },
    Registered { id: "dpkg", version: 2, reader: &deb::dpkg::Dpkg },
    Registered { id: "chisel", version: 2, reader: &deb::chisel::Chisel },
    Registered { id: "apk", version: 2, reader: &apk::reader::Apk },
    Registered { id: "rpm", version: 2, reader: &rpm::reader::Rpm },
    Registered { id: "build-info", version: 1, reader: &rpm::build_info::BuildInfo },
    Registered { id: "unread", version: 1, reader: &unread::UnreadStores },
    Registered { id: "nix", version: 1, reader: &nix::Nix },
    Registered { id: "bitnami", version: 1, reader: &bitnami::Bitnami },
    Registered { id: "conda", version: 2, reader: &conda::reader::Conda },
    Registered { id: "python", version: 2, reader: &python::reader::Python },
    Registered { id: "egg", version: 2, reader: &python::egg::Egg },
    Registered { id: "npm", version: 2, reader: &npm::reader::Npm },
    Registered { id: "gem", version: 2, reader: &gem::reader::Gem },
    Registered { id: "composer", version: 2, reader: &composer::reader::Composer },
    Registered { id: "runtime", version: 2, reader: &native::runtime::Runtimes },
    Registered { id: "dotnet", version: 2, reader: &dotnet::reader::Dotnet },
    Registered { id: java::reader::ID, version: 4, reader: &java::reader::Java },
    Registered { id: "binary", version: 3, reader: &binary::Binary },
];

/// All that look at a layer's files: the readers, and the finders' own.
pub static EXTRACTORS: LazyLock<Vec<&dyn Extractor>> = LazyLock::new(|| {
    let others = FINDERS.iter().flat_map(|finder| finder.extractors()).copied();
    READERS.iter().map(|reader| reader as _).chain(others).collect()
});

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
    Registered { id: "os-release", version: 3, reader: &os_release::OsRelease },
    Registered { id: "dpkg", version: 3, reader: &deb::dpkg::Dpkg },
    Registered { id: "chisel", version: 3, reader: &deb::chisel::Chisel },
    Registered { id: "apk", version: 3, reader: &apk::reader::Apk },
    Registered { id: "rpm", version: 3, reader: &rpm::reader::Rpm },
    Registered { id: "build-info", version: 2, reader: &rpm::build_info::BuildInfo },
    Registered { id: "unread", version: 2, reader: &unread::UnreadStores },
    Registered { id: "nix", version: 2, reader: &nix::Nix },
    Registered { id: "bitnami", version: 2, reader: &bitnami::Bitnami },
    Registered { id: "conda", version: 3, reader: &conda::reader::Conda },
    Registered { id: "python", version: 3, reader: &python::reader::Python },
    Registered { id: "egg", version: 3, reader: &python::egg::Egg },
    Registered { id: "npm", version: 3, reader: &npm::reader::Npm },
    Registered { id: "gem", version: 3, reader: &gem::reader::Gem },
    Registered { id: "composer", version: 3, reader: &composer::reader::Composer },
    Registered { id: "runtime", version: 3, reader: &native::runtime::Runtimes },
    Registered { id: "dotnet", version: 3, reader: &dotnet::reader::Dotnet },
    Registered { id: java::reader::ID, version: 5, reader: &java::reader::Java },
    Registered { id: "binary", version: 4, reader: &binary::Binary },
];

/// All that look at a layer's files: the readers, and the finders' own.
pub static EXTRACTORS: LazyLock<Vec<&dyn Extractor>> = LazyLock::new(|| {
    let others = FINDERS.iter().flat_map(|finder| finder.extractors()).copied();
    READERS.iter().map(|reader| reader as _).chain(others).collect()
});

//! Every ecosystem's readers.

use std::sync::LazyLock;

use super::{
    FINDERS, apk, binary, composer, conda, deb, dotnet, gem, java, native, npm, os_release, python,
    rpm,
};
use crate::declared::Registered;
use crate::layer::Extractor;

/// A package can contain those of its own reader and of the readers after it.
pub static READERS: &[Registered] = &[
    Registered { id: "os-release", version: 1, reader: &os_release::OsRelease },
    Registered { id: "dpkg", version: 1, reader: &deb::dpkg::Dpkg },
    Registered { id: "chisel", version: 1, reader: &deb::chisel::Chisel },
    Registered { id: "apk", version: 1, reader: &apk::reader::Apk },
    Registered { id: "rpm", version: 1, reader: &rpm::reader::Rpm },
    Registered { id: "conda", version: 1, reader: &conda::reader::Conda },
    Registered { id: "python", version: 1, reader: &python::reader::Python },
    Registered { id: "egg", version: 1, reader: &python::egg::Egg },
    Registered { id: "npm", version: 1, reader: &npm::reader::Npm },
    Registered { id: "gem", version: 1, reader: &gem::reader::Gem },
    Registered { id: "composer", version: 1, reader: &composer::reader::Composer },
    Registered { id: "runtime", version: 1, reader: &native::runtime::Runtimes },
    Registered { id: "dotnet", version: 1, reader: &dotnet::reader::Dotnet },
    Registered { id: "java", version: 1, reader: &java::reader::Java },
    Registered { id: "binary", version: 1, reader: &binary::Binary },
];

/// All that look at a layer's files: the readers, and the finders' own.
pub static EXTRACTORS: LazyLock<Vec<&dyn Extractor>> = LazyLock::new(|| {
    let others = FINDERS.iter().flat_map(|finder| finder.extractors()).copied();
    READERS.iter().map(|reader| reader as _).chain(others).collect()
});

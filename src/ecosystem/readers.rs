//! Every ecosystem's readers.

use super::{
    apk, binary, composer, conda, deb, dotnet, gem, java, native, npm, os_release, python, rpm,
};
use crate::declared::Readers;

/// A package can contain those of its own reader and of the readers after it.
pub static READERS: Readers = Readers(&[
    &os_release::OsRelease,
    &deb::dpkg::Dpkg,
    &deb::chisel::Chisel,
    &apk::reader::Apk,
    &rpm::reader::Rpm,
    &conda::reader::Conda,
    &python::reader::Python,
    &python::egg::Egg,
    &npm::reader::Npm,
    &gem::reader::Gem,
    &composer::reader::Composer,
    &native::runtime::Runtimes,
    &dotnet::reader::Dotnet,
    &java::reader::Java,
    &binary::Binary,
]);

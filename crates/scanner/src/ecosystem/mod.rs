//! Everything that is particular to one kind of package, with a folder for each kind.
//!
//! A folder exports one [`Descriptor`], and the table below has one row for it. The pipeline's
//! stages define small traits and name no ecosystem; `stages` hands them the implementations.

mod advisories;
mod apk;
mod binary;
mod bitnami;
pub mod bundle;
mod composer;
mod conda;
pub mod data;
mod deb;
mod descriptor;
mod dotnet;
mod erlang;
mod gem;
mod go;
mod java;
mod lua;
mod maintainer;
pub mod native;
mod nix;
mod npm;
mod os_release;
mod pacman;
mod perl;
pub mod python;
mod r;
mod rpm;
mod rust;
mod stages;
mod unread;
pub mod version;
mod wordpress;

pub use descriptor::Descriptor;
pub use rpm::source_of_rpm;
pub use stages::{ADVISORY_RULES, EXTRACTORS, READERS, finders, rulebook};

// Model files store an ecosystem by its position, so a new row goes last.
descriptor::table! {
    Deb => deb,
    Apk => apk,
    Rpm => rpm,
    Pypi => python,
    Conda => conda,
    Npm => npm,
    Maven => java,
    Golang => go,
    Cargo => rust,
    Gem => gem,
    Composer => composer,
    Nuget => dotnet,
    Generic => native,
    Bitnami => bitnami,
    Nix => nix,
    Hex => erlang,
    Cran => r,
    Wordpress => wordpress,
    Alpm => pacman,
    Luarocks => lua,
    Cpan => perl,
}

//! The advisories on PyPI packages.

use crate::ecosystem::advisories::language::Language;
use crate::inventory::Ecosystem::Pypi;

pub static DUMP: Language = Language { name: "PyPI", ecosystem: Pypi, order: &Pypi };

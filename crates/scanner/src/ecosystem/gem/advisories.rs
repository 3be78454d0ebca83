//! The advisories on RubyGems packages.

use crate::ecosystem::advisories::language::Language;
use crate::inventory::Ecosystem::Gem;

pub static DUMP: Language = Language { name: "RubyGems", ecosystem: Gem, order: &Gem };

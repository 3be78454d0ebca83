//! Lua's rocks, as LuaRocks installs them. No feed covers them.

mod reader;

use super::Descriptor;
use crate::declared::{Level, RegisteredReader};

pub static DESCRIPTOR: Descriptor = Descriptor {
    normalize: str::to_lowercase,
    readers: &[RegisteredReader::new("luarocks", 1, Level::Library, &reader::Rocks)],
    ..Descriptor::DEFAULT
};

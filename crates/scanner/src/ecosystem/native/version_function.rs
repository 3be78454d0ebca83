//! Reads the version of a library that states it only as a number, which one of its functions returns.

use std::ffi::CStr;

use elf::ElfBytes;
use elf::abi::{EM_AARCH64, EM_X86_64, SHT_DYNSYM};
use elf::endian::LittleEndian;

use super::elf::Elf;
use crate::layer::{FileHead, split_path};

/// The file is held in memory, because its symbols may follow its code. These libraries are far smaller.
const MAX_LIBRARY_BYTES: u64 = 4 << 20;

/// An exported function that returns its project's version.
pub struct VersionFunction {
    pub project: &'static str,
    /// The library's file name starts with this word.
    library: &'static str,
    symbol: &'static CStr,
    spell: fn(u32) -> String,
}

/// libpq has one too. It is left out, since a version would give it all the flaws of PostgreSQL's server.
static FUNCTIONS: [VersionFunction; 2] = [
    VersionFunction {
        project: "libwebp",
        library: "libwebp",
        symbol: c"WebPGetDecoderVersion",
        spell: |number| format!("{}.{}.{}", number >> 16, number >> 8 & 255, number & 255),
    },
    VersionFunction {
        project: "lcms2",
        library: "liblcms2",
        symbol: c"cmsGetEncodedCMMversion",
        spell: |number| match (number / 1000, number / 10 % 100, number % 10) {
            (major, minor, 0) => format!("{major}.{minor}"),
            (major, minor, patch) => format!("{major}.{minor}.{patch}"),
        },
    },
];

impl VersionFunction {
    /// Returns the function that a file of this name and size may have.
    pub fn of(file: &FileHead<'_>) -> Option<&'static Self> {
        let word = split_path(file.path).1.split(['.', '-']).next()?;
        FUNCTIONS.iter().find(|it| it.library == word && file.size <= MAX_LIBRARY_BYTES)
    }

    /// Returns `None` unless the library's function does nothing but return a constant.
    pub fn version_in(&self, library: &[u8]) -> Option<String> {
        let file = ElfBytes::<LittleEndian>::minimal_parse(library).ok()?;
        let (sections, (symbols, _)) =
            (file.section_headers()?, file.dynamic_symbol_table().ok()??);
        let names = sections.iter().find(|it| it.sh_type == SHT_DYNSYM)?.sh_link;
        let (names, _) = file.section_data(&sections.get(names as usize).ok()?).ok()?;
        // Only a name's start is read, because an image can make each as long as the file.
        let is_named = |at: u32| {
            names
                .get(at as usize..)
                .is_some_and(|it| it.starts_with(self.symbol.to_bytes_with_nul()))
        };
        let symbol = symbols.iter().find(|it| it.st_size > 0 && is_named(it.st_name))?;
        let offset = Elf::parse(library)?.offset_of(symbol.st_value)?;
        let code = library.get(usize::try_from(offset).ok()?..)?;
        let number = match file.ehdr.e_machine {
            EM_X86_64 => constant_on_amd64(code),
            EM_AARCH64 => constant_on_arm64(code),
            _ => None,
        };
        number.map(self.spell)
    }
}

fn constant_on_amd64(code: &[u8]) -> Option<u32> {
    const BRANCH_TARGET: &[u8] = b"\xf3\x0f\x1e\xfa";
    const PUSH_FRAME: &[u8] = b"\x55\x48\x89\xe5";
    const MOVE: u8 = 0xb8;
    const POP_FRAME: u8 = 0x5d;
    const RETURN: u8 = 0xc3;
    let code = code.strip_prefix(BRANCH_TARGET).unwrap_or(code);
    let code = code.strip_prefix(PUSH_FRAME).unwrap_or(code);
    let (number, rest) = code.strip_prefix(&[MOVE])?.split_first_chunk()?;
    matches!(rest, [RETURN, ..] | [POP_FRAME, RETURN, ..]).then(|| u32::from_le_bytes(*number))
}

fn constant_on_arm64(code: &[u8]) -> Option<u32> {
    const BRANCH_TARGET: u32 = 0xd503_245f;
    const MOVE_LOW: u32 = 0x5280_0000;
    const MOVE_HIGH: u32 = 0x72a0_0000;
    const OPERAND: u32 = 0xffff << 5;
    const RETURN: u32 = 0xd65f_03c0;
    let mut number = None;
    for instruction in code.as_chunks().0.iter().take(4).map(|&bytes| u32::from_le_bytes(bytes)) {
        let operand = (instruction & OPERAND) >> 5;
        match (instruction, instruction & !OPERAND) {
            (BRANCH_TARGET, _) => {}
            (RETURN, _) => return number,
            (_, MOVE_LOW) => number = Some(operand),
            (_, MOVE_HIGH) => number = Some(number? & 0xffff | operand << 16),
            _ => return None,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_that_only_returns_a_constant_gives_it() {
        let amd64 = [
            &b"\xb8\x04\x02\x01\0\xc3"[..],
            b"\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\xb8\x04\x02\x01\0\x5d\xc3",
        ];
        assert_eq!(amd64.map(constant_on_amd64), [Some(0x01_0204); 2]);
        let arm64 = [0xd503_245f_u32, 0x5280_4080, 0x72a0_0020, 0xd65f_03c0].map(u32::to_le_bytes);
        assert_eq!(constant_on_arm64(arm64.as_flattened()), Some(0x01_0204));
    }

    #[test]
    fn a_function_that_goes_on_or_is_cut_off_gives_nothing() {
        let amd64 = [&b"\xb8\x04\x02\x01\0\xff\xc0\xc3"[..], b"\xb8\x04\x02\x01\0", b""];
        assert_eq!(amd64.map(constant_on_amd64), [None; 3]);
        let arm64 = [0x5280_4080_u32, 0x1100_0400, 0xd65f_03c0].map(u32::to_le_bytes);
        assert_eq!(constant_on_arm64(arm64.as_flattened()), None);
        assert_eq!(constant_on_arm64(&arm64[0]), None);
    }
}

//! Where a result goes: how wide that is, and whether it shows colours.

use std::io::{self, Write};

use console::Term;

/// Most viewers of logs show this many columns.
const LOG_WIDTH: u16 = 120;
/// Nothing can be read in fewer columns.
const MIN_WIDTH: u16 = 40;

pub struct Screen<'a> {
    out: &'a mut dyn Write,
    pub(super) width: u16,
    pub(super) has_colour: bool,
}

impl<'a> Screen<'a> {
    /// `out` must lead to standard output. `COLUMNS` and `NO_COLOR` are honoured.
    pub fn standard_output(out: &'a mut dyn Write) -> Self {
        let stated = std::env::var("COLUMNS").ok().and_then(|it| it.parse().ok());
        let width = stated.or_else(|| Some(Term::stdout().size_checked()?.1)).filter(|&it| it > 0);
        let width = width.unwrap_or(LOG_WIDTH).max(MIN_WIDTH);
        Self { out, width, has_colour: console::colors_enabled() }
    }

    pub fn file(out: &'a mut dyn Write) -> Self {
        Self { out, width: LOG_WIDTH, has_colour: false }
    }
}

impl Write for Screen<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

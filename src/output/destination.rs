//! `-o FORMAT[=FILE]`, which may be repeated.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::builder::{EnumValueParser, PossibleValue, TypedValueParser, ValueParserFactory};
use clap::error::ErrorKind;
use clap::{Arg, Command, ValueEnum};
use itertools::Itertools;

use super::Screen;
use crate::usage_error;

/// One `-o` argument: a format and where to write it.
#[derive(Clone)]
pub struct Destination<Format> {
    pub format: Format,
    /// The result goes to standard output if this is `None`.
    file: Option<PathBuf>,
}

impl<Format> Destination<Format> {
    pub fn is_standard_output(&self) -> bool {
        self.file.is_none()
    }
}

/// Refuses two formats with one destination, and a missing folder, before any work is done.
pub fn check<Format>(destinations: &[Destination<Format>]) -> anyhow::Result<()> {
    let absolute = |file: &PathBuf| std::path::absolute(file).unwrap_or_else(|_| file.clone());
    let files = destinations.iter().map(|it| it.file.as_ref().map(absolute));
    if let Some(file) = files.clone().duplicates().next() {
        let place = file.map_or_else(|| "standard output".into(), |it| it.display().to_string());
        let message = format!("two formats cannot both go to {place}; write -o FORMAT=FILE");
        return Err(usage_error(&message));
    }
    for file in files.flatten() {
        let has_folder = file.parent().is_some_and(Path::is_dir);
        anyhow::ensure!(has_folder, "cannot write {}: its folder does not exist", file.display());
    }
    Ok(())
}

/// Writes each destination. One that fails does not keep the others from being written.
pub fn write_all<Format: Copy>(
    destinations: &[Destination<Format>],
    write: impl Fn(Format, &mut Screen<'_>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let results = destinations.iter().map(|Destination { format, file }| match file {
        Some(file) => save(file, |out| write(*format, out)),
        None => super::print(|out| write(*format, out)),
    });
    results.collect_vec().into_iter().collect()
}

pub fn save(
    path: &Path,
    write: impl FnOnce(&mut Screen<'_>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let save = || {
        let mut out = BufWriter::new(File::create(path)?);
        write(&mut Screen::file(&mut out)).and_then(|()| out.flush())
    };
    save().with_context(|| format!("could not write {}", path.display()))
}

/// clap's parser for a [`Destination`].
#[derive(Clone)]
pub struct Parser<Format>(PhantomData<Format>);

impl<Format: ValueEnum + Send + Sync + 'static> ValueParserFactory for Destination<Format> {
    type Parser = Parser<Format>;

    fn value_parser() -> Self::Parser {
        Parser(PhantomData)
    }
}

impl<Format: ValueEnum + Send + Sync + 'static> TypedValueParser for Parser<Format> {
    type Value = Destination<Format>;

    fn parse_ref(
        &self,
        command: &Command,
        argument: Option<&Arg>,
        value: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        let (format, file) = match value.to_str().and_then(|text| text.split_once('=')) {
            Some((_, "")) => {
                let error = clap::Error::raw(ErrorKind::InvalidValue, "-o has no file after =\n");
                return Err(error);
            }
            Some((format, file)) => (format.as_ref(), Some(file).filter(|&file| file != "-")),
            None => (value, None),
        };
        let format = EnumValueParser::new().parse_ref(command, argument, format)?;
        Ok(Destination { format, file: file.map(PathBuf::from) })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Format::value_variants().iter().filter_map(Format::to_possible_value)))
    }
}

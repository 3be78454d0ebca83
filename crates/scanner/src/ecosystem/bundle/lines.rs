//! Samples the lines of a script, which a bundler copies unchanged unless it minifies them.
//!
//! Lines identify the packages that have too few literals, where the bundler left no paths.

use super::runs::{indentation, length_before};
use crate::fingerprint::strings::{Sample, Sampler, Sketch, token};

/// This pair is the [`Sketch::kind`] of a sample of lines, and the seed of its tokens.
const KIND: (&str, u64) = ("lines", 2);
/// Shorter lines are in every script, and longer ones are minified or data.
const LINE_BYTES: std::ops::RangeInclusive<usize> = 16..=256;
/// Bundlers rewrite the lines that import or export, so those are not learned.
const MODULE_SYNTAX: [&str; 4] = ["require(", "exports", "import ", "export "];

/// A sampler of the lines of a script that arrives in chunks.
pub struct Lines {
    sampler: Sampler<()>,
    /// This is the start of the line that the last chunk ended in.
    unfinished: Vec<u8>,
}

impl Lines {
    pub fn new() -> Self {
        Self { sampler: Sampler::default(), unfinished: Vec::new() }
    }

    /// Samples the lines of a package's modules that a bundler would copy unchanged.
    pub fn of_modules(code: &[u8]) -> Sample {
        let mut lines = Self::new();
        let code = String::from_utf8_lossy(code);
        let kept =
            code.lines().filter(|line| !MODULE_SYNTAX.iter().any(|syntax| line.contains(syntax)));
        kept.for_each(|line| lines.add(line.as_bytes()));
        lines.finish()
    }

    pub fn feed(&mut self, mut rest: &[u8]) {
        while let (line, [_, after @ ..]) = rest.split_at(length_before(*b"\n", rest)) {
            if self.unfinished.is_empty() {
                self.add(line);
            } else {
                self.keep(line);
                let line = std::mem::take(&mut self.unfinished);
                self.add(&line);
            }
            rest = after;
        }
        self.keep(rest);
    }

    pub fn finish(self) -> Sample {
        let (tokens, ceiling) = self.sampler.finish();
        Sample { tokens: tokens.into_iter().map(|(token, ())| token).collect(), ceiling }
    }

    fn keep(&mut self, text: &[u8]) {
        let room = LINE_BYTES.end() + 1 - self.unfinished.len();
        self.unfinished.extend_from_slice(&text[..text.len().min(room)]);
    }

    fn add(&mut self, line: &[u8]) {
        if !LINE_BYTES.contains(&line.len()) {
            return;
        }
        // Rollup indents, and adds semicolons. Comments are mostly licences, which many share.
        let code = line[indentation(line)..].trim_ascii();
        let code = code.strip_suffix(b";").unwrap_or(code);
        let is_comment = code.starts_with(b"*") || code.starts_with(b"//");
        if !is_comment && LINE_BYTES.contains(&code.len()) {
            self.sampler.add(token(KIND.1, code) | 1, ());
        }
    }
}

pub fn sketch(strings: Sample) -> Sketch {
    let (needs, mentions, named_version) = Default::default();
    Sketch { kind: KIND.0.to_owned(), strings, needs, mentions, named_version }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundlers_copy_has_a_modules_lines_in_chunks_of_any_size() {
        let long = "x".repeat(300);
        let module = format!(
            "// A comment that is long\nvar a = require('a module')\n{long}\n\
             function first(argument) {{\n  return argument.length\n}}\n"
        );
        let copy =
            format!("\tfunction first(argument) {{\r\n{long}\n\t  return argument.length;\n");
        let learned = Lines::of_modules(module.as_bytes());
        assert_eq!(learned.tokens.len(), 2);
        for size in [1, 5, 100, 1000] {
            let mut lines = Lines::new();
            copy.as_bytes().chunks(size).for_each(|chunk| lines.feed(chunk));
            assert_eq!(lines.finish(), learned);
        }
    }
}

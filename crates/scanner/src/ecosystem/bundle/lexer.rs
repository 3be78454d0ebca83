//! Finds the string literals and comments of JavaScript, or of JSON, as it streams past.
//!
//! It knows just enough grammar not to mistake a quote in a regular expression for a string's.

use super::runs::length_before;

/// A longer literal keeps only its end, as a C string does.
const MAX_LITERAL_BYTES: usize = 1024;
/// A source map's strings keep this much of their start. Longer modules mostly state their version.
const MAX_SOURCE_BYTES: usize = 32 << 10;
/// A comment that starts so holds a source map, after the first comma.
const INLINE_MAP: &[u8] = b"# sourceMappingURL=data:";
/// A longer comment keeps only its start.
const MAX_COMMENT_BYTES: usize = 256 << 10;
/// This many bytes of recent code fit in `Lexer::code`.
const CODE_BYTES: usize = 16;
/// This much code is enough to tell whether a script is minified.
const MAX_MEASURED_BYTES: usize = 64 << 10;
const MAX_TEMPLATE_DEPTH: usize = 64;
/// A slash starts a regular expression after these words, and divides after any other.
const KEYWORDS: [&[u8]; 5] = [b"return", b"typeof", b"case", b"in", b"of"];

/// A receiver of the literals and comments that a [`Lexer`] finds.
pub trait Listener {
    /// `before` is the end of the code since the last literal or comment, and `after` the first
    /// byte that follows. Neither has white space. Literals that `+` joins come as one.
    fn literal(&mut self, before: &[u8], text: &[u8], after: u8);

    /// Receives a comment's text without its delimiters.
    fn comment(&mut self, text: &[u8]);

    /// Receives the next part of the Base64 in a comment that holds a source map.
    fn inline_map(&mut self, _text: &[u8]) {}
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Code,
    /// The byte is the quote that opened the literal.
    Literal(u8),
    Escape(u8),
    Dollar,
    AfterLiteral,
    AfterPlus,
    Slash,
    Regex {
        in_class: bool,
    },
    RegexEscape {
        in_class: bool,
    },
    LineComment,
    InlineMap,
    BlockComment,
    Star,
}

#[derive(Default)]
pub struct Lexer {
    /// Whether the text is a source map, whose strings hold source code.
    is_map: bool,
    state: State,
    /// This holds the last bytes of code, with the latest in the lowest byte.
    code: u128,
    /// Whether a value was the last thing before a comment, or before any code.
    follows_value: bool,
    text: Vec<u8>,
    /// Each open `${` has an entry, which counts the braces that are open inside it.
    templates: Vec<u32>,
    /// `measured` counts the bytes of code sampled, and `spaces` the white space among them.
    measured: usize,
    spaces: usize,
}

impl Lexer {
    pub fn new(is_map: bool) -> Self {
        Self { is_map, ..Self::default() }
    }

    pub fn feed(&mut self, mut rest: &[u8], listener: &mut impl Listener) {
        while !rest.is_empty() {
            let used = self.step(rest, listener);
            rest = &rest[used..];
        }
    }

    /// Whether less than an eighth of the code is white space. Lines would not tell, since
    /// licences and templates have many, and some minifiers wrap them.
    pub fn is_minified(&self) -> bool {
        8 * self.spaces < self.measured
    }

    /// Returns how many of `bytes` it used. If that is none, the state has changed.
    fn step(&mut self, bytes: &[u8], listener: &mut impl Listener) -> usize {
        let (state, used) = match (self.state, bytes[0]) {
            (State::Code, _) => self.in_code(bytes),
            (State::Literal(quote), _) => self.in_literal(quote, bytes),
            (State::Escape(quote), byte) => {
                self.text.push(match byte {
                    b'n' => b'\n',
                    b't' if self.is_map => b'\t',
                    b'r' if self.is_map => b'\r',
                    _ => byte,
                });
                (State::Literal(quote), 1)
            }
            (State::Dollar, b'{') => {
                self.end_literal(b'$', listener);
                self.code = b'{'.into();
                self.templates.extend((self.templates.len() < MAX_TEMPLATE_DEPTH).then_some(0));
                (State::Code, 1)
            }
            (State::Dollar, _) => {
                self.text.push(b'$');
                (State::Literal(b'`'), 0)
            }
            (state @ (State::AfterLiteral | State::AfterPlus), ..=b' ') => (state, 1),
            (State::AfterLiteral, b'+') => (State::AfterPlus, 1),
            (State::AfterLiteral, byte) => {
                self.end_literal(byte, listener);
                (State::Code, 0)
            }
            (State::AfterPlus, quote @ (b'"' | b'\'' | b'`')) => (State::Literal(quote), 1),
            (State::AfterPlus, _) => {
                self.end_literal(b'+', listener);
                self.code = b'+'.into();
                (State::Code, 0)
            }
            (State::Slash, b'/') => (State::LineComment, 1),
            (State::Slash, b'*') => (State::BlockComment, 1),
            (State::Slash, _) if self.is_after_value() => {
                self.code = self.code << 8 | u128::from(b'/');
                (State::Code, 0)
            }
            (State::Slash, _) => (State::Regex { in_class: false }, 0),
            (State::Regex { in_class }, b'\\') => (State::RegexEscape { in_class }, 1),
            (State::Regex { .. }, b'[') => (State::Regex { in_class: true }, 1),
            (State::Regex { in_class: false }, b'/') | (State::Regex { .. }, b'\n') => {
                (self.code, self.follows_value) = (0, true);
                (State::Code, 1)
            }
            (State::Regex { in_class }, byte) => {
                (State::Regex { in_class: in_class && byte != b']' }, 1)
            }
            (State::RegexEscape { in_class }, _) => (State::Regex { in_class }, 1),
            (State::LineComment | State::InlineMap, b'\n') | (State::Star, b'/') => {
                listener.comment(&self.text);
                self.text.clear();
                (self.follows_value, self.code) = (self.is_after_value(), 0);
                (State::Code, 1)
            }
            (State::LineComment, _) => self.in_line_comment(bytes),
            (State::InlineMap, _) => {
                let length = memchr::memchr(b'\n', bytes).unwrap_or(bytes.len());
                listener.inline_map(&bytes[..length]);
                (State::InlineMap, length)
            }
            (State::BlockComment, b'*') => (State::Star, 1),
            (State::BlockComment, _) => (State::BlockComment, self.in_comment(b'*', bytes)),
            (State::Star, _) => (State::BlockComment, self.in_comment(0, b"*") - 1),
        };
        self.state = state;
        used
    }

    fn in_code(&mut self, bytes: &[u8]) -> (State, usize) {
        let length = if self.templates.is_empty() {
            length_before(*b"\"'`/", bytes)
        } else {
            length_before(*b"\"'`/{}", bytes)
        };
        self.note_code(&bytes[..length]);
        let measured = &bytes[..length.min(MAX_MEASURED_BYTES - self.measured)];
        self.measured += measured.len();
        self.spaces += measured.iter().filter(|&&byte| byte <= b' ').count();
        let Some(&byte) = bytes.get(length) else { return (State::Code, length) };
        let state = match (byte, self.templates.last_mut()) {
            (b'/', _) => State::Slash,
            (b'}', Some(0)) => {
                self.templates.pop();
                State::Literal(b'`')
            }
            (b'{' | b'}', Some(open)) => {
                *open = if byte == b'{' { open.saturating_add(1) } else { *open - 1 };
                self.note_code(&[byte]);
                State::Code
            }
            _ => State::Literal(byte),
        };
        (state, length + 1)
    }

    fn note_code(&mut self, code: &[u8]) {
        // White space is written too and then overwritten, because a branch would be unpredictable.
        let (mut latest, mut count) = ([0; CODE_BYTES], 0_u32);
        for &byte in code.iter().rev() {
            let Some(slot) = latest.get_mut(count as usize) else { break };
            *slot = byte * u8::from(byte > b' ');
            count += u32::from(byte > b' ');
        }
        self.code = self.code.unbounded_shl(8 * count) | u128::from_le_bytes(latest);
    }

    fn in_literal(&mut self, quote: u8, bytes: &[u8]) -> (State, usize) {
        // Only a template spans lines, so a misread quote costs at most one line.
        let other = if quote == b'`' { b'$' } else { b'\n' };
        let length = length_before([quote, b'\\', other], bytes);
        let is_full = self.keep(&bytes[..length]);
        let unseen = if is_full && quote != b'`' { skippable_bytes(quote, bytes) } else { 0 };
        if unseen > length {
            self.text.truncate(if self.is_map { MAX_SOURCE_BYTES } else { 0 });
            return (State::Literal(quote), unseen);
        }
        match bytes.get(length) {
            None => (State::Literal(quote), length),
            Some(b'\\') => (State::Escape(quote), length + 1),
            Some(b'$') => (State::Dollar, length + 1),
            Some(_) => (State::AfterLiteral, length + 1),
        }
    }

    /// Adds to the current literal, and returns whether some of it had to be dropped.
    fn keep(&mut self, text: &[u8]) -> bool {
        if self.is_map {
            self.text.extend_from_slice(&text[..text.len().min(MAX_SOURCE_BYTES)]);
            let is_full = self.text.len() > MAX_SOURCE_BYTES + 4 * MAX_LITERAL_BYTES;
            if is_full {
                self.text.truncate(MAX_SOURCE_BYTES);
            }
            return is_full;
        }
        self.text.extend_from_slice(&text[text.len().saturating_sub(MAX_LITERAL_BYTES)..]);
        let is_full = self.text.len() > 2 * MAX_LITERAL_BYTES;
        if is_full {
            self.text.drain(..self.text.len() - MAX_LITERAL_BYTES);
        }
        is_full
    }

    fn end_literal(&mut self, after: u8, listener: &mut impl Listener) {
        let before = self.code.to_be_bytes();
        let before = &before[self.code.leading_zeros() as usize / 8..];
        let kept = if self.is_map {
            &self.text[..self.text.len().min(MAX_SOURCE_BYTES)]
        } else {
            &self.text[self.text.len().saturating_sub(MAX_LITERAL_BYTES)..]
        };
        listener.literal(before, kept, after);
        self.text.clear();
        (self.code, self.follows_value) = (0, true);
    }

    fn in_line_comment(&mut self, bytes: &[u8]) -> (State, usize) {
        if *self.text.first().unwrap_or(&bytes[0]) != INLINE_MAP[0]
            || self.text.len() >= 4 * INLINE_MAP.len()
        {
            return (State::LineComment, self.in_comment(b'\n', bytes));
        }
        self.text.push(bytes[0]);
        let starts_map = bytes[0] == b',' && self.text.starts_with(INLINE_MAP);
        (if starts_map { State::InlineMap } else { State::LineComment }, 1)
    }

    fn in_comment(&mut self, end: u8, bytes: &[u8]) -> usize {
        let length = length_before([end], bytes);
        self.text.extend_from_slice(&bytes[..length.min(MAX_COMMENT_BYTES - self.text.len())]);
        length
    }

    fn is_after_value(&self) -> bool {
        let code = self.code.to_be_bytes();
        let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
        let word = &code[CODE_BYTES - code.iter().rev().take_while(is_word).count()..];
        match code[CODE_BYTES - 1] {
            0 => self.follows_value,
            b')' | b']' => true,
            b'+' | b'-' => code[CODE_BYTES - 2] == code[CODE_BYTES - 1],
            _ => !word.is_empty() && !KEYWORDS.contains(&word) && !word.ends_with(KEYWORDS[0]),
        }
    }
}

/// Returns how many bytes of a long literal can be skipped, as most of a source map can. It leaves
/// twice `MAX_LITERAL_BYTES`, because escapes shrink, and it never splits an escape.
fn skippable_bytes(quote: u8, bytes: &[u8]) -> usize {
    let slashes = |end: usize| bytes[..end].iter().rev().take_while(|&&byte| byte == b'\\').count();
    let end = memchr::memchr2_iter(quote, b'\n', bytes).find(|&at| slashes(at) % 2 == 0);
    let far = end.unwrap_or(bytes.len()).saturating_sub(2 * MAX_LITERAL_BYTES);
    far - slashes(far) % 2
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Listener for Vec<String> {
        fn literal(&mut self, before: &[u8], text: &[u8], after: u8) {
            self.push(String::from_utf8([before, b"<", text, b">", &[after]].concat()).unwrap());
        }

        fn comment(&mut self, text: &[u8]) {
            self.push(format!("#{}", str::from_utf8(text).unwrap()));
        }
    }

    #[test]
    fn literals_are_told_from_patterns_and_comments_in_chunks_of_any_size() {
        let code = "a = b / 2, 'it\\'s' + \n \" one\"; if (x) return /[/\"]\\/'/.test(`t${f({k: 'v'})}$u`) \
                    /*! a*b **/ // c'\n i++ / 'n';";
        let expected = [
            "a=b/2,<it's one>;",
            ".test(<t>$",
            "{f({k:<v>}",
            "})<$u>)",
            "#! a*b *",
            "# c'",
            "i++/<n>;",
        ];
        for size in [1, 2, 7, 1000] {
            let (mut lexer, mut found) = (Lexer::default(), Vec::new());
            code.as_bytes().chunks(size).for_each(|chunk| lexer.feed(chunk, &mut found));
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn skipping_through_a_long_literal_leaves_the_same_end() {
        let mut random = fastrand::Rng::with_seed(17);
        for _ in 0..50 {
            let pieces = (0..6000).map(|_| [r"\\", r#"\""#, r"\n", "a", "'"][random.usize(..5)]);
            let code = format!("\"{}\", 'next';", pieces.collect::<String>());
            let [whole, bytewise] = [random.usize(3000..20_000), 1].map(|size| {
                let (mut lexer, mut found) = (Lexer::default(), Vec::new());
                code.as_bytes().chunks(size).for_each(|chunk| lexer.feed(chunk, &mut found));
                found
            });
            assert_eq!((whole.len(), &whole), (2, &bytewise));
        }
    }
}

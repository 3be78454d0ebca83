//! Parses as much of Python's marshal format as is needed to read constants.

/// Python's own compiler nests no deeper than 100 blocks.
const MAX_DEPTH: usize = 200;
const IS_REFERENCED: u8 = 0x80;

#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    Number(i32),
    /// Text or bytes.
    Bytes(&'a [u8]),
    /// A tuple, list or set, or a dictionary's keys and values in turn.
    Sequence(Vec<Self>),
    /// A code object's instructions, constants and names.
    Code(Box<[Self; 3]>),
    Other,
}

impl<'a> Value<'a> {
    pub fn text(&self) -> Option<&'a str> {
        if let Self::Bytes(bytes) = self { str::from_utf8(bytes).ok() } else { None }
    }

    pub fn number(&self) -> Option<i32> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Sequence(items) = self { items } else { &[] }
    }
}

/// `magic` is the number that starts the bytecode files of the Python that wrote `bytes`.
pub fn parse(bytes: &[u8], magic: u16) -> Option<Value<'_>> {
    Parser { rest: bytes, magic, referenced: Vec::new() }.value(0)
}

struct Parser<'a> {
    rest: &'a [u8],
    magic: u16,
    /// Only single values are kept, or references to sequences could multiply without bound.
    referenced: Vec<Value<'a>>,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Option<Value<'a>> {
        let (tag, slot) = (self.take(1).filter(|_| depth < MAX_DEPTH)?[0], self.referenced.len());
        self.referenced.extend((tag & IS_REFERENCED != 0).then_some(Value::Other));
        let value = match tag & !IS_REFERENCED {
            b'N' | b'F' | b'T' | b'S' | b'.' => Value::Other,
            b'i' => Value::Number(self.number()?),
            b'g' => self.take(8).map(|_| Value::Other)?,
            b'y' => self.take(16).map(|_| Value::Other)?,
            b'l' => {
                let digits = self.number()?.unsigned_abs() as usize;
                self.take(2 * digits).map(|_| Value::Other)?
            }
            kind @ (b's' | b't' | b'u' | b'a' | b'A' | b'z' | b'Z') => {
                let length = self.length(matches!(kind, b'z' | b'Z'))?;
                Value::Bytes(self.take(length)?)
            }
            kind @ (b'(' | b')' | b'[' | b'<' | b'>') => {
                let count = self.length(kind == b')')?;
                Value::Sequence(self.values(count, depth)?)
            }
            b'{' => {
                let mut items = Vec::new();
                while *self.rest.first()? != b'0' {
                    items.push(self.value(depth + 1)?);
                }
                self.take(1).map(|_| Value::Sequence(items))?
            }
            b':' => self.values(3, depth).map(|_| Value::Other)?,
            b'r' => {
                let position = self.length(false)?;
                self.referenced.get(position)?.clone()
            }
            b'c' => self.code(depth)?,
            _ => return None,
        };
        if tag & IS_REFERENCED != 0 && matches!(value, Value::Number(_) | Value::Bytes(_)) {
            self.referenced[slot] = value.clone();
        }
        Some(value)
    }

    fn code(&mut self, depth: usize) -> Option<Value<'a>> {
        // Python versions differ in how many counts start a code object, and how many tables end
        // it.
        let (counts, tables) = match self.magic {
            ..3400 => (5, 1),
            3400..3450 => (6, 1),
            _ => (5, 2),
        };
        self.take(4 * counts)?;
        let parts = self.values(3, depth)?.try_into().ok()?;
        self.values(5, depth)?;
        self.number()?;
        self.values(tables, depth).map(|_| Value::Code(parts))
    }

    fn values(&mut self, count: usize, depth: usize) -> Option<Vec<Value<'a>>> {
        (0..count).map(|_| self.value(depth + 1)).collect()
    }

    fn length(&mut self, is_short: bool) -> Option<usize> {
        if is_short { Some(self.take(1)?[0].into()) } else { self.number()?.try_into().ok() }
    }

    fn number(&mut self) -> Option<i32> {
        Some(i32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }
}

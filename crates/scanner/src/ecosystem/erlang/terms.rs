//! Reads the properties in an application's `.app` file, which is one Erlang term:
//! `{application, NAME, [{KEY, VALUE}, ...]}.`

/// A property's tuple lies inside the outer tuple and its list.
const PROPERTY_DEPTH: usize = 3;

/// Lists the atoms and strings in the value of the property `key`, however they are nested.
pub fn property<'a>(text: &'a str, key: &str) -> Vec<&'a str> {
    let mut depth = 0_usize;
    let (mut current_key, mut values) = (None, Vec::new());
    for token in tokens(text) {
        match token {
            Token::Open => depth += 1,
            Token::Close if depth == PROPERTY_DEPTH && current_key == Some(key) => break,
            Token::Close => {
                depth = depth.saturating_sub(1);
                current_key = current_key.filter(|_| depth >= PROPERTY_DEPTH);
            }
            Token::Word(word) if depth == PROPERTY_DEPTH && current_key.is_none() => {
                current_key = Some(word);
            }
            Token::Word(word) if current_key == Some(key) => values.push(word),
            Token::Word(_) => {}
        }
    }
    values
}

enum Token<'a> {
    Open,
    Close,
    /// An atom, a number or a string, without its quotes.
    Word(&'a str),
}

fn tokens(mut text: &str) -> impl Iterator<Item = Token<'_>> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '@';
    std::iter::from_fn(move || {
        loop {
            let start = text;
            let first = text.chars().next()?;
            text = &text[first.len_utf8()..];
            match first {
                '{' | '[' => return Some(Token::Open),
                '}' | ']' => return Some(Token::Close),
                '%' => text = text.split_once('\n')?.1,
                // `$` makes a number of the next character, which may be a bracket or a quote.
                '$' => text = text.trim_start_matches('\\').strip_prefix(|_| true)?,
                '"' | '\'' => {
                    let mut is_escaped = false;
                    let end = text.find(|c| {
                        let is_end = c == first && !is_escaped;
                        is_escaped = c == '\\' && !is_escaped;
                        is_end
                    })?;
                    let word = &text[..end];
                    text = &text[end + 1..];
                    return Some(Token::Word(word));
                }
                _ if is_in_word(first) => {
                    let word;
                    (word, text) =
                        start.split_at(start.find(|c| !is_in_word(c)).unwrap_or(start.len()));
                    return Some(Token::Word(word));
                }
                _ => {}
            }
        }
    })
}

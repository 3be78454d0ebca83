//! Reads Trivy's `.trivyignore` and `.trivyignore.yaml`.

use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use super::error::{Error, Malformed};
use super::exploitation::Cve;
use super::input::{parse_file, parse_time};
use super::statement::Product;
use super::{Exception, Statement};

/// A longer comment is cut at the end of a line, since every finding repeats it.
const REASON_BYTES: usize = 500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ignored {
    id: String,
    paths: Option<Vec<String>>,
    purls: Option<Vec<String>>,
    expired_at: Option<String>,
    statement: Option<String>,
}

/// The file's other lists are for what only Trivy scans.
#[derive(Deserialize)]
struct Lists {
    vulnerabilities: Option<Vec<Ignored>>,
}

/// As in Trivy, the name's ending tells the form.
pub fn read_ignore_file(path: &Path) -> Result<Vec<Statement>, Error> {
    let is_yaml = path
        .extension()
        .is_some_and(|it| ["yaml", "yml"].iter().any(|ending| it.eq_ignore_ascii_case(ending)));
    let parse = if is_yaml { parse_yaml } else { parse_ignore_list };
    parse_file(path, |text| parse(text, &path.display().to_string()))
}

/// An id a line, with an optional `exp:DATE`. A comment beside or above it is the reason.
pub fn parse_ignore_list(text: &str, source: &str) -> Result<Vec<Statement>, Malformed> {
    let (mut statements, mut above, mut is_in_comment) = (Vec::new(), String::new(), false);
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let (entry, comment) = line.split_once('#').unwrap_or((line, ""));
        let (entry, comment) = (entry.trim(), comment.trim());
        if !entry.is_empty() {
            let reason = if comment.is_empty() { &above } else { comment };
            let statement = parse_entry(entry, reason, source);
            statements.push(statement.map_err(|why| Malformed(format!("line {number}: {why}")))?);
        } else if !is_in_comment || !line.contains('#') {
            above = comment.into();
        } else if above.len() < REASON_BYTES {
            above = format!("{above} {comment}");
        }
        is_in_comment = entry.is_empty() && line.contains('#');
    }
    Ok(statements)
}

fn parse_entry(entry: &str, comment: &str, source: &str) -> Result<Statement, Malformed> {
    let misread =
        || Malformed(format!("expected one id and an optional exp:2030-12-31, not {entry:?}"));
    let mut words = entry.split_whitespace();
    let id = words
        .next()
        .filter(|id| !id.contains([',', ';', '"', '\'', '|', '{']))
        .ok_or_else(misread)?;
    let (mut expires, mut note) = (None, Vec::new());
    for word in words {
        let lower = word.to_lowercase();
        match lower.strip_prefix("exp:") {
            Some(date) => expires = Some(parse_time(date)?),
            // Taken as a note, a date would make the exception last for ever.
            None if has_date(word) || Cve::parse(word).is_some() => return Err(misread()),
            None => note.push(word),
        }
    }
    let reason = if note.is_empty() { comment.into() } else { note.join(" ") };
    Ok(Statement::accepting(id, accepted(&reason, source, expires)))
}

fn has_date(word: &str) -> bool {
    let numbers = word.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
    let lengths: Vec<_> = numbers.map(str::len).collect();
    matches!(lengths[..], [4, 1..=2, 1..=2, ..] | [1..=2, 1..=2, 4])
}

fn parse_yaml(text: &str, source: &str) -> Result<Vec<Statement>, Malformed> {
    let lists: Option<Lists> = serde_saphyr::from_str(text).map_err(|error| {
        Malformed(error.to_string().lines().next().unwrap_or_default().to_owned())
    })?;
    let read = |entry: Ignored| {
        let expires = entry.expired_at.as_deref().map(parse_time).transpose()?;
        let exception = accepted(&entry.statement.unwrap_or_default(), source, expires);
        let mut statement = Statement::accepting(&entry.id, exception)
            .for_packages(&entry.purls.unwrap_or_default())
            .map_err(|error| Malformed(error.to_string()))?;
        let paths = entry.paths.iter().flatten().map(|path| path.trim_start_matches('/').into());
        statement.scopes[0].products = paths.map(Product::Path).collect();
        Ok(statement)
    };
    lists.and_then(|lists| lists.vulnerabilities).into_iter().flatten().map(read).collect()
}

/// The file says that a risk is accepted, not that there is none.
fn accepted(reason: &str, source: &str, expires: Option<Timestamp>) -> Exception {
    let reason = Some(reason.trim()).filter(|it| !it.is_empty()).unwrap_or("in the ignore file");
    Exception {
        status: "affected".into(),
        justification: None,
        reason: reason.into(),
        source: source.into(),
        expires,
    }
}

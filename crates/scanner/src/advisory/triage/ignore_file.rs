//! Reads Trivy's `.trivyignore` and `.trivyignore.yaml`.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::error::{Error, Malformed};
use super::input::{parse_file, parse_time};
use super::{Exception, Statement};

/// A longer comment is cut at the end of a line, since every finding repeats it.
const MAX_REASON_BYTES: usize = 500;
/// A note with a word that starts like one of these was probably meant as an expiry.
const EXPIRY_WORDS: [&str; 7] = ["exp:", "exp=", "expir", "until", "till", "valid", "deadline"];
/// The YAML form has these lists. Only the first applies here, and the others are for Trivy.
const LISTS: [&str; 4] = ["vulnerabilities", "misconfigurations", "secrets", "licenses"];

/// One entry of a YAML ignore file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ignored {
    id: String,
    paths: Option<Vec<String>>,
    purls: Option<Vec<String>>,
    expired_at: Option<String>,
    statement: Option<String>,
}

/// The top level of a YAML ignore file.
#[derive(Deserialize)]
struct Lists {
    vulnerabilities: Option<Vec<Ignored>>,
}

/// Reads an ignore file. As in Trivy, the file's extension decides whether it is YAML.
pub fn read_ignore_file(path: &Path) -> Result<Vec<Statement>, Error> {
    let is_yaml = path
        .extension()
        .is_some_and(|it| ["yaml", "yml"].iter().any(|ending| it.eq_ignore_ascii_case(ending)));
    let parse = if is_yaml { parse_yaml } else { parse_ignore_list };
    parse_file(path, |text| parse(text, &path.display().to_string()))
}

/// Parses one id on each line, with an optional `exp:DATE`. A comment beside or above the id is the
/// reason.
pub fn parse_ignore_list(text: &str, source: &str) -> Result<Vec<Statement>, Malformed> {
    let (mut statements, mut above, mut is_in_comment) = (Vec::new(), String::new(), false);
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let (entry, comment) = line.split_once('#').unwrap_or((line, ""));
        let (entry, comment) = (entry.trim(), comment.trim());
        if !entry.is_empty() {
            let reason = if comment.is_empty() { &above } else { comment };
            let statement = parse_entry(entry, comment, reason, source);
            statements.push(statement.map_err(|why| Malformed(format!("line {number}: {why}")))?);
        } else if !is_in_comment || !line.contains('#') {
            above = comment.into();
        } else if above.len() < MAX_REASON_BYTES {
            above = format!("{above} {comment}");
        }
        is_in_comment = entry.is_empty() && line.contains('#');
    }
    Ok(statements)
}

fn parse_entry(
    entry: &str,
    comment: &str,
    reason: &str,
    source: &str,
) -> Result<Statement, Malformed> {
    let misread = || {
        let expected = "expected one id and an optional exp:2030-12-31, with any note after a #";
        Malformed(format!("{expected}, not {entry:?}"))
    };
    let mut words = entry.split_whitespace();
    let id = words.next().filter(|id| is_id(id)).ok_or_else(misread)?;
    let (mut dates, mut note) = (Vec::new(), Vec::new());
    for word in words {
        match date_in(word) {
            Some(date) => dates.push(date),
            // If an expiry were taken as a note, the exception would last for ever.
            None if may_be_expiry_or_id(word) => return Err(misread()),
            None => note.push(word),
        }
    }
    // An expiry that follows the comment on its line still holds.
    dates.extend(comment.split_whitespace().filter_map(date_in));
    let times: Vec<_> = dates.into_iter().map(parse_time).collect::<Result<_, _>>()?;
    let reason = if note.is_empty() { reason.into() } else { note.join(" ") };
    Ok(Statement::accepting(id, accepted(&reason, source, times.into_iter().min())))
}

/// Accepts more than vulnerability ids, because Trivy also ignores checks, secrets and licences.
fn is_id(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !word.ends_with([':', '.'])
        && !word.to_lowercase().contains("exp:")
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:+/".contains(c))
}

fn date_in(word: &str) -> Option<&str> {
    let (key, date) = word.split_once(':')?;
    key.eq_ignore_ascii_case("exp").then_some(date)
}

fn may_be_expiry_or_id(word: &str) -> bool {
    let word = word.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    word.contains(char::is_numeric) || EXPIRY_WORDS.iter().any(|start| word.starts_with(start))
}

fn parse_yaml(text: &str, source: &str) -> Result<Vec<Statement>, Malformed> {
    #[expect(clippy::zero_sized_map_values, reason = "a set cannot be read from a mapping")]
    let keys: BTreeMap<String, IgnoredAny> = from_yaml::<Option<_>>(text)?.unwrap_or_default();
    if !keys.is_empty() && !keys.contains_key(LISTS[0]) {
        if let Some(key) = keys.keys().find(|key| !LISTS.contains(&key.as_str())) {
            return Err(Malformed(format!("it has {key:?}, but no list of `vulnerabilities`")));
        }
        tracing::warn!("{source} has no list of `vulnerabilities`, so it accepts nothing");
    }
    let read = |entry: Ignored| {
        if !is_id(entry.id.trim()) {
            return Err(Malformed(format!("{:?} is not one id", entry.id)));
        }
        let expires = entry.expired_at.as_deref().map(str::trim).map(parse_time).transpose()?;
        let exception = accepted(&entry.statement.unwrap_or_default(), source, expires);
        Statement::accepting(&entry.id, exception)
            .for_packages(&entry.purls.unwrap_or_default())
            .and_then(|statement| statement.for_paths(&entry.paths.unwrap_or_default()))
            .map_err(|error| Malformed(error.to_string()))
    };
    let lists: Option<Lists> = from_yaml(text)?;
    lists.and_then(|lists| lists.vulnerabilities).into_iter().flatten().map(read).collect()
}

fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, Malformed> {
    serde_saphyr::from_str(text)
        .map_err(|error| Malformed(error.to_string().lines().next().unwrap_or_default().to_owned()))
}

/// Uses the status `affected`, because an ignore file accepts a risk and does not deny it.
fn accepted(reason: &str, source: &str, expires: Option<Timestamp>) -> Exception {
    let reason = Some(reason.trim()).filter(|it| !it.is_empty()).unwrap_or("in the ignore file");
    Exception {
        status: "affected".into(),
        justification: None,
        reason: reason.into(),
        source: source.into(),
        expires: expires.filter(|&time| time != Timestamp::MAX),
    }
}

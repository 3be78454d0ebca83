//! Alpine and Wolfi packages, from apk's database.

use crate::declared::{
    Claim, Collector, MetadataFile, ParseError, ParseResult, ParsedFile, Reader, SourceFile,
    Stanza, prefix_before, stanzas,
};
use crate::ecosystem::maintainer::Maintainer;
use crate::inventory::{Details, Ecosystem};

pub struct Apk;

impl Reader for Apk {
    fn wants(&self, path: &str) -> bool {
        root_prefix(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        let commits = stanzas(&text).filter(|&stanza| field(stanza, "c").is_some()).count();
        let records_commits = 2 * commits >= stanzas(&text).count();
        for stanza in stanzas(&text) {
            parsed.claim_or_note(|| {
                let mut claim = claim(stanza)?;
                // This is provisional. `declare` decides once the distribution is known.
                claim.details.third_party = records_commits && lacks_commit(stanza);
                Ok(claim)
            });
        }
        Ok(())
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let Some(prefix) = root_prefix(file.path) else { return };
        let distribution = collector.system(prefix).map(|os| os.id.clone()).unwrap_or_default();
        for mut claim in parsed.claims {
            let Details { supplier, third_party, .. } = &mut claim.details;
            let maintainer = supplier.as_deref().unwrap_or_default();
            // `apk add --virtual` makes up a package that has no files.
            *third_party =
                !claim.files.is_empty() && is_third_party(maintainer, *third_party, &distribution);
            collector.install_in_system(file, prefix, claim, None);
        }
    }
}

fn root_prefix(path: &str) -> Option<&str> {
    let prefix = prefix_before(path, "lib/apk/db/installed")?;
    Some(prefix_before(prefix, "usr/").unwrap_or(prefix))
}

/// Returns a stanza's keys and values. Keys are single letters, and their case matters.
fn fields(stanza: Stanza<'_>) -> impl Iterator<Item = (&str, &str)> {
    stanza.0.lines().filter_map(|line| line.split_once(':'))
}

fn field<'a>(stanza: Stanza<'a>, wanted: &str) -> Option<&'a str> {
    let (_, value) = fields(stanza).find(|&(key, _)| key == wanted)?;
    Some(value).filter(|value| !value.is_empty())
}

/// A distribution records the commit that it built each package from, and few vendors do.
/// Wolfi's older packages have an origin, and neither a commit nor a maintainer.
fn lacks_commit(stanza: Stanza<'_>) -> bool {
    let has = |key| field(stanza, key).is_some();
    !has("c") && (has("m") || !has("o"))
}

pub fn is_third_party(maintainer: &str, lacks_commit: bool, distribution: &str) -> bool {
    let maintainer = Maintainer::new(maintainer);
    !maintainer.mentions_distribution(distribution)
        && (lacks_commit || maintainer.is_organisation())
}

/// Returns the names in a field such as `so:libc.musl-x86_64.so.1 musl>=1.2`, without conflicts.
fn related<'a>(stanza: Stanza<'a>, key: &str) -> impl Iterator<Item = &'a str> {
    let relations = field(stanza, key).unwrap_or_default().split(' ');
    let names = relations.filter_map(|relation| relation.split(['<', '=', '>', '~']).next());
    names.filter(|name| !name.starts_with('!'))
}

fn claim(stanza: Stanza<'_>) -> ParseResult<Claim> {
    let field = |key| field(stanza, key);
    let (Some(name), Some(version)) = (field("P"), field("V")) else {
        return Err(ParseError::Malformed("an entry has no name or no version"));
    };
    let mut claim = Claim::new(Ecosystem::Apk, name, version)
        .presumably_from("alpine")
        .qualified("arch", field("A"))
        .licensed(field("L"))
        .built_from(field("o").unwrap_or(name), None)
        .supplied_by(field("m"))
        .requiring(related(stanza, "D"))
        .providing(related(stanza, "p"));
    let mut folder = "";
    for (key, value) in fields(stanza) {
        match key {
            "F" => folder = value,
            "R" => {
                let path = format!("{folder}/{value}");
                claim.files.push(&path, None, path.starts_with("etc/"))?;
            }
            _ => {}
        }
    }
    Ok(claim)
}

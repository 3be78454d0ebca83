//! Photon OS's lists of CVEs, with one row for each package that a CVE is about.

use std::convert::Infallible;
use std::io::{self, BufReader, Read};

use serde::Deserialize;

use crate::advisory::publisher::{Error, Index, Publisher, Update};
use crate::advisory::range::Versions;
use crate::advisory::rating::{Rating, severity_scored};
use crate::advisory::record::{Advisory, Record, is_cve};
use crate::advisory::rules::Entry;
use crate::text::without_bom;

/// The rows are held in memory to be grouped, so a list's size is limited.
const MAX_LIST_BYTES: u64 = 128 << 20;

pub struct Photon;

#[derive(Deserialize)]
struct Row {
    cve_id: Box<str>,
    pkg: Box<str>,
    cve_score: Option<f64>,
    /// This is the fixed version, or `NA`.
    res_ver: Box<str>,
    #[serde(default)]
    status: Status,
}

#[derive(Default, PartialEq, Deserialize)]
enum Status {
    #[serde(rename = "Not Affected")]
    NotAffected,
    #[default]
    #[serde(other)]
    Other,
}

impl Publisher for Photon {
    fn releases(&self) -> Vec<String> {
        (1..10).map(|release| release.to_string()).collect()
    }

    /// All releases' lists share a folder.
    fn folder(&self, _: &str, _: &str) -> String {
        "Photon OS".into()
    }

    fn public_address(&self, _: &str, _: &str) -> String {
        "https://packages.broadcom.com/photon/photon_cve_metadata".into()
    }

    fn update(&self, update: &Update<'_>, stored: Option<Index>) -> Result<Index, Error> {
        let file = format!("cve_data_photon{}.0.json", update.release);
        update.rebuild_if_changed(&file, stored, |bytes, indexer| {
            let mut rows = rows(bytes).map_err(Error::unreadable)?;
            // Ids such as `UNK-1` are placeholders, which stand for different flaws.
            rows.retain(|it| it.status != Status::NotAffected && it.cve_id.split('-').count() > 2);
            rows.sort_by(|left, right| left.cve_id.cmp(&right.cve_id));
            for rows in rows.chunk_by(|left, right| left.cve_id == right.cve_id) {
                indexer.add(&file, Ok::<_, Infallible>(record(rows, update.release)))?;
            }
            Ok(())
        })
    }
}

fn rows(bytes: impl Read) -> io::Result<Vec<Row>> {
    let mut reader = BufReader::new(bytes).take(MAX_LIST_BYTES);
    let mut start = [0; 3];
    reader.read_exact(&mut start)?;
    let rows = serde_json::from_reader(without_bom(&start).chain(&mut reader));
    if reader.limit() == 0 {
        return Err(io::Error::other(format!("it is over {} MiB", MAX_LIST_BYTES >> 20)));
    }
    Ok(rows?)
}

fn record(rows: &[Row], line: &str) -> Record {
    let rating = |row: &Row| Rating {
        stated: row.cve_score.filter(|&score| score > 0.0).map(severity_scored),
        cvss: None,
    };
    let entry = |row: &Row| {
        let versions = match &*row.res_ver {
            "NA" => Versions::all(),
            fix => Versions::between("0", fix),
        };
        let mut entry = Entry::new(&*row.pkg, versions);
        (entry.line, entry.affected.rating) = (line.into(), rating(row));
        entry
    };
    let id = String::from(&*rows[0].cve_id);
    let cves = Vec::from_iter(is_cve(&id).then(|| id.clone()));
    let advisory =
        Advisory { id, aliases: Vec::new(), cves, title: String::new(), published: None };
    Record::new(advisory, None, rows.iter().map(entry).collect(), rating(&rows[0]))
}

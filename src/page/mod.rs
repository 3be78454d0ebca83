//! One HTML file for an image or a cluster, which needs nothing from the network.
//!
//! No text from an image is ever markup. It travels as JSON, the script puts it into text nodes,
//! and the page's policy lets nothing but that script and one style sheet run or load.

mod data;

use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use layerprint_kubernetes::query::{Filter, Gap, Subject};
use sha2::{Digest, Sha256};

const BODY: &str = include_str!("body.html");
const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!(
    include_str!("elements.js"),
    include_str!("address.js"),
    include_str!("view.js"),
    include_str!("summary.js"),
    include_str!("tables.js"),
    include_str!("main.js"),
);

pub struct Page<'a> {
    pub title: &'a str,
    /// These labels and values are shown under the title.
    pub facts: &'a [(&'a str, String)],
    pub subjects: &'a [Subject<'a>],
    pub filter: Filter,
    pub gaps: &'a [Gap],
    pub created: Timestamp,
}

impl Page<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        // JSON has `<` only inside strings, and without it nothing can end the element early.
        let data = serde_json::to_string(&data::of(self))?.replace('<', "\\u003c");
        let [script, style] = [SCRIPT, STYLE].map(|it| BASE64_STANDARD.encode(Sha256::digest(it)));
        writeln!(
            out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
             base-uri 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta name=\"referrer\" content=\"no-referrer\">\n\
             <title>layerprint</title>\n<style>{STYLE}</style>\n{BODY}\
             <script type=\"application/json\" id=\"data\">{data}</script>\n\
             <script type=\"module\">{SCRIPT}</script>\n</html>"
        )
    }
}

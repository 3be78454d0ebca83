//! A scan as a JUnit report, in which what fails the gate is a failure and a gap is an error.

use std::io::{self, Write};

use layerprint_scanner::advisory::{Finding, findings_in, link};
use layerprint_scanner::export::wording::{acceptance, doubt, remedy};
use layerprint_scanner::export::{Document, TOOL};
use layerprint_scanner::inventory::{Package, Packages};
use layerprint_scanner::policy::{Need, Verdict};
use layerprint_scanner::text::printable;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::gate::Judgement;

const FAILURE: &str = "failure";
const ERROR: &str = "error";
const SKIPPED: &str = "skipped";

struct Case {
    class: String,
    name: String,
    /// This holds the element that says why the case did not pass, and its message.
    result: Option<(&'static str, String)>,
}

pub fn write(
    out: &mut dyn Write,
    document: Document<'_>,
    judgement: &Judgement<'_>,
) -> io::Result<()> {
    let Document { sbom, assessment, created } = document;
    let packages = Packages::of(sbom);
    let findings = findings_in(sbom, assessment)
        .map(|(it, package)| of_finding(it, package, &packages, judgement));
    let forbidden = judgement.packages().map(|it| Case {
        class: TOOL.into(),
        name: it.clone(),
        result: Some((FAILURE, it)),
    });
    let gaps = Need::highest_for(assessment).reasons(sbom, assessment);
    let is_excused = judgement.verdict == Verdict::Pass && !judgement.policy.forbidden.is_empty();
    let gap =
        (!gaps.is_empty()).then(|| (if is_excused { SKIPPED } else { ERROR }, gaps.join("; ")));
    let completeness =
        Case { class: TOOL.into(), name: "everything was checked".into(), result: gap };
    let cases: Vec<_> = std::iter::once(completeness).chain(forbidden).chain(findings).collect();

    let count =
        |kind| cases.iter().filter(|it| it.result.as_ref().is_some_and(|it| it.0 == kind)).count();
    let attributes = [
        ("name", text(&sbom.image.name)),
        ("timestamp", created.strftime("%FT%T").to_string()),
        ("tests", cases.len().to_string()),
        ("failures", count(FAILURE).to_string()),
        ("errors", count(ERROR).to_string()),
        ("skipped", count(SKIPPED).to_string()),
    ];
    let mut xml = Writer::new_with_indent(&mut *out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        let suite = xml
            .create_element("testsuite")
            .with_attributes(attributes.iter().map(|(key, it)| (*key, &**it)));
        suite.write_inner_content(|xml| cases.iter().try_for_each(|it| it.write(xml))).map(drop)
    })?;
    writeln!(out)
}

/// Without a gate, every open finding is a failure.
fn of_finding(
    finding: &Finding,
    package: &Package,
    packages: &Packages<'_>,
    judgement: &Judgement<'_>,
) -> Case {
    let fails = judgement.forbids(finding) || judgement.policy.forbidden.is_empty();
    let result = match &finding.exception {
        Some(exception) => (SKIPPED, acceptance(exception)),
        None if finding.possible => (SKIPPED, doubt(finding)),
        None if finding.in_baseline => (SKIPPED, "The baseline has it too.".into()),
        None if fails => (FAILURE, format!("{} {}", remedy(finding, packages), link(&finding.id))),
        None => (SKIPPED, "It does not fail the gate.".into()),
    };
    Case {
        class: format!("{} {} at {}", finding.package, finding.version, package.location),
        name: format!("{} ({})", finding.id, finding.severity),
        result: Some(result),
    }
}

impl Case {
    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let (class, name) = (text(&self.class), text(&self.name));
        let case = xml
            .create_element("testcase")
            .with_attributes([("classname", &*class), ("name", &*name)]);
        let Some((kind, message)) = &self.result else { return case.write_empty().map(drop) };
        // Some readers show the attribute, and others the content.
        let message = text(message);
        let result = case.write_inner_content(|xml| {
            let element = xml.create_element(*kind).with_attribute(("message", &*message));
            element.write_text_content(BytesText::new(&message)).map(drop)
        });
        result.map(drop)
    }
}

/// XML cannot hold control characters or these two, even escaped.
fn text(raw: &str) -> String {
    printable(raw).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

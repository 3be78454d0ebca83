//! The end of a scan's summary: the verdict, and what to do about it.

use layerprint_kubernetes::query::{Backlog, Filter, Grouping, Subject};
use layerprint_scanner::advisory::{Assessment, Summary};
use layerprint_scanner::policy::{Blame, Verdict};

use super::gate::Judgement;
use super::summary::Line;
use crate::output::first_few;

const MAX_PACKAGES: usize = 10;
const MAX_UPGRADES: usize = 3;

pub fn lines(subject: &Subject<'_>, judgement: &Judgement<'_>, has_baseline: bool) -> Vec<Line> {
    let caveats = judgement.caveats(subject.sbom, subject.assessment);
    let mut lines: Vec<_> = caveats.into_iter().map(|it| ("Not judged", it)).collect();
    let mut packages = judgement.packages().fuse();
    lines.extend(packages.by_ref().take(MAX_PACKAGES).map(|it| ("Forbidden", it)));
    if let others @ 1.. = packages.count() {
        lines.push(("Forbidden", format!("and {others} more")));
    }
    if let Some(sentence) = judgement.sentence(has_baseline) {
        lines.push(("Verdict", sentence));
        lines.extend(steps(subject, judgement).into_iter().map(|it| ("What to do", it)));
    }
    lines
}

fn steps(subject: &Subject<'_>, judgement: &Judgement<'_>) -> Vec<String> {
    let step = match judgement.verdict {
        Verdict::Pass => return Vec::new(),
        Verdict::Incomplete(Blame::Feed) => "mend the feed, and scan again",
        Verdict::Incomplete(Blame::Image) => {
            "mend what was not checked, or accept it with --exceptions"
        }
        Verdict::Fail => return remedies(subject, judgement),
    };
    vec![step.to_owned()]
}

/// Counts only the findings that fail the gate, so that the first step is the shortest way through it.
fn remedies(subject: &Subject<'_>, judgement: &Judgement<'_>) -> Vec<String> {
    let findings = subject.assessment.into_iter().flat_map(|it| &it.findings);
    let findings = findings.filter(|it| judgement.forbids(it)).cloned().collect();
    let failing = Assessment { summary: Summary::default(), findings };
    let subjects = [Subject { assessment: Some(&failing), ..*subject }];
    let backlog = Backlog::of(&subjects, Filter::default(), Grouping::BySource);

    let upgrades = backlog.upgrades.iter().take(MAX_UPGRADES).map(|it| {
        format!(
            "upgrade {} to {}, which removes {} of them",
            first_few(&it.packages),
            it.target(),
            it.removes
        )
    });
    let mut steps: Vec<_> = upgrades.collect();
    if let count @ 1.. = backlog.findings.iter().filter(|it| it.fixed_versions().is_empty()).count()
    {
        steps.push(format!("accept the {count} without a fix with --exceptions, or add --fixable"));
    }
    steps.extend(
        judgement.packages().next().map(|_| "remove or replace the forbidden packages".into()),
    );
    steps
}

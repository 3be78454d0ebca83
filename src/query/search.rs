//! Puts a question to every report that the caller may read.

use std::sync::Arc;

use futures::{StreamExt, stream};

use super::answer::{Gap, Origin};
use super::cluster::Scope;
use super::{Answer, Cluster, Error, Question, listing};
use crate::api::{ContainerSBOM, Contents, Usage};

/// The API server encodes each answer on one core. A few at once is well within its fair share.
const NAMESPACES_AT_ONCE: usize = 8;

pub struct Search {
    pub question: Question,
    /// Empty for all that the caller may read.
    pub namespaces: Vec<String>,
    pub include_stopped: bool,
}

#[derive(Default)]
struct Progress {
    answer: Answer,
    /// Reports whose contents are in chunks, which take further requests.
    overflowing: Vec<(Origin, Usage)>,
}

impl Search {
    pub async fn run(self, cluster: &Cluster) -> Result<Answer, Error> {
        let scope = if self.namespaces.is_empty() {
            cluster.scope().await?
        } else {
            Scope { namespaces: self.namespaces.iter().cloned().collect(), is_guess: false }
        };
        let search = Arc::new(self);
        let one = async |namespace| (namespace, search.namespace(cluster, namespace).await);
        let namespaces = stream::iter(scope.namespaces.iter().map(String::as_str));
        let mut results = namespaces.map(one).buffer_unordered(NAMESPACES_AT_ONCE);

        let (mut answer, mut readable) = (Answer::default(), Vec::new());
        while let Some((namespace, result)) = results.next().await {
            if !(scope.is_guess && matches!(result, Err(Error::Forbidden(_)))) {
                answer.absorb(result?);
                readable.push(namespace.to_owned());
            }
        }
        if scope.is_guess && readable.is_empty() {
            return Err(Error::NoNamespace);
        }
        readable.sort();
        answer.limited_to = scope.is_guess.then_some(readable);
        answer.matches.sort_by(|left, right| left.origin.cmp(&right.origin));
        answer.gaps.sort_by(|left, right| left.origin.cmp(&right.origin));
        Ok(answer)
    }

    async fn namespace(self: &Arc<Self>, cluster: &Cluster, name: &str) -> Result<Answer, Error> {
        let search = Arc::clone(self);
        let step = move |progress: &mut Progress, report| search.report(progress, report);
        let Progress { mut answer, overflowing } = listing::fold(cluster, name, step).await?;
        for (origin, usage) in overflowing {
            let contents = cluster.contents(name, &origin.report).await;
            answer.absorb(self.answer(origin, &usage, contents));
        }
        Ok(answer)
    }

    fn report(&self, progress: &mut Progress, report: ContainerSBOM) {
        let (origin, status) = (Origin::of(&report), report.status.as_ref());
        // A report is made for a running Pod, and gets its status a moment later.
        let new = || Usage { running: true, ..Usage::default() };
        let usage = status.map_or_else(new, |status| status.usage.clone());
        if status.is_some_and(|status| status.overflow.is_some()) {
            progress.overflowing.push((origin, usage));
        } else {
            let contents = report.into_contents(&[]).map_err(Error::from);
            progress.answer.absorb(self.answer(origin, &usage, contents));
        }
    }

    fn answer(&self, origin: Origin, usage: &Usage, contents: Result<Contents, Error>) -> Answer {
        let answer = match contents {
            Ok(contents) => Answer::of(&self.question, &origin, usage, &contents),
            Err(error) => {
                let gap = Gap { origin, reason: error.to_string() };
                Answer { gaps: vec![gap], ..Answer::default() }
            }
        };
        if usage.running || self.include_stopped {
            return answer;
        }
        Answer { stopped: usize::from(!answer.matches.is_empty()), ..Answer::default() }
    }
}

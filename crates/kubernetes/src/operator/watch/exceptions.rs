//! Has findings assessed again when a VulnerabilityException comes, goes or expires.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::{Resource, ResourceExt};

use super::{Exists, Watched};
use crate::api::VulnerabilityException;
use crate::operator::{Context, events};

const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Watched for VulnerabilityException {
    const IF_ABSENT: Option<&'static str> = Some("no finding is excepted");

    fn apply(self, context: &Context) {
        let (namespace, statement) = (self.namespace().unwrap_or_default(), self.statement());
        if let Err(error) = &statement {
            let event =
                events::warning("InvalidException", &format!("it accepts nothing: {error}"));
            tokio::spawn(events::publish(context, self.object_ref(&()), vec![event]));
        }
        let in_force = statement.ok().filter(|&(_, expiry)| expiry > Timestamp::now());
        if context.exceptions.set(&namespace, &self.name_any(), in_force) {
            recheck(context, &namespace);
        }
    }

    fn retain(context: &Context, namespace: Option<&str>, exists: Exists<'_>) {
        let is_gone =
            |own: &str, name: &str, _| namespace.is_none_or(|it| it == own) && !exists(own, name);
        context.exceptions.remove(is_gone).iter().for_each(|namespace| recheck(context, namespace));
    }
}

pub async fn expire(context: Arc<Context>) {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let now = Timestamp::now();
        for namespace in context.exceptions.remove(|_, _, expiry| expiry <= now) {
            recheck(&context, &namespace);
        }
    }
}

fn recheck(context: &Context, namespace: &str) {
    context.recheck_findings(Some(namespace).filter(|&it| it != context.leases.namespace));
}

//! Publishes Events. A failure to create one is only logged, because Events repeat other facts.

use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{Event, EventType, Recorder, Reporter};
use layerprint_scanner::text::printable;

use super::{Context, Error, NAME};
use crate::api::fit::clip;

pub const MAX_NOTE_BYTES: usize = 1000;

pub fn warning(reason: &str, note: &str) -> Event {
    Event {
        type_: EventType::Warning,
        reason: reason.to_owned(),
        note: Some(clip(&printable(note), MAX_NOTE_BYTES)),
        action: "Scan".to_owned(),
        secondary: None,
    }
}

pub async fn publish(context: &Context, regarding: ObjectReference, events: Vec<Event>) {
    let reporter =
        Reporter { controller: NAME.into(), instance: Some(context.config.identity.clone()) };
    let namespace = regarding.namespace.as_deref().unwrap_or_default();
    for event in events {
        // A shared recorder would merge a second discovery into the first, and drop its note.
        let recorder = Recorder::new(context.client.clone(), reporter.clone());
        if let Err(error) = recorder.publish(&event, &regarding).await.map_err(Error::from)
            && !context.has_lost_race(namespace, &error).await
        {
            tracing::warn!(%error, reason = event.reason, "could not create an Event");
            context.metrics.api_errors.inc();
        }
    }
}

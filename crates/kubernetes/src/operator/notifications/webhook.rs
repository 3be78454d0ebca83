//! The address that is told of new findings.

use std::time::Duration;

use layerprint_scanner::advisory::Severity;
use layerprint_scanner::http::{Http, describe};
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use serde_json::Value;

use crate::operator::Error;

/// This is less than a Lease lasts by default, so a call ends before another replica takes over.
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Webhook {
    client: Client,
    url: Url,
    /// Findings of this severity or a higher one are announced.
    pub(super) severity: Severity,
    /// There is at most one call in this time.
    pub(super) interval: Duration,
}

impl Webhook {
    /// No error repeats the URL, since it is usually the webhook's only secret.
    pub fn new(
        url: &str,
        severity: Severity,
        interval: Duration,
        http: &Http,
    ) -> Result<Self, Error> {
        let url =
            Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            Error::Webhook("its address must start with http:// or https://".into())
        })?;
        // A redirect would turn the POST into a GET, which would seem to succeed.
        let client = http.client().redirect(Policy::none()).timeout(TIMEOUT).build();
        Ok(Self {
            client: client.map_err(|it| Error::Webhook(describe(&it)))?,
            url,
            severity,
            interval,
        })
    }

    pub(super) async fn post(&self, body: &Value) -> Result<(), Error> {
        match self.client.post(self.url.clone()).json(body).send().await {
            Ok(response) if response.status().is_success() => Ok(()),
            Ok(response) => Err(Error::Webhook(format!("it answered {}", response.status()))),
            Err(error) => Err(Error::Webhook(describe(&error))),
        }
    }
}

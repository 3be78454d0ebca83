//! Decides whether to retry a request, and how soon.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::Timestamp;
use reqwest::StatusCode;
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{HeaderMap, RETRY_AFTER};

const FIRST_WAIT: Duration = Duration::from_millis(200);
/// A request is not retried if the server's `Retry-After` is longer than this.
const MAX_WAIT: Duration = Duration::from_secs(30);
const MAX_RETRIES: usize = 3;

/// Retries transient failures, and returns the last response, whatever its status.
pub fn send_with_retries(request: impl Fn() -> RequestBuilder) -> reqwest::Result<Response> {
    let waits = ExponentialBuilder::new().with_min_delay(FIRST_WAIT).with_max_times(MAX_RETRIES);
    for planned in waits.with_jitter().build() {
        let answer = request().send();
        let asked = match &answer {
            Ok(it) => {
                is_transient(it.status()).then(|| retry_after(it.headers()).unwrap_or_default())
            }
            Err(error) => (!error.is_timeout()).then_some(Duration::ZERO),
        };
        let Some(asked) = asked.filter(|&asked| asked <= MAX_WAIT) else { return answer };
        std::thread::sleep(asked.max(planned));
    }
    request().send()
}

/// Whether the status is transient, so that a retry may succeed.
pub fn is_transient(status: StatusCode) -> bool {
    status.is_server_error()
        || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
}

/// Parses the `Retry-After` header, which holds either seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
        Some(date.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    })
}

#[cfg(test)]
mod tests {
    use super::{Duration, HeaderMap, RETRY_AFTER, Timestamp, retry_after};

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date() {
        let read = |text: &str| {
            retry_after(&HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]))
                .map(|wait| wait.as_secs())
        };
        let in_an_hour =
            (Timestamp::now() + Duration::from_hours(1)).strftime("%a, %d %b %Y %T GMT");
        assert_eq!(read("120"), Some(120));
        assert!(matches!(read(&in_an_hour.to_string()), Some(3500..=3600)));
        assert_eq!(read("Sun, 06 Nov 1994 08:49:37 GMT"), Some(0));
        assert_eq!(read("soon"), None);
    }
}

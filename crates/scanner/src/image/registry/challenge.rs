//! How a registry asks for a login, in `WWW-Authenticate`.

use http_auth::{ChallengeParser, ChallengeRef};
use url::Url;

#[derive(Debug, PartialEq, Eq)]
pub enum Challenge {
    /// Tokens come from this URL, which includes the service and the scope that the registry named.
    Bearer(Url),
    Basic,
}

impl Challenge {
    /// Returns `Bearer` if any of `headers` names a token server, and `Basic` for any other
    /// challenge.
    pub fn choose<'a>(headers: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut headers = headers.peekable();
        headers.peek()?;
        let token_server =
            headers.flat_map(ChallengeParser::new).flatten().find_map(|c| bearer(&c));
        Some(token_server.map_or(Self::Basic, Self::Bearer))
    }
}

fn bearer(challenge: &ChallengeRef<'_>) -> Option<Url> {
    let parameter = |name: &str| {
        let found = challenge.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.to_unescaped())
    };
    let realm = parameter("realm").filter(|_| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
    let mut url = Url::parse(&realm).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let named = ["service", "scope"].into_iter().filter_map(|name| Some((name, parameter(name)?)));
    url.query_pairs_mut().extend_pairs(named);
    Some(url)
}

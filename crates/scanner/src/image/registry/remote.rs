//! Sends requests to one repository with one login, and answers the registry's challenges.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use oci_client::{Reference, RegistryOperation};
use parking_lot::Mutex;
use reqwest::header::{AUTHORIZATION, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, Request, Response, StatusCode};
use serde::Deserialize;
use url::Url;

use super::challenge::Challenge;
use super::failure::Failure;
use super::route::Routes;
use crate::http::read_at_most;
use crate::image::Error;
use crate::image::credentials::Credential;

/// The largest real tokens are some tens of kilobytes.
const MAX_TOKEN_BYTES: u64 = 1 << 20;

/// One repository in a registry, with the credential that is used for it.
pub(super) struct Remote {
    pub reference: Reference,
    pub credential: Option<Credential>,
    routes: Arc<Routes>,
    /// This is the URL of the registry's `/v2/`.
    root: Url,
    scope: String,
    authorization: Mutex<Option<HeaderValue>>,
}

#[derive(Deserialize)]
struct TokenResponse {
    token: Option<String>,
    access_token: Option<String>,
}

impl Remote {
    pub fn new(
        routes: &Arc<Routes>,
        reference: &Reference,
        credential: Option<Credential>,
        operation: RegistryOperation,
    ) -> Result<Self, Error> {
        let actions = if operation == RegistryOperation::Push { "pull,push" } else { "pull" };
        Ok(Self {
            root: routes.root_of(reference)?,
            scope: format!("repository:{}:{actions}", reference.repository()),
            routes: Arc::clone(routes),
            reference: reference.clone(),
            credential,
            authorization: Mutex::default(),
        })
    }

    /// Returns the URL of a path below the repository, such as `manifests/latest`.
    pub fn url(&self, path: &str) -> Option<Url> {
        self.root.join(&format!("./{}/{path}", self.reference.repository())).ok()
    }

    /// Logs in if the registry's root asks for it. The root is asked first because some registries
    /// hide a repository instead of sending a challenge for it.
    pub async fn log_in(&self) -> Result<(), Failure> {
        let response = self.routes.send(Request::new(Method::GET, self.root.clone())).await?;
        self.answer_challenge(&response).await.map(drop)
    }

    /// Any status but success is a failure.
    pub async fn send(&self, request: Request) -> Result<Response, Failure> {
        let copy = request.try_clone();
        let mut response = self.routes.send(self.authorized(request)).await?;
        // Tokens expire, and some registries first challenge here.
        if let Some(copy) = copy
            && response.status() == StatusCode::UNAUTHORIZED
            && self.answer_challenge(&response).await?
        {
            response = self.routes.send(self.authorized(copy)).await?;
        }
        match response.status() {
            status if status.is_success() => Ok(response),
            // A 429 from the storage behind a redirect says nothing about this login's quota.
            StatusCode::TOO_MANY_REQUESTS if !self.is_registry(response.url()) => Err(
                Failure::unavailable(self.reference.registry(), "its storage answered HTTP 429"),
            ),
            _ => Err(self.refusal(&response)),
        }
    }

    pub fn protocol_error(&self) -> Failure {
        Failure::unavailable(self.reference.registry(), "its answer breaks the registry protocol")
    }

    fn is_registry(&self, url: &Url) -> bool {
        url.origin() == self.root.origin()
    }

    fn authorized(&self, mut request: Request) -> Request {
        if let Some(value) = self.authorization.lock().clone()
            && self.is_registry(request.url())
        {
            request.headers_mut().insert(AUTHORIZATION, value);
        }
        request
    }

    /// Returns whether there is now an authorization to try. Only the registry itself may say where
    /// the password goes, not a host that it redirects to.
    async fn answer_challenge(&self, response: &Response) -> Result<bool, Failure> {
        let headers = response.headers().get_all(WWW_AUTHENTICATE);
        let challenge = Challenge::choose(headers.iter().filter_map(|value| value.to_str().ok()));
        let authorization = match challenge.filter(|_| self.is_registry(response.url())) {
            None => return Ok(false),
            Some(Challenge::Basic) => self.basic(),
            Some(Challenge::Bearer(url)) => Some(self.fetch_token(url).await?),
        };
        let is_some = authorization.is_some();
        *self.authorization.lock() = authorization;
        Ok(is_some)
    }

    fn basic(&self) -> Option<HeaderValue> {
        let Credential { username, password } = self.credential.as_ref()?;
        secret("Basic", &BASE64_STANDARD.encode(format!("{username}:{password}")))
    }

    async fn fetch_token(&self, mut url: Url) -> Result<HeaderValue, Failure> {
        if !url.query_pairs().any(|(key, value)| key == "scope" && value == self.scope) {
            url.query_pairs_mut().append_pair("scope", &self.scope);
        }
        let mut request = Request::new(Method::GET, url);
        request.headers_mut().extend(self.basic().map(|value| (AUTHORIZATION, value)));
        let response = self.routes.send(request).await?;
        match response.status() {
            StatusCode::OK => {}
            // Token servers refuse a login with these too.
            StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND => {
                return Err(self.unauthorized().into());
            }
            _ => return Err(self.refusal(&response)),
        }
        let body = read_within(response, "the token", MAX_TOKEN_BYTES).await?;
        let token =
            serde_json::from_slice(&body).ok().and_then(|TokenResponse { token, access_token }| {
                token.filter(|token| !token.is_empty()).or(access_token)
            });
        token.and_then(|token| secret("Bearer", &token)).ok_or_else(|| {
            Failure::unavailable(self.reference.registry(), "its token is malformed")
        })
    }

    fn unauthorized(&self) -> Error {
        let host = self.reference.registry().into();
        Error::Unauthorized { host, anonymous: self.credential.is_none() }
    }

    fn refusal(&self, response: &Response) -> Failure {
        match response.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => self.unauthorized().into(),
            StatusCode::NOT_FOUND => Error::NotFound(self.reference.whole()).into(),
            _ => Failure::of_status(self.reference.registry(), response),
        }
    }
}

fn secret(scheme: &str, token: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(&format!("{scheme} {token}")).ok()?;
    value.set_sensitive(true);
    Some(value)
}

pub(super) async fn read_within(
    response: Response,
    what: &str,
    limit: u64,
) -> Result<Vec<u8>, Failure> {
    let (url, read_limit) =
        (response.url().clone(), usize::try_from(limit + 1).unwrap_or(usize::MAX));
    match read_at_most(response, read_limit).await {
        Ok(body) if body.len() < read_limit => Ok(body),
        Ok(_) => Err(Error::over_bytes(what, limit).into()),
        Err(error) => Err(Failure::of_transport(&url, &error)),
    }
}
